// The parts of warm-up from draws and gradients.
#include <gmock/gmock.h>

#include <limits>

#include "infer/mcmc/targets.h"
#include "mcmc/adapt/depth_limit.h"
#include "mcmc/adapt/rank_choice.h"
#include "mcmc/adapt/slow_coordinates.h"
#include "mcmc/adapt/step_size_tuner.h"

namespace tracery::mcmc::low_rank_test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;

Point point_at(const std::vector<double>& position, const std::vector<double>& gradient) {
  Point point(position.size());
  std::ranges::copy(position, point.position.data());
  std::ranges::copy(gradient, point.gradient.data());
  return point;
}

TEST(FisherWindow, KeepsTheMetricWithoutAnEstimate) {
  const std::vector before{4.0, 9.0};
  FisherWindow window(2, 10, 10);
  EXPECT_EQ(window.variances(before), before);
  for (int stuck = 0; stuck < 3; ++stuck) {
    window.add(point_at({1, 2}, {3, 4}));
    EXPECT_EQ(window.variances(before), before);
  }
  window.add(point_at({1e200, -1e200}, {1e200, 0}));
  EXPECT_EQ(window.variances(before), before);
}

TEST(FisherWindow, FindsTheVarianceOfANormalFromTwoDrawsFarFromItsMean) {
  FisherWindow window(1, 2, 0);
  for (const double x : {1000.0, 1003.0}) window.add(point_at({x}, {-x / 16}));
  EXPECT_THAT(window.variances(std::vector{1.0}), ElementsAre(DoubleNear(16, 1e-9)));
}

TEST(FisherWindow, TrustsTheDrawsWhereTheGradientHardlyChanges) {
  FisherWindow window(3, 3, 0);
  for (const double x : {-2.0, 0.0, 2.0}) window.add(point_at({x, x, x}, {0, 1, 1 - 1e-12 * x}));
  EXPECT_THAT(window.variances(std::vector(3, 1.0)), ElementsAre(4, 4, 100));
}

TEST(FisherWindow, StoresEvenlySpacedDrawsUpToItsCapacity) {
  FisherWindow window(1, 12, 3);
  for (int i = 1; i <= 12; ++i) window.add(point_at({1.0 * i}, {0}));
  EXPECT_THAT(std::vector(window.positions().begin(), window.positions().end()),
              ElementsAre(4, 8, 12));
}

// Exact draws of a normal with variance `variance` along (1, ..., 1) and 1 across it.
FisherWindow draws_of_spike(std::size_t dimension, double variance, std::size_t count) {
  RandomStream random(1, 0);
  FisherWindow window(dimension, count, count);
  Point point(dimension);
  for (std::size_t draw = 0; draw < count; ++draw) {
    const std::span<double> x = point.position.span();
    random.fill_normal(x);
    const double mean = std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(dimension);
    for (double& element : x) element += (std::sqrt(variance) - 1) * mean;
    testing::spiked_normal(variance)(x, point.gradient.span());
    window.add(point);
  }
  return window;
}

// The variance that a fit gives to the sum of the coordinates, each times its weight.
double variance_along(const LowRankFit& fit, const std::vector<double>& weights) {
  const Metric metric(fit.variances, fit.axes);
  double variance = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    variance += weights[i] * weights[i] * fit.variances[i];
  }
  for (std::size_t k = 0; k < metric.rank(); ++k) {
    const double along =
        std::inner_product(weights.begin(), weights.end(), metric.column(k).begin(), 0.0);
    variance += metric.excess(k) * along * along;
  }
  return variance;
}

void expect_spike_found(std::size_t dimension, std::size_t draws, std::size_t rank,
                        double tolerance) {
  for (const double variance : {1e-3, 1e3}) {
    const FisherWindow window = draws_of_spike(dimension, variance, draws);
    const LowRankFit fit = fit_low_rank(window, window.variances(std::vector(dimension, 1.0)), rank)
                               .value_or(LowRankFit{});
    ASSERT_EQ(fit.axes.size(), rank);
    const std::vector along(dimension, 1 / std::sqrt(static_cast<double>(dimension)));
    std::vector across(dimension, 0.0);
    across[0] = -(across[1] = std::sqrt(0.5));
    EXPECT_NEAR(std::log(variance_along(fit, along) / variance), 0, tolerance) << variance;
    EXPECT_NEAR(std::log(variance_along(fit, across)), 0, tolerance) << variance;
  }
}

TEST(LowRankFit, GivesTheCovarianceOfANormalFromFewDraws) { expect_spike_found(10, 16, 10, 1e-3); }

TEST(LowRankFit, FindsADirectionFromFewerDrawsThanDimensions) {
  expect_spike_found(200, 100, 8, std::log(2));
}

TEST(LowRankFit, GivesNothingForAChainThatDidNotMove) {
  FisherWindow window(2, 8, 8);
  for (int i = 0; i < 8; ++i) window.add(point_at({1, 2}, {3, 4}));
  EXPECT_FALSE(fit_low_rank(window, {1, 1}, 2).has_value());
}

LowRankFit fit_with(std::size_t dimension, const std::vector<double>& variances) {
  LowRankFit fit{.variances = std::vector(dimension, 1.0)};
  for (const double variance : variances) fit.axes.push_back({.variance = variance});
  return fit;
}

TEST(RankChoice, TakesOnlyTheAxesThatMatter) {
  EXPECT_THAT(worthwhile_axes(fit_with(4, {0.95, 1, 1, 1.05}), 1e6), IsEmpty());
  EXPECT_THAT(worthwhile_axes(fit_with(100, {0.01, 0.9, 1, 50}), 1e6),
              ElementsAre(Field(&Axis::variance, 0.01), Field(&Axis::variance, 50)));
}

TEST(RankChoice, TakesMildAxesOnlyIfTheGradientIsDear) {
  const LowRankFit fit = fit_with(1000, std::vector(16, 2.0));
  EXPECT_THAT(worthwhile_axes(fit, 1e3), IsEmpty());
  EXPECT_EQ(worthwhile_axes(fit, 1e7).size(), 16);
}

TEST(RankChoice, SearchesWhatTheDrawsAndTheBudgetAllow) {
  EXPECT_EQ(rank_to_search(20, 100, 0, 1e12), 20);
  EXPECT_EQ(rank_to_search(1000, 100, 0, 1e12), 25);
  EXPECT_EQ(rank_to_search(1000, 10, 0, 1e12), 0);
  EXPECT_EQ(rank_to_search(20, 100, 0, 1e3), 0);
}

TEST(StepSizeTuner, KeepsTheStepSizeWithoutUpdates) {
  StepSizeTuner tuner(5, 0.8);
  tuner.update(0);
  tuner.restart(0.1);
  EXPECT_EQ(tuner.settled_step_size(), 0.1);
}

TEST(StepSizeTuner, SettlesOnItsTargetOrOnTheLargestStepAllowed) {
  const auto acceptance = [](double step) { return std::exp(-step * step); };
  const auto settled = [&](double first, double largest) {
    StepSizeTuner tuner(1, 0.8);
    tuner.restart(first, largest);
    double step = first;
    for (int i = 0; i < 1000; ++i) step = tuner.update(acceptance(step));
    return tuner.settled_step_size();
  };
  EXPECT_NEAR(acceptance(settled(5, HUGE_VAL)), 0.8, 0.005);
  EXPECT_NEAR(settled(0.1, 0.3), 0.3, 0.001);
}

// After an autoregression in the second coordinate, with this correlation from one trajectory to
// the next.
Chain watched(double correlation, int steps = 7) {
  Chain chain{Point(2), RandomStream(0, 0), Metric(std::vector{0.01, 0.01}), 0.1};
  SlowCoordinates slow(2, 10, 300);
  const std::span<double> x = chain.point.position.span();
  for (int i = 0; i < 300; ++i) {
    const double before = x[1];
    const double kept = std::pow(correlation, chain.trajectories);
    chain.random.fill_normal(x);
    x[1] = kept * before + std::sqrt(1 - kept * kept) * x[1];
    slow.observe({.stats = {.leapfrog_steps = chain.trajectories * steps}}, chain);
  }
  return chain;
}

TEST(SlowCoordinates, AreWidenedAndGetTrajectoriesWithinTheStepsAllowed) {
  EXPECT_EQ(watched(0).trajectories, 1);
  EXPECT_EQ(watched(0.5).trajectories, 1);
  const Chain slow = watched(0.97);
  EXPECT_THAT(slow.trajectories, ::testing::AllOf(::testing::Ge(10), ::testing::Le(24)));
  EXPECT_EQ(slow.metric.variances()[0], 0.01);
  EXPECT_GT(slow.metric.variances()[1], 0.1);
  EXPECT_EQ(watched(0.999, 255).trajectories, 4);
  EXPECT_EQ(watched(0.999, 1023).trajectories, 1);
}

TEST(DepthLimit, HalvesOnlyTrajectoriesThatWouldTurnAndNoneAtTheEnd) {
  for (const int natural_depth : {5, 12}) {
    DepthLimit limit(1000, 700, 10);
    std::vector<int> limits;
    for (int i = 0; i < 1000; ++i) {
      const int most = limits.emplace_back(limit.at(i));
      limit.observe(i, {.stats = {.tree_depth = std::min(most, natural_depth)},
                        .depth_limited = most < natural_depth});
    }
    EXPECT_EQ(limits[0], 3);
    EXPECT_EQ(limits[400], 10);
    EXPECT_EQ(limits[401], std::min(natural_depth - 1, 10));
    EXPECT_EQ(std::count(limits.begin() + 700, limits.end(), 10), 300);
  }
}

}  // namespace
}  // namespace tracery::mcmc::low_rank_test
