#pragma once

#include <tracery/handlers/by_name.h>

#include <unordered_map>

#pragma GCC visibility push(default)
namespace tracery {

// Turns params into latents with the given priors, by name or one for all. Each is drawn once,
// however often the model names it.
//
//   Lift bayesian({{"scale", HalfNormal(1)}});
class Lift final : public detail::ByName {
 public:
  [[nodiscard]] explicit Lift(FrozenDict<Distribution> priors, const SupplyOptions& options = {},
                              Location where = Location::current())
      : ByName("Lift", "param", options, where), priors_(std::move(priors)) {
    expect_keys(priors_);
  }
  [[nodiscard]] explicit Lift(std::initializer_list<std::pair<std::string, Distribution>> priors,
                              const SupplyOptions& options = {},
                              Location where = Location::current())
      : Lift(FrozenDict<Distribution>(priors), options, where) {}
  [[nodiscard]] explicit Lift(Distribution prior)
      : ByName("Lift", "param", {}, {}), for_all_(std::move(prior)) {}
  void process(Site& site) override;

 private:
  FrozenDict<Distribution> priors_;
  Distribution for_all_;
  std::unordered_map<std::string, Array> drawn_;
};

}  // namespace tracery
#pragma GCC visibility pop
