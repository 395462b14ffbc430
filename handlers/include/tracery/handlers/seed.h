#pragma once

#include <tracery/handlers/handler.h>

#pragma GCC visibility push(default)
namespace tracery {

// Gives each draw a key of its own, from an integer or a key. The nearest Seed decides.
//
//   Seed seed(0);
//   Array x = sample("x", Normal(0, 1));
class Seed final : public Handler {
 public:
  [[nodiscard]] explicit Seed(const Operand& seed_or_key);
  void process(Site& site) override;

 private:
  Array key_;
  std::int64_t sites_ = 0;
};

}  // namespace tracery
#pragma GCC visibility pop
