#include <tracery/core/control_flow.h>
#include <tracery/infer/svi.h>

#include "helpers/errors.h"
#include "infer/approximate/linear_model.h"
#include "svi/divergences.h"
#include "svi/trainer.h"

namespace tracery::testing::svi_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Values estimates_of(const Fit& fit) { return approximation_of(fit).estimates; }

TEST(Svi, FullRankRecoversAGaussianPosterior) {
  const LinearModel model;
  const Fit fit = svi(model, {.guide = AutoGuide::full_rank});
  const Array lower = estimates_of(fit)["auto_scale_tril"];
  EXPECT_TRUE(close(estimates_of(fit)["auto_loc"], model.mean, 0, 1e-4));
  EXPECT_TRUE(close(matmul(lower, transpose(lower)), model.covariance, 0, 1e-4));
  EXPECT_NEAR(evidence_of(fit), model.log_evidence, 1e-3);
  EXPECT_THAT(approximation_of(fit).warnings, IsEmpty());
  EXPECT_EQ(fit["beta"].shape(), (Shape{1, 1000, 3}));
  EXPECT_TRUE(close(stddev(fit["beta"], {0, 1}), sqrt(diagonal(model.covariance)), 0.1));
}

TEST(Svi, SimplerGuidesFindTheirOwnOptima) {
  const LinearModel model;
  const Values independent = estimates_of(svi(model, {.particles = 4}));
  EXPECT_TRUE(close(independent["auto_loc"], model.mean, 0, 0.02));
  EXPECT_TRUE(close(independent["auto_scale"], 1 / sqrt(diagonal(inv(model.covariance))), 0.05));

  const Values shared = estimates_of(svi(model, {.guide = AutoGuide::low_rank, .particles = 4}));
  const Array& factor = shared["auto_cov_factor"];
  EXPECT_TRUE(close(diag(square(shared["auto_scale"])) + matmul(factor, transpose(factor)),
                    model.covariance, 0.1, 0.002));

  // The mode of Gamma(3, 1) is 2, and that of its logarithm is at 3.
  const Fit point = svi([] { sample("x", Gamma(3, 1)); }, {.guide = AutoGuide::delta});
  EXPECT_TRUE(close(point["x"], array({{2.0}}), 1e-3));
}

TEST(Svi, WarnsByParetoK) {
  // Many of them, since the estimate of k for one scatters about the threshold.
  const auto narrow_ridges = [] {
    sample("x", MultivariateNormal(0, 0.001 * eye(8) + 1).expand({40}));
  };
  const Approximation found = approximation_of(svi(narrow_ridges));
  EXPECT_GT(found.pareto_k.value_or(0), 0.7);
  EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("Pareto k")));
}

void coin() { sample("heads", Binomial(30, sample("p", Beta(2, 3))), {.obs = 20}); }
void coin_guide() {
  const Array a = param("a", 1.0, constraints::positive);
  sample("p", Beta(a, param("b", 1.0, constraints::positive)));
}

TEST(Svi, FitsAUsersGuideWithOrWithoutAnalyticTerms) {
  for (const bool analytic : {true, false}) {
    const Fit fit = svi(coin, coin_guide, {.particles = 16, .analytic_kl = analytic});
    EXPECT_NEAR(estimates_of(fit)["a"].item(), 22, 1);
    EXPECT_NEAR(estimates_of(fit)["b"].item(), 13, 0.6);
    EXPECT_NEAR(evidence_of(fit), BetaBinomial(2, 3, 30).log_prob(20).item(), 0.01);
  }
}

TEST(Svi, KnownDivergencesAreMeansOfLogRatios) {
  const Array a = array({1.5, 3.0});
  const Array b = array({2.0, 0.7});
  const Array spread = array({{1.0, 0.4}, {0.4, 2.0}});
  const std::vector<std::pair<Distribution, Distribution>> pairs{
      {Normal(a, b), Normal(1, 2).expand({2})},
      {Normal(a, b).to_event(), Normal(b, a).to_event()},
      {LogNormal(a, b), LogNormal(b, a)},
      {HalfNormal(a), HalfNormal(b)},
      {Gamma(a, b), Gamma(b, a)},
      {InverseGamma(a, b), InverseGamma(b, a)},
      {Exponential(a), Exponential(b)},
      {Beta(a, b), Beta(b, a)},
      {Dirichlet(a), Dirichlet(b)},
      {MultivariateNormal::scale_tril(a, cholesky(spread)),
       MultivariateNormal::precision(b, spread)}};
  for (const auto& [q, p] : pairs) {
    const Array draws = q.sample(rng::key(1), {20'000});
    const Array ratios = q.log_prob(draws) - p.log_prob(draws);
    const double error = max(stddev(ratios, 0)).item() / std::sqrt(20'000);
    EXPECT_TRUE(close(detail::kl_divergence(q, p), mean(ratios, 0), 0, 4 * error)) << q.name();
  }
  EXPECT_FALSE(detail::kl_divergence(Normal(), Cauchy()).has_value());
  EXPECT_FALSE(detail::kl_divergence(Normal().mask(false), Normal()).has_value());
}

// Of single-particle losses, at the first params.
std::pair<double, double> mean_and_spread(void (*model)(), void (*guide)(), bool analytic) {
  const SviOptions options{
      .analytic_kl = analytic, .learning_rate = 1e-300, .schedule = Schedule::constant};
  detail::Trainer trainer(model, guide, options);
  std::vector<double> losses(20'000);
  for (double& loss : losses) loss = trainer.step() ? trainer.loss() : NAN;
  return {mean(array(losses)).item(), stddev(array(losses)).item()};
}

TEST(Svi, AnalyticTermsRemoveNoiseOnlyWhereTheyAreRight) {
  const auto [loss, noise] = mean_and_spread([] { sample("x", Normal()); },
                                             [] { sample("x", Normal(param("m", 1.0), 1)); }, true);
  EXPECT_NEAR(loss, 0.5, 1e-12);
  EXPECT_LT(noise, 1e-12);

  // The guide draws b first, so b's prior depends on b's own draw. The KL is 0.5; the formula
  // gives 1.
  const auto model = [] { sample("b", Normal(sample("a", Normal()), 1)); };
  const auto guide = [] { sample("a", Normal(sample("b", Normal(param("m", 0.0), 1)), 1)); };
  EXPECT_NEAR(mean_and_spread(model, guide, true).first, 0.5, 0.04);
}

TEST(Svi, FitsTheModelsOwnConstrainedParams) {
  const Array y = 2 + seeded(1, {50});
  const auto model = [&] {
    const Array loc = param("loc", 0.0);
    sample("y", Normal(loc, param("scale", 1.0, constraints::positive)), {.obs = y});
  };
  const Fit fit = svi(model);
  EXPECT_TRUE(close(estimates_of(fit)["loc"], mean(y), 1e-3));
  EXPECT_TRUE(close(fit["scale"][0][0], stddev(y), 1e-3));
}

TEST(Svi, MinibatchesFitALogisticRegressionOfAMillionRows) {
  const Array truth = array({1.0, -0.5, 0.25});
  const Array x = seeded(1, {1'000'000, 3}, -2, 2);
  const Array y = Bernoulli::logits(matmul(x, truth)).sample(rng::key(2));
  const auto model = [&] {
    const Array beta = sample("beta", Normal().expand({3}));
    const Plate rows("row", y.size(), {.subsample_size = 500});
    sample("y", Bernoulli::logits(matmul(subsample(x, 1), beta)), {.obs = subsample(y)});
  };
  const Fit fit = svi(model);
  EXPECT_TRUE(close(mean(fit["beta"], {0, 1}), truth, 0, 0.015));
  EXPECT_LT(max(stddev(fit["beta"], {0, 1})).item(), 0.02);
  EXPECT_THAT(approximation_of(fit).warnings, IsEmpty());

  const SviOptions options;
  const detail::StagedDraw step(model, {}, options, nullptr, detail::SviInputs::Data::subsampled,
                                [](const detail::GuideDraw& draw, detail::SviInputs& /*inputs*/) {
                                  return std::vector{draw.elbo};
                                });
  EXPECT_LE(widest_value(*step.closure.program), 500 * 3);
}

TEST(Svi, SubsamplesLatentsToo) {
  const Array y = seeded(1, {12}, -3, 3);
  const auto model = [&] {
    const Plate rows("row", 12, {.subsample_size = 4});
    sample("y", Normal(log(sample("x", LogNormal())), 1), {.obs = subsample(y)});
  };
  const auto guide = [] {
    const Array loc = param("loc", zeros({12}));
    const Plate rows("row", 12, {.subsample_size = 4});
    sample("x", LogNormal(subsample(loc), std::sqrt(0.5)));
  };
  const Fit automatic = svi(model, {.particles = 8});
  EXPECT_TRUE(close(estimates_of(automatic)["auto_loc"], y / 2, 0, 0.06));
  EXPECT_EQ(automatic["x"].shape(), (Shape{1, 1000, 12}));
  EXPECT_TRUE(close(estimates_of(svi(model, guide, {.particles = 8}))["loc"], y / 2, 0, 0.06));
}

TEST(Svi, SumsOutDiscreteLatentsInMinibatches) {
  const Array y = concatenate({full({75}, -4.0), full({25}, 4.0)}) + 0.1 * seeded(1, {100});
  const auto model = [&] {
    const Array share = param("share", 0.5, constraints::unit_interval);
    const Array mu = sample("mu", Normal(array({-1, 1}), 10));
    const Plate rows("row", 100, {.subsample_size = 20});
    sample("y", Normal(mu[sample("z", Bernoulli(share), {.enumerate = true})], 1),
           {.obs = subsample(y)});
  };
  const Fit fit = svi(model, {.init_values = {{"mu", array({-1, 1})}}});
  EXPECT_NEAR(estimates_of(fit)["share"].item(), 0.25, 0.01);
  EXPECT_TRUE(close(mean(fit["mu"], {0, 1}), array({-4.0, 4.0}), 0, 0.06));
}

TEST(Svi, FollowsSchedulesAndClips) {
  // A constant gradient moves a param by the learning rate.
  const auto distance = [](SviOptions options) {
    options.steps = 3;
    options.learning_rate = 0.4;
    options.final_learning_rate = 0.1;
    return estimates_of(svi([] { factor("slope", 5 * param("x", 0.0)); }, options))["x"].item();
  };
  EXPECT_NEAR(distance({.schedule = Schedule::constant}), 1.2, 1e-6);
  EXPECT_NEAR(distance({.schedule = Schedule::exponential}), 0.7, 1e-6);
  EXPECT_NEAR(distance({.schedule = Schedule::cosine}), 0.75, 1e-6);
  // As long as Adam's epsilon, so that steps are halved.
  EXPECT_NEAR(distance({.schedule = Schedule::constant, .clip_norm = 1e-8}), 0.6, 1e-6);
}

TEST(Svi, SaysWhenItStopsShort) {
  EXPECT_THAT(approximation_of(svi(coin, {.steps = 20})).warnings,
              ::testing::Contains(HasSubstr("not converged after 20 steps")));
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(svi(coin, {.stop_token = stop.get_token()}).stop_reason(), StopReason::interrupted);
}

TEST(Svi, NamesWhatIsWrong) {
  const auto with = [](void (*guide)()) { return [guide] { svi(coin, guide); }; };
  EXPECT_THAT(with([] { param("a", 1.0); }), fails_with("no site for the latent 'p'"));
  EXPECT_THAT(with([] { coin_guide(), sample("q", Normal()); }),
              fails_with("site 'q'", "no latent of the model"));
  EXPECT_THAT(with([] { sample("p", Bernoulli(param("a", 0.5))); }),
              fails_with("site 'p'", "discrete"));
  EXPECT_THAT(with([] { sample("p", Normal(param("a", 9.0), 1)); }),
              fails_with("in a row", "site 'p'"));
  EXPECT_THAT(with([] { sample("p", Beta(param("a", 0.0, constraints::positive), 1)); }),
              fails_with("site 'a'"));
  EXPECT_THAT([] { svi([] {}); }, fails_with("nothing to fit"));
  EXPECT_THAT([] { svi(coin, {.particles = 0}); }, fails_with("particles must be at least 1"));
  EXPECT_THAT([] { svi(coin, {.sites = {"q"}}); }, fails_with("'q'"));
}

}  // namespace
}  // namespace tracery::testing::svi_test
