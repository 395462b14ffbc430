#include <gmock/gmock.h>

#include <array>

#include "helpers/allocations.h"
#include "infer/mcmc/targets.h"
#include "mcmc/adapt/step_size_search.h"
#include "mcmc/nuts_kernel.h"

namespace tracery::mcmc::adaptation_test {
namespace {

using testing::AnalyticTarget;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::standard_normal;

// The start of the first window, then the end of each.
std::vector<int> window_bounds(int warmup) {
  const Schedule schedule(warmup);
  std::vector<int> bounds;
  for (int i = 0; i < warmup; ++i) {
    if (bounds.empty() && schedule.is_in_window(i)) bounds.push_back(i);
    if (schedule.ends_window(i)) bounds.push_back(i + 1);
  }
  return bounds;
}

TEST(Schedule, HasStansWindows) {
  EXPECT_THAT(window_bounds(1000), ElementsAre(75, 100, 150, 250, 450, 950));
  EXPECT_THAT(window_bounds(150), ElementsAre(75, 100));
}

TEST(Schedule, LeavesEveryWindowEnoughDrawsAndTheStepSizeTimeToSettle) {
  for (int warmup = 0; warmup < 35; ++warmup) EXPECT_THAT(window_bounds(warmup), IsEmpty());
  for (int warmup = 35; warmup < 400; ++warmup) {
    const std::vector<int> bounds = window_bounds(warmup);
    ASSERT_GE(bounds.size(), 2) << warmup;
    EXPECT_GE(bounds[1] - bounds[0], 10) << warmup;
    EXPECT_GE(warmup - bounds.back(), 20) << warmup;
  }
}

TEST(DualAveraging, KeepsTheStepSizeWithoutUpdates) {
  EXPECT_EQ(DualAveraging(0.1, 0.8).settled_step_size(), 0.1);
}

TEST(DualAveraging, DoesNotSettleOnItsFirstBoldTry) {
  DualAveraging averaging(0.1, 0.8);
  EXPECT_DOUBLE_EQ(averaging.update(0.8), 1);
  EXPECT_EQ(averaging.settled_step_size(), 0.1);
}

TEST(DualAveraging, FindsTheStepSizeOfTheTargetAcceptance) {
  DualAveraging averaging(5, 0.8);
  double step = 5;
  for (int i = 0; i < 2000; ++i) step = averaging.update(std::exp(-step));
  EXPECT_NEAR(averaging.settled_step_size(), -std::log(0.8), 0.01);
}

TEST(VarianceWindow, KeepsTheMetricWithoutAnEstimate) {
  Metric metric(std::array{4.0, 9.0});
  VarianceWindow window(2);
  window.close(metric);
  window.add(std::array{1.0, 2.0});
  window.close(metric);
  for (const double x : {-1e200, 1e200}) window.add(std::array{x, x});
  window.close(metric);
  EXPECT_THAT(std::vector(metric.variances().begin(), metric.variances().end()), ElementsAre(4, 9));
}

TEST(VarianceWindow, ShrinksTheVarianceOfItsOwnDraws) {
  Metric metric(2);
  VarianceWindow window(2);
  window.add(std::array{50.0, 50.0});
  window.close(metric);
  for (const double x : {1, 2, 3, 4, 5}) window.add(std::array{1e9 + x, 7.0});
  window.close(metric);
  EXPECT_THAT(metric.variances()[0], DoubleNear((5 * 2.5 + 0.005) / 10, 1e-6));
  EXPECT_DOUBLE_EQ(metric.variances()[1], 0.005 / 10);
}

TEST(StepSizeSearch, ReachesTheScaleOfTheTargetFromEitherSide) {
  AnalyticTarget target(20, standard_normal);
  RandomStream random(0, 0);
  Point point(20);
  random.fill_normal(point.position.span());
  point.evaluate(target);
  for (const double guess : {1e-12, 1.0, 1e12}) {
    Chain chain{point, random, Metric(20), guess};
    search_step_size(target, chain);
    EXPECT_GT(chain.step_size, 0.2);
    EXPECT_LT(chain.step_size, 2);
  }
}

Transition step(NutsKernel& kernel, NutsState& state) {
  const Transition made = kernel.transition(state);
  kernel.learn(state, made);
  return made;
}

class Kernel : public ::testing::TestWithParam<Adapt> {};
INSTANTIATE_TEST_SUITE_P(Nuts, Kernel, ::testing::ValuesIn(testing::adapt_modes));

TEST_P(Kernel, AllocatesNothingAfterWarmup) {
  AnalyticTarget target(10, testing::spiked_normal(30));
  // Memory grows with the deepest tree so far, which this limit puts within warm-up.
  const NutsOptions options{.warmup = 300, .max_tree_depth = 2, .adapt = GetParam()};
  NutsKernel kernel(target, target, options);
  NutsState state = kernel.init(RandomStream(7, 0));
  const auto run = [&] {
    for (int i = 0; i < 300; ++i) step(kernel, state);
  };
  EXPECT_GT(testing::allocations_of(run), 0);
  EXPECT_EQ(testing::allocations_of(run), 0);
}

TEST_P(Kernel, ResumesExactlyFromACopyOfItsState) {
  AnalyticTarget target(5, testing::spiked_normal(100));
  const NutsOptions options{.warmup = 200, .adapt = GetParam()};
  for (const int interruption : {0, 90, 200}) {
    NutsKernel kernel(target, target, options);
    NutsState state = kernel.init(RandomStream(7, 0));
    for (int i = 0; i < interruption; ++i) step(kernel, state);

    NutsState copy = state;
    NutsKernel fresh(target, target, options);
    for (int i = interruption; i < 250; ++i) {
      ASSERT_EQ(step(kernel, state).stats, step(fresh, copy).stats);
    }
  }
}

}  // namespace
}  // namespace tracery::mcmc::adaptation_test
