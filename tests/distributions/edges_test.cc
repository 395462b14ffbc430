// The families at the ends of their ranges. The expected values are from mpmath.
#include <tracery/compiler/jit.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::edges_test {
namespace {

// A log density, and its slope in a factor t on one parameter, at t = 1.
struct Edge {
  std::function<Distribution(const Array& t)> make;
  Array value;
  double log_prob;
  double slope;
};

TEST(Edges, LargeShapesAndCountsDoNotCancel) {
  using T = const Array&;
  const Array scatter = array({{2e12, 1e12 + 1e6}, {1e12 + 1e6, 1e12}});
  const std::vector<Edge> edges{
      {[](T t) { return Gamma(1e15 * t, 1e15); }, 1 + 0x1p-25, 15.90636043342, 29802322.444},
      {[](T t) { return Gamma(2e5 * t, 1); }, 2.038e5, -42.68994890932, 3764.8508485},
      {[](T t) { return Gamma(1e-300 * t, 2); }, 1e-200, -230.2585092994, 1},
      {[](T t) { return Chi2(1e12 * t); }, 1e12 + 1e6, -15.33102351478, 500000.25},
      {[](T t) { return InverseGamma(1e12 * t, 1e12); }, 1 + 0x1p-20, 12.44182429844,
       -953673.36166},
      {[](T t) { return Beta(1e14 * t, 3e14); }, 0.25 + 0x1p-25, 15.78190217147, 11920928.62},
      {[](T t) { return Beta(1e15 * t, 2); }, 1 - 0x1p-50, 33.53201534212, 1.1118215803},
      {[](T t) { return Kumaraswamy(2, 1e17 * t); }, 1e-9, 19.01382792451, 0.9},
      {[](T t) { return Pareto(4, 1e12 * t); }, 4 + 0x1p-37, 24.42573735126, -0.81898940354},
      {[](T t) { return StudentT(1e15 * t); }, 3.0, -5.418938533205, -1.55e-14},
      {[](T t) { return StudentT(INFINITY, 0, t); }, 3.0, -5.418938533205, 8},
      {[](T t) { return Poisson(1e15 * t); }, 1e15 + 3e7, -18.63832674116, 30000000},
      {[](T t) { return Binomial(4e14, 0.25 * t); }, 1e14 + 1e7, -17.55985983312, 13333333.333},
      {[](T t) { return Binomial::logits(1e15, -800 * t); }, 1.0, -765.4612236051, -800},
      {[](T t) { return NegativeBinomial2(1e12, 1e14 * t); }, 1e12 + 2e6, -16.7196219531,
       -0.014655415877},
      {[](T t) { return NegativeBinomial2(3 * t, INFINITY); }, 5.0, -2.294430299441, 2},
      {[](T t) { return BetaBinomial(1e12 * t, 3e12, 4e12); }, 1e12 + 1e6, -15.27051536745,
       500000.0625},
      {[](T t) { return BetaBinomial(2 * t, 3, 1e15); }, 3e14, -33.97119243733, -0.24127894199},
      {[](T t) { return Dirichlet(stack({1e12 * t, 3e12, 2.0})); },
       array({0.25, 0.75 - 0x1p-40, 0x1p-40}), 41.09747234671, 0.875},
      {[](T t) { return Multinomial(4e12, stack({0.25 * t, 1 - 0.25 * t})); },
       array({1e12 + 1e6, 3e12 - 1e6}), -15.25727490679, 1333333.3333},
      {[](T t) { return DirichletMultinomial(stack({1e12 * t, 3e12}), 4e12); },
       array({1e12 + 1e6, 3e12 - 1e6}), -15.27051536745, 500000.0625},
      {[](T t) { return Wishart(1e12 * t, array({{2, 1}, {1, 1}})); }, scatter, -46.3964937874,
       -1000000},
      {[](T t) { return Wishart::rate(1e12 * t, array({{1, -1}, {-1, 2}})); }, scatter,
       -46.3964937874, -1000000},
  };
  for (const Edge& edge : edges) {
    SCOPED_TRACE(edge.make(1.0).name() + " " + std::to_string(edge.log_prob));
    const auto density = [&](const Array& t) { return edge.make(t).log_prob(edge.value); };
    EXPECT_TRUE(close(density(1.0), edge.log_prob, 1e-9));
    const auto both = value_and_grad(density);
    for (const auto& [value, slope] : {both(Array(1.0)), jit(both)(Array(1.0))}) {
      EXPECT_TRUE(close(value, edge.log_prob, 1e-9));
      EXPECT_TRUE(close(slope, edge.slope, 1e-7, 1e-9));
    }
  }
}

TEST(Edges, NoDensityIsLeftAtInfinity) {
  for (const Distribution& family :
       std::vector<Distribution>{Normal(),
                                 HalfNormal(),
                                 LogNormal(),
                                 Cauchy(),
                                 StudentT(3),
                                 Laplace(),
                                 Logistic(),
                                 Gumbel(),
                                 Exponential(1),
                                 Gamma(2),
                                 Chi2(5),
                                 InverseGamma(0.5, 1),
                                 Weibull(1, 2),
                                 Gompertz(1, 1),
                                 Pareto(1, 2),
                                 Beta(2, 2),
                                 Poisson(2),
                                 FoldedDistribution(Logistic()),
                                 TransformedDistribution(Normal(), transforms::exp()),
                                 TransformedDistribution(Gamma(2), transforms::power(-1))}) {
    EXPECT_TRUE(same(family.log_prob(array({-INFINITY, INFINITY})), full({2}, -INFINITY)))
        << family.name();
  }
  EXPECT_TRUE(same(TransformedDistribution(Normal(), transforms::exp()).log_prob(0), -INFINITY));
  EXPECT_TRUE(same(MultivariateNormal(0, eye(2) + 1).log_prob(full({2}, INFINITY)), -INFINITY));
  EXPECT_TRUE(same(Poisson(INFINITY).log_prob(3), -INFINITY));
}

TEST(Edges, InfiniteShapesGiveTheLimits) {
  const StudentT normal(INFINITY, 1, 2);
  const Array x = array({-80.0, 0.0, 1.0, 4.0});
  EXPECT_TRUE(close(normal.log_cdf(x), Normal(1, 2).log_cdf(x)));
  EXPECT_TRUE(close(normal.icdf(0.01), Normal(1, 2).icdf(0.01)));
  EXPECT_TRUE(close(normal.variance(), 4.0));
  EXPECT_TRUE(close(stddev(normal.sample(rng::key(0), {2000})), 2.0, 0.1));
  EXPECT_TRUE(close(StudentT(2e7).log_sf(40), -804.576403734356, 1e-12));
  EXPECT_TRUE(
      close(MultivariateStudentT(INFINITY, 0, eye(4)).log_prob(x), sum(Normal().log_prob(x))));
  EXPECT_TRUE(close(NegativeBinomial2(2e5, INFINITY).log_cdf(1), Poisson(2e5).log_cdf(1)));
}

TEST(Edges, NarrowFamiliesKeepTheirVariance) {
  EXPECT_TRUE(close(Weibull(2, 1e8).variance(), 6.57973609527e-16, 1e-9, 0));
  EXPECT_TRUE(close(Kumaraswamy(1e9, 2).variance(), 1.249999994e-18, 1e-9, 0));
}

TEST(Edges, ACountThatOverflowsIsRefused) {
  const auto draw = [](const Distribution& family) { return family.sample(rng::key(0), {20}); };
  for (const Distribution& family : std::vector<Distribution>{
           Poisson(1e20), Poisson::log_rate(800), NegativeBinomial2(1e25, 2), Geometric(1e-30),
           Binomial(1e20, 0.5), ZeroInflatedPoisson(0.1, 1e20)}) {
    EXPECT_THAT([&] { draw(family); }, fails_with("does not fit an i64")) << family.name();
  }
  EXPECT_THAT([&] { jit(draw)(Poisson(1e20)); }, fails_with("does not fit an i64"));
  EXPECT_TRUE(close(astype(draw(Poisson(9e18)), DType::f64), full({20}, 9e18), 1e-8));
}

TEST(Edges, ADecreasingTransformTurnsTheSupportRound) {
  const auto all_of = [](const Array& scale) {
    const TransformedDistribution scaled(Exponential(1), transforms::affine(0, scale));
    const TruncatedDistribution cut(scaled, {.low = -1, .high = 1});
    const Array x = array({0.5, -0.5});
    return stack({scaled.log_prob(x), scaled.log_prob(-x), scaled.cdf(x), scaled.icdf(1e-30),
                  cut.log_prob(x)});
  };
  const double tail = std::exp(-0.5);
  const double cut = -0.5 - std::log1p(-std::exp(-1));
  const Array expected = array({{-0.5, -0.5},
                                {-INFINITY, -INFINITY},
                                {1 - tail, tail},
                                {1e-30, std::log(1e-30)},
                                {cut, cut}});
  const Array scale = array({1.0, -1.0});
  EXPECT_TRUE(close(all_of(scale), expected));
  EXPECT_TRUE(close(jit(all_of)(scale), expected));
}

}  // namespace
}  // namespace tracery::testing::edges_test
