// Whole fits of targets with known moments.
#include <gtest/gtest.h>
#include <tracery/infer/nuts.h>

#include <array>
#include <limits>
#include <numbers>

#include "infer/mcmc/targets.h"

namespace tracery::posterior_test {
namespace {

using testing::AnalyticTarget;
using testing::has_mean;
using testing::series;

class NutsPosterior : public ::testing::TestWithParam<Adapt> {};
INSTANTIATE_TEST_SUITE_P(Nuts, NutsPosterior, ::testing::ValuesIn(testing::adapt_modes));

double mean_accept_stat(const ChainRecord& chain) {
  double sum = 0;
  for (const DrawStats& stats : chain.stats) sum += stats.accept_stat;
  return sum / std::ssize(chain.stats);
}

TEST_P(NutsPosterior, CorrelatedNormal) {
  constexpr double rho = 0.95;
  const AnalyticTarget target(2, [](std::span<const double> x, std::span<double> gradient) {
    gradient[0] = (rho * x[1] - x[0]) / (1 - rho * rho);
    gradient[1] = (rho * x[0] - x[1]) / (1 - rho * rho);
    return (x[0] * gradient[0] + x[1] * gradient[1]) / 2;
  });
  const Fit fit = nuts(target, {.draws = 10'000, .seed = 1, .adapt = GetParam()});
  EXPECT_TRUE(has_mean(series(fit, [](auto x) { return x[0]; }), 0, 0.03));
  EXPECT_TRUE(has_mean(series(fit, [](auto x) { return x[1] * x[1]; }), 1, 0.03));
  EXPECT_TRUE(has_mean(series(fit, [](auto x) { return x[0] * x[1]; }), rho, 0.03));
  EXPECT_TRUE(has_mean(series(fit, [](auto x) { return std::pow(x[0] - x[1], 2); }), 0.1, 0.003));
}

TEST_P(NutsPosterior, BadlyScaledNormalFarFromTheStart) {
  static constexpr std::array means{50.0, -3.0, 0.0, 1e4, 0.0};
  static constexpr std::array scales{1e-6, 1e-2, 1.0, 1e2, 1e3};
  const AnalyticTarget target(5, [](std::span<const double> x, std::span<double> gradient) {
    double log_density = 0;
    for (std::size_t i = 0; i < 5; ++i) {
      const double z = (x[i] - means[i]) / scales[i];
      log_density -= z * z / 2;
      gradient[i] = -z / scales[i];
    }
    return log_density;
  });
  // Each window widens a scale only so far, so nine decades need a long warm-up.
  const Fit fit =
      nuts(target, {.chains = 2, .warmup = 4000, .draws = 4000, .seed = 2, .adapt = GetParam()});
  for (std::size_t i = 0; i < 5; ++i) {
    const auto z = [i](const double* x) { return (x[i] - means[i]) / scales[i]; };
    EXPECT_TRUE(has_mean(series(fit, z), 0, 0.03)) << i;
    EXPECT_TRUE(has_mean(series(fit, [&](auto x) { return z(x) * z(x); }), 1, 0.04)) << i;
    for (const ChainRecord& chain : fit.chains()) {
      EXPECT_NEAR(std::sqrt(chain.adaptation.inverse_metric[i]) / scales[i], 1, 0.3) << i;
    }
  }
}

TEST_P(NutsPosterior, SkewedLogOfAnExponential) {
  const AnalyticTarget target(1, [](std::span<const double> x, std::span<double> gradient) {
    gradient[0] = 1 - std::exp(x[0]);
    return x[0] - std::exp(x[0]);
  });
  const Fit fit = nuts(target, {.draws = 10'000, .seed = 3, .adapt = GetParam()});
  const auto centred = [](const double* x) { return x[0] + std::numbers::egamma; };
  EXPECT_TRUE(has_mean(series(fit, centred), 0, 0.02));
  EXPECT_TRUE(has_mean(series(fit, [&](auto x) { return std::pow(centred(x), 2); }),
                       std::numbers::pi * std::numbers::pi / 6, 0.06));
  EXPECT_TRUE(has_mean(series(fit, [](auto x) { return std::exp(x[0]); }), 1, 0.015));
}

TEST_P(NutsPosterior, NormalCutOffByAnUndefinedDensity) {
  const AnalyticTarget target(1, [](std::span<const double> x, std::span<double> gradient) {
    const double log_density = testing::standard_normal(x, gradient);
    return x[0] > 0 ? log_density : std::numeric_limits<double>::quiet_NaN();
  });
  const Fit fit = nuts(target, {.draws = 5000, .seed = 4, .adapt = GetParam()});
  const std::vector<double> draws = fit["x"].to_vector();
  EXPECT_GT(std::ranges::min(draws), 0);
  EXPECT_TRUE(has_mean(draws, std::sqrt(2 / std::numbers::pi), 0.02));
}

TEST_P(NutsPosterior, AcceptanceFollowsItsTarget) {
  const AnalyticTarget target(20, testing::standard_normal);
  // Over many chains, since each settles on a step size of its own.
  const auto acceptance = [&](double aim) {
    const Fit fit =
        nuts(target, {.chains = 32, .draws = 100, .target_accept = aim, .adapt = GetParam()});
    double sum = 0;
    for (const ChainRecord& chain : fit.chains()) sum += mean_accept_stat(chain);
    return sum / std::ssize(fit.chains());
  };
  EXPECT_NEAR(acceptance(0.6), 0.6, 0.15);
  EXPECT_NEAR(acceptance(0.95), 0.95, 0.03);
}

TEST_P(NutsPosterior, ShortOrNoWarmupStillGivesAUsableStepSize) {
  const AnalyticTarget target(10, testing::standard_normal);
  for (const int warmup : {0, 1, 2, 5, 10, 20, 35, 100, 149}) {
    const Fit fit = nuts(target, {.warmup = warmup, .draws = 100, .seed = 5, .adapt = GetParam()});
    for (const ChainRecord& chain : fit.chains()) {
      EXPECT_GT(mean_accept_stat(chain), 0.5) << warmup;
      EXPECT_EQ(chain.divergences, 0) << warmup;
      EXPECT_LT(chain.leapfrog_steps, 32 * 100) << warmup;
    }
  }
}

}  // namespace
}  // namespace tracery::posterior_test
