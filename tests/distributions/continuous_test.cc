// The families of one real number: their draws, tails and derivatives.
#include <tracery/compiler/jit.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/continuous.h>

#include <numbers>

#include "distributions/fit.h"
#include "helpers/arrays.h"

namespace tracery::testing::continuous_test {
namespace {

using std::numbers::pi;

// Each with a small, a middling and a large shape parameter.
std::vector<Distribution> with_tails() {
  const Array loc = array({-3.0, 0.0, 10.0});
  const Array scale = array({2.0, 0.1, 1.0});
  const Array shape = array({0.4, 1.0, 12.0});
  return {
      Normal(loc, scale),
      HalfNormal(scale),
      LogNormal(loc, 0.4 * scale),
      Cauchy(loc, scale),
      HalfCauchy(scale),
      StudentT(shape, loc, scale),
      Laplace(loc, scale),
      AsymmetricLaplace(loc, scale, shape),
      Logistic(loc, scale),
      Gumbel(loc, scale),
      Exponential(scale),
      Weibull(scale, shape),
      Gompertz(shape, scale),
      Pareto(scale, shape),
      Uniform(loc, loc + scale),
      LogUniform(scale, scale + shape),
      Gamma(shape, scale),
      InverseGamma(shape, scale),
      Chi2(shape),
      Beta(shape, array({0.6, 5.0, 2.0})),
      BetaProportion(array({0.4, 0.1, 0.8}), 5 * shape),
      Kumaraswamy(shape, array({0.6, 5.0, 2.0})),
      HalfStudentT(shape, scale),
      SkewNormal(loc, scale, array({-30.0, 0.0, 2.0})),
      SkewStudentT(shape, array({3.0, 1.0, 5.0}), loc, scale),
      ExponentiallyModifiedNormal(loc, scale, shape),
      GeneralizedExtremeValue(loc, scale, array({-0.3, 0.0, 0.6})),
      GeneralizedPareto(loc, scale, array({-0.3, 0.0, 0.6})),
      InverseGaussian(scale, shape),
      LogLogistic(scale, shape),
      Wiener(array({1.5, 0.8, 2.0}), 0.2 * scale, array({0.5, 0.3, 0.8}), array({0.0, 2.0, -1.0}))};
}

class Continuous : public ::testing::TestWithParam<std::size_t> {
 protected:
  Distribution family = with_tails()[GetParam()];
};

TEST_P(Continuous, IsSound) { expect_sound(family); }

TEST_P(Continuous, QuantilesInvertTheCdfAndItsDerivatives) {
  const Array levels = array({{0.01}, {0.3}, {0.5}, {0.99}});
  const auto there_and_back = [](const std::pair<Distribution, Array>& at) {
    return sum(at.first.cdf(at.first.icdf(at.second)));
  };
  const auto [total, slopes] = value_and_grad(there_and_back)(std::pair{family, levels});
  EXPECT_TRUE(close(total, 3 * sum(levels), 1e-9));
  EXPECT_TRUE(close(slopes.second, full({4, 1}, 3), 1e-8));
  for (const Array& slope : slopes.first.parameters()) {
    EXPECT_TRUE(close(slope, zeros_like(slope), 0, 1e-8));
  }
}

TEST_P(Continuous, TailsAreConstantAtAndPastTheEnds) {
  const Array low = family.icdf(0);
  const Array high = family.icdf(1);
  for (const double past : {0.0, 1.0, double{INFINITY}}) {
    EXPECT_TRUE(same(family.log_cdf(low - past), full({3}, -INFINITY)));
    EXPECT_TRUE(same(family.log_sf(high + past), full({3}, -INFINITY)));
    const auto certain = [&](const Distribution& d) {
      return sum(d.log_sf(low - past) + d.log_cdf(high + past));
    };
    const auto [total, slopes] = value_and_grad(certain)(family);
    EXPECT_TRUE(same(total, 0.0));
    for (const Array& slope : slopes.parameters()) EXPECT_TRUE(same(slope, zeros_like(slope)));
  }
}

TEST_P(Continuous, CompiledDrawsEqualEagerOnes) {
  const auto draw = [](const Distribution& d, const Array& key) { return d.sample(key, {4}); };
  EXPECT_TRUE(close(jit(draw)(family, rng::key(1)), draw(family, rng::key(1))));
}

INSTANTIATE_TEST_SUITE_P(Families, Continuous,
                         ::testing::Range<std::size_t>(0, with_tails().size()),
                         [](const auto& test) { return with_tails()[test.param].name(); });

TEST(VonMises, IsSoundAtEveryConcentration) {
  expect_sound(VonMises(array({0.0, 3.0, -8.0, 1.0}), array({1e-6, 2.0, 30.0, 1e7})),
               {.circular = true});
}

TEST(ContinuousTails, HoldWhereTheProbabilitiesUnderflow) {
  EXPECT_TRUE(close(Normal().log_sf(40), -804.6084420137538));
  EXPECT_TRUE(close(HalfNormal().log_sf(40), -804.6084420137538 + std::log(2)));
  EXPECT_TRUE(close(Cauchy().log_cdf(-1e300), -std::log(pi * 1e300)));
  EXPECT_TRUE(close(StudentT(2).log_sf(1e200), -std::log(2) - 2 * std::log(1e200)));
  EXPECT_TRUE(close(Laplace().log_cdf(-1000), -1000 - std::log(2)));
  EXPECT_TRUE(close(Logistic().log_sf(1000), -1000.0));
  EXPECT_TRUE(close(Gumbel().log_sf(1000), -1000.0));
  EXPECT_TRUE(close(Weibull(1, 5).log_cdf(1e-100), 5 * std::log(1e-100)));
  EXPECT_TRUE(close(Kumaraswamy(5, 2).log_cdf(1e-100), std::log(2) + 5 * std::log(1e-100)));
  EXPECT_TRUE(close(Gamma(2).log_sf(1000), std::log(1001) - 1000));
  EXPECT_TRUE(close(Beta(5, 1).log_cdf(1e-100), 5 * std::log(1e-100)));
}

TEST(StudentT, HasTheQuantilesOfItsSpecialCases) {
  const Array levels = array({1e-250, 1e-12, 0.2, 0.5 - 1e-6, 0.5, 0.9});
  EXPECT_TRUE(close(StudentT(1).icdf(levels), Cauchy().icdf(levels), 1e-9, 0));
  EXPECT_TRUE(close(StudentT(1e15).icdf(levels), Normal().icdf(levels), 1e-9, 0));
}

TEST(LogUniform, KeepsItsDigitsWhenNarrowOrWide) {
  EXPECT_TRUE(close(LogUniform(1, 1 + 0x1p-30).variance(), 0x1p-60 / 12, 1e-8, 0));
  EXPECT_TRUE(close(LogUniform(1e-300, 1e300).cdf(1), 0.5));
}

TEST(ContinuousDraws, StayOffEndsWhereTheDensityIsInfinite) {
  for (const Distribution& family : std::vector<Distribution>{
           Gamma(1e-3), Beta(1e-3, 1e-3), Weibull(1, 2e-3), Kumaraswamy(1e-3, 0.01)}) {
    const Array log_prob = family.log_prob(minimum(family.sample(rng::key(0), {200}), 1e300));
    EXPECT_TRUE(same(all(isfinite(log_prob)), true)) << family.name();
  }
}

TEST(ContinuousDraws, HaveTheDerivativesOfTheirMoments) {
  constexpr int count = 60'000;
  const auto expected = [](const Distribution& d) {
    return d.mean() + d.variance() + square(d.mean());
  };
  const auto drawn = [](const Distribution& d) {
    const Array x = d.sample(rng::key(2));
    return sum(x + square(x));
  };
  for (const Distribution& family : std::vector<Distribution>{
           Gamma(0.3, 2), Gamma(6, 0.5), Beta(0.5, 2), StudentT(9, 1, 2), InverseGamma(9, 2),
           Gompertz(0.5, 2), AsymmetricLaplace(1, 2, 3)}) {
    std::vector<Array> copies;
    for (const Array& parameter : family.parameters()) copies.push_back(full({count}, parameter));
    const Distribution slopes = grad(drawn)(Distribution(family.family(), copies));
    const Distribution wanted = grad(expected)(family);
    for (std::size_t k = 0; k < copies.size(); ++k) {
      const Array& each = slopes.parameters()[k];
      const double margin = 4 * stddev(each).item() / std::sqrt(count);
      EXPECT_TRUE(close(mean(each), wanted.parameters()[k], 0, margin)) << family.name() << k;
      EXPECT_LT(margin, 0.25 * std::abs(wanted.parameters()[k].item())) << family.name() << k;
    }
  }
}

TEST(Beta, HasOneSidedDerivativesWhereZeroMeetsLogZero) {
  const auto at = [](const Array& p) { return Beta(1, p[0]).log_prob(p[1]); };
  const Array point = array({3.0, 0.0});
  for (const auto& [value, slope] : {value_and_grad(at)(point), jit(value_and_grad(at))(point)}) {
    EXPECT_TRUE(close(value, std::log(3)));
    EXPECT_TRUE(close(slope, array({1.0 / 3, -2.0})));
  }
}

}  // namespace
}  // namespace tracery::testing::continuous_test
