// A latent's coordinates must cover all of its mass, and no more.
#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/infer/optimize.h>
#include <tracery/infer/smc.h>
#include <tracery/model/inspect_model.h>
#include <tracery/model/log_density.h>

#include <numbers>

#include "helpers/errors.h"
#include "helpers/targets.h"
#include "model/staged_model.h"

namespace tracery::testing::supports_test {
namespace {

using std::numbers::pi;
using Model = std::function<void()>;

// The terms of the last site, in a model whose only latent has these coordinates.
Array terms_at(const Model& model, const Array& point) {
  Array terms;
  detail::StagedModel(model).log_density_at(
      std::vector{point}, [&](const Site&, const Array& term) { return terms = term; });
  return terms;
}

Array density_at(const Model& model, const std::vector<Array>& points) {
  return detail::StagedModel(model).log_density_at(points);
}

TEST(Supports, TheCoordinatesOfAPriorHoldAllOfItsMass) {
  using namespace transforms;
  const Beta ends(0.002, 0.001);
  const Categorical weights(array({0.3, 0.7}));
  const std::vector<Distribution> priors{
      ends,
      BetaProportion(0.9, 0.01),
      Kumaraswamy(0.002, 0.001),
      Gamma(0.001, 0.001),
      InverseGamma(0.001, 0.001),
      Weibull(3, 0.002),
      LogNormal(0, 900),
      Pareto(2, 0.001),
      TruncatedDistribution(ends, {.low = 0.5}),
      TruncatedDistribution(Gamma(0.001), {.high = 5}),
      MixtureSameFamily(weights, Beta(array({0.002, 2.0}), array({3.0, 0.001}))),
      MixtureGeneral(weights, {LogNormal(0, 900), Gamma(0.001)}),
      TransformedDistribution(ends, affine(7, -3)),
      TransformedDistribution(ends, exp().then(power(-2))),
      TransformedDistribution(ends, power(3)),
      TransformedDistribution(Gamma(0.001), affine(5, -2)),
      TransformedDistribution(Gamma(0.001), softplus()),
      TransformedDistribution(Gamma(0.001), interval(-INFINITY, 4)),
      TransformedDistribution(Normal(0, 900), sigmoid().then(affine(2, 3))),
      TransformedDistribution(Normal(0, 900), interval(2, 3))};
  const Array t = linspace(-11, 11, 221);
  const Array points = sinh(t);
  const Array widths = 0.1 * cosh(t);
  const Array far = array({-2000.0, -40.0, 0.0, 40.0});
  for (std::size_t k = 0; k < priors.size(); ++k) {
    const Array terms = terms_at([&] { sample("x", priors[k].expand(t.shape())); }, points);
    EXPECT_TRUE(close(sum(widths * exp(where(isnan(terms) && t > 7, -INFINITY, terms))), 1.0, 1e-4))
        << k << priors[k].name();
    const auto model = [&] { sample("x", priors[k].expand(far.shape())); };
    const auto slope = grad([&](const Array& u) {
      return detail::StagedModel(model).log_density_at(std::vector{u});
    })(far);
    const Array differences = (terms_at(model, far + 1e-3) - terms_at(model, far - 1e-3)) / 2e-3;
    EXPECT_TRUE(close(where(isfinite(differences), slope - differences, 0.0), zeros({4}), 0,
                      1e-4 * (1 + max(where(isfinite(differences), abs(differences), 0.0)).item())))
        << k << priors[k].name();
  }
}

TEST(Supports, VectorsAndMatricesKeepTheirDensityFarOut) {
  const auto at = [](const Distribution& prior, const Array& point) {
    return density_and_gradient([&] { sample("x", prior); }, point);
  };
  const auto expect_like = [&](const Distribution& prior, const Distribution& twin, double factor) {
    for (const double u : {-900.0, -30.0, 0.3}) {
      const auto [density, slope] = at(prior, array({u}));
      const auto [expected, expected_slope] = at(twin, array({factor * u}));
      EXPECT_TRUE(close(density, expected + std::log(factor))) << prior.name() << u;
      EXPECT_TRUE(close(slope, factor * expected_slope)) << prior.name() << u;
    }
  };
  expect_like(Dirichlet(array({0.001, 0.002})), Beta(0.001, 0.002), 1);
  expect_like(LKJ(2, 0.01), Beta(0.01, 0.01), 2);
  expect_like(LKJCholesky(2, 0.01), Beta(0.01, 0.01), 2);
  expect_like(Wishart(0.002, eye(1)), Gamma(0.001, 0.5), 2);
}

TEST(Supports, BranchesAndStepsKeepTheMassNearAnEnd) {
  const auto plain = [] { sample("p", Beta(2, 0.05).expand({2})); };
  const auto nested = [] {
    const auto step = [](const Array& carry, None) {
      const Array p = cond(
          carry >= 0, [] { return sample("p", Beta(2, 0.05)); },
          [] { return sample("p", Normal()); });
      return std::pair{p, none};
    };
    scan(step, 0.5, none, {.length = 2});
  };
  const Array far = array({60.0, 900.0});
  const auto [density, slope] = density_and_gradient(nested, far);
  EXPECT_TRUE(close(density, density_at(plain, {far})));
  EXPECT_TRUE(close(slope, full({2}, -0.05)));
}

TEST(Supports, FollowTheSignOfALatentScale) {
  const auto model = [] {
    const Array scale = sample("scale", Normal().expand({2}));
    sample("x", TransformedDistribution(Exponential(1), transforms::affine(1, scale)));
  };
  const std::vector<Array> points{array({2.0, -2.0}), zeros({2})};
  EXPECT_TRUE(close(detail::StagedModel(model).trace_at(points)["x"].value, array({2.0, 0.0})));
  const auto [density, slope] = density_and_gradient(model, concatenate(points));
  EXPECT_TRUE(close(density, 2 * (Normal().log_prob(2) + Exponential(0.5).log_prob(1))));
  EXPECT_TRUE(close(slope, array({-2.25, 2.25, 0.5, 0.5})));
}

TEST(Supports, AMaskedLatentKeepsItsPrior) {
  const Array flags = array({true, false, false});
  const Array loc = array({1.0, 2.0, NAN});
  const Array point = array({0.3, -0.4, 0.5});
  const Distribution prior = LogNormal(loc, 2);
  // The last has no prior, so its coordinate is standard normal.
  const Array expected = Normal(array({1, 2, 0}), array({2, 2, 1})).log_prob(point);
  const std::vector<Model> models{
      [&] {
        const Mask known(flags);
        sample("x", prior);
      },
      [&] { sample("x", prior.mask(flags)); }, [&] { sample("x", prior.mask(flags).to_event()); },
      [&] {
        const auto step = [](const Array& carry, const std::pair<Array, Array>& row) {
          const Mask known(row.second);
          sample("x", LogNormal(row.first, 2));
          return std::pair{carry, none};
        };
        scan(step, 0.0, std::pair{loc, flags});
      }};
  for (const Model& model : models) {
    const auto [density, slope] = density_and_gradient(model, point);
    EXPECT_TRUE(close(density, sum(expected)));
    EXPECT_TRUE(close(slope, array({0.175, 0.6, -0.5})));
    EXPECT_TRUE(close(log_density(model, {{"x", exp(point)}}), expected[0] - point[0]));
  }
}

TEST(Supports, AMaskThatDependsOnALatentLeavesThatLatentItsPrior) {
  const auto model = [] {
    const Mask on(sample("switch", Normal()) > 0);
    sample("x", Gamma(2, 3));
    sample("z", Bernoulli(0.3).mask(false), {.enumerate = true});
  };
  EXPECT_TRUE(close(density_at(model, {0.5, 0.2}), density_at(model, {-0.5, 0.2})));
  EXPECT_TRUE(
      close(density_at(model, {0.5, 0.0}), Normal().log_prob(0.5) + Gamma(2, 3).log_prob(1)));
  const auto flat = [] {
    const Mask never(false);
    sample("x", Flat());
  };
  EXPECT_TRUE(close(density_at(flat, {3.0}), Normal().log_prob(3)));
  const auto weightless = [] {
    const Scale none(0);
    sample("x", Normal(1, 2));
  };
  EXPECT_TRUE(close(density_at(weightless, {3.0}), Normal(1, 2).log_prob(3)));
}

TEST(Supports, AWholeDistributionThatIsMaskedLeavesTheDensityToAnotherSite) {
  const auto stand_in = [] { return sample("gap", HalfNormal(1).mask(false)); };
  const auto imputing = [&] { sample("x", LogNormal(5, 2), {.obs = stand_in()}); };
  EXPECT_TRUE(close(density_at(imputing, {3.0}), Normal(5, 2).log_prob(3)));
  EXPECT_THAT([&] { compile_model(stand_in); }, fails_with("gap", "no posterior"));
}

TEST(Supports, AChainOfStatesGoesOnThroughAMaskedStep) {
  const Array moves = array({{0.9, 0.1}, {0.3, 0.7}});
  const auto chain = [&](bool masks_state) {
    const auto step = [&](const Array& before, const Array& y) {
      const Mask outer(!masks_state || !isnan(y));
      const Array z = sample("z", Categorical(moves[before]), {.enumerate = true});
      const Mask known(!isnan(y));
      sample("y", Normal(z, 1), {.obs = y});
      return std::pair{z, none};
    };
    return log_density([&] { scan(step, 0, array({0.2, NAN, 1.5})); }, {});
  };
  EXPECT_TRUE(close(chain(true), chain(false)));
}

TEST(Supports, MassThatNoCoordinatesReachIsRefused) {
  const Categorical weights(array({0.3, 0.7}));
  const HurdleDistribution hurdle(Gamma(4, 2), 0.6);
  const std::vector<std::pair<Distribution, const char*>> cases{
      {hurdle, "mass at exactly 0"},
      {ZeroInflatedDistribution::logits(Normal(), zeros({2})).to_event(), "mass at exactly 0"},
      {TransformedDistribution(hurdle, transforms::affine(0, 2)), "mass at exactly 0"},
      {TruncatedDistribution(hurdle, {.high = 2}), "mass at exactly 0"},
      {MixtureGeneral(weights, {Delta(0), Normal()}), "single point"},
      {RightCensoredDistribution(Gamma(2), array({false, true})), "censoring"},
      {IntervalCensoredDistribution(Normal()), "censoring"},
      {MixtureGeneral(weights, {Uniform(0, 1), Pareto(2, 1)}), "gap"},
      {MixtureSameFamily(weights, Uniform(array({0, 2}), array({1, 3}))), "gap"}};
  for (const auto& test : cases) {
    EXPECT_THAT([&] { compile_model([&] { sample("amount", test.first); }); },
                fails_with("amount", test.second));
  }
  const auto imputing = [&](const Array& y) {
    return [&, y] {
      detail::StagedModel([&] { sample("y", hurdle, {.obs = y, .obs_mask = !isnan(y)}); });
    };
  };
  EXPECT_THAT(imputing(array({0.0, NAN})), fails_with("y_unobserved", "Mask"));
  EXPECT_NO_THROW(imputing(array({0.0, 1.0}))());
  const MixtureSameFamily joined(weights, Uniform(array({0, 1}), array({1, 3})));
  EXPECT_TRUE(close(density_at([&] { sample("x", joined); }, {0.0}), std::log(0.35 * 0.75)));
}

TEST(Supports, AParamThatNothingSetsOrFitsIsRefused) {
  const auto model = [] { sample("x", Normal(param("centre", 1.0), 1)); };
  EXPECT_THAT([&] { nuts(model); }, fails_with("centre", "Lift", "Substitute"));
  EXPECT_THAT([&] { pathfinder(model); }, fails_with("centre", "pathfinder"));
  EXPECT_THAT([&] { tempered_smc(model); }, fails_with("centre", "tempered_smc"));
  const auto fixed = [&] {
    const Substitute given({{"centre", 2.0}});
    model();
  };
  EXPECT_TRUE(close(density_at(fixed, {2.0}), Normal().log_prob(0)));
  EXPECT_TRUE(close(log_density(model, {{"x", 1.0}}), Normal().log_prob(0)));
  EXPECT_NO_THROW(inspect_model(model));
}

TEST(Angles, TheirCoordinatesHoldAllOfTheMassOnce) {
  const Array grid = linspace(-3, 3, 81) + 0.01;
  const Array plane =
      stack({broadcast_to(expand_dims(grid - 1, 1), {81, 81}), broadcast_to(grid, {81, 81})}, -1);
  const Categorical weights(array({0.3, 0.7}));
  for (const Distribution& prior : std::vector<Distribution>{
           VonMises(3, 4), Uniform(0, 2 * pi),
           MixtureSameFamily(weights, VonMises(array({3.0, -1.0}), 2)),
           MixtureGeneral(weights, {VonMises(3, 2), Uniform(-pi, pi)}),
           TransformedDistribution(VonMises(3, 4), transforms::affine(180, -180 / pi))}) {
    const Array terms = terms_at([&] { sample("x", prior.expand({81, 81})); }, plane);
    EXPECT_TRUE(close(sum(exp(terms)) * 0.075 * 0.075, 1.0, 1e-6)) << prior.name();
  }
}

TEST(Angles, EveryChainCrossesTheSeam) {
  const auto model = [] {
    sample("y", VonMises(sample("mean", Uniform(-pi, pi)), 50), {.obs = array({3.0, -3.0})});
    scan([](const Array& last,
            None) { return std::pair{sample("walk", VonMises(last, 100)), none}; },
         pi, none, {.length = 2});
  };
  const Fit fit = nuts(model, {.chains = 2, .warmup = 500, .draws = 2000, .seed = 1});
  EXPECT_TRUE(close(mean(fit["mean"] > 0, 1), full({2}, 0.5), 0, 0.12));
  EXPECT_TRUE(close(mean(fit["walk"] > 0, 1), full({2, 2}, 0.5), 0, 0.12));
  EXPECT_TRUE(close(sin(optimize(model)["mean"]), zeros({1, 1}), 0, 1e-4));
}

}  // namespace
}  // namespace tracery::testing::supports_test
