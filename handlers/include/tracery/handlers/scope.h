#pragma once

#include <tracery/handlers/handler.h>

#pragma GCC visibility push(default)
namespace tracery {

struct ScopeOptions {
  std::string divider = "/";
};

// Puts a prefix before the names of sites and plates, so that a model can be used twice.
//
//   Scope north("north");
//   sample("x", Normal(0, 1));  // "north/x"
class Scope final : public Handler {
 public:
  [[nodiscard]] explicit Scope(const std::string& prefix, const ScopeOptions& options = {})
      : prefix_(prefix + options.divider) {}
  void process(Site& site) override;

 private:
  std::string prefix_;
};

}  // namespace tracery
#pragma GCC visibility pop
