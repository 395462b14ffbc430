#pragma once

#include <tracery/handlers/handler.h>

#include <unordered_map>

namespace tracery {

// Turns params into latents with the given priors, by name or one for all. Each is drawn once,
// however often the model names it.
//
//   Lift bayesian({{"scale", HalfNormal(1)}});
class Lift final : public Handler {
 public:
  [[nodiscard]] explicit Lift(FrozenDict<Distribution> priors) : priors_(std::move(priors)) {}
  [[nodiscard]] explicit Lift(std::initializer_list<std::pair<std::string, Distribution>> priors)
      : priors_(priors) {}
  [[nodiscard]] explicit Lift(Distribution prior) : for_all_(std::move(prior)) {}
  void process(Site& site) override;

 private:
  FrozenDict<Distribution> priors_;
  Distribution for_all_;
  std::unordered_map<std::string, Array> drawn_;
};

}  // namespace tracery
