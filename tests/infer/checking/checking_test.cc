// The models are normal, so that what a check should find is known exactly.
#include <tracery/core/solvers.h>
#include <tracery/distributions/distributions.h>
#include <tracery/fit/warnings.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/checking.h>
#include <tracery/model/predictive.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::checking_test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A line through the origin, whose last point is far out and far off.
const Array x = array({-1.0, -0.5, 0.2, 0.4, 0.9, 1.1, -0.7, 4.0});
const Array y = array({-1.2, -0.1, 0.5, 0.1, 1.3, 0.8, -0.9, -3.0});

void line() {
  const Array slope = sample("slope", Normal(0, 3));
  const Plate rows("row", x.size());
  sample("y", Normal(slope * x, 1), {.obs = y});
}

// Of each point, from those of the other groups.
Array exact_elpd(const Array& groups) {
  const Array used = astype(expand_dims(groups, 1) != groups, DType::f64);
  const Array precision = 1.0 / 9 + matmul(used, square(x));
  return Normal(x * matmul(used, x * y) / precision, sqrt(1 + square(x) / precision)).log_prob(y);
}

TEST(RepairedLoo, FindsTheExactTermByMomentMatchingOrByARefit) {
  const Fit fit = nuts(line, {.seed = 1});
  const Array exact = exact_elpd(arange(8));
  const Elpd plain = loo(line, fit, {.moment_match = false, .max_refits = 0});
  ASSERT_GT(plain.pareto_k["y"][7].item(), 0.7);
  EXPECT_GT(plain.elpd_i["y"][7].item(), exact[7].item() + 0.5);
  EXPECT_THAT(plain.warnings, ElementsAre(HasSubstr("max_refits")));

  const Elpd matched = loo(line, fit, {.max_refits = 0});
  EXPECT_THAT(matched.warnings, IsEmpty());
  EXPECT_TRUE(close(matched.elpd_i["y"], exact, 0, 0.15));
  EXPECT_NEAR(matched.elpd, sum(exact).item(), 0.2);

  const Elpd refitted =
      loo(line, fit, {.moment_match = false, .sampler = NutsOptions{.draws = 50000}});
  EXPECT_TRUE(same(refitted.pareto_k["y"][7], -INFINITY));
  EXPECT_TRUE(close(refitted.elpd_i["y"], exact, 0, 0.3));
}

TEST(Kfold, LeavesOutFoldsOrGroups) {
  const Fit fit = nuts(line, {.draws = 4000});
  const Array groups = array({5, 5, 9, 9, 2, 2, 7, 7});
  const Elpd by_group = leave_one_group_out(line, fit, groups);
  EXPECT_TRUE(close(by_group.elpd_i["y"].slice(0, 7), exact_elpd(groups).slice(0, 7), 0, 0.05));
  EXPECT_EQ(by_group.observations, 8);
  EXPECT_TRUE(close(kfold(line, fit, {.folds = 8}).elpd_i["y"].slice(0, 7),
                    exact_elpd(arange(8)).slice(0, 7), 0, 0.05));
  EXPECT_THAT([&] { kfold(line, fit); }, fails_with("kfold", "10 folds", "there are 8"));
  EXPECT_THAT([&] { leave_one_group_out(line, fit, arange(3)); }, fails_with("shape [3]", "'y'"));
}

TEST(Threads, ChangeNeitherPredictionsNorLoo) {
  const Array many = seeded(1, {700});
  const auto model = [&] { sample("y", Normal(sample("mu", Normal(0, 1)), 1), {.obs = many}); };
  const Fit fit = nuts(model, {.chains = 2, .warmup = 100, .draws = 301});
  EXPECT_TRUE(same(posterior_predictive(model, fit, {.threads = 1})["y"],
                   posterior_predictive(model, fit, {.threads = 3})["y"]));
  const Values pointwise = log_likelihood(model, fit, {.threads = 3});
  EXPECT_TRUE(
      same(loo(pointwise, {.threads = 1}).elpd_i["y"], loo(pointwise, {.threads = 3}).elpd_i["y"]));
}

TEST(PriorSensitivity, TellsConflictFromWeakData) {
  const auto model = [] {
    const Array data = 3 + seeded(1, {20});
    sample("a", Normal(sample("vague", Normal(0, 100)), 1), {.obs = data});
    sample("b", Normal(sample("tight", Normal(0, 0.3)), 1), {.obs = data});
  };
  const Sensitivity found =
      prior_sensitivity(model, nuts(model, {.draws = 10000}), {.priors = {"vague"}});
  EXPECT_THAT(found.warnings, IsEmpty());
  EXPECT_LT(found.prior["vague"].item(), 0.005);
  const Sensitivity both =
      prior_sensitivity(model, nuts(model, {.draws = 10000}), {.sites = {"tight"}});
  EXPECT_THAT(both.priors, ElementsAre("vague", "tight"));
  EXPECT_THAT(both.warnings, ElementsAre(HasSubstr("move tight, so they may be in conflict")));

  const auto unseen = [] { sample("y", Normal(sample("mu", Normal(0, 1)), 100), {.obs = 0.0}); };
  const Fit fit = nuts(unseen);
  EXPECT_THAT(prior_sensitivity(unseen, fit).warnings,
              ElementsAre(HasSubstr("the data say little")));
  EXPECT_THAT([&] { prior_sensitivity(unseen, fit, {.priors = {"y"}}); },
              fails_with("prior_sensitivity", "'y'"));
}

void ordered_means(double noise) {
  const Array means = sample(
      "means", RestrictedDistribution(Normal(0, 2).expand({2}), constraints::ordered_vector));
  sample("y", Normal(means, noise), {.obs = zeros({3, 2})});
}

TEST(SimulationBasedCalibration, PassesARightModelAndFailsAWrongOne) {
  CalibrationOptions options{
      .simulations = 100,
      .sampler = {.chains = 1, .warmup = 200, .draws = 190, .thin = 10, .target_accept = 0.95}};
  const CalibrationResult right = simulation_based_calibration([] { ordered_means(1); }, options);
  EXPECT_THAT(right.warnings, ::testing::Not(Contains(HasSubstr("uniform"))));
  EXPECT_EQ(right.ranks["means"].shape(), (Shape{100, 2}));
  EXPECT_EQ(right.draws, 19);
  EXPECT_GT(right.p_values["log_likelihood"].item(), 0.001);

  options.simulator = [] { ordered_means(3); };
  EXPECT_THAT(simulation_based_calibration([] { ordered_means(1); }, options).warnings,
              Contains(HasSubstr("ranks of means")));
  EXPECT_THAT([] { simulation_based_calibration([] { factor("f", sample("x", Normal(0, 1))); }); },
              fails_with("'f'", "factor"));
}

TEST(Advice, CountsRejectedPointsAndNamesTheLineThatFailed) {
  int line = 0;
  const auto model = [&] {
    const Array c = sample("c", Normal(1, 1));
    line = __LINE__ + 1;
    const Array root = find_root([&](Array z) { return z * z - c; }, 1.0);
    sample("y", Normal(2 * root, 10), {.obs = 1.0});
  };
  const Fit fit = nuts(model, {.chains = 1, .draws = 300});
  EXPECT_TRUE(all(fit["c"] >= 0).item<bool>());
  EXPECT_THAT(fit.findings(),
              ElementsAre(::testing::AllOf(HasSubstr("no density"), HasSubstr("find_root"),
                                           HasSubstr("loc of 'y'"),
                                           HasSubstr("checking_test.cc:" + std::to_string(line)))));
}

TEST(Advice, SuggestsSmallerStepsThanThoseThatDiverged) {
  const auto funnel = [] {
    const Array scale = exp(sample("v", Normal(0, 3)));
    sample("theta", Normal(0, scale).expand({9}));
  };
  const Fit fit = nuts(funnel, {.warmup = 200, .target_accept = 0.5, .auto_geometry = false});
  EXPECT_THAT(warnings(fit, summarize(fit)), Contains(HasSubstr("--target-accept 0.95")));
}

}  // namespace
}  // namespace tracery::testing::checking_test
