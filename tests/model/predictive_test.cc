#include <tracery/core/control_flow.h>
#include <tracery/distributions/distributions.h>
#include <tracery/fit/comparison.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/model/predictive.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::predictive_test {
namespace {

using testing::close;
using ::testing::ElementsAre;
using testing::fails_with;
using testing::same;

constexpr std::int64_t many = 10000;  // draws in each of two chains

Fit fit_of(const Values& draws) {
  std::vector<Variable> variables;
  std::vector<Array> arrays;
  for (const auto& [name, values] : draws) {
    variables.push_back({name, values.shape().drop_first(2), values.dtype()});
    arrays.push_back(values);
  }
  return {variables, arrays, std::vector<ChainRecord>(2)};
}

Array repeated(const Array& value, std::int64_t draws = 1) {
  return broadcast_to(value, Shape{2, draws} + value.shape());
}

// Every draw is the same.
Fit fit_at(const Values& point, std::int64_t draws = 1) {
  Values arrays;
  for (const auto& [name, value] : point) arrays.set(name, repeated(value, draws));
  return fit_of(arrays);
}

std::vector<std::string> names_of(const Values& values) {
  std::vector<std::string> names;
  for (const auto& entry : values) names.push_back(entry.first);
  return names;
}

// Within four standard errors of normal draws.
void expect_moments(const Array& draws, const Array& means, const Array& variances) {
  const double error = 4 / std::sqrt(draws.shape().first(2).elements());
  EXPECT_TRUE(close(mean(draws, {0, 1}), means, 0, error * std::sqrt(max(variances).item())));
  EXPECT_TRUE(close(var(draws, {0, 1}), variances, error * std::sqrt(2), 1e-12));
}

// The posterior of mu is Normal(1.5, 0.5).
void normal_mean() {
  const Array mu = sample("mu", Normal(0, 1));
  deterministic("twice", 2 * mu);
  factor("nothing", 0 * mu);
  sample("y", Normal(mu, 1), {.obs = array({1.0, 2.0, 3.0})});
}

Fit normal_mean_posterior() {
  return fit_of({{"mu", 1.5 + 0.5 * rng::normal(rng::key(7), {2, many})}});
}

TEST(PriorPredictive, DrawsLatentsAndObservations) {
  const Values prior = prior_predictive(normal_mean, {.chains = 2, .draws = many});
  EXPECT_THAT(names_of(prior), ElementsAre("mu", "twice", "y"));
  EXPECT_TRUE(same(prior["twice"], 2 * prior["mu"]));
  expect_moments(prior["y"], zeros({3}), full({3}, 2.0));
  expect_moments(sum(prior["y"], 2), 0.0, 12.0);
}

TEST(PriorPredictive, DependsOnTheSeedAlone) {
  const Array y = prior_predictive(normal_mean, {.chains = 2, .draws = 9, .seed = 5})["y"];
  EXPECT_FALSE(any(y[0] == y[1]).item<bool>());
  EXPECT_FALSE(any(y[0] == prior_predictive(normal_mean, {.draws = 9})["y"]).item<bool>());

  const Substitute outside({{"mu", 100.0}}, {.allow_unused = true});
  const Values few = prior_predictive(normal_mean, {.draws = 4, .seed = 5, .sites = {"y"}});
  EXPECT_THAT(names_of(few), ElementsAre("y"));
  EXPECT_TRUE(close(few["y"][0], y[0].slice(0, 4)));

  const auto seeded = [] {
    const Seed own(0);
    sample("x", Normal(0, 1));
  };
  expect_moments(prior_predictive(seeded)["x"], 0.0, 1.0);
}

TEST(PriorPredictive, RefusesWhatItCannotDo) {
  EXPECT_THAT([] { prior_predictive(normal_mean, {.draws = 0}); }, fails_with("at least 1"));
  EXPECT_THAT([] { prior_predictive(normal_mean, {.sites = {"Y"}}); },
              fails_with("named 'Y'", "'mu', 'twice', 'y'"));
  EXPECT_THAT([] { prior_predictive([] { sample("x", Flat()); }); }, fails_with("'x'", "improper"));
  const auto subsampled = [] { const Plate rows("row", 9, {.subsample_size = 3}); };
  EXPECT_THAT([&] { prior_predictive(subsampled); }, fails_with("'row'", "subsample_size"));
  const auto wide = [] { sample("x", Normal(0, 1).expand({1 << 20})); };
  EXPECT_THAT([&] { prior_predictive(wide, {.draws = 1 << 21}); },
              fails_with("2097152 draws, each of 1048576 values", "past the limit"));
}

TEST(PosteriorPredictive, HasTheConjugateMoments) {
  const Values predicted = posterior_predictive(normal_mean, normal_mean_posterior());
  EXPECT_THAT(names_of(predicted), ElementsAre("twice", "y"));
  expect_moments(predicted["y"], full({3}, 1.5), full({3}, 1.25));
}

TEST(PosteriorPredictive, KeepsCountsAsIntegers) {
  const auto model = [] {
    const Array rate = sample("rate", Gamma(2, 1));
    const Array y = sample("y", Poisson(rate), {.obs = array({7.0, 9.0, 14.0})});
    deterministic("large", y > 8);
  };
  const Values predicted =
      posterior_predictive(model, fit_of({{"rate", Gamma(32, 4).sample(rng::key(3), {2, many})}}));
  EXPECT_EQ(predicted["y"].dtype(), DType::i64);
  EXPECT_TRUE(same(predicted["large"], predicted["y"] > 8));
  expect_moments(predicted["y"], full({3}, 8.0), full({3}, 10.0));
}

TEST(PosteriorPredictive, IndexesWithADiscreteLatentStoredAsReals) {
  const auto model = [] { deterministic("x", array({5.0, 6.0})[sample("k", Bernoulli(0.5))]); };
  const Values predicted =
      posterior_predictive(model, fit_of({{"k", array({{1.0}, {0.0}})}}), {.sites = {"x", "k"}});
  EXPECT_TRUE(same(predicted["x"], array({{6.0}, {5.0}})));
  EXPECT_TRUE(same(predicted["k"], array({{1}, {0}})));
}

TEST(PosteriorPredictive, ComputesDeterministicSitesAgain) {
  const auto model = [] { deterministic("eta", sample("beta", Flat()) * array({10.0, 20.0})); };
  const Fit fit = fit_at({{"beta", 2.0}, {"eta", array({2.0, 4.0})}});
  EXPECT_TRUE(same(posterior_predictive(model, fit)["eta"], repeated(array({20.0, 40.0}))));
}

TEST(PosteriorPredictive, DrawsNewGroupsOnlyWhenAsked) {
  const auto model = [] {
    const Array mu = sample("mu", Normal(0, 1));
    const Plate groups("group", 3);
    sample("extra", Normal(sample("theta", Normal(mu, 1)), 1));
  };
  const Fit fit = fit_at({{"mu", 4.0}, {"theta", zeros({2})}}, many);
  EXPECT_THAT([&] { posterior_predictive(model, fit); },
              fails_with("'theta'", "shape [2]", "needs [3]", "redraw"));
  const Values predicted = posterior_predictive(model, fit, {.redraw = {"theta"}});
  EXPECT_THAT(names_of(predicted), ElementsAre("theta", "extra"));
  expect_moments(predicted["extra"], full({3}, 4.0), full({3}, 2.0));

  EXPECT_THAT([&] { posterior_predictive(model, fit, {.redraw = {"theta", "mew"}}); },
              fails_with("'mew'", "not a sample site"));
  EXPECT_THAT([&] { posterior_predictive(model, fit_at({{"other", 1.0}})); },
              fails_with("'other'", "latent of this model"));
}

TEST(PosteriorPredictive, NamesAParameterThatADrawMakesInvalid) {
  const auto model = [] { sample("y", Poisson(sample("a", Normal(0, 1)) + array({5.0, 1.0}))); };
  const Fit fit = fit_of({{"a", array({{0.0, 0.0}, {-3.0, 0.0}})}});
  EXPECT_THAT([&] { posterior_predictive(model, fit); },
              fails_with("chain 1, draw 0", "'y'", "rate[1] is -2"));
}

// Each step is Normal(previous / 2 + drift, 1).
void walk(std::int64_t length, const Array& drift) {
  const auto step = [&](Array previous, None) {
    return std::pair{sample("x", Normal(previous / 2 + drift, 1)), none};
  };
  scan(step, 0.0, none, {.length = length});
}

void expect_forecast(const Array& x) {
  expect_moments(x, array({1.0, 2.0, 4.0, 3.0, 2.5}), array({0.0, 0.0, 0.0, 1.0, 1.25}));
  EXPECT_TRUE(same(slice(x, {.stop = 3, .axis = 2}), repeated(array({1.0, 2.0, 4.0}), many)));
}

TEST(PosteriorPredictive, DrawsTheStepsPastTheFittedOnes) {
  const Fit fit = fit_at({{"x", array({1.0, 2.0, 4.0})}}, many);
  expect_forecast(posterior_predictive([] { walk(5, 1.0); }, fit)["x"]);
  EXPECT_THAT([&] { posterior_predictive([] { walk(2, 1.0); }, fit); },
              fails_with("'x'", "shape [3]", "needs [2]"));
}

void observed_walk() {
  const Condition past({{"x", array({1.0, 2.0, 4.0})}});
  walk(5, sample("drift", Normal(0, 1)));
}

TEST(PosteriorPredictive, ForecastsFromTheObservedPast) {
  const Fit fit = fit_at({{"drift", 1.0}}, many);
  expect_forecast(posterior_predictive(observed_walk, fit, {.keep_observed = true})["x"]);
  const Array replicated = posterior_predictive(observed_walk, fit)["x"];
  expect_moments(slice(replicated, {.stop = 2, .axis = 2}), array({1.0, 1.5}), array({1.0, 1.25}));
}

TEST(LogLikelihood, ScoresEachObservedStepOfAScan) {
  const Array steps = Normal(array({1.0, 1.5, 2.0}), 1).log_prob(array({1.0, 2.0, 4.0}));
  EXPECT_TRUE(close(log_likelihood(observed_walk, fit_at({{"drift", 1.0}}))["x"],
                    repeated(concatenate({steps, zeros({2})}))));
}

TEST(LogLikelihood, HasOneEntryForEachObservation) {
  const Fit fit = normal_mean_posterior();
  const Values found = log_likelihood(normal_mean, fit);
  EXPECT_THAT(names_of(found), ElementsAre("y"));
  EXPECT_TRUE(
      close(found["y"], Normal(expand_dims(fit["mu"], 2), 1).log_prob(array({1.0, 2.0, 3.0}))));
}

TEST(LogLikelihood, FollowsEventsMasksAndScales) {
  const auto model = [] {
    const Array mu = sample("mu", Normal(0, 1));
    const Mask present(array({true, false}));
    const Scale twice(2);
    const Array x = array({{1.0, 2.0}, {NAN, NAN}});
    sample("y", Normal(mu * x, 1).to_event(1), {.obs = x});
  };
  EXPECT_TRUE(close(log_likelihood(model, fit_at({{"mu", 1.0}}))["y"],
                    repeated(array({4.0, 0.0}) * Normal(0, 1).log_prob(0.0))));
}

TEST(LogLikelihood, TakesFactorsOnlyByName) {
  const auto model = [] { factor("f", sample("mu", Normal(0, 1)) * array({1.0, 2.0})); };
  const Fit fit = fit_at({{"mu", -3.0}});
  EXPECT_THAT([&] { log_likelihood(model, fit); }, fails_with("observes nothing", "'f'"));
  EXPECT_THAT([&] { log_likelihood(model, fit, {.sites = {"mu"}}); },
              fails_with("no observed site or factor named 'mu'"));
  EXPECT_TRUE(
      same(log_likelihood(model, fit, {.sites = {"f"}})["f"], repeated(array({-3.0, -6.0}))));
}

TEST(LogLikelihood, TakesTheBranchOfEachDraw) {
  const auto model = [] {
    const Array mu = sample("mu", Normal(0, 1));
    cond(
        mu > 0, [&] { sample("y", Normal(sample("e", Normal(mu, 1)), 1), {.obs = 1.0}); },
        [&] { sample("y", Exponential(-mu), {.obs = 1.0}); });
  };
  const Fit fit = fit_of({{"mu", array({{2.0}, {-1.0}})}, {"e", repeated(1.0)}});
  EXPECT_TRUE(
      close(log_likelihood(model, fit)["y"], array({{Normal(0, 1).log_prob(0.0).item()}, {-1.0}})));
}

TEST(LogLikelihood, DrawsNoLatentUnasked) {
  const auto model = [] {
    const Array mu = sample("mu", Normal(0, 1));
    const Array spread = sample("spread", Flat(constraints::positive));
    sample("y", Normal(mu, 1), {.obs = 1.0});
    sample("w", Normal(sample("effect", Normal(mu, 1)), spread), {.obs = 1.0});
  };
  const Fit fit = fit_at({{"mu", 1.0}, {"spread", 1.0}});
  EXPECT_THAT([&] { log_likelihood(model, fit); },
              fails_with("lacks the latent 'effect'", "redraw"));
  EXPECT_TRUE(log_likelihood(model, fit, {.redraw = {"effect"}}).contains("w"));
  EXPECT_TRUE(close(log_likelihood(model, fit_at({{"mu", 1.0}}), {.sites = {"y"}})["y"],
                    repeated(Normal(0, 1).log_prob(0.0))));
}

TEST(LogLikelihood, NeedsOnlyTheLatentsOfAScanThatMatter) {
  const auto model = [] {
    const Array mu = sample("mu", Normal(0, 1));
    const auto step = [&](Array level, Array y) {
      sample("aside", Normal(level, 1));
      sample("y", Normal(level + mu, 1), {.obs = y});
      return std::pair{sample("level", Normal(level, 1)), none};
    };
    scan(step, 0.0, zeros({3}));
  };
  EXPECT_THAT([&] { log_likelihood(model, fit_at({{"mu", 0.0}})); }, fails_with("latent 'level'"));
  EXPECT_TRUE(close(log_likelihood(model, fit_at({{"mu", 0.0}, {"level", zeros({3})}}))["y"],
                    repeated(Normal(0, 1).log_prob(zeros({3})))));
}

std::function<void()> with_gaps(const Array& y) {
  return [y] {
    const Array mu = sample("mu", Normal(0, 1));
    const Plate rows("row", y.size());
    sample("y", Normal(mu, 1), {.obs = y, .obs_mask = !isnan(y)});
  };
}

TEST(Prediction, FollowsAFitWithMissingData) {
  const Array y = array({1.0, NAN, 2.0, 3.0});
  const Fit fit = nuts(with_gaps(y), {.chains = 2, .warmup = 200, .draws = 1000});
  const Array mu = expand_dims(fit["mu"], 2);

  const Values likelihood = log_likelihood(with_gaps(y), fit);
  EXPECT_THAT(names_of(likelihood), ElementsAre("y"));
  EXPECT_TRUE(close(likelihood["y"], where(isnan(y), 0.0, Normal(mu, 1).log_prob(y))));
  EXPECT_EQ(loo(likelihood).observations, 3);

  const Values replicated = posterior_predictive(with_gaps(y), fit);
  EXPECT_THAT(names_of(replicated), ElementsAre("y"));
  expect_moments(replicated["y"] - mu, zeros({4}), ones({4}));
  EXPECT_TRUE(
      same(posterior_predictive(with_gaps(y), fit, {.keep_observed = true})["y"], fit["y"]));

  const Array other = array({NAN, 0.5});
  EXPECT_TRUE(close(log_likelihood(with_gaps(other), fit)["y"],
                    where(isnan(other), 0.0, Normal(mu, 1).log_prob(other))));
  const auto unobserved = [] { sample("y", Normal(sample("mu", Normal(0, 1)), 1).expand({4})); };
  expect_moments(posterior_predictive(unobserved, fit)["y"] - mu, zeros({4}), ones({4}));
}

TEST(LogLikelihood, GoesOnFromImputedValues) {
  const auto model = [] {
    const auto step = [](Array previous, Array y) {
      return std::pair{sample("y", Normal(previous, 1), {.obs = y, .obs_mask = !isnan(y)}), none};
    };
    scan(step, 0.0, array({0.0, NAN, 5.0}));
  };
  const auto with_mean = [&] {
    sample("mu", Normal(0, 1));
    model();
  };
  EXPECT_THAT([&] { log_likelihood(with_mean, fit_at({{"mu", 0.0}})); },
              fails_with("lacks the latent 'y_unobserved'"));
  const Fit fit = fit_at({{"y_unobserved", array({0.0, 5.0, 0.0})}});
  EXPECT_TRUE(close(log_likelihood(model, fit)["y"],
                    repeated(array({1.0, 0.0, 1.0}) * Normal(0, 1).log_prob(0.0))));
}

}  // namespace
}  // namespace tracery::predictive_test
