// Distributions made from others, away from any site.
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>

#include "distributions/fit.h"
#include "distributions/reference_harness.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::combinators_test {
namespace {

Truncation bounds_of(const Values& p) {
  return {p.contains("low") ? p["low"] : Array(), p.contains("high") ? p["high"] : Array()};
}

TEST(CombinatorReference, TruncatedNormal) {
  expect_reference_cases("TruncatedNormal", [](const Values& p) {
    return TruncatedNormal(p["loc"], p["scale"], bounds_of(p));
  });
}
TEST(CombinatorReference, TruncatedCauchy) {
  expect_reference_cases("TruncatedCauchy", [](const Values& p) {
    return TruncatedCauchy(p["loc"], p["scale"], bounds_of(p));
  });
}
TEST(CombinatorReference, MixtureSameFamily) {
  expect_reference_cases("MixtureSameFamily", [](const Values& p) {
    return MixtureSameFamily(Categorical(p["probs"]), Normal(p["loc"], p["scale"]));
  });
}

TEST(Truncated, NormalAndCauchyAreSound) {
  expect_sound(TruncatedNormal(array({0.0, 3.0}), 2, {.low = 1}));
  expect_sound(TruncatedNormal(0, 1, {.low = array({-1, 40, -41}), .high = array({2, 41, -40})}));
  expect_sound(TruncatedCauchy(1, 2, {.high = -30}));
  expect_sound(TruncatedCauchy(1, 2, {.low = -3, .high = 10}));
}

TEST(Truncated, AnyContinuousBaseIsSound) {
  expect_sound(TruncatedDistribution(LogNormal(0, 1), {.high = 2}), {.draws = 2000});
  expect_sound(TruncatedDistribution(HalfNormal(1), {.low = 50}), {.draws = 2000});
}

TEST(Truncated, DiscreteBasesAreSound) {
  expect_sound(TruncatedDistribution(Poisson(array({0.5, 4.0})), {.low = 1}), {.draws = 2000});
  expect_sound(TruncatedDistribution(Poisson(2), {.low = 300}), {.draws = 2000});
  expect_sound(TruncatedDistribution(BetaBinomial(2, 3, 6), {.high = 4}), {.draws = 2000});
  expect_sound(TruncatedDistribution(NegativeBinomial2(3, 2), {.low = 1}), {.draws = 2000});
  expect_sound(TruncatedDistribution(Binomial(20, 0.4), {.low = 4.5, .high = 9}), {.draws = 2000});
}

TEST(Truncated, HoldsFarIntoEitherTail) {
  for (const double side : {1.0, -1.0}) {
    const Truncation bounds = side > 0 ? Truncation{.low = 40} : Truncation{.high = -40};
    const auto [value, slope] = value_and_grad([&](const Array& loc) {
      return TruncatedNormal(loc, 1, bounds).log_prob(side * 40.5);
    })(Array(0.0));
    EXPECT_TRUE(close(value, -16.4354965195));
    EXPECT_TRUE(close(slope, side * 0.475031152793));
  }
  const TruncatedNormal slab(0, 1, {.low = 40, .high = 41});
  EXPECT_TRUE(close(slab.mean(), 40.0249688472));
  EXPECT_TRUE(close(mean(slab.sample(rng::key(0), {4000})), 40.0249688472, 0, 0.002));
}

TEST(Truncated, AnInfiniteBoundLeavesGradientsFinite) {
  const auto [value, slopes] = value_and_grad([](const Array& p) {
    return TruncatedNormal(0, p[0], {.low = 0, .high = p[1]}).log_prob(1);
  })(array({2.0, INFINITY}));
  EXPECT_TRUE(close(value, -1.04393853320));
  EXPECT_TRUE(close(slopes, array({-0.375, 0.0})));
}

TEST(Truncated, DrawsFoundBySearchAreReparameterised) {
  const auto slope = [](const std::function<Distribution(const Array&)>& make) {
    return grad([&](const Array& p) { return sum(make(p).sample(rng::key(3), {20})); })(
        array({1.5, 0.7}));
  };
  const Array by_search =
      slope([](const Array& p) { return TruncatedDistribution(HalfNormal(p[0]), {.low = p[1]}); });
  const Array closed =
      slope([](const Array& p) { return TruncatedNormal(0, p[0], {.low = p[1]}); });
  EXPECT_TRUE(close(by_search, closed, 1e-9));
  EXPECT_GT(min(closed).item(), 1);
}

TEST(Folded, IsSound) {
  expect_sound(FoldedDistribution(Normal(array({0.0, -1.5}), 1)));
  expect_sound(FoldedDistribution(DiscreteUniform(-2, 5)));
  EXPECT_TRUE(close(FoldedDistribution(Cauchy(0, 2)).log_prob(3), HalfCauchy(2).log_prob(3)));
  EXPECT_TRUE(same(FoldedDistribution(Cauchy(0, 2)).mean(), INFINITY));
}

TEST(Gated, AreSound) {
  expect_sound(HurdleDistribution(Poisson(array({0.3, 5.0})), 0.25), {.draws = 2000});
  expect_sound(HurdleDistribution::logits(Binomial(6, 0.3), 0.5), {.draws = 2000});
  expect_sound(HurdleDistribution(LogNormal(0, 0.5), 0.4));
  expect_sound(ZeroInflatedDistribution(DiscreteUniform(2, 4), 0.3));
  expect_sound(ZeroInflatedDistribution::logits(Normal(1, 2), -1));
  EXPECT_TRUE(close(HurdleDistribution(Poisson(2), 0.25).log_prob(0), std::log(0.25)));
}

TEST(Mixtures, OfOneFamilyAreSound) {
  const Categorical weights(array({0.3, 0.7}));
  expect_sound(MixtureSameFamily(weights, Normal(array({{-3.0, 2.0}, {0.0, 1.0}}), 1)));
  expect_sound(MixtureSameFamily(Categorical::logits(array({0.0, 1.0})), Poisson(array({1, 20}))));
  expect_sound(
      MixtureSameFamily(weights, TruncatedNormal(0, 1, {.low = array({-1, 1})})).expand({2}));
  expect_sound(MixtureSameFamily(weights, Normal(array({{0.0, 1.0}, {2.0, 0.0}}), 1).to_event(1)));
}

TEST(Mixtures, OfSeveralFamiliesAreSound) {
  const Categorical weights(array({0.3, 0.7}));
  expect_sound(MixtureGeneral(weights, {Normal(array({-2.0, 0.0}), 1), LogNormal(0, 0.5)}));
  expect_sound(MixtureGeneral(weights, {Poisson(2), DiscreteUniform(-3, 1)}));
}

TEST(Combinators, NameWhatDoesNotFit) {
  const Categorical two(array({0.5, 0.5}));
  EXPECT_THAT([&] { return MixtureSameFamily(two, Normal(zeros({3}), 1)); },
              fails_with("2 weights, but 3 components"));
  EXPECT_THAT([&] { return MixtureSameFamily(two, Normal(0, 1)); }, fails_with("batch axis"));
  EXPECT_THAT([&] { return MixtureGeneral(Bernoulli(0.5), {two, two}); },
              fails_with("Categorical"));
  EXPECT_THAT([&] { return MixtureGeneral(two, {two, Normal(0, 1)}); },
              fails_with("only one is discrete"));
  EXPECT_THAT([] { return FoldedDistribution(Dirichlet(ones({3}))); },
              fails_with("single numbers"));
  EXPECT_THAT([] { return Normal(0, 1).expand({2}).mask(ones({3})); }, fails_with("[3]", "[2]"));
}

TEST(Combinators, TreedefsDependOnTheFormAndNotOnValues) {
  const auto def = [](const Distribution& one) { return tree::flatten<Array>(one).def; };
  EXPECT_EQ(def(TruncatedNormal(0, 1, {.low = 0, .high = 1})),
            def(TruncatedNormal(2, 3, {.low = -INFINITY, .high = INFINITY})));
  EXPECT_NE(def(TruncatedNormal(0, 1, {.low = 0})), def(TruncatedNormal(0, 1, {.high = 0})));
  EXPECT_EQ(def(Normal(0, 1).mask(true)), def(Normal(0, 1).mask(false)));
  EXPECT_NE(def(ZeroInflatedPoisson(0.5, 1)), def(ZeroInflatedPoisson::logits(0.5, 1)));
  EXPECT_NE(def(FoldedDistribution(Normal(0, 1))), def(FoldedDistribution(Cauchy(0, 1))));
}

TEST(Censored, CountsTheMassThatIsKnown) {
  const LogNormal base(0.3, 1.2);
  const Array flags = array({false, true});
  const Array times = full({2}, 2.0);
  EXPECT_TRUE(close(RightCensoredDistribution(base, flags).log_prob(times),
                    stack({base.log_prob(2), base.log_sf(2)})));
  EXPECT_TRUE(close(LeftCensoredDistribution(base, flags).log_prob(times),
                    stack({base.log_prob(2), base.log_cdf(2)})));
  expect_sound(RightCensoredDistribution(base, false));

  const Array ranges = array({{2.0, 2.0}, {1.0, 2.0}, {2.0, INFINITY}, {0.0, 2.0}});
  const auto by_ranges = [&](const Array& scale) {
    return sum(IntervalCensoredDistribution(LogNormal(0.3, scale)).log_prob(ranges));
  };
  const auto by_hand = [](const Array& scale) {
    const LogNormal one(0.3, scale);
    return one.log_prob(2) + log(one.cdf(2) - one.cdf(1)) + one.log_sf(2) + one.log_cdf(2);
  };
  EXPECT_TRUE(close(by_ranges(1.2), by_hand(1.2)));
  EXPECT_TRUE(close(grad(by_ranges)(Array(1.2)), grad(by_hand)(Array(1.2))));
  const Array exact = IntervalCensoredDistribution(base).sample(rng::key(0), {3});
  EXPECT_TRUE(same(diff(exact), zeros({3, 1})));
}

TEST(Delta, HasAllItsMassAtOnePoint) {
  expect_sound(Delta(array({1.5, -2.0})));
  EXPECT_TRUE(same(Delta(2, -1).log_prob(array({2, 3})), array({-1.0, -INFINITY})));
}

TEST(Transformed, HasTailsAndQuantilesInEitherDirection) {
  const TransformedDistribution flipped(Normal(0, 1), transforms::affine(1, array({2.0, -2.0})));
  expect_sound(flipped);
  EXPECT_TRUE(close(flipped.log_sf(90), full({2}, Normal(1, 2).log_sf(90))));
  EXPECT_TRUE(close(flipped.icdf(0.1), full({2}, Normal(1, 2).icdf(0.1))));
  const TransformedDistribution negative(Normal(0, 1),
                                         transforms::exp().then(transforms::affine(0, -1)));
  expect_sound(negative);
  EXPECT_TRUE(close(negative.cdf(array({-1.0, 0.0, 3.0})), array({0.5, 1.0, 1.0})));
}

}  // namespace
}  // namespace tracery::testing::combinators_test
