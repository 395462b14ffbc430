#include <tracery/infer/nuts.h>
#include <tracery/infer/optimize.h>
#include <tracery/model/compile_model.h>

#include "helpers/errors.h"
#include "infer/approximate/linear_model.h"

namespace tracery::testing::optimize_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Optimize, FollowsACurvedValley) {
  const auto rosenbrock = [] {
    const Array x = sample("x", Flat(constraints::real, {2}));
    factor("valley", -100 * square(x[1] - square(x[0])) - square(1 - x[0]));
  };
  for (const std::uint64_t seed : {1, 2, 3}) {
    const Fit fit = optimize(rosenbrock, {.seed = seed});
    EXPECT_TRUE(close(fit["x"], ones({1, 1, 2}), 1e-6));
    EXPECT_LT(approximation_of(fit).losses.size(), 100);
    EXPECT_THAT(approximation_of(fit).warnings, IsEmpty());
  }
}

TEST(Optimize, LeavesOutJacobiansUnlessAsked) {
  const auto model = [] { sample("x", Gamma(3, 1)); };
  EXPECT_NEAR(optimize(model)["x"].item(), 2, 1e-6);
  EXPECT_NEAR(optimize(model, {.jacobian = true})["x"].item(), 3, 1e-6);
}

TEST(Optimize, FitsParamsAndStepsBackFromNan) {
  const Array y = 1e3 + 1e-2 * seeded(1, {50});
  const auto model = [&] {
    const Array loc = param("loc", 0.0);
    sample("y", Normal(loc, sqrt(param("variance", 1.0, constraints::positive))), {.obs = y});
    const Array x = sample("x", Flat(constraints::real));
    factor("near_a_wall", 1e-3 * log(x) - x);
  };
  const Values found = approximation_of(optimize(model)).estimates;
  EXPECT_TRUE(close(found["loc"], mean(y), 1e-9));
  EXPECT_TRUE(close(found["variance"], var(y), 1e-3));
  EXPECT_TRUE(close(found["x"], 1e-3, 1e-2));
}

TEST(Optimize, StartsWhereItIsTold) {
  const auto wells = [] { factor("f", -square(square(sample("x", Flat(constraints::real))) - 1)); };
  EXPECT_NEAR(optimize(wells, {.init_values = {{"x", -0.5}}})["x"].item(), -1, 1e-6);
  EXPECT_NEAR(optimize(wells, {.init_values = {{"x", 0.5}}})["x"].item(), 1, 1e-6);
  EXPECT_THAT([&] { optimize(wells, {.init_values = {{"y", 0.5}}}); },
              fails_with("optimize", "'y'"));
  EXPECT_THAT([&] { optimize(*compile_model(wells), {.init_values = {{"x", 0.5}}}); },
              fails_with("not a Target"));
}

TEST(Optimize, WarnsOfADensityWithoutAMode) {
  const auto funnel = [] { sample("x", Normal(0, sample("scale", HalfNormal(1))).expand({5})); };
  EXPECT_THAT(approximation_of(optimize(funnel)).warnings, ElementsAre(HasSubstr("no mode")));
  EXPECT_THAT(
      [] { laplace([] { sample("x", Normal()), sample("free", Flat(constraints::real)); }); },
      fails_with("does not fall in every direction"));
}

TEST(Laplace, RecoversAGaussianPosterior) {
  const LinearModel model;
  const Fit fit = laplace(model, {.draws = 4000});
  EXPECT_TRUE(close(approximation_of(fit).estimates["auto_loc"], model.mean, 1e-10));
  EXPECT_TRUE(close(approximation_of(fit).estimates["auto_covariance"], model.covariance, 1e-9));
  EXPECT_NEAR(evidence_of(fit), model.log_evidence, 1e-8);
  EXPECT_THAT(approximation_of(fit).warnings, IsEmpty());
  const Array centred = fit["beta"][0] - model.mean;
  EXPECT_TRUE(close(matmul(transpose(centred), centred) / 4000, model.covariance, 0.1, 0.002));
}

TEST(Laplace, DoesNotMindTheScaleOfACoordinate) {
  const Array scales = array({1e-3, 1.0, 1e3});
  const Fit fit = laplace([&] { sample("x", StudentT(5, 1, scales)); });
  EXPECT_TRUE(close(diagonal(approximation_of(fit).estimates["auto_covariance"]),
                    square(scales) * 5 / 6, 1e-4, 0));
}

TEST(Pathfinder, ApproximatesAGaussianPosteriorOnAnyThreads) {
  const LinearModel model;
  const Fit fit = pathfinder(model, {.draws = 2000, .threads = 2});
  EXPECT_TRUE(close(mean(fit["beta"], {0, 1}), model.mean, 0, 0.02));
  EXPECT_TRUE(close(var(fit["beta"], {0, 1}), diagonal(model.covariance), 0.12));
  EXPECT_NEAR(evidence_of(fit), model.log_evidence, 0.03);
  EXPECT_TRUE(same(pathfinder(model, {.draws = 2000, .threads = 1})["beta"], fit["beta"]));
}

TEST(Pathfinder, LearnsScalesInManyDimensions) {
  const Array scales = exp(linspace(-2, 2, 40));
  const Fit fit = pathfinder([&] { sample("x", Normal(3, scales)); });
  EXPECT_LT(max(abs(mean(fit["x"], {0, 1}) - 3) / scales).item(), 1.5);
  EXPECT_LT(mean(abs(log(stddev(fit["x"], {0, 1}) / scales))).item(), 0.5);
}

TEST(Pathfinder, StartsNutsInThePosterior) {
  const auto far = [] { sample("x", Normal(500, 0.01).expand({2})); };
  const NutsOptions options{
      .warmup = 0, .draws = 1, .max_tree_depth = 1, .init_strategy = InitStrategy::pathfinder};
  const Array first = nuts(far, options)["x"];
  EXPECT_TRUE(close(first, full({4, 1, 2}, 500.0), 0, 0.06));
  EXPECT_GT(min(stddev(first, 0)).item(), 0);
  EXPECT_TRUE(same(nuts(*compile_model(far), options)["x"], first));
}

}  // namespace
}  // namespace tracery::testing::optimize_test
