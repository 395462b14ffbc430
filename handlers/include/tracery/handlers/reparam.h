// Changes how latents are parameterised, and not what the model means.
#pragma once

#include <tracery/handlers/by_name.h>

#include <functional>

#pragma GCC visibility push(default)
namespace tracery {

// Makes a sample site, named after the original with a suffix, and returns its value.
using AuxiliarySampler = std::function<Array(const std::string& suffix, const Distribution&)>;
// Computes a draw from a distribution by way of auxiliary sites.
using Reparameterizer = std::function<Array(const Distribution&, const AuxiliarySampler&)>;

// For a family with a `loc` and a `scale`, samples NAME_decentered: standardised if `centered` is
// 0, unchanged if it is 1. So it does for a multivariate normal or Student's t, and for the
// logarithm of a LogNormal.
struct LocScaleReparam {
  Array centered = 0.0;
  Array operator()(const Distribution& distribution, const AuxiliarySampler& sample) const;
};

// For a TransformedDistribution, samples its base as NAME_base.
struct TransformReparam {
  Array operator()(const Distribution& distribution, const AuxiliarySampler& sample) const;
};

// Makes the named latents deterministic functions of new ones. A site that has a value by the time
// it gets here is left alone.
//
//   Reparam noncentered({{"theta", LocScaleReparam{}}});
class Reparam final : public detail::ByName {
 public:
  [[nodiscard]] explicit Reparam(FrozenDict<Reparameterizer> by_name,
                                 const SupplyOptions& options = {},
                                 Location where = Location::current())
      : ByName("Reparam", "sample site", options, where), by_name_(std::move(by_name)) {
    expect_keys(by_name_);
  }
  [[nodiscard]] explicit Reparam(
      std::initializer_list<std::pair<std::string, Reparameterizer>> by_name,
      const SupplyOptions& options = {}, Location where = Location::current())
      : Reparam(FrozenDict<Reparameterizer>(by_name), options, where) {}
  void process(Site& site) override;

 private:
  FrozenDict<Reparameterizer> by_name_;
};

}  // namespace tracery
#pragma GCC visibility pop
