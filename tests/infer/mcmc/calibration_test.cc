// Simulation-based calibration: if parameters are drawn from the prior and data from them, their
// ranks among a correct sampler's posterior draws are uniform.
#include <gtest/gtest.h>
#include <tracery/infer/nuts.h>

#include <array>
#include <string>
#include <tuple>

#include "infer/mcmc/targets.h"
#include "mcmc/random_stream.h"

namespace tracery::calibration_test {
namespace {

constexpr int rows = 4;
using Observations = std::array<double, rows>;

// Its parameters are standard normal under the prior.
struct SmallModel {
  const char* name;
  int dimension;
  // Turns standard normal noise into an observation.
  double (*simulate)(const double* x, int row, double noise);
  // Returns the row's log likelihood, and adds its gradient.
  double (*log_likelihood)(const double* x, int row, double y, double* gradient);
};

constexpr SmallModel unknown_scale{
    "unknown_scale", 2,
    [](const double* x, int, double noise) { return x[0] + std::exp(x[1] / 2) * noise; },
    [](const double* x, int, double y, double* gradient) {
      const double precision = std::exp(-x[1]);
      const double error = y - x[0];
      gradient[0] += precision * error;
      gradient[1] += (precision * error * error - 1) / 2;
      return -(precision * error * error + x[1]) / 2;
    }};

// The predictor is nearly constant, so intercept and slope are strongly correlated.
constexpr double predictor(int row) { return 1 + 0.05 * row; }
constexpr SmallModel collinear_probit{
    "collinear_probit", 2,
    [](const double* x, int row, double noise) {
      return 3 * (x[0] + x[1] * predictor(row)) > noise ? 1.0 : -1.0;
    },
    [](const double* x, int row, double y, double* gradient) {
      const double margin = 3 * y * (x[0] + x[1] * predictor(row));
      const double probability = std::erfc(-margin / std::sqrt(2.0)) / 2;
      const double slope =
          3 * y * 0.3989422804014327 * std::exp(-margin * margin / 2) / probability;
      gradient[0] += slope;
      gradient[1] += slope * predictor(row);
      return std::log(probability);
    }};

constexpr SmallModel hierarchy{"hierarchy", 2 + rows,
                               [](const double* x, int row, double noise) {
                                 return 2 * x[0] + std::exp(x[1] / 2) * x[2 + row] + noise;
                               },
                               [](const double* x, int row, double y, double* gradient) {
                                 const double spread = std::exp(x[1] / 2);
                                 const double error = y - 2 * x[0] - spread * x[2 + row];
                                 gradient[0] += 2 * error;
                                 gradient[1] += error * spread * x[2 + row] / 2;
                                 gradient[2 + row] += error * spread;
                                 return -error * error / 2;
                               }};

constexpr int simulations = 150;
constexpr int ranks = 8;
// Pearson's statistic with 7 degrees of freedom exceeds this once in 10,000 times.
constexpr double critical_value = 29.88;

// The worst of Pearson's statistics for the ranks of each parameter and of the log density. The
// sampler is given the posterior to the power `sharpness`.
double unevenness_of_ranks(const SmallModel& model, Adapt adapt, double sharpness = 1) {
  mcmc::RandomStream random(11, 0);
  std::vector<std::array<int, ranks>> counts(model.dimension + 1);
  for (int simulation = 0; simulation < simulations; ++simulation) {
    std::vector<double> truth(model.dimension);
    Observations observations{};
    random.fill_normal(truth);
    random.fill_normal(observations);
    for (int row = 0; row < rows; ++row) {
      observations[row] = model.simulate(truth.data(), row, observations[row]);
    }

    testing::AnalyticTarget target(model.dimension,
                                   [&, y = observations.data()](auto position, auto slopes) {
                                     const double* x = position.data();
                                     double* gradient = slopes.data();
                                     double log_density = 0;
                                     for (int i = 0; i < model.dimension; ++i) {
                                       log_density -= x[i] * x[i] / 2;
                                       gradient[i] = -x[i];
                                     }
                                     for (int i = 0; i < rows; ++i)
                                       log_density += model.log_likelihood(x, i, y[i], gradient);
                                     for (int i = 0; i < model.dimension; ++i)
                                       gradient[i] *= sharpness;
                                     return sharpness * log_density;
                                   });
    const Fit fit = nuts(target, {.chains = 1,
                                  .warmup = 250,
                                  .draws = 8 * (ranks - 1),
                                  .thin = 8,
                                  .seed = random.bits(),
                                  .adapt = adapt});

    const std::vector<double> draws = fit["x"].to_vector();
    std::vector<double> unused(model.dimension);
    const double true_lp = target.log_density(truth, unused);
    for (int i = 0; i <= model.dimension; ++i) {
      int rank = 0;
      for (int draw = 0; draw < ranks - 1; ++draw) {
        const bool is_below = i < model.dimension ? draws[draw * model.dimension + i] < truth[i]
                                                  : fit.chains()[0].stats[draw].lp < true_lp;
        if (is_below) ++rank;
      }
      ++counts[i][rank];
    }
  }

  constexpr double expected = static_cast<double>(simulations) / ranks;
  double worst = 0;
  for (const auto& histogram : counts) {
    double statistic = 0;
    for (const int count : histogram) statistic += std::pow(count - expected, 2) / expected;
    worst = std::max(worst, statistic);
  }
  return worst;
}

constexpr std::array models{unknown_scale, collinear_probit, hierarchy};

class Calibration : public ::testing::TestWithParam<std::tuple<int, Adapt>> {};

TEST_P(Calibration, RanksAreUniform) {
  const auto [model, adapt] = GetParam();
  EXPECT_LT(unevenness_of_ranks(models.at(model), adapt), critical_value) << models.at(model).name;
}

INSTANTIATE_TEST_SUITE_P(Nuts, Calibration,
                         ::testing::Combine(::testing::Range(0, 3),
                                            ::testing::ValuesIn(testing::adapt_modes)));

TEST(CalibrationCheck, NoticesAPosteriorThatIsAFifthTooNarrow) {
  EXPECT_GT(unevenness_of_ranks(hierarchy, Adapt::automatic, 1 / (0.8 * 0.8)), critical_value);
}

}  // namespace
}  // namespace tracery::calibration_test
