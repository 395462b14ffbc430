// Masked, truncated, folded and mixed distributions at sites, in scans and under NUTS.
#include <tracery/core/control_flow.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>

#include "helpers/errors.h"
#include "helpers/targets.h"

namespace tracery::testing::combinator_sites_test {
namespace {

auto observing(const Distribution& distribution, const Array& value) {
  return [=] { trace([&] { sample("y", distribution, {.obs = value}); }); };
}

TEST(CombinatorSites, MaskedElementsAddNothing) {
  const Array x = array({1.0, NAN, 2.0});
  const Array y = array({1.0, NAN, 3.0});
  const Array scale = array({1.0, -1.0, 1.0});
  for (const int axes : {0, 1}) {
    const auto model = [&] {
      const Array slope = sample("slope", Flat());
      sample("y", Normal(slope * x, scale).mask(!isnan(x)).to_event(axes), {.obs = y});
      sample("n", Categorical::logits(slope * x).mask(false), {.obs = -7});
    };
    const auto [density, gradient] = density_and_gradient(model, array({0.5}));
    EXPECT_TRUE(close(density, -3.96287706641));
    EXPECT_TRUE(close(gradient, array({4.5})));
  }
}

TEST(CombinatorSites, FaultsAreNamed) {
  const Array flags = array({false, true});
  EXPECT_THAT(observing(Normal(0, array({-1, -2})).mask(flags).to_event(), zeros({2})),
              fails_with("scale[1] is -2"));
  EXPECT_THAT(observing(Poisson(1).mask(flags), array({-1, -2})),
              fails_with("observation[1] is -2"));
  EXPECT_THAT(observing(TruncatedNormal(0, 1, {.low = 2, .high = 1}), 1.5),
              fails_with("low is 2", "high is 1"));
  EXPECT_THAT(observing(TruncatedNormal(0, 1, {.low = 2}), 1.5), fails_with("at least 2"));
  EXPECT_THAT(observing(Multinomial(3, array({0.5, 0.5})), array({{1, 2}, {2, 2}})),
              fails_with("observation[1]", "sum to total_count"));
  EXPECT_THAT(observing(IntervalCensoredDistribution(Normal(0, 1)), array({2, 1})),
              fails_with("end before"));
  EXPECT_THAT(observing(OrderedLogistic(0, array({1, 0})), 1),
              fails_with("cutpoints must increase"));
}

TEST(CombinatorSites, NutsRecoversPriors) {
  const Categorical weights(array({0.3, 0.7}));
  const std::vector<Distribution> priors{
      TruncatedNormal(0, 1,
                      {.low = array({0.0, -INFINITY, 40.0}), .high = array({INFINITY, 1.0, 41.0})}),
      FoldedDistribution(Normal(1, 1)), MixtureSameFamily(weights, Normal(array({-1.0, 1.0}), 1)),
      MixtureGeneral(weights, {HalfNormal(1), LogNormal(0, 0.4)})};
  const auto model = [&] {
    for (const Distribution& prior : priors) sample(prior.name(), prior);
  };
  const Fit fit = nuts(model, {.chains = 2, .warmup = 500, .draws = 4000, .seed = 1});
  for (const Distribution& prior : priors) {
    const Array z = (fit[prior.name()] - prior.mean()) / sqrt(prior.variance());
    EXPECT_TRUE(close(mean(z, {0, 1}), zeros(prior.shape()), 0, 0.08)) << prior.name();
    EXPECT_TRUE(close(var(z, {0, 1}), ones(prior.shape()), 0.15)) << prior.name();
  }
}

TEST(CombinatorSites, AScanEqualsItsUnrolledLoop) {
  const Array data = array({0.5, 1.0, 2.5});
  const std::vector<std::function<Distribution(const Array&)>> forms{
      [](const Array& at) { return TruncatedNormal(at, 1, {.low = -exp(at), .high = INFINITY}); },
      [](const Array& at) { return FoldedDistribution(Cauchy(at, 1)); },
      [](const Array& at) {
        return MixtureSameFamily(Categorical(array({0.3, 0.7})), Normal(stack({at, -at}), 1));
      },
      [](const Array& at) {
        return MixtureGeneral(Categorical::logits(stack({at, 0.0})),
                              {Normal(at, 1), LogNormal(at, 1)});
      }};
  for (const auto& form : forms) {
    const auto step = [&](const Array& last, const Array& y, const std::string& suffix) {
      const Array x = sample("x" + suffix, form(last));
      sample("y" + suffix, form(x), {.obs = y});
      return x;
    };
    const auto scanned = [&] {
      scan([&](const Array& last, const Array& y) { return std::pair{step(last, y, ""), none}; },
           0.2, data);
    };
    const auto unrolled = [&] {
      Array last = 0.2;
      for (int t = 0; t < 3; ++t) last = step(last, data[t], std::to_string(t));
    };
    const auto [density, gradient] = density_and_gradient(scanned, seeded(1, {3}));
    const auto [expected, expected_gradient] = density_and_gradient(unrolled, seeded(1, {3}));
    EXPECT_TRUE(isfinite(density + sum(gradient)).item<bool>());
    EXPECT_TRUE(close(density, expected));
    EXPECT_TRUE(close(gradient, expected_gradient));
    const Trace drawn = trace([&] {
      const Seed seed(0);
      scanned();
    });
    EXPECT_TRUE(same(isfinite(drawn["x"].log_prob()), full({3}, true)));
  }
}

}  // namespace
}  // namespace tracery::testing::combinator_sites_test
