// Handlers that weigh the log densities of sample sites. Their arrays broadcast against each
// site's batch shape, which inside a loop is that of one step.
#pragma once

#include <tracery/handlers/handler.h>

#pragma GCC visibility push(default)
namespace tracery {

// Where the flags are false, a site adds exactly nothing to the log density or its gradient, even
// if its value or parameters are NaN there.
//
//   Mask present(!isnan(y));
class Mask final : public Handler {
 public:
  [[nodiscard]] explicit Mask(const Operand& flags);
  void process(Site& site) override;

 private:
  Array flags_;
};

// Multiplies log densities by a factor of at least 0, as weights or tempering do.
class Scale final : public Handler {
 public:
  [[nodiscard]] explicit Scale(const Operand& factor);
  void process(Site& site) override;

 private:
  Array factor_;
};

}  // namespace tracery
#pragma GCC visibility pop
