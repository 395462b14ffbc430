// Deterministic sites that draw with prng_key(), under each method.
#include <gmock/gmock.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>
#include <tracery/fit/warnings.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/kernel.h>
#include <tracery/infer/nuts.h>
#include <tracery/infer/optimize.h>
#include <tracery/infer/smc.h>
#include <tracery/infer/svi.h>
#include <tracery/model/compile_model.h>
#include <tracery/model/infer_discrete.h>
#include <tracery/model/log_density.h>
#include <tracery/model/predictive.h>

#include <set>

#include "helpers/errors.h"

namespace tracery::testing::generated_test {
namespace {

using ::testing::IsEmpty;

Array observed_mean() {
  Array mu = sample("mu", Normal(0, 3));
  sample("y", Normal(mu, 1), {.obs = array({1.0, 2.0, 3.0})});
  return mu;
}

void replicated() {
  const Array mu = observed_mean();
  deterministic("y_rep", Normal(mu, 2).sample(prng_key()));
}

void simulated() { deterministic("x", Normal(5, 2).sample(prng_key())); }

std::int64_t count_distinct(const Array& values) {
  const std::vector<double> all = values.to_vector();
  return std::ssize(std::set(all.begin(), all.end()));
}

// Rounded, so that the same noise about two means counts once.
void expect_fresh_noise(const Array& noise) {
  EXPECT_EQ(count_distinct(round(noise * 1e10)), noise.size());
  EXPECT_NEAR(mean(noise).item(), 0, 8 / std::sqrt(noise.size()));
  EXPECT_NEAR(var(noise).item(), 4, 24 / std::sqrt(noise.size()));
}

Array noise_of(const Fit& fit) { return fit["y_rep"] - fit["mu"]; }

TEST(Generated, EachDrawOfEachMethodHasAKeyOfItsOwn) {
  expect_fresh_noise(noise_of(nuts(replicated, {.warmup = 100, .draws = 200})));
  const Fit walk = nuts(replicated, {.warmup = 100, .draws = 200, .kernel = random_walk()});
  EXPECT_LT(count_distinct(walk["mu"]), 600);
  expect_fresh_noise(noise_of(walk));
  expect_fresh_noise(noise_of(svi(replicated, {.steps = 200})));
  const auto guide = [] { sample("mu", Normal(param("loc", 0.0), 0.5)); };
  expect_fresh_noise(noise_of(svi(replicated, guide, {.steps = 200})));
  expect_fresh_noise(noise_of(laplace(replicated)));
  expect_fresh_noise(noise_of(pathfinder(replicated)));
  expect_fresh_noise(noise_of(tempered_smc(replicated, {.particles = 500, .moves = 1})));
  EXPECT_GT(
      abs(noise_of(optimize(replicated, {.seed = 1})) - noise_of(optimize(replicated))).item(),
      1e-3);
}

TEST(Generated, KeysFollowTheSeedAndLeaveTheChainsAlone) {
  NutsOptions options{.warmup = 50, .draws = 20, .seed = 3, .init_values = {{"mu", 1.0}}};
  options.threads = 1;
  const Fit fit = nuts(replicated, options);
  options.threads = 4;
  EXPECT_EQ(nuts(replicated, options)["y_rep"].to_vector(), fit["y_rep"].to_vector());
  EXPECT_EQ(nuts(observed_mean, options)["mu"].to_vector(), fit["mu"].to_vector());
  options.seed = 4;
  EXPECT_GT(min(abs(noise_of(nuts(replicated, options)) - noise_of(fit))).item(), 1e-9);
}

TEST(Generated, CallsAndStepsDifferAmongManyLatents) {
  const auto model = [] {
    for (int i = 0; i < 40; ++i) sample("z" + std::to_string(i), Normal());
    deterministic("first", 2 * rng::normal(prng_key()));
    const auto step = [](Array before, None /*input*/) {
      const Array level = sample("level", Normal(before, 1));
      deterministic("each", 2 * rng::normal(prng_key()));
      return std::pair{level, none};
    };
    scan(step, Array(0.0), none, {.length = 4});
  };
  const Fit fit = nuts(model, {.chains = 1, .warmup = 30, .draws = 100});
  expect_fresh_noise(concatenate({expand_dims(fit["first"], -1), fit["each"]}, -1));
}

TEST(Generated, BranchesAndLoopsMayDraw) {
  const auto model = [] {
    const Array mu = observed_mean();
    const auto draw = [] { return 2 * rng::normal(prng_key()); };
    deterministic("either", cond(mu > 2, draw, draw));
    deterministic("positive", while_loop([](Array x) { return x <= 0; },
                                         [&](Array /*x*/) { return draw(); }, Array(0.0)));
  };
  const Fit fit = laplace(model);
  expect_fresh_noise(fit["either"]);
  EXPECT_NEAR(mean(fit["positive"]).item(), 1.596, 0.15);
}

TEST(Generated, TheGradientDoesNoneOfTheWork) {
  const auto cost = [](bool generates) {
    const auto step = [&](Array before, None /*input*/) {
      const Array level = sample("level", Normal(sin(before), 1));
      if (generates) deterministic("each", Poisson(exp(level)).sample(prng_key()));
      return std::pair{level * before, none};
    };
    return compile_model([&] { scan(step, Array(1.0), none, {.length = 100}); })->gradient_cost();
  };
  EXPECT_EQ(cost(true), cost(false));
}

TEST(Generated, EmptySitesPassThroughEachMethod) {
  const auto model = [] {
    const Array scales = sample("scales", HalfNormal(1).expand({0, 3}));
    deterministic("nothing", Normal(0, scales).sample(prng_key()));
    replicated();
  };
  for (const Fit& fit :
       {optimize(model), pathfinder(model), tempered_smc(model, {.particles = 50}),
        nuts(model, {.warmup = 30, .draws = 10, .init_strategy = InitStrategy::prior})}) {
    EXPECT_EQ(fit["nothing"].shape().last(2), Shape({0, 3}));
    EXPECT_THAT(summarize(fit)["scales"].elements, IsEmpty());
  }
}

TEST(Generated, AnEvaluatorTakesTheSeed) {
  EXPECT_FALSE(compile_model(observed_mean)->generates());
  const auto target = compile_model(replicated);
  EXPECT_TRUE(target->generates());
  const auto evaluator = target->evaluator();
  const std::vector position{0.5};
  const auto at = [&](std::uint64_t seed) {
    std::vector<double> values(2);
    evaluator->generate(position, seed, values);
    return values;
  };
  const std::vector first = at(0);
  EXPECT_NE(at(1), first);
  EXPECT_NE(at(1), at(1 + (std::uint64_t{1} << 63)));
  std::vector<double> plain(2);
  evaluator->constrain(position, plain);
  EXPECT_EQ(plain, first);
}

TEST(Generated, TheDensityMustNotDependOnAKey) {
  const Values given{{"mu", 1.0}};
  EXPECT_DOUBLE_EQ(log_density(replicated, given).item(), log_density(observed_mean, given).item());
  const auto noisy = [] {
    sample("w", Normal(observed_mean() + rng::normal(prng_key()), 1), {.obs = 0.0});
  };
  EXPECT_THAT([&] { nuts(noisy); }, fails_with("site 'w'", "prng_key()"));
  EXPECT_THAT([&] { svi(noisy); }, fails_with("site 'w'", "prng_key()"));
  EXPECT_THAT([&] { log_density(noisy, given); }, fails_with("site 'w'", "prng_key()"));
  const auto bounded = [] { sample("u", Uniform(0, 1 + rng::uniform(prng_key()))); };
  EXPECT_THAT([&] { optimize(bounded); }, fails_with("site 'u'", "prng_key()"));
  const auto fixed = [&] {
    const Seed seed(0);
    noisy();
  };
  EXPECT_FALSE(compile_model(fixed)->generates());
}

TEST(Generated, PredictionsDrawThemAgain) {
  const Fit fit = laplace(replicated);
  const Values again = posterior_predictive(replicated, fit);
  expect_fresh_noise(concatenate({again["y_rep"] - fit["mu"], noise_of(fit)}));
  EXPECT_EQ(log_likelihood(replicated, fit)["y"].to_vector(),
            log_likelihood(observed_mean, fit)["y"].to_vector());
}

TEST(Generated, WhatNeedsADiscreteStateComesWithIt) {
  const auto model = [] {
    observed_mean();
    const Array noise = deterministic("noise", 2 * rng::normal(prng_key()));
    deterministic("shifted", sample("flag", Bernoulli(0.5), {.enumerate = true}) + noise);
  };
  const Fit fit = infer_discrete(model, laplace(model));
  expect_fresh_noise(fit["noise"]);
  EXPECT_LT(max(abs(fit["shifted"] - fit["flag"] - fit["noise"])).item(), 1e-12);
}

TEST(Generated, AModelWithoutLatentsGivesIndependentDraws) {
  const Fit fit = nuts(simulated);
  EXPECT_EQ(fit["x"].shape(), Shape({4, 1000}));
  expect_fresh_noise(fit["x"] - 5);
  expect_fresh_noise(posterior_predictive(simulated, fit)["x"] - 5);
  const Fit few = nuts(
      simulated, {.chains = 1, .draws = 20, .thin = 2, .init_strategy = InitStrategy::pathfinder});
  EXPECT_EQ(few["x"].shape(), Shape({1, 10}));
  EXPECT_THAT(warnings(few, summarize(few)), IsEmpty());

  EXPECT_THAT([] { nuts([] { deterministic("one", 1.0); }); }, fails_with("nothing to sample"));
  const auto impossible = [] {
    simulated();
    factor("never", -INFINITY);
  };
  EXPECT_THAT([&] { nuts(impossible); }, fails_with("site 'never'", "not finite"));
}

}  // namespace
}  // namespace tracery::testing::generated_test
