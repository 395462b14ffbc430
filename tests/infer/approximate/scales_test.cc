// No method may depend on the units of a latent, or on how far it lies from zero.
#include <tracery/infer/nuts.h>
#include <tracery/infer/optimize.h>
#include <tracery/infer/smc.h>
#include <tracery/infer/svi.h>

#include <numbers>

#include "helpers/errors.h"
#include "infer/approximate/linear_model.h"

namespace tracery::testing::scales_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A normal mean, whose posterior is N(centre, sd).
struct Shifted {
  double centre;
  double sd;

  void operator()() const {
    const double wide = sd * std::numbers::sqrt2;
    sample("y", Normal(sample("mu", Normal(centre - sd, wide)), wide), {.obs = centre + sd});
  }
  void expect_matched_by(const Fit& fit, double tolerance) const {
    EXPECT_NEAR((mean(fit["mu"]).item() - centre) / sd, 0, tolerance);
    EXPECT_NEAR(stddev(fit["mu"]).item() / sd, 1, tolerance);
  }
  friend std::ostream& operator<<(std::ostream& out, const Shifted& model) {
    return out << model.centre;
  }
};

class Scales : public ::testing::TestWithParam<Shifted> {};
INSTANTIATE_TEST_SUITE_P(Normal, Scales,
                         ::testing::Values(Shifted{3e5, 1e4}, Shifted{-2e9, 1e8},
                                           Shifted{5e3, 0.01}, Shifted{3e-6, 1e-7}));

TEST_P(Scales, AutomaticGuides) {
  for (const AutoGuide guide : {AutoGuide::mean_field, AutoGuide::low_rank, AutoGuide::full_rank}) {
    SCOPED_TRACE(name_of(guide));
    GetParam().expect_matched_by(svi(GetParam(), {.guide = guide}), 0.25);
  }
  const double mode = svi(GetParam(), {.guide = AutoGuide::delta})["mu"].item();
  EXPECT_NEAR(mode, GetParam().centre, 0.05 * GetParam().sd);
}

TEST_P(Scales, AUsersGuide) {
  const auto guide = [] {
    sample("mu", Normal(param("loc", 0.0), param("scale", 1.0, constraints::positive)));
  };
  GetParam().expect_matched_by(svi(GetParam(), guide), 0.25);
}

TEST_P(Scales, OptimisersAndSmc) {
  const Shifted& model = GetParam();
  EXPECT_NEAR(optimize(model)["mu"].item(), model.centre, 1e-3 * model.sd);
  model.expect_matched_by(laplace(model), 0.15);
  model.expect_matched_by(pathfinder(model), 0.15);
  const Fit particles = tempered_smc(model, {.particles = 1000});
  model.expect_matched_by(particles, 0.2);
  EXPECT_NEAR(evidence_of(particles), Normal(0, 2 * model.sd).log_prob(2 * model.sd).item(), 0.2);
}

TEST_P(Scales, EveryWarmup) {
  for (const Adapt adapt : {Adapt::automatic, Adapt::stan}) {
    GetParam().expect_matched_by(nuts(GetParam(), {.chains = 2, .adapt = adapt}), 0.2);
  }
}

TEST(Units, SviFitsARegressionInRawUnits) {
  const Array area = 500 * seeded(1, {100});
  const Array price = 3e5 + 150 * area + 2e4 * rng::normal(rng::key(2), {100});
  const Array income = 1e5 * seeded(3, {100});
  const Array visits = Poisson(exp(1 + 1e-5 * income)).sample(rng::key(4));
  const auto model = [&] {
    const Array line = sample("a", Normal(0, 1e6)) + sample("b", Normal(0, 1e3)) * area;
    sample("price", Normal(line, sample("sigma", HalfNormal(1e5))), {.obs = price});
    const Array log_rate = sample("c", Normal(0, 5)) + sample("d", Normal(0, 1)) * income;
    sample("visits", Poisson::log_rate(log_rate), {.obs = visits});
  };
  const Fit exact = nuts(model, {.chains = 2});
  const Fit fit = svi(model);
  for (const char* site : {"a", "b", "sigma", "c", "d"}) {
    const Array sd = stddev(exact[site]);
    EXPECT_TRUE(close((mean(fit[site]) - mean(exact[site])) / sd, 0.0, 0, 0.4)) << site;
    EXPECT_TRUE(close(stddev(fit[site]), sd, 0.4, 0)) << site;
  }
}

TEST(Units, WarmupFindsTheScalesOfLaplaceDensities) {
  const Array scales = array({1e-4, 1.0, 1e4});
  const Fit fit = nuts([&] { sample("x", Laplace(0, scales)); }, {.chains = 2, .draws = 2000});
  EXPECT_TRUE(close(mean(abs(fit["x"]), {0, 1}), scales, 0.2, 0));
}

TEST(Modes, AreFoundAtKinks) {
  const Array y = array({3.0, 0.4, -0.9, -7.0});
  const auto lasso = [&] {
    sample("y", Normal(sample("b", Laplace().expand({4})), 1), {.obs = y});
  };
  const auto median = [] {
    sample("y", Laplace(sample("m", Flat()), 1), {.obs = array({1e3, 2e3, 2.5e3, 7e3, 9e5})});
  };
  for (const std::uint64_t seed : {0, 1, 2}) {
    const Fit fit = optimize(lasso, {.seed = seed});
    EXPECT_TRUE(close(fit["b"][0][0], array({2.0, 0.0, 0.0, -6.0}), 0, 1e-5));
    EXPECT_THAT(approximation_of(fit).warnings, IsEmpty());
    EXPECT_NEAR(optimize(median, {.seed = seed})["m"].item(), 2.5e3, 1e-3);
  }
}

TEST(Modes, AreNotMistakenForASaturatedBound) {
  const Array y = 500 + 30 * seeded(1, {200});
  const auto model = [&] {
    sample("y", Normal(sample("mu", Uniform(0, 1e3)), sample("sigma", Uniform(0, 100))),
           {.obs = y});
  };
  for (const std::uint64_t seed : {0, 1, 2, 3}) {
    const Fit fit = optimize(model, {.seed = seed});
    EXPECT_TRUE(close(fit["mu"][0][0], mean(y), 1e-5));
    EXPECT_TRUE(close(fit["sigma"][0][0], stddev(y), 1e-4));
  }
}

TEST(Modes, ALatentThatRunsOffIsNamed) {
  const auto separated = [] {
    sample("y", Bernoulli::logits(sample("slope", Flat()) * array({-1, 1})),
           {.obs = array({0, 1})});
  };
  EXPECT_THAT(approximation_of(optimize(separated)).warnings, ElementsAre(HasSubstr("'slope'")));
}

TEST(PriorDraws, KeepTheMassThatRoundsToAnEnd) {
  const auto shares = [] {
    sample("k", Binomial(10, sample("p", Beta(0.002, 0.001))), {.obs = 10});
    const Array w = sample("w", Dirichlet(array({0.001, 0.002, 0.003})));
    sample("c", Categorical(w), {.obs = 1});
  };
  const double exact = BetaBinomial(0.002, 0.001, 10).log_prob(10).item() + std::log(1.0 / 3);
  EXPECT_NEAR(evidence_of(tempered_smc(shares)), exact, 0.25);
  const auto angle = [] {
    sample("y", VonMises(sample("mean", VonMises(0, 1e-9)), 5), {.obs = 3.1});
  };
  EXPECT_NEAR(evidence_of(tempered_smc(angle)), -std::log(2 * std::numbers::pi), 0.2);
  const auto scaled = [] {
    const Scale twice(2);
    sample("x", Normal());
  };
  EXPECT_THAT([&] { tempered_smc(scaled); }, fails_with("'x'", "scaled"));
}

}  // namespace
}  // namespace tracery::testing::scales_test
