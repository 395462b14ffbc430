// Models whose density is zero, or numerically hopeless, around the origin.
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/infer/optimize.h>
#include <tracery/model/compile_model.h>

#include "helpers/arrays.h"

namespace tracery::testing::start_test {
namespace {

const NutsOptions brief{.chains = 2, .warmup = 300, .draws = 500};

TEST(Starts, ComeFromThePriorWhereTheOriginIsImpossible) {
  const auto tanks = [] {
    sample("y", Uniform(0, sample("top", LogNormal(12, 1))), {.obs = array({9e4, 1.4e5})});
  };
  for (const Fit& fit :
       {nuts(tanks, brief), nuts(*compile_model(tanks), brief), pathfinder(tanks)}) {
    EXPECT_GT(min(fit["top"]).item(), 1.4e5);
    EXPECT_LT(mean(fit["top"]).item(), 3e5);
  }
}

TEST(Starts, AreSoughtFarAwayWithoutAPrior) {
  const auto onset = [] { sample("y", Exponential(1), {.obs = -2000 - sample("shift", Flat())}); };
  EXPECT_NEAR(mean(nuts(onset, brief)["shift"]).item(), -2001, 0.5);
}

TEST(Starts, AvoidMatricesThatAreNearlySingular) {
  constexpr int size = 20;
  const Array y = rng::normal(rng::key(1), {200, size});
  const auto model = [&] {
    sample("y", MultivariateNormal(0, sample("r", LKJ(size, 2))), {.obs = y});
  };
  const Fit fit = nuts(model, {.chains = 2, .warmup = 150, .draws = 50});
  EXPECT_LT(max(abs(mean(fit["r"], 1) - eye(size))).item(), 0.35);
}

TEST(Starts, AreLeftWhereTheDensityIsAstronomicallySteep) {
  const Array x = 50 + 10 * seeded(1, {50});
  const Array counts = Poisson(exp(0.04 * x)).sample(rng::key(2));
  const auto model = [&] {
    sample("y", Poisson::log_rate(sample("slope", Normal(0, 1)) * x), {.obs = counts});
  };
  const Fit fit = nuts(model, {.chains = 8, .warmup = 150, .draws = 100});
  EXPECT_TRUE(close(mean(fit["slope"], 1), full({8}, 0.04), 0.15));
}

// Each of the two has half of the mass, and half of the starts.
TEST(Starts, StayInAModeThatIsWideOrSlowToReach) {
  for (const auto& [centre, width] : {std::pair{30.0, 1e-3}, {0.0, 1e5}}) {
    const auto model = [centre = centre, width = width] {
      const Array x = sample(
          "x", MixtureSameFamily(Categorical(array({0.5, 0.5})), Normal(array({-2, 2}), 0.1)));
      const Array a = sample("a", Normal(where(x < 0, 0.0, centre), 1));
      sample("b", Normal(a, where(x < 0, 1.0, width)).expand({4}));
    };
    const NutsOptions options{.chains = 200, .warmup = 20, .draws = 1, .max_tree_depth = 1};
    EXPECT_NEAR(mean(nuts(model, options)["x"] > 0).item(), 0.5, 0.14) << width;
  }
}

}  // namespace
}  // namespace tracery::testing::start_test
