// The particle filter against Kalman's, and tempered SMC against conjugate evidences.
#include <tracery/core/control_flow.h>
#include <tracery/infer/smc.h>
#include <tracery/model/log_density.h>

#include "approximation.h"
#include "helpers/errors.h"
#include "infer/approximate/linear_model.h"

namespace tracery::testing::smc_test {
namespace {

struct Kalman {
  // Of a level that starts as N(0, 4), drifts by 0.5 and is read with noise 1. NaN is missing.
  explicit Kalman(const Array& readings) {
    double variance = 4;
    for (const double y : readings.reals()) {
      variance += 0.25;
      double level = means.empty() ? 0 : means.back();
      if (!std::isnan(y)) {
        log_likelihood += Normal(level, std::sqrt(variance + 1)).log_prob(y).item();
        level += variance / (variance + 1) * (y - level);
        variance /= variance + 1;
      }
      means.push_back(level);
    }
  }

  double log_likelihood = 0;
  std::vector<double> means;
};

Array local_level(const Array& readings, bool reverse = false) {
  const Array drift = sample("drift", HalfNormal(1));
  const auto step = [&](const Array& previous, const Array& y) {
    const Array level = sample("level", Normal(previous, drift));
    const Mask known(!isnan(y));
    sample("y", Normal(level, 1), {.obs = y});
    return std::pair{level, none};
  };
  return scan(step, sample("start", Normal(0, 2)), readings, {.reverse = reverse}).first;
}

Array readings(int length) {
  const Array all =
      cumsum(0.5 * rng::normal(rng::key(1), {length})) + rng::normal(rng::key(2), {length});
  return where(arange(length) == 3, NAN, all);
}

Fit filtered(const std::function<void()>& model, ParticleFilterOptions options = {}) {
  options.given = {{"drift", 0.5}};
  return particle_filter(model, options);
}

TEST(ParticleFilter, LikelihoodIsKalmansWithinMonteCarloError) {
  const Array y = readings(50);
  for (const double resample_below : {0.5, 1.0}) {
    std::vector<double> errors;
    for (std::uint64_t seed = 0; seed < 60; ++seed) {
      const Fit fit = filtered([&] { local_level(y); },
                               {.resample_below = resample_below, .draws = 1, .seed = seed});
      errors.push_back(evidence_of(fit) - Kalman(y).log_likelihood);
    }
    // It is the likelihood itself that is unbiased.
    const Array ratios = exp(array(errors));
    EXPECT_NEAR(mean(ratios).item(), 1, 4 * stddev(ratios).item() / std::sqrt(60));
    EXPECT_LT(stddev(array(errors)).item(), 0.35);
  }
}

TEST(ParticleFilter, FiltersAndSmoothsInBothDirections) {
  const Array y = readings(12);
  const Array time = arange(12) + 1;
  const Array prior = 4 + 0.25 * minimum(expand_dims(time, 1), time);
  const Array seen = diag(astype(!isnan(y), DType::f64));
  const Array smoothed = solve(inv(prior) + seen, where(isnan(y), 0, y));
  for (const bool reverse : {false, true}) {
    const auto ordered = [&](const Array& x) { return reverse ? flip(x) : x; };
    const Fit fit = filtered([&] { local_level(ordered(y), reverse); },
                             {.particles = 100'000, .draws = 20'000});
    EXPECT_TRUE(close(ordered(approximation_of(fit).estimates["filtered/level"]),
                      array(Kalman(y).means), 0, 0.03));
    EXPECT_TRUE(close(ordered(mean(fit["level"], {0, 1})), smoothed, 0, 0.06));
    EXPECT_NEAR(mean(fit["start"]).item(), smoothed[0].item() * 4 / 4.25, 0.06);
    EXPECT_TRUE(same(fit["drift"], full({1, 20'000}, 0.5)));
  }
}

TEST(ParticleFilter, TakesSitesBeforeAndAfterTheScan) {
  const Array y = readings(8);
  const auto model = [&] {
    factor("before", -1.5);
    const Array last = local_level(y.slice(0, 7));
    const Array next = sample("next", Normal(last, 0.5));
    deterministic("change", next - last);
    sample("later", Normal(next, 1), {.obs = y[7]});
  };
  const Fit fit = filtered(model, {.particles = 80'000, .draws = 80'000});
  EXPECT_NEAR(evidence_of(fit), Kalman(y).log_likelihood - 1.5, 0.08);
  EXPECT_NEAR(mean(fit["next"]).item(), Kalman(y).means.back(), 0.04);
  EXPECT_TRUE(
      close(fit["change"], fit["next"] - squeeze(slice(fit["level"], {.start = 6, .axis = 2}), 2)));
}

TEST(ParticleFilter, CarriesDiscreteStatesAndUnknownParameters) {
  const Array y = seeded(1, {15, 2}, -1, 2);
  const auto model = [&] {
    const Array gain = 1 + sample("strong", Bernoulli(0.5), {.enumerate = true});
    const auto step = [&](const Array& before, const std::pair<Array, Array>& row) {
      const Array z = sample("z", Bernoulli(0.2 + 0.6 * before), {.enumerate = true});
      sample("y", Normal(z * row.second, 1), {.obs = row.first});
      return std::pair{z, none};
    };
    scan(step, zeros({2}, DType::i64), std::pair{y, gain * linspace(0.5, 1, 15)});
  };
  EXPECT_NEAR(evidence_of(particle_filter(model, {.particles = 50'000})),
              log_density(model, {}).item(), 0.06);
}

TEST(ParticleFilter, NamesWhatIsWrong) {
  EXPECT_THAT([] { particle_filter(LinearModel()); }, fails_with("needs a scan"));
  EXPECT_THAT(
      [] { particle_filter([] { local_level(readings(5)); }, {.given = {{"drfit", 1.0}}}); },
      fails_with("'drfit'"));
  const auto twice = [] {
    local_level(readings(5));
    const Scope other("other");
    local_level(readings(6));
  };
  EXPECT_THAT([&] { particle_filter(twice); }, fails_with("several scans"));
  const auto impossible = [] {
    const auto step = [](None, const Array& y) {
      sample("y", Uniform(0, 1 + sample("x", Uniform())), {.obs = y});
      return std::pair{none, none};
    };
    scan(step, none, array({0.5, 0.5, 7.0}));
  };
  EXPECT_THAT([&] { particle_filter(impossible); }, fails_with("step 2"));
  EXPECT_THAT(approximation_of(filtered([] { local_level(array({0.0, 30.0})); })).warnings,
              ::testing::ElementsAre(::testing::HasSubstr("at step 1")));
}

TEST(Resampling, GivesEachItsShareRoundedUpOrDown) {
  for (int seed = 0; seed < 50; ++seed) {
    const Array weights = maximum(seeded(seed, {9}), 0.0) + one_hot(4, 9);
    std::vector<std::int64_t> chosen(20);
    detail::resample(weights.reals(), seeded(seed, {}, 0, 1).item(), chosen);
    const Array counts = segment_sum(ones({20}), array(chosen), 9);
    EXPECT_LT(max(abs(counts - 20 * weights / sum(weights))).item(), 1);
    EXPECT_EQ(sum(counts * (weights == 0)).item(), 0);
  }
}

TEST(TemperedSmc, MatchesAGaussianEvidenceOnAnyThreads) {
  const LinearModel model;
  const Fit fit = tempered_smc(model, {.threads = 2});
  EXPECT_NEAR(evidence_of(fit), model.log_evidence, 0.15);
  EXPECT_TRUE(close(mean(fit["beta"], {0, 1}), model.mean, 0, 0.02));
  EXPECT_TRUE(close(var(fit["beta"], {0, 1}), diagonal(model.covariance), 0.12));
  EXPECT_TRUE(same(tempered_smc(model, {.threads = 1})["beta"], fit["beta"]));
}

TEST(TemperedSmc, MatchesEvidencesOfConstrainedLatents) {
  const auto model = [] {
    sample("heads", Binomial(300, sample("p", Beta(2, 3))), {.obs = 250});
    sample("count", Poisson(sample("rate", Gamma(0.5, 0.1))), {.obs = 40});
  };
  const double exact =
      (BetaBinomial(2, 3, 300).log_prob(250) + GammaPoisson(0.5, 0.1).log_prob(40)).item();
  EXPECT_NEAR(evidence_of(tempered_smc(model)), exact, 0.2);
  EXPECT_NEAR(evidence_of(tempered_smc(model, {.moves = 30, .kernel = random_walk()})), exact, 0.2);
}

TEST(TemperedSmc, WeighsFarModesAndHardConstraints) {
  const auto model = [] {
    const Array x = sample("x", Normal(0, 5));
    const Array z = sample("z", Bernoulli(0.25), {.enumerate = true});
    sample("y", Normal(x * (2 * z - 1), 0.1), {.obs = 5.0});
    factor("wall", where(sample("u", Normal()) > 1, 0.0, -INFINITY));
  };
  const Fit fit = tempered_smc(model, {.particles = 8000});
  EXPECT_NEAR(mean(fit["x"] > 0).item(), 0.25, 0.06);
  EXPECT_NEAR(evidence_of(fit),
              (Normal(0, std::hypot(5, 0.1)).log_prob(5.0) + log_ndtr(-1.0)).item(), 0.15);
}

TEST(TemperedSmc, NeedsProperPriors) {
  EXPECT_THAT([] { tempered_smc([] { sample("x", Flat(constraints::real)); }); },
              fails_with("prior", "site 'x'"));
}

}  // namespace
}  // namespace tracery::testing::smc_test
