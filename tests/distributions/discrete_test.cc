// The families of integers.
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>

#include "distributions/fit.h"
#include "distributions/reference_harness.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::discrete_test {
namespace {

template <class D>
void expect_both_forms(const std::string& name) {
  expect_reference_cases(name, [](const Values& p) {
    return p.contains("probs") ? D(p["probs"]) : D::logits(p["logits"]);
  });
}

template <class D>
void expect_both_forms_with_total(const std::string& name) {
  expect_reference_cases(name, [](const Values& p) {
    const Array& n = p["total_count"];
    return p.contains("probs") ? D(n, p["probs"]) : D::logits(n, p["logits"]);
  });
}

template <class D>
void expect_pair(const std::string& name, const char* first, const char* second) {
  expect_reference_cases(name, [&](const Values& p) { return D(p[first], p[second]); });
}

TEST(DiscreteReference, Bernoulli) { expect_both_forms<Bernoulli>("Bernoulli"); }
TEST(DiscreteReference, Categorical) { expect_both_forms<Categorical>("Categorical"); }
TEST(DiscreteReference, Geometric) { expect_both_forms<Geometric>("Geometric"); }
TEST(DiscreteReference, Binomial) { expect_both_forms_with_total<Binomial>("Binomial"); }
TEST(DiscreteReference, Multinomial) { expect_both_forms_with_total<Multinomial>("Multinomial"); }
TEST(DiscreteReference, OrderedLogistic) {
  expect_pair<OrderedLogistic>("OrderedLogistic", "predictor", "cutpoints");
}
TEST(DiscreteReference, NegativeBinomial2) {
  expect_pair<NegativeBinomial2>("NegativeBinomial2", "mean", "concentration");
}
TEST(DiscreteReference, GammaPoisson) {
  expect_pair<GammaPoisson>("GammaPoisson", "concentration", "rate");
}
TEST(DiscreteReference, DiscreteUniform) {
  expect_pair<DiscreteUniform>("DiscreteUniform", "low", "high");
}
TEST(DiscreteReference, ZeroInflatedPoisson) {
  expect_pair<ZeroInflatedPoisson>("ZeroInflatedPoisson", "gate", "rate");
}
TEST(DiscreteReference, DirichletMultinomial) {
  expect_pair<DirichletMultinomial>("DirichletMultinomial", "concentration", "total_count");
}
TEST(DiscreteReference, Poisson) {
  expect_reference_cases("Poisson", [](const Values& p) { return Poisson(p["rate"]); });
}
TEST(DiscreteReference, BetaBinomial) {
  expect_reference_cases("BetaBinomial", [](const Values& p) {
    return BetaBinomial(p["concentration1"], p["concentration0"], p["total_count"]);
  });
}
TEST(DiscreteReference, ZeroInflatedNegativeBinomial2) {
  using Inflated = ZeroInflatedNegativeBinomial2;
  expect_reference_cases("ZeroInflatedNegativeBinomial2", [](const Values& p) {
    return p.contains("gate") ? Inflated(p["mean"], p["concentration"], p["gate"])
                              : Inflated::logits(p["mean"], p["concentration"], p["gate_logits"]);
  });
}

void expect_sound_counts(const std::vector<Distribution>& distributions) {
  for (const Distribution& distribution : distributions) {
    expect_sound(distribution);
    EXPECT_EQ(distribution.sample(rng::key(0)).dtype(), DType::i64) << distribution.name();
  }
}

TEST(Discrete, TrialsAreSound) {
  expect_sound_counts({Bernoulli(array({0.2, 0.9})), Bernoulli::logits(-0.7),
                       Binomial(array({6, 21, 400}), array({0.3, 0.5, 0.9})),
                       Binomial::logits(30, 1.5), DiscreteUniform(-3, array({-3, 8}))});
}

TEST(Discrete, BetaBinomialIsSound) {
  expect_sound_counts({BetaBinomial(array({0.6, 5.0}), 2, array({4, 9}))});
}

TEST(Discrete, UnboundedCountsAreSound) {
  expect_sound_counts({Poisson(array({0.4, 9.0, 150.0})), Poisson::log_rate(1.2),
                       NegativeBinomial2(array({2.0, 30.0}), 1.7), GammaPoisson(0.6, 0.2),
                       Geometric(array({0.1, 0.8})), Geometric::logits(-1)});
}

TEST(Discrete, ChoicesAreSound) {
  const Array probs = array({{0.2, 0.3, 0.5}, {0.9, 0.05, 0.05}});
  expect_sound_counts({Categorical(probs), Categorical::logits(array({0.3, -1.0, 2.0, 0.0})),
                       OrderedLogistic(array({-1.0, 0.5}), array({-1.0, 0.2, 2.0})),
                       Multinomial(array({4, 60}), probs), Multinomial::logits(5, log(probs[0])),
                       DirichletMultinomial(array({0.5, 2.0, 3.0}), 7)});
}

TEST(Discrete, ZeroInflatedCountsAreSound) {
  expect_sound_counts({ZeroInflatedPoisson(array({0.1, 0.6}), 3),
                       ZeroInflatedPoisson::logits(-1, 2),
                       ZeroInflatedNegativeBinomial2(4, 2, 0.3)});
}

TEST(Discrete, HugeCountsHaveTheRightSpread) {
  for (const Distribution& counts :
       std::vector<Distribution>{Poisson(1e15), Binomial(1e15, 0.3), Binomial(1e15, 2e-15),
                                 Multinomial(1e12, array({0.2, 0.3, 0.5}))}) {
    const Array z = (counts.sample(rng::key(1), {8000}) - counts.mean()) / sqrt(counts.variance());
    EXPECT_NEAR(mean(z).item(), 0, 0.05) << counts.name();
    EXPECT_NEAR(var(z).item(), 1, 0.07) << counts.name();
  }
}

TEST(Discrete, CertainOutcomesAreAlwaysDrawn) {
  const auto always = [](const Distribution& distribution, const Array& value) {
    return all(distribution.sample(rng::key(2), {200}) == value).item<bool>();
  };
  EXPECT_TRUE(always(Binomial(array({50, 50, 0}), array({0.0, 1.0, 0.5})), array({0, 50, 0})));
  EXPECT_TRUE(always(Categorical(array({0.0, 1.0, 0.0})), 1));
  EXPECT_TRUE(always(Categorical(array({1.0})), 0));
  EXPECT_TRUE(always(Multinomial(7, array({0.0, 1.0, 0.0})), array({0, 7, 0})));
  EXPECT_TRUE(always(Geometric(1), 0));
  EXPECT_TRUE(always(NegativeBinomial2(0, 2), 0));
}

TEST(Discrete, ValuesOutsideTheSupportAreImpossible) {
  const Array values = array({-1.0, 0.5, 3.0, 1e30, NAN, INFINITY});
  for (const Distribution& distribution : std::vector<Distribution>{
           Categorical(array({0.2, 0.3, 0.5})), Categorical::logits(zeros({3})),
           OrderedLogistic(0, array({0.0, 1.0})), Binomial(2, 0.5), BetaBinomial(1, 1, 2)}) {
    EXPECT_TRUE(same(distribution.log_prob(values), full({6}, -INFINITY))) << distribution.name();
  }
  EXPECT_TRUE(same(Multinomial(3, array({0.5, 0.5})).log_prob(array({{1, 1}, {4, -1}})),
                   full({2}, -INFINITY)));
  EXPECT_THAT([] { return Categorical(zeros({0})); }, fails_with("no categories"));
}

template <class Make>
void expect_value_and_slope(const Make& make, double at, int count, double value, double slope) {
  const auto [found, found_slope] =
      value_and_grad([&](const Array& x) { return make(x).log_prob(count); })(Array(at));
  EXPECT_TRUE(close(found, value, 5e-12, 0)) << at;
  EXPECT_TRUE(close(found_slope, slope, 5e-12, 0)) << at;
}

TEST(Discrete, LogitSlopesHoldAtZeroAndInTheTail) {
  const auto coin = [](const Array& x) { return Bernoulli::logits(x); };
  expect_value_and_slope(coin, 0, 1, -0.693147180560, 0.5);
  expect_value_and_slope(coin, 0, 0, -0.693147180560, -0.5);
  expect_value_and_slope(coin, 25, 1, -1.38879438649e-11, 1.38879438648e-11);
  expect_value_and_slope(coin, 40, 1, -4.24835425529e-18, 4.24835425529e-18);
  expect_value_and_slope([](const Array& x) { return Binomial::logits(5, x); }, 0, 2,
                         -1.16315080981, -0.5);
}

TEST(Discrete, AMeanOfZeroHasItsLimit) {
  expect_value_and_slope([](const Array& x) { return Poisson(x); }, 0, 0, 0, -1);
  EXPECT_TRUE(same(NegativeBinomial2(0, 3).log_prob(array({0, 1})), array({0.0, -INFINITY})));
  EXPECT_TRUE(same(Poisson::log_rate(-INFINITY).log_prob(array({0, 1})), array({0.0, -INFINITY})));
}

TEST(Discrete, NegativeBinomialReachesItsPoissonLimit) {
  for (const auto& row : {std::array{1e5, -3.83483034269, 1.33329333453},
                          {1e8, -3.83487529539, 1.33333329333},
                          {1e12, -3.83487534038, 1.33333333333},
                          {1e15, -3.83487534039, 1.33333333333},
                          {1e18, -3.83487534039, 1.33333333333}}) {
    expect_value_and_slope([&](const Array& x) { return NegativeBinomial2(x, row[0]); }, 3, 7,
                           row[1], row[2]);
  }
}

TEST(Discrete, LargeCountsDoNotCancel) {
  EXPECT_TRUE(close(Poisson(3e9).log_prob(3'000'000'000), -11.8298775960));
  EXPECT_TRUE(close(Poisson::log_rate(std::log(3e9)).log_prob(3'000'000'000), -11.8298775960));
  EXPECT_TRUE(close(Binomial(1e9, 0.3).log_prob(300'010'000), -10.738350827753022));
  EXPECT_TRUE(close(NegativeBinomial2(9e8, 2.801).log_prob(1'000'000'000), -21.172952643201064));
}

}  // namespace
}  // namespace tracery::testing::discrete_test
