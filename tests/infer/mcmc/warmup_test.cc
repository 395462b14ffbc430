// Whole warm-ups of each kind, on targets that are hard to tune for.
#include <gmock/gmock.h>
#include <tracery/infer/nuts.h>

#include <limits>

#include "helpers/errors.h"
#include "infer/mcmc/targets.h"

namespace tracery::warmup_test {
namespace {

using testing::AnalyticTarget;
using testing::has_mean;
using testing::series;
using testing::spiked_normal;

class GradientWarmup : public ::testing::TestWithParam<Adapt> {
 protected:
  static Fit fit_of(const Target& target, NutsOptions options = {}) {
    options.adapt = GetParam();
    return nuts(target, options);
  }
};
INSTANTIATE_TEST_SUITE_P(Nuts, GradientWarmup,
                         ::testing::Values(Adapt::automatic, Adapt::diag, Adapt::low_rank));

TEST_P(GradientWarmup, FindsScalesTwelveDecadesApartInAShortWarmup) {
  const auto scale = [](std::size_t i) { return std::pow(1000.0, static_cast<double>(i) - 2); };
  const AnalyticTarget target(5, [&](std::span<const double> x, std::span<double> gradient) {
    double log_density = 0;
    for (std::size_t i = 0; i < 5; ++i) {
      const double z = (x[i] - 30) / scale(i);
      log_density -= z * z / 2;
      gradient[i] = -z / scale(i);
    }
    return log_density;
  });
  const Fit fit = fit_of(target, {.warmup = 300});
  for (std::size_t i = 0; i < 5; ++i) {
    const auto square = [&](const double* x) { return std::pow((x[i] - 30) / scale(i), 2); };
    EXPECT_TRUE(has_mean(series(fit, square), 1, 0.06)) << i;
    for (const ChainRecord& chain : fit.chains()) {
      EXPECT_NEAR(std::sqrt(chain.adaptation.inverse_metric[i]) / scale(i), 1, 0.15) << i;
    }
  }
}

TEST_P(GradientWarmup, CopesWithGradientsThatAreZeroOrConstant) {
  // Uniform on (-1, 1), and a Laplace distribution far from the start.
  const AnalyticTarget target(2, [](std::span<const double> x, std::span<double> gradient) {
    gradient[0] = 0;
    gradient[1] = x[1] > 500 ? -1 : 1;
    return std::abs(x[0]) < 1 ? -std::abs(x[1] - 500) : -std::numeric_limits<double>::infinity();
  });
  const Fit fit = fit_of(target, {.draws = 2500});
  EXPECT_TRUE(has_mean(series(fit, [](auto x) { return x[0] * x[0]; }), 1.0 / 3, 0.02));
  EXPECT_TRUE(has_mean(series(fit, [](auto x) { return std::abs(x[1] - 500); }), 1, 0.1));
}

TEST_P(GradientWarmup, SamplesCauchyTails) {
  const AnalyticTarget target(3, [](std::span<const double> x, std::span<double> gradient) {
    double log_density = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      log_density -= std::log1p(x[i] * x[i]);
      gradient[i] = -2 * x[i] / (1 + x[i] * x[i]);
    }
    return log_density;
  });
  const Fit fit = fit_of(target, {.chains = 2, .draws = 4000});
  EXPECT_TRUE(has_mean(series(fit, [](auto x) { return std::abs(x[0]) < 1; }), 0.5, 0.03));
}

TEST_P(GradientWarmup, SamplesAMildFunnel) {
  const AnalyticTarget target(4, [](std::span<const double> x, std::span<double> gradient) {
    const double precision = std::exp(-x[0]);
    const double squares = precision * (x[1] * x[1] + x[2] * x[2] + x[3] * x[3]);
    gradient[0] = squares / 2 - x[0] - 1.5;
    for (std::size_t i = 1; i < 4; ++i) gradient[i] = -precision * x[i];
    return -(squares + x[0] * x[0] + 3 * x[0]) / 2;
  });
  const Fit fit = fit_of(target, {.draws = 25'000, .target_accept = 0.9});
  EXPECT_TRUE(has_mean(series(fit, [](auto x) { return x[0]; }), 0, 0.04));
  EXPECT_TRUE(has_mean(series(fit, [](auto x) { return x[0] * x[0]; }), 1, 0.05));
}

TEST_P(GradientWarmup, TunesFarMoreDimensionsThanDraws) {
  const Fit fit = fit_of(AnalyticTarget(1500, testing::standard_normal),
                         {.chains = 1, .warmup = 150, .draws = 10});
  const ChainRecord& chain = fit.chains()[0];
  EXPECT_THAT(chain.adaptation.inverse_metric, ::testing::Each(::testing::DoubleNear(1, 0.5)));
  EXPECT_THAT(chain.adaptation.low_rank, ::testing::IsEmpty());
  EXPECT_LE(chain.leapfrog_steps, 10 * 31);
}

// How many of 100 chains end left of -1, where a mode of that log weight holds a quarter of the
// starts. No chain crosses the valley.
std::ptrdiff_t chains_in_left_mode(double log_weight, Adapt adapt) {
  const AnalyticTarget target(1, [=](std::span<const double> x, std::span<double> gradient) {
    const double z = (x[0] + 1) - std::copysign(100, x[0] + 1);
    gradient[0] = -z;
    return -z * z / 2 + (x[0] < -1 ? log_weight : 0);
  });
  const Fit fit = nuts(target, {.chains = 100, .warmup = 350, .draws = 1, .adapt = adapt});
  return std::ranges::count_if(fit["x"].to_vector(), [](double x) { return x < -1; });
}

TEST(SecondStart, LeavesAModeOfNoWeightButNotOneThatMatters) {
  EXPECT_GT(chains_in_left_mode(-2, Adapt::automatic), 13);
  EXPECT_LT(chains_in_left_mode(-50, Adapt::automatic), 15);
}

TEST(SecondStart, IsFollowedByMoreWhereTheTargetHasTraps) {
  // Three quarters of the starts lead to a mode of no weight.
  struct Trapped : AnalyticTarget {
    using AnalyticTarget::AnalyticTarget;
    bool has_traps() const override { return true; }
  };
  const Trapped target(1, [](std::span<const double> x, std::span<double> gradient) {
    const double z = (x[0] - 1) - std::copysign(100, x[0] - 1);
    gradient[0] = -z;
    return -z * z / 2 + (x[0] < 1 ? -30 : 0);
  });
  const Fit fit = nuts(target, {.chains = 100, .warmup = 350, .draws = 1});
  EXPECT_LT(std::ranges::count_if(fit["x"].to_vector(), [](double x) { return x < 1; }), 6);
}

TEST(LowRankWarmup, ShortensTheTrajectoriesOfACorrelatedNormalAndReportsItsCovariance) {
  constexpr int dimension = 20;
  constexpr double variance = 1e-4;
  const AnalyticTarget target(dimension, spiked_normal(variance));
  const Fit diagonal =
      nuts(target, {.chains = 1, .warmup = 300, .draws = 50, .adapt = Adapt::diag});
  EXPECT_THAT(diagonal.chains()[0].adaptation.low_rank, ::testing::IsEmpty());
  EXPECT_GT(diagonal.chains()[0].leapfrog_steps, 50 * 20);

  for (const Adapt adapt : {Adapt::automatic, Adapt::low_rank}) {
    const Fit fit = nuts(target, {.chains = 1, .draws = 4000, .adapt = adapt});
    const ChainRecord& chain = fit.chains()[0];
    EXPECT_LE(chain.leapfrog_steps, 4000 * 8);
    const auto along = [](const double* x) {
      return std::pow(std::accumulate(x, x + dimension, 0.0), 2) / dimension / variance;
    };
    EXPECT_TRUE(has_mean(series(fit, along), 1, 0.07));
    EXPECT_TRUE(has_mean(series(fit, [](auto x) { return std::pow(x[0] - x[1], 2); }), 2, 0.14));

    double covariance = 0;
    for (const MetricTerm& term : chain.adaptation.low_rank) {
      covariance += term.weight * term.direction[0] * term.direction[1];
    }
    EXPECT_NEAR(covariance / ((variance - 1) / dimension), 1, 0.02);
    EXPECT_NEAR(chain.adaptation.inverse_metric[0] / (1 + (variance - 1) / dimension), 1, 0.02);
  }
}

TEST(LowRankWarmup, RefusesACostThatIsNoCount) {
  struct Costly : AnalyticTarget {
    using AnalyticTarget::AnalyticTarget;
    double gradient_cost() const override { return -1; }
  };
  EXPECT_THAT([] { nuts(Costly(1, testing::standard_normal)); },
              testing::fails_with("gradient_cost", "at least 0"));
}

}  // namespace
}  // namespace tracery::warmup_test
