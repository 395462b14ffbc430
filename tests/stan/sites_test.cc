// A Stan program as a model: its sites, and the methods on it.

#include <tracery/exchange/program.h>
#include <tracery/fit/summary.h>
#include <tracery/infer/nuts.h>
#include <tracery/infer/optimize.h>
#include <tracery/model/predictive.h>

#include <cmath>
#include <numbers>

#include "helpers/scratch_folder.h"
#include "stan/stan_programs.h"

namespace tracery::testing {
namespace {

using ::testing::ElementsAre;

constexpr const char* groups = R"(
  data { int J; vector[J] y; }
  parameters { vector[J] theta; real mu; real<lower=0> tau; }
  transformed parameters { real twice = 2 * mu; }
  model {
    mu ~ normal(1, 2);
    tau ~ normal(0, 1);
    theta ~ normal(mu, tau);
    for (j in 1:J) y[j] ~ normal(theta[j], 1);
  }
  generated quantities { int is_high = bernoulli_rng(inv_logit(mu)); })";

const Data three_groups{{"J", 3}, {"y", array({0.5, 1.0, 2.0})}};

std::vector<std::string> observed_in(const std::string& model_block) {
  const Data data{{"y", array({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}})}, {"k", array({2, 1})}};
  std::vector<std::string> names;
  for (const Site& site :
       sites_at(stan("data { matrix[2, 3] y; array[2] int k; } parameters { real a; } model {" +
                         model_block + "}",
                     data),
                {{"a", 0.5}})) {
    if (site.observed && site.value.size() > 0)
      names.push_back(site.name + to_string(site.value.shape()));
  }
  return names;
}

TEST(StanSites, KeepTheProgramsOrderWhateverThePriorsNeed) {
  const auto target = compile_model(stan(groups, three_groups));
  std::vector<std::string> names;
  for (const Variable& variable : target->variables()) names.push_back(variable.name);
  EXPECT_THAT(names, ElementsAre("theta", "mu", "tau", "twice", "is_high"));
  EXPECT_TRUE(close(values_at(*target, array({1.0, 2.0, 3.0, 4.0, 0.0})).slice(0, 6),
                    array({1.0, 2.0, 3.0, 4.0, 1.0, 8.0})));
}

TEST(StanSites, PriorsCanBeDrawnFrom) {
  const Values draws = prior_predictive(stan(groups, three_groups), {.draws = 5000});
  EXPECT_NEAR(mean(draws["tau"]).item(), std::sqrt(2 / std::numbers::pi), 0.03);
  EXPECT_GE(min(draws["tau"]).item(), 0);
  EXPECT_NEAR(mean(draws["y"]).item(), 1, 0.12);
  EXPECT_NEAR(var(draws["y"]).item(), 6, 0.4);
}

TEST(StanSites, AParameterWithoutOnePriorStaysFlat) {
  for (const char* statements :
       {"", "a ~ normal(0, 1); a ~ normal(1, 1);", "a ~ normal(b, 1); b ~ normal(a, 1);",
        "a ~ normal([1, 2], 1);", "2 * a ~ normal(0, 1);"}) {
    const auto model =
        stan(std::string("parameters { real a; real b; } model {") + statements + "}");
    EXPECT_THAT([&] { prior_predictive(model); }, fails_with("no one '~' statement")) << statements;
  }
  // Cutting it at a bound would change the density of its location.
  const auto cut =
      stan("parameters { real b; real<lower=0> a; } model { b ~ normal(0, 1); a ~ normal(b, 1); }");
  EXPECT_THAT([&] { prior_predictive(cut); }, fails_with("site 'a'"));
  const auto circle =
      stan("parameters { real a; real b; } model { a ~ normal(b, 1); b ~ normal(a, 2); }");
  EXPECT_TRUE(
      close(log_density(circle, {{"a", 1.0}, {"b", 3.0}}), -2.5 - std::log(4 * std::numbers::pi)));
}

TEST(StanSites, DataAreObservedOnlyWhereOneStatementSaysAllOfThem) {
  EXPECT_THAT(observed_in("for (i in 1:2) for (j in 1:3) y[i, j] ~ normal(a, 1);"),
              ElementsAre("y[2, 3]"));
  EXPECT_THAT(observed_in("target += normal_lpdf(y[1] | a, 1); k ~ poisson(a);"),
              ElementsAre("y[3]", "k[2]"));
  EXPECT_THAT(observed_in("y[1] ~ normal(a, 1); y[2] ~ cauchy(a, 1);"), ElementsAre());
  EXPECT_THAT(observed_in("for (i in 1:2) if (k[i] > 1) k[i] ~ poisson(a); else target += -a;"),
              ElementsAre());
  EXPECT_THAT(observed_in("y[1] ~ normal(a, 1) T[0, ];"), ElementsAre());
  EXPECT_THAT(observed_in("y[1, 1] ~ normal([a, a], 1);"), ElementsAre());
}

TEST(StanSites, CategoriesArePredictedFromOne) {
  const auto model = stan(
      "data { array[2] int k; } parameters { simplex[3] p; } model { p ~ dirichlet([1, 1, 1]); k ~ "
      "categorical(p); }",
      {{"k", array({3, 1})}});
  const Array drawn = prior_predictive(model)["k"];
  EXPECT_EQ(min(drawn).item(), 1);
  EXPECT_EQ(max(drawn).item(), 3);
}

TEST(StanSites, AProgramsOwnLogLikIsItsLogLikelihood) {
  const auto model = stan(R"(
    data { vector[2] y; } parameters { real a; } model { y ~ normal(a, 1); }
    generated quantities { vector[1] log_lik = [normal_lpdf(y | a, 1)]'; })",
                          {{"y", array({0.0, 1.0})}});
  const Fit fit = nuts(model, {.chains = 1, .warmup = 50, .draws = 20});
  const Values found = log_likelihood(model, fit);
  ASSERT_EQ(found.size(), 1);
  EXPECT_TRUE(close(found["log_lik"], fit["log_lik"]));
  EXPECT_TRUE(
      close(sum(log_likelihood(model, fit, {.sites = {"y"}})["y"], -1, true), fit["log_lik"]));
}

TEST(StanSites, AModeLeavesOutJacobians) {
  const auto model = stan(R"(
    parameters { real u; }
    transformed parameters { real s = exp(u); jacobian += u; }
    model { s ~ gamma(3, 1); })");
  EXPECT_NEAR(optimize(model)["s"].item(), 2, 1e-5);
  EXPECT_NEAR(optimize(model, {.jacobian = true})["s"].item(), 3, 1e-5);
}

TEST(StanDensities, AreFiniteAtTheEndsThatStanAllows) {
  const auto model = stan(R"(
    parameters { real<lower=0, upper=1> p; }
    transformed parameters {
      array[12] real ends = {
        exponential_lpdf(0 | p), weibull_lpdf(0 | 1, 1 / p), gamma_lpdf(0 | 1, p),
        pareto_lpdf(1 | 1, p), uniform_lpdf(0 | 0, 1 / p), categorical_lpmf(1 | [p, 1 - p, 0]'),
        multinomial_lpmf({1, 0, 0} | [p, 1 - p, 0]'), poisson_lpmf(0 | 0 * p),
        binomial_lpmf(0 | 4, 0 * p), binomial_lpmf(4 | 4, 1), binomial_lpmf(0 | 0, p),
        bernoulli_lpmf(1 | 1)};
    })");
  EXPECT_TRUE(close(values_at(*compile_model(model), array({0.0})).slice(1, 13),
                    concatenate({zeros({7}) + std::log(0.5), zeros({5})})));
}

TEST(StanFunctions, MixIntegersWithVectorsAndReturnFromLoops) {
  const auto model = stan(R"(
    functions { real first(vector x) { for (entry in x) return entry; } }
    generated quantities {
      vector[2] scaled = ldexp(6 / [2, 3]', {1, 2});
      real head = first(scaled) + elt_divide(7, 2);
    })");
  EXPECT_TRUE(close(sites_at(model)["head"].value, 9.0));
}

TEST(StanRejections, GiveNoDensity) {
  const auto is_possible = [](const std::string& blocks, double a) {
    return std::isfinite(
        density_and_gradient(stan("parameters { real a; }" + blocks), array({a})).first.item());
  };
  for (const char* blocks :
       {"model { if (a < 0) reject(\"low \", a); }",
        "transformed parameters { real<lower=0> b = a; }",
        "model { for (i in 1:20) if (a * i < -15) reject(\"low\"); }",
        "model { real s = 1; for (i in 1:20) { s = s + a / 2; if (s < -8) reject(\"low\"); } }",
        "model { target += log_mix(0.5, 0, normal_lpdf(1 | 0, a)); }",
        "model { matrix[1, 1] unused = cholesky_decompose([[a]]); }",
        "model { a ~ normal(0, 1) T[0, 2]; }"}) {
    EXPECT_TRUE(is_possible(blocks, 1)) << blocks;
    EXPECT_FALSE(is_possible(blocks, -1)) << blocks;
  }
  const auto fatal = stan("parameters { real a; } model { if (a < 0) fatal_error(\"low: \", a); }");
  EXPECT_EQ(density_and_gradient(fatal, array({1.0})).first.item(), 0);
  EXPECT_THAT([&] { density_and_gradient(fatal, array({-1.5})); }, fails_with("low: -1.5"));
}

TEST(StanRejections, LeaveTheGeneratedQuantitiesOfADrawUndefined) {
  const auto model = stan(R"(
    parameters { real a; } model { a ~ normal(0, 1); }
    generated quantities { int one = 1; real drawn = normal_rng(0, a); })");
  const Fit fit = nuts(model, {.chains = 1, .warmup = 50, .draws = 50});
  EXPECT_TRUE(same(isnan(fit["drawn"]), fit["a"] <= 0));
  EXPECT_TRUE(same(fit["one"] == 1, fit["a"] > 0));
  EXPECT_TRUE(std::isnan(summarize(fit).variables[1].elements[0].mean));
}

TEST(StanPrint, SpeaksOnceForTheDataAndAtEachRunForTheRest) {
  std::vector<std::string> lines;
  const auto model = stan(R"(
    transformed data { for (i in 1:9) if (i % 4 == 0) print("i = ", i, " ", (0.5, {1, 2})); }
    parameters { real a; }
    model { for (i in 1:12) if (i * a > 21) print(i, ": ", [a]); }
    generated quantities { real b = a; print("b ", b); })",
                          {}, {.print = [&](std::string_view line) { lines.emplace_back(line); }});
  const auto target = compile_model(model);
  compile_model(model);
  EXPECT_THAT(std::exchange(lines, {}), ElementsAre("i = 4 (0.5,[1,2])", "i = 8 (0.5,[1,2])"));
  std::vector<double> gradient(1);
  EXPECT_EQ(target->evaluator()->log_density(std::vector{2.0}, gradient), 0);
  EXPECT_THAT(std::exchange(lines, {}), ElementsAre("11: [2]", "12: [2]"));
  values_at(*target, array({3.0}));
  EXPECT_THAT(lines, ElementsAre("b 3"));
}

TEST(StanDraws, AreIndependentAcrossTurnsStepsAndCalls) {
  const Fit fit = nuts(stan(R"(
    functions {
      real positive_rng() { real x = normal_rng(0, 1); while (x < 0) x = normal_rng(0, 1); return x; }
    }
    generated quantities {
      vector[6] sums = rep_vector(0, 6);
      real walk = 0;
      for (n in 1:25) sums[1] += normal_rng(0, 1);
      for (n in 1:5) for (k in 1:5) sums[2] += std_normal_rng();
      for (n in 1:25) walk = normal_rng(walk, 1);
      sums[3] = walk;
      sums[4] = sum(normal_rng(rep_vector(0, 24), 1)) + normal_rng(0, 1);
      for (n in 1:50) if (n % 2 == 0) sums[5] += multi_normal_rng([0, 0], identity_matrix(2))[1];
      for (n in 1:25) sums[6] += positive_rng() * (2 * bernoulli_rng(0.5) - 1);
    })"),
                       {.chains = 1, .draws = 4000});
  EXPECT_TRUE(close(mean(fit["sums"], {0, 1}), zeros({6}), 0, 0.35));
  EXPECT_TRUE(close(var(fit["sums"], {0, 1}), full({6}, 25.0), 0.1, 0));
}

TEST(StanDraws, HaveStansParameters) {
  const Fit fit = nuts(stan(R"(
    generated quantities {
      array[12] real x = {
        gamma_rng(3, 2), weibull_rng(1, 2), neg_binomial_rng(4, 2), neg_binomial_2_log_rng(0, 3),
        categorical_rng([0.2, 0.3, 0.5]'), ordered_logistic_rng(0, [-1, 1]'), dirichlet_rng([1, 3]')[2],
        multinomial_rng([0.25, 0.75]', 4)[1], lkj_corr_cholesky_rng(3, 2)[1, 1],
        wishart_rng(3, [[0.5]])[1, 1], bernoulli_logit_glm_rng([[1], [0]], [0, 0]', [1]')[2],
        hmm_latent_rng([[0, 0], [0, log(3)]], [[0.5, 0.5], [0.5, 0.5]], [0.5, 0.5]')[2]};
    })"),
                       {.chains = 1, .draws = 8000});
  EXPECT_TRUE(close(mean(fit["x"], {0, 1}),
                    array({1.5, 2.0, 2.0, 1.0, 2.3, 2.0, 0.75, 1.0, 1.0, 1.5, 0.5, 1.75}), 0.05,
                    0));
}

TEST(StanDraws, InTransformedDataFollowTheSeed) {
  const auto drawn = [](std::uint64_t seed) {
    return sites_at(stan(
        "transformed data { real x = normal_rng(0, 1); } generated quantities { real y = x; }", {},
        {.seed = seed}))["y"]
        .value.item();
  };
  EXPECT_EQ(drawn(1), drawn(1));
  EXPECT_NE(drawn(1), drawn(2));
}

TEST(StanData, ComeInEveryFormThatUsersHave) {
  const std::string source = R"(
    data { int N; vector[N] one; matrix[0, 3] none; tuple(int, vector[2]) t;
           array[2] tuple(real, tuple(int, array[2] real)) nested; }
    generated quantities { array[4] real x = {one[1], t.2[t.1], nested[2].1, nested[2].2.2[1]}; })";
  const Data data = Data::from_json(R"({"N": 1.0, "one": 7, "t": {"1": 2, "2": [3, 4]},
      "nested": [{"1": 0, "2": {"1": 1, "2": [1, 2]}}, {"1": 5, "2": {"1": 2, "2": [6, 8]}}]})");
  EXPECT_TRUE(close(sites_at(stan(source, data))["x"].value, array({7, 4, 5, 6})));

  const auto coded =
      stan("data { array[3] int<lower=1> kind; } generated quantities { array[3] int x = kind; }",
           Data::from_csv("kind\nb\na\nb\n"));
  EXPECT_TRUE(same(sites_at(coded)["x"].value, array({2, 1, 2})));
}

TEST(StanData, MayChangeBetweenRuns) {
  const StanModel model = StanModel::from_text("data { real y; } model { target += y; }");
  for (const double y : {1.0, 2.0, 1.0})
    EXPECT_EQ(log_density([&] { model({{"y", y}}); }, {}).item(), y);
}

TEST(StanSyntax, MayBePastedFromAWebPage) {
  EXPECT_TRUE(
      close(sites_at(stan("generated quantities {\r\n\u00A0real\u00A0a = 2; }"))["a"].value, 2.0));
}

TEST(StanSyntax, OfBeforeVersion233StillRuns) {
  const auto model = stan(
      "\xEF\xBB\xBF"
      R"(
    functions { real first(real[] x, int[,] k) { return x[k[1, 1]]; } }
    data { real y[2]; vector[2] rows[1]; }  # a comment
    parameters { real<lower=0> s[1]; }
    model {
      int k[1, 1] = {{2}};
      real m;
      m <- if_else(y[1]<-1, 5, fabs(-first(y, k)));
      increment_log_prob(normal_log(m, 0, s[1]) - normal_lpdf(0 | 0, s[1]));
    })",
      {{"y", array({0.0, 3.0})}, {"rows", zeros({1, 2})}});
  EXPECT_TRUE(close(log_density(model, {{"s", array({1.0})}}), -4.5));
}

TEST(StanModel, IsSavedWithItsGeneratedQuantities) {
  const ScratchFolder folder;
  const auto model = stan(groups, three_groups);
  save_program(folder / "groups.tracery", model);
  const NutsOptions options{.chains = 1, .warmup = 50, .draws = 20};
  EXPECT_TRUE(same(nuts(*load_program(folder / "groups.tracery"), options)["is_high"],
                   nuts(model, options)["is_high"]));
}

}  // namespace
}  // namespace tracery::testing
