#include <gtest/gtest.h>
#include <tracery/fit/diagnostics.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "diagnostics/chain_moments.h"
#include "diagnostics/ranks.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/reference_arrays.h"

namespace tracery::diagnostics_test {
namespace {

using testing::fails_with;

void expect_undefined(const Diagnostics& found) {
  EXPECT_THAT((std::vector{found.rhat, found.ess_bulk, found.ess_tail, found.ess_mean,
                           found.mcse_mean, found.mcse_sd}),
              ::testing::Each(::testing::IsNan()));
}

TEST(DiagnosticsReference, Convergence) {
  const nlohmann::json cases = testing::read_reference("diagnostics.json")["convergence"];
  ASSERT_FALSE(cases.empty());
  for (const nlohmann::json& expected : cases) {
    SCOPED_TRACE(expected["id"].get<std::string>());
    const nlohmann::json& chains = expected["draws"];
    std::vector<double> draws;
    for (const auto& chain : chains) draws.insert(draws.end(), chain.begin(), chain.end());
    const Diagnostics found = diagnose(Array(draws, {std::ssize(chains), std::ssize(chains[0])}));
    // ArviZ counts constant draws as independent ones, which would pass a stuck sampler.
    if (std::ranges::min(draws) == std::ranges::max(draws)) {
      expect_undefined(found);
      continue;
    }
    for (const auto& [name, value] : {std::pair{"rhat", found.rhat},
                                      {"ess_bulk", found.ess_bulk},
                                      {"ess_tail", found.ess_tail},
                                      {"ess_mean", found.ess_mean},
                                      {"mcse_mean", found.mcse_mean},
                                      {"mcse_sd", found.mcse_sd}}) {
      const double right = testing::reference_number(expected[name]);
      const double tolerance = std::isnan(right) ? 0 : 1e-8 * std::abs(right) + 1e-10;
      EXPECT_THAT(value, ::testing::NanSensitiveDoubleNear(right, tolerance)) << name;
    }
  }
}

TEST(DiagnosticsReference, HdiAndBfmi) {
  const nlohmann::json cases = testing::read_reference("diagnostics.json")["convergence"];
  ASSERT_FALSE(cases.empty());
  for (const nlohmann::json& expected : cases) {
    SCOPED_TRACE(expected["id"].get<std::string>());
    const Array draws = testing::reference_array(expected["draws"]);
    EXPECT_TRUE(
        testing::close(bfmi(draws), testing::reference_array(expected["ebfmi"]), 1e-8, 1e-10));
    for (const nlohmann::json& interval : expected["hdi"]) {
      EXPECT_THAT(
          hdi(draws, interval["prob"].get<double>()).to_vector(),
          ::testing::ElementsAre(interval["low"].get<double>(), interval["high"].get<double>()));
    }
  }
}

TEST(Hdi, GivesAnIntervalForEachElement) {
  const Array draws =
      stack({array({{9, 1}, {2, 3}}), array({{0, 8}, {7, 9}}), array({{1, 2}, {3, NAN}})}, 2);
  EXPECT_TRUE(testing::same(hdi(draws, 0.5), array({{1, 3}, {7, 9}, {NAN, NAN}})));
  EXPECT_TRUE(testing::same(hdi(array({{9, 1}, {2, 3}}), 1), array({1.0, 9.0})));
  EXPECT_THAT([&] { hdi(draws, 94); }, fails_with("at most 1, not 94"));
  EXPECT_THAT([] { hdi(array({1.0, 2.0})); }, fails_with("[chain, draw, ...]", "[2]"));
  EXPECT_THAT([] { hdi(zeros({4, 0})); }, fails_with("at least 1", "[4, 0]"));
}

TEST(Bfmi, HoldsAtAnyScale) {
  const Array energy = array({{1.0, 2.0, 3.0, 4.0}});
  for (const Array& moved : {energy + 1e9, energy * 1e-170, energy * 1e300}) {
    EXPECT_TRUE(testing::close(bfmi(moved), array({0.6})));
  }
  EXPECT_TRUE(testing::same(bfmi(zeros({2, 1})), array({NAN, NAN})));
  EXPECT_TRUE(testing::same(bfmi(array({{1, INFINITY, 2}})), array({NAN})));
}

TEST(Diagnostics, AlternatingChainReachesTheCap) {
  std::vector<double> draws(100, 1);
  for (std::size_t i = 1; i < draws.size(); i += 2) draws[i] = -1;
  const Diagnostics found = diagnose(Array(draws, {1, 100}));
  EXPECT_DOUBLE_EQ(found.ess_mean, 200);
  EXPECT_DOUBLE_EQ(found.ess_bulk, 200);
  EXPECT_DOUBLE_EQ(found.ess_tail, 100);
}

TEST(Diagnostics, DoNotDependOnScaleOrShift) {
  const auto chains = [](double scale, double shift) {
    std::vector<double> draws{1, 3, 2, 5, 4, 7, 6, 8, 2, 1, 4, 3, 6, 5, 9, 7};
    for (double& draw : draws) draw = draw * scale + shift;
    return Array(draws, {2, 8});
  };
  const Diagnostics plain = diagnose(chains(1, 0));
  EXPECT_NEAR(plain.ess_mean, 19.27, 0.005);
  for (const auto& [scale, shift] :
       {std::pair{1.0, 0.0}, {1, 1e9}, {1e-20, 0}, {1e-170, 0}, {1e307, 0}, {0x1p-1030, 0}}) {
    SCOPED_TRACE(scale);
    EXPECT_NEAR(split_rhat(chains(scale, shift)), 1.64073154416, 1e-11);
    const Diagnostics found = diagnose(chains(scale, shift));
    EXPECT_NEAR(found.rhat, plain.rhat, 1e-11);
    EXPECT_NEAR(found.ess_bulk, plain.ess_bulk, 1e-11);
    EXPECT_NEAR(found.ess_tail, plain.ess_tail, 1e-11);
    EXPECT_NEAR(found.ess_mean, plain.ess_mean, 1e-11);
    EXPECT_NEAR(found.mcse_mean / scale, plain.mcse_mean, 1e-11);
    EXPECT_NEAR(found.mcse_sd / scale, plain.mcse_sd, 1e-11);
  }
}

TEST(Diagnostics, AreUndefinedForConstantShortOrNonFiniteChains) {
  for (const double value : {0.0, 0.1, -1e300}) {
    const Array constant(std::vector(200, value), {2, 100});
    expect_undefined(diagnose(constant));
    EXPECT_TRUE(std::isnan(split_rhat(constant)));
  }
  expect_undefined(diagnose(array({{1, 2, 3}, {3, 1, 2}})));
  expect_undefined(diagnose(Array(std::vector{1.0}, {1, 1})));
  expect_undefined(diagnose(array({{1, 2, 3, NAN}, {3, 1, 2, 4}})));
  expect_undefined(diagnose(array({{1, 2, 3, INFINITY}, {3, 1, 2, 4}})));
}

TEST(Diagnostics, ChainsStuckApartAreWorthOneDrawEach) {
  std::vector<double> draws(1000, 0.1);
  draws.resize(2000, 0.7);
  const Diagnostics found = diagnose(Array(draws, {2, 1000}));
  EXPECT_EQ(found.rhat, INFINITY);
  EXPECT_NEAR(found.ess_bulk, 2, 0.1);
  EXPECT_NEAR(found.ess_tail, 2, 0.1);
}

TEST(Diagnostics, RefuseOtherShapes) {
  EXPECT_THAT([] { diagnose(array({1.0, 2.0})); }, fails_with("[chain, draw]", "[2]"));
  EXPECT_THAT([] { diagnose(Array(std::vector<double>{}, {4, 0})); }, fails_with("4 chains of 0"));
}

// Two chains with one mean, at +1 for their first half and -1 after: every lag has a closed form,
// and the cut comes long after the switch to the FFT.
TEST(ChainMoments, StickyChainsMatchTheirAutocorrelations) {
  constexpr int length = 1000;
  std::vector<double> series(std::size_t{2} * length);
  for (int i = 0; i < 2 * length; ++i) series[i] = i % length < length / 2 ? 1 : -1;
  const auto rho = [](int lag) { return lag == 0 ? 1 : 1 - 3.0 * lag / length - 1 / 999.0; };
  double time = -1;
  int lag = 0;
  for (; rho(lag) + rho(lag + 1) > 0; lag += 2) time += 2 * (rho(lag) + rho(lag + 1));
  time += std::max(rho(lag), 0.0);

  detail::ChainMoments moments(2, length);
  for (int use = 0; use < 2; ++use) {
    moments.load(series);
    EXPECT_NEAR(moments.ess(), 2 * length / time, 1e-10);
  }
}

TEST(Ranks, SortsDrawsThatShareCoarseKeys) {
  std::mt19937_64 bits(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> draws{0.0, -0.0};
  while (draws.size() < 1025) {
    const double centre = draws.size() % 2 == 0 ? 0 : 0.5;
    draws.push_back(centre + uniform(bits) * std::pow(10.0, -60 * std::abs(uniform(bits))));
  }
  detail::Ranks ranks(draws.size());
  ranks.sort(draws, draws);
  std::ranges::sort(draws);
  for (std::size_t i = 0; i < draws.size(); ++i) ASSERT_EQ(ranks.quantile(i / 1024.0), draws[i]);
}

}  // namespace
}  // namespace tracery::diagnostics_test
