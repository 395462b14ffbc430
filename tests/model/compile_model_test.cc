// From a model to its unconstrained log density, and the messages for faulty models.
#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/model/compile_model.h>
#include <tracery/model/log_density.h>

#include "compiler/executable.h"
#include "helpers/errors.h"
#include "helpers/targets.h"
#include "model/model_program.h"
#include "model/staged_model.h"
#include "rows/row_split.h"

namespace tracery::testing::compile_model_test {
namespace {

void volatility(const Array& y) {
  const Array phi = sample("phi", Uniform(-1, 1));
  const Array sigma = sample("sigma", HalfNormal(1));
  const auto step = [&](std::pair<Array, Array> state, Array observed) {
    const Array h = phi * state.first + state.second * sample("z", Normal());
    sample("y", Normal(0, exp(0.5 * h)), {.obs = observed});
    return std::pair{std::pair{h, sigma}, none};
  };
  scan(step, std::pair{0.0, sigma / sqrt(1 - square(phi))}, y);
}

TEST(CompileModel, ProgramSizeDoesNotGrowWithTheLengthOfAScan) {
  const auto gradient = [](int steps) {
    const detail::StagedModel model([&] { volatility(seeded(1, {steps})); });
    return gradient_program(program_of(model).density);
  };
  const auto equations = [&](int steps) {
    const detail::Closure staged = gradient(steps);
    const detail::Executable whole(staged, detail::Switches::all_but("share_rows"));
    return std::pair{count_equations(*staged.program), count_equations(*whole.closure().program)};
  };
  EXPECT_EQ(equations(100), equations(100000));

  const auto equations_by_part = [&](int steps) {
    const auto split = split_rows(gradient(steps), {}, detail::host_machine(), Array::max_size);
    std::vector<std::int64_t> counts;
    counts.reserve(split->parts.size());
    for (const auto& part : split->parts)
      counts.push_back(count_equations(*part.executable.closure().program));
    return counts;
  };
  EXPECT_EQ(equations_by_part(400'000), equations_by_part(1'000'000));
}

TEST(CompileModel, GradientCostGrowsWithTheLengthOfAScan) {
  const auto cost = [](int steps) {
    return compile_model([&] { volatility(seeded(1, {steps})); })->gradient_cost();
  };
  const double cost_of_step = (cost(2000) - cost(1000)) / 1000;
  EXPECT_GT(cost_of_step, 16);  // an exp at least
  EXPECT_LT(cost_of_step, 1000);
}

TEST(CompileModel, SupportsMayDependOnOtherLatentsAndOnTheCarry) {
  const auto model = [] {
    const auto step = [](Array upper, None) {
      return std::pair{sample("x", Uniform(0, upper)), none};
    };
    scan(step, sample("top", HalfNormal(1)), none, {.length = 2});
  };
  // The Jacobian of each x cancels its density, but for that of the sigmoid.
  const auto by_hand = [](Array u) {
    const Array x = u.slice(1, 3);
    return HalfNormal(1).log_prob(exp(u[0])) + u[0] + sum(log(sigmoid(x) * sigmoid(-x)));
  };
  const Array at = array({0.3, -0.5, 1.2});
  const auto [density, slopes] = density_and_gradient(model, at);
  EXPECT_TRUE(close(density, by_hand(at)));
  EXPECT_TRUE(close(slopes, grad(by_hand)(at)));
}

TEST(CompileModel, AMaskedRowMayHaveAMissingCovariate) {
  const auto model = [] {
    const Array beta = sample("beta", Flat());
    const Mask present(array({true, false, true}));
    sample("y", Normal(beta * array({1.0, NAN, 2.0}), 1), {.obs = array({1.0, NAN, 3.0})});
  };
  const auto [density, slopes] = density_and_gradient(model, array({0.5}));
  EXPECT_TRUE(close(density, -3.96287706641));
  EXPECT_TRUE(close(slopes, array({4.5})));
  EXPECT_TRUE(
      close(grad([&](Array beta) { return log_density(model, {{"beta", beta}}); })(0.5), 4.5));
}

TEST(CompileModel, OnlyMissingEntriesGetCoordinatesAlsoInAScan) {
  const Array y = array({1.0, NAN, 3.0});
  const auto observe = [](const Array& value) {
    return sample("y", Normal(), {.obs = value, .obs_mask = !isnan(value)});
  };
  const auto stepwise = [&] {
    scan([&](Array, Array value) { return std::pair{observe(value), none}; }, 0.0, y);
  };
  for (const auto& model : std::vector<std::function<void()>>{[&] { observe(y); }, stepwise}) {
    const auto [density, slopes] = density_and_gradient(model, array({0.5}));
    EXPECT_TRUE(close(density, -7.88181559961));
    EXPECT_TRUE(close(slopes, array({-0.5})));
  }
  const auto on_latent = [&] {
    sample("y", Normal(), {.obs = 1.0, .obs_mask = sample("x", Normal()) > 0});
  };
  EXPECT_THAT([&] { compile_model(on_latent); }, fails_with("'y_unobserved'", "data alone"));
}

TEST(CompileModel, ABadParameterThatOnlyALatentRevealsRejectsThePoint) {
  const auto model = [] { sample("y", Uniform(0, sample("top", Normal())), {.obs = 0.5}); };
  EXPECT_TRUE(same(density_and_gradient(model, array({-1.0})).first, -INFINITY));
}

TEST(LogDensity, HidesItsSitesAndNeedsEveryValue) {
  const auto model = [] { sample("y", Normal(sample("x", HalfNormal(1)), 1), {.obs = 1.0}); };
  const Trace outer = trace([&] {
    const Seed seed(0);
    EXPECT_TRUE(close(log_density(model, {{"x", 1.0}}), -0.5 - std::log(M_PI)));
    EXPECT_TRUE(same(log_density(model, {{"x", -1.0}}), -INFINITY));
    EXPECT_THAT([&] { log_density(model, {}); }, fails_with("site 'x'", "no value"));
    EXPECT_THAT([&] { log_density(model, {{"x", 1.0}, {"w", 1.0}}); }, fails_with("'w'"));
    EXPECT_THAT([&] { log_density(model, {{"x", ones({2})}}); }, fails_with("site 'x'", "[2]"));
  });
  EXPECT_TRUE(outer.empty());
}

TEST(NutsOnModels, RecoversAConjugatePosteriorAtAnyThreadCount) {
  const auto model = [] {
    const Array mu = sample("mu", Normal(0, 2));
    deterministic("twice", stack({mu, 2 * mu}));
    sample("y", Normal(mu, 1), {.obs = array({1.0, 2.0, 3.0})});
  };
  const Fit fit = nuts(model, {.chains = 4, .warmup = 500, .draws = 2000, .seed = 1, .threads = 1});
  EXPECT_EQ(fit["twice"].shape(), (Shape{4, 2000, 2}));
  EXPECT_TRUE(close(mean(fit["mu"]), 6 / 3.25, 0, 0.04));
  EXPECT_TRUE(close(mean(square(fit["mu"] - 6 / 3.25)), 1 / 3.25, 0.08));
  EXPECT_TRUE(same(
      nuts(model, {.chains = 4, .warmup = 500, .draws = 2000, .seed = 1, .threads = 3})["twice"],
      fit["twice"]));
}

TEST(NutsOnModels, FaultsNameTheirCauseAndSite) {
  const auto fitting = [](const std::function<void(Array)>& rest) {
    return [=] { nuts([&] { rest(sample("x", Normal())); }, {.chains = 2}); };
  };
  const auto observe = [](const Distribution& distribution, const Array& y) {
    sample("y", distribution, {.obs = y});
  };
  EXPECT_THAT(fitting([&](Array x) { observe(Normal(x, -1), 0); }),
              fails_with("site 'y'", "scale is -1"));
  EXPECT_THAT(fitting([&](Array x) { observe(Normal(x, 1), NAN); }), fails_with("site 'y'", "nan"));
  EXPECT_THAT(fitting([](Array) { sample("x", Normal()); }), fails_with("site 'x'", "repeated"));
  EXPECT_THAT(fitting([&](Array x) { observe(Normal(0, -exp(x)), 0); }),
              fails_with("no finite starting point", "site 'y'", "scale is -"));
  EXPECT_THAT(fitting([&](Array x) { observe(Uniform(x - 1, x + 1), array({0.0, 50.0})); }),
              fails_with("no finite starting point", "site 'y'", "observation["));
  EXPECT_THAT(fitting([](Array x) { factor("f", sqrt(x - x)); }),
              fails_with("no finite starting point", "site 'x'", "gradient"));
  EXPECT_THAT(
      fitting([&](Array x) { observe(Normal(ones({3})[astype(x + 9, DType::i64)], 1), 0); }),
      fails_with("out of range for size 3", "compile_model_test.cc"));
  EXPECT_THAT(fitting([](Array) { volatility(array({1.0, NAN})); }),
              fails_with("site 'y'", "observation[1]"));
  EXPECT_THAT(fitting([](Array) { plate("rows", 9, [] {}, {.subsample_size = 2}); }),
              fails_with("'rows'", "subsample_size"));
  EXPECT_THAT(fitting([](Array) { sample("b", Flat(constraints::boolean)); }),
              fails_with("site 'b'", "discrete"));
}

}  // namespace
}  // namespace tracery::testing::compile_model_test
