// PSIS, the two estimates of the elpd, and the table that compares models.
#include <tracery/fit/comparison.h>
#include <tracery/fit/psis.h>

#include <numbers>

#include "core/origin.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/reference_arrays.h"

namespace tracery::comparison_test {
namespace {

using detail::text;
using ::testing::AllOf;
using testing::close;
using ::testing::ElementsAre;
using testing::fails_with;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::reference_array;
using testing::same;

Array normal_log_density(const Array& x, const Array& mean, double variance) {
  return -0.5 * (square(x - mean) / variance + std::log(2 * std::numbers::pi * variance));
}

// Unit normals with an unknown mean under a flat prior, at exact draws of that mean.
Array mean_model(const Array& y, std::int64_t draws = 500) {
  const Array mu = mean(y) + rng::normal(rng::key(1), {2, draws, 1}) / std::sqrt(y.size());
  return normal_log_density(y, mu, 1);
}

Array data() { return array({0.3, -1.1, 0.8, 0.1, -0.4, 1.2, -0.6, 0.5}); }

Array likelihood_of(const nlohmann::json& chains) {
  std::vector<double> values;
  for (const auto& chain : chains) {
    for (const auto& draw : chain) values.insert(values.end(), draw.begin(), draw.end());
  }
  return {values, {chains.size(), chains[0].size(), chains[0][0].size()}};
}

void expect_reference(const Array& found, const nlohmann::json& expected) {
  EXPECT_TRUE(close(found, reference_array(expected), 1e-8, 1e-10));
}

TEST(ElpdReference, LooAndWaic) {
  const nlohmann::json cases = testing::read_reference("diagnostics.json")["comparison"];
  ASSERT_FALSE(cases.empty());
  for (const nlohmann::json& expected : cases) {
    SCOPED_TRACE(expected["id"].get<std::string>());
    const Values likelihood{{"y", likelihood_of(expected["log_likelihood"])}};
    const Elpd by_loo = loo(likelihood, {.r_eff = expected["r_eff"].get<double>()});
    expect_reference(by_loo.pareto_k["y"], expected["loo"]["pareto_k"]);
    for (const Elpd& found : {by_loo, waic(likelihood)}) {
      const std::string kind = found.kind == Elpd::Kind::loo ? "loo" : "waic";
      expect_reference(found.lppd, expected["lppd"]);
      expect_reference(found.elpd, expected[kind]["elpd"]);
      expect_reference(found.se, expected[kind]["se"]);
      expect_reference(found.p, expected[kind]["p_" + kind]);
      expect_reference(found.elpd_i["y"], expected[kind]["elpd_i"]);
    }
  }
}

TEST(Psis, FindsTheShapeOfAParetoTail) {
  const Array exponentials = -log((arange(4000) + 0.5) / 4000);
  for (const double k : {0.2, 0.5, 0.9}) {
    const Psis smoothed = psis(k * exponentials + 1e4);
    EXPECT_NEAR(smoothed.pareto_k, k, 0.03);
    EXPECT_NEAR(sum(exp(smoothed.log_weights)).item(), 1, 1e-12);
    EXPECT_TRUE(all(diff(smoothed.log_weights) <= 0).item<bool>());
    EXPECT_EQ(smoothed.good_k, 0.7);
  }
}

TEST(Psis, LeavesWeightsWithoutATailAlone) {
  const Psis equal = psis(full({100}, 3.0));
  EXPECT_EQ(equal.pareto_k, -INFINITY);
  EXPECT_TRUE(close(equal.log_weights, full({100}, -std::log(100))));
  EXPECT_EQ(equal.good_k, 0.5);

  const Array index = arange(100);
  for (const Array& lopsided :
       {-1e3 * index, where(index < 2, 0.0, -INFINITY), 1.0 * (index < 2)}) {
    const Psis found = psis(lopsided);
    EXPECT_EQ(found.pareto_k, INFINITY);
    EXPECT_TRUE(close(found.log_weights, log_softmax(lopsided)));
  }
}

TEST(Psis, RefusesWhatItCannotSmooth) {
  EXPECT_THAT([] { psis(zeros({24})); }, fails_with("at least 25", "[24]"));
  EXPECT_THAT([] { psis(zeros({30, 2})); }, fails_with("a vector", "[30, 2]"));
  EXPECT_THAT([] { psis(where(arange(30) == 7, NAN, 0.0)); }, fails_with("log weight 7 is nan"));
  EXPECT_THAT([] { psis(full({30}, -INFINITY)); }, fails_with("every weight is zero"));
  EXPECT_THAT([] { psis(zeros({30}), {.r_eff = 0}); }, fails_with("r_eff", "not 0"));
}

TEST(Loo, AgreesWithRefitting) {
  const Array y = data();
  const Elpd found = loo({{"y", mean_model(y, 2000)}});
  EXPECT_TRUE(close(found.elpd_i["y"], normal_log_density(y, (sum(y) - y) / 7, 8.0 / 7), 0, 0.03));
  EXPECT_THAT(found.warnings, IsEmpty());
}

TEST(Loo, TakesALongerTailFromStickyChains) {
  const Values sticky{{"y", sort(mean_model(data()), 1)}};
  EXPECT_TRUE(same(loo(sticky).pareto_k["y"], loo(sticky, {.r_eff = 0.01}).pareto_k["y"]));
  EXPECT_FALSE(same(loo(sticky).pareto_k["y"], loo(sticky, {.r_eff = 1}).pareto_k["y"]));
}

TEST(Elpd, WarningsNameTheObservationsAndSayWhatToTry) {
  const Array exponentials = reshape(-log((arange(100) + 0.5) / 100), {1, 100, 1, 1});
  const auto with_tail = [&](double k) {
    return Values{{"y", -exponentials * array({{0.1, 0.1}, {k, 0.1}})}};
  };
  EXPECT_THAT(loo(with_tail(0.65)).warnings,
              ElementsAre(AllOf(HasSubstr("above 0.5 for 1 of 4 observations (y[1,0])"),
                                HasSubstr("Try more draws"))));
  EXPECT_THAT(text(loo(with_tail(2))),
              AllOf(HasSubstr("elpd_loo -"), HasSubstr("Warning: "), HasSubstr("heavier tails")));
  EXPECT_THAT(waic(with_tail(2)).warnings,
              ElementsAre(AllOf(HasSubstr("(y[1,0])"), HasSubstr("Try loo"))));
}

TEST(Elpd, AConstantLikelihoodIsItsOwnEstimate) {
  const Values constant{{"y", full({2, 50}, -800.0)}};
  for (const Elpd& found : {loo(constant), waic(constant)}) {
    EXPECT_NEAR(found.elpd, -800, 1e-10);
    EXPECT_NEAR(found.p, 0, 1e-10);
    EXPECT_TRUE(std::isnan(found.se));
    EXPECT_THAT(found.warnings, IsEmpty());
  }
}

TEST(Elpd, JoinsSitesAndLeavesOutMaskedEntries) {
  const Array whole = mean_model(data());
  const Elpd plain = loo({{"y", whole}});
  const Elpd split = loo({{"a", slice(whole, {.stop = 3, .axis = 2})},
                          {"masked", zeros({2, 500, 5})},
                          {"b", slice(whole, {.start = 3, .axis = 2})}});
  EXPECT_EQ(split.observations, 8);
  EXPECT_DOUBLE_EQ(split.elpd, plain.elpd);
  EXPECT_DOUBLE_EQ(split.se, plain.se);
  EXPECT_TRUE(same(split.elpd_i["masked"], zeros({5})));
  EXPECT_EQ(compare({{"plain", plain}, {"split", split}})["split"].dse, 0);
}

TEST(Elpd, RefusesWhatItCannotEstimate) {
  const auto loo_of = [](const Array& y) { return [y] { loo({{"y", y}}); }; };
  EXPECT_THAT(loo_of(ones({2, 12, 3})), fails_with("'y'", "at least 25 draws", "[2, 12, 3]"));
  EXPECT_THAT(loo_of(ones({100})), fails_with("'y'", "[chain, draw, ...]"));
  EXPECT_THAT(loo_of(zeros({2, 50, 3})), fails_with("no observations"));
  for (const double bad : {NAN, INFINITY, -INFINITY}) {
    EXPECT_THAT(loo_of(where(reshape(arange(300), {2, 50, 3}) == 164, bad, -1.0)),
                fails_with("y[2]", "chain 1, draw 4"));
  }
  EXPECT_THAT([] { waic({}); }, fails_with("empty"));
  EXPECT_THAT([] { waic({{"y", ones({1, 1, 3})}}); }, fails_with("at least 2 draws"));
  const Values uneven{{"a", ones({2, 5})}, {"b", ones({2, 6})}};
  EXPECT_THAT([&] { waic(uneven); }, fails_with("'a' has shape [2, 5]", "'b' [2, 6]"));
}

// A model without parameters that gives its observations these densities.
Elpd predicting(const Array& densities) {
  return waic({{"y", broadcast_to(log(densities), Shape{1, 2} + densities.shape())}});
}

TEST(Compare, RanksAndStacksModels) {
  // 3 log(1 + 3 w) + log(4 - 3 w) peaks at w = 11/12.
  const Comparison table = compare({{"second", predicting(array({0.1, 0.1, 0.1, 0.4}))},
                                    {"useless", predicting(array({0.1, 0.1, 0.1, 0.1}))},
                                    {"first", predicting(array({0.4, 0.4, 0.4, 0.1}))}});
  EXPECT_NEAR(table["second"].elpd_diff, -2 * std::log(4), 1e-12);
  EXPECT_NEAR(table["second"].dse, 2 * std::log(4), 1e-12);
  EXPECT_NEAR(table["first"].weight, 11.0 / 12, 1e-8);
  EXPECT_NEAR(table["useless"].weight, 0, 1e-8);
  EXPECT_EQ(text(table),
            "      elpd         se          p  elpd_diff        dse     weight  model\n"
            "     -5.05       1.39       0.00       0.00       0.00       0.92  first\n"
            "     -7.82       1.39       0.00      -2.77       2.77       0.08  second\n"
            "     -9.21       0.00       0.00      -4.16       1.39       0.00  useless\n");
  EXPECT_THAT([&] { table["third"]; }, fails_with("no model is named 'third'"));
}

TEST(Compare, StackingWeightsAreOptimal) {
  for (int seed = 0; seed < 5; ++seed) {
    const Array densities = exp(std::pow(10, seed - 2) * testing::seeded(seed, {6, 40}));
    FrozenDict<Elpd> models;
    for (int i = 0; i < 6; ++i) models.set(text(i), predicting(densities[i]));
    const Comparison table = compare(models);
    Array mixture = 0.0;
    for (int i = 0; i < 6; ++i) mixture += table[text(i)].weight * densities[i];
    // Moving weight to any one model gains nothing.
    EXPECT_NEAR(max(mean(densities / mixture, 1)).item(), 1, 1e-8);
  }
}

TEST(Compare, MatchesSitesByNameAndSharesWeightBetweenEquals) {
  const Array a = mean_model(data());
  const Array b = mean_model(3 * data());
  const Comparison table =
      compare({{"ab", loo({{"a", a}, {"b", b}})}, {"ba", loo({{"b", b}, {"a", a}})}});
  EXPECT_EQ(table.models[1].dse, 0);
  EXPECT_NEAR(table.models[1].weight, 0.5, 1e-4);
  EXPECT_EQ(compare({{"alone", loo({{"a", a}})}})["alone"].weight, 1);
}

TEST(Compare, RefusesModelsOfOtherData) {
  const Elpd two = predicting(array({0.5, 0.5, 1.0}));
  const auto against = [&](const Elpd& other) {
    return [&two, other] { compare({{"two", two}, {"other", other}}); };
  };
  EXPECT_THAT(against(predicting(array({0.5, 0.5, 0.5}))),
              fails_with("'two' has 2", "'other' has 3"));
  EXPECT_THAT(against(predicting(array({1.0, 0.5, 0.5}))), fails_with("mask different"));
  EXPECT_THAT(against(loo({{"y", mean_model(data())}})), fails_with("from waic", "from loo"));
  EXPECT_THAT([] { compare({}); }, fails_with("no models"));
}

}  // namespace
}  // namespace tracery::comparison_test
