// What warm-up does about hard geometry, seen from outside. Efficiency is in counts of gradients.
#include <gmock/gmock.h>

#include "helpers/hierarchies.h"

namespace tracery::testing::geometry_test {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string changes_of(const Fit& fit) {
  const auto& options = fit.settings().options;
  return options.contains("geometry") ? options.at("geometry") : "";
}

// The lowest bulk or tail ESS for 1,000 gradients.
double efficiency_of(const Fit& fit) {
  double lowest = HUGE_VAL;
  for (const VariableSummary& variable : summarize(fit).variables) {
    for (const ElementSummary& element : variable.elements)
      lowest = std::fmin(lowest, std::fmin(element.ess_bulk, element.ess_tail));
  }
  double gradients = 0;
  for (const ChainRecord& chain : fit.chains())
    gradients += static_cast<double>(chain.leapfrog_steps);
  return 1000 * lowest / gradients;
}

// Within four Monte Carlo errors.
void expect_share_below(const Array& draws, double limit, double share) {
  const Array below = astype(draws < limit, DType::f64);
  const double ess = diagnose(below).ess_mean;
  EXPECT_GT(ess, 300);
  EXPECT_NEAR(mean(below).item(), share, 4 * std::sqrt(share * (1 - share) / ess)) << limit;
}

TEST(Geometry, TheFunnelHasItsTailsInBothForms) {
  for (const bool centred : {true, false}) {
    const Fit fit = nuts([&] { funnel(centred); }, {.draws = 5000});
    for (const double share : {0.01, 0.05, 0.5, 0.95, 0.99})
      expect_share_below(fit["s"], 3 * ndtri(share).item(), share);
    EXPECT_THAT(warnings(fit, summarize(fit.select({"s"}))), IsEmpty());
  }
}

// Given the scale all else is normal, so its posterior is a sum over a grid.
TEST(Geometry, TheSchoolsHaveTheirTailsInBothForms) {
  const Array scales = (arange(20'000) + 0.5) * 0.005;
  const Array variances =
      square(expand_dims(scales, 1)) + square(array({15, 10, 16, 11, 9, 11, 10, 18}));
  const Array y = array({28, 8, -3, 7, -1, 1, 18, 12});
  const Array precision = 1.0 / 25 + sum(1 / variances, 1);
  const Array weights =
      exp(HalfCauchy(5).log_prob(scales) - 0.5 * sum(log(variances) + square(y) / variances, 1) +
          0.5 * (square(sum(y / variances, 1)) / precision - log(precision)));
  for (const bool centred : {true, false}) {
    const Fit fit = nuts([&] { schools(centred); }, {.draws = 5000});
    for (const double limit : {0.05, 0.25, 3.0, 10.0, 15.0}) {
      expect_share_below(fit["s"], limit,
                         (sum(where(scales < limit, weights, 0.0)) / sum(weights)).item());
    }
  }
}

struct Contest {
  std::string name;
  Hierarchy model;
  double least_efficiency;
  std::string changed;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
void PrintTo(const Contest& contest, std::ostream* out) { *out << contest.name; }

class BothForms : public ::testing::TestWithParam<Contest> {};

TEST_P(BothForms, MixWellAndAgree) {
  std::vector<Summary> summaries;
  for (const bool centred : {true, false}) {
    const Fit fit = nuts([&] { GetParam().model(centred); });
    EXPECT_GT(efficiency_of(fit), GetParam().least_efficiency) << centred;
    EXPECT_THAT(changes_of(fit), HasSubstr(GetParam().changed));
    for (const ChainRecord& chain : fit.chains()) EXPECT_EQ(chain.divergences, 0);
    summaries.push_back(summarize(fit));
  }
  for (const char* site : {"s", "x"}) {
    for (std::size_t i = 0; i < summaries[0][site].elements.size(); ++i) {
      const ElementSummary& a = summaries[0][site].elements[i];
      const ElementSummary& b = summaries[1][site].elements[i];
      EXPECT_NEAR(a.mean, b.mean, 4.5 * std::hypot(a.mcse_mean, b.mcse_mean)) << site << i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Geometry, BothForms,
                         ::testing::Values(Contest{"Uneven", uneven_groups, 50, "recentred x"},
                                           Contest{"Crossed", few_crossed_groups, 50, "parted mu"},
                                           Contest{"Nested", nested_sum, 40, "recentred x"},
                                           Contest{"Series", local_level, 50, "recentred x"},
                                           Contest{"Slopes", correlated_slopes, 40, "parted beta"}),
                         ::testing::PrintToStringParamName());

TEST(Geometry, DrawsAndTheirDensitiesAreInTheModelsOwnTerms) {
  const auto model = [] { funnel(true); };
  const Fit fit =
      nuts(model, {.chains = 1, .warmup = 200, .draws = 20, .init_values = {{"s", 1.0}}});
  EXPECT_EQ(changes_of(fit), "recentred x");
  EXPECT_EQ(fit.variables().size(), 2);
  for (int k = 0; k < 20; ++k) {
    const Values draw{{"s", fit["s"][0][k]}, {"x", fit["x"][0][k]}};
    EXPECT_NEAR(fit.chains()[0].stats[k].lp, log_density(model, draw).item(), 1e-9);
  }
}

TEST(Geometry, OneOptionTurnsItAllOff) {
  const Fit fit = nuts([] { funnel(true); }, {.chains = 1, .auto_geometry = false});
  EXPECT_THAT(describe(fit.settings()), HasSubstr("auto_geometry off"));
  EXPECT_EQ(changes_of(fit), "");
  for (const DrawStats& stats : fit.chains()[0].stats)
    EXPECT_LT(stats.leapfrog_steps, 2 << stats.tree_depth);
}

TEST(Geometry, AFormThatIsAlreadyGoodIsLeftAlone) {
  const Fit fit = nuts([] {
    const Array s = sample("s", HalfNormal(1));
    const Plate groups("group", 100);
    sample("y", Normal(sample("x", Normal(0, s)), 0.02), {.obs = noise_of(0, 100)});
  });
  EXPECT_EQ(changes_of(fit), "");
}

TEST(Geometry, ASparseMetricStraightensAChainOfNeighbours) {
  const Fit fit = nuts(stiff_chain);
  EXPECT_EQ(changes_of(fit), "used a sparse metric");
  EXPECT_GT(efficiency_of(fit), 25);
  const Array steps = diff(eye(300));
  const Array variances = diagonal(inv(eye(300) + 400 * matmul(steps, transpose(steps))));
  EXPECT_NEAR(mean(mean(square(fit["x"]), {0, 1}) / variances).item(), 1, 0.04);
}

// Written as a factor, the funnel has no effects to find.
TEST(Geometry, RefinedStepsAndMoreTrajectoriesReachANeckThatStays) {
  const auto hidden = [] {
    const Array s = sample("s", Normal(0, 2));
    const Array x = sample("x", Flat(constraints::real, {4}));
    factor("funnel", -0.5 * sum(square(x)) * exp(-s) - 2 * s);
  };
  const Fit fit = nuts(hidden, {.draws = 3000});
  EXPECT_THAT(changes_of(fit), HasSubstr("trajectories a draw"));
  for (const double share : {0.02, 0.1, 0.5})
    expect_share_below(fit["s"], 2 * ndtri(share).item(), share);
  for (const ChainRecord& chain : fit.chains()) EXPECT_EQ(chain.divergences, 0);
}

TEST(Geometry, DoesNotDependOnTheThreads) {
  const auto draws = [](int threads) {
    return nuts([] { few_crossed_groups(false); },
                {.warmup = 200, .draws = 50, .threads = threads})["x"]
        .to_vector();
  };
  EXPECT_EQ(draws(1), draws(4));
}

}  // namespace
}  // namespace tracery::testing::geometry_test
