// Sites inside cond, vmap, while_loop, jit and grad; traces as their state.
#include <tracery/compiler/jit.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/model/log_density.h>

#include "helpers/errors.h"
#include "helpers/targets.h"

namespace tracery::testing::control_flow_sites_test {
namespace {

void optional_effect() {
  cond(
      sample("b", Bernoulli(0.25)),
      [] { sample("y", Normal(2 + sample("e", Normal()), 1), {.obs = 1.0}); },
      [] { sample("y", Normal(0, 2), {.obs = 1.0}); });
}

TEST(CondSites, BranchesMayDifferInTheirSites) {
  EXPECT_TRUE(close(log_density(optional_effect, {{"b", 0}}), -2.02476778622));
  const auto at = [](Array b) { return log_density(optional_effect, {{"b", b}, {"e", 0.5}}); };
  const Array expected = array({-2.02476778622, -4.47417142753});
  EXPECT_TRUE(close(stack({at(0), at(1)}), expected));
  EXPECT_TRUE(close(jit(vmap(at))(array({0, 1})), expected));
  EXPECT_THAT([] { log_density(optional_effect, {{"b", 1}}); }, fails_with("site 'e'"));
}

TEST(CondSites, ALatentOfTheBranchNotTakenKeepsItsPrior) {
  const auto model = [] {
    const Array u = sample("u", Normal());
    cond(u > 0, [&] { sample("a", HalfNormal(2)), sample("b", Normal(0, sqrt(u))); }, [] {});
  };
  // That of b is not defined there, so it is standard normal.
  const auto [density, slopes] = density_and_gradient(model, array({-1.0, 0.0, 0.5}));
  EXPECT_TRUE(
      close(density, Normal().log_prob(-1) + HalfNormal(2).log_prob(1) + Normal().log_prob(0.5)));
  EXPECT_TRUE(close(slopes, array({1.0, 0.75, -0.5})));
}

TEST(CondSites, ANameMayChangeItsFamilyAndSupportButNotItsRole) {
  const auto model = [] {
    const Array u = sample("u", Normal());
    cond(u > 0, [] { sample("x", Gamma(2, 1)); }, [] { sample("x", Normal(1, 1)); });
  };
  EXPECT_TRUE(close(density_and_gradient(model, array({1.0, -2.0})).second,
                    array({-1.0, 2 - std::exp(-2)})));
  EXPECT_TRUE(close(density_and_gradient(model, array({-1.0, -2.0})).second, array({1.0, 3.0})));
  const Seed seed(0);
  EXPECT_THAT(
      [] { cond(true, [] { sample("x", Normal()); }, [] { sample("x", Normal(), {.obs = 1}); }); },
      fails_with("site 'x'", "branches"));
}

TEST(ScanSitesUnderSamplers, ScopeReplayAndDoReachTheBody) {
  const auto walk = [] {
    const auto step = [](Array last, Array drift) {
      return std::pair{sample("x", Normal(0.5 * last + drift, 1)), none};
    };
    return scan(step, 0.0, array({1, 2, 3})).first;
  };
  const auto scoped = [&] {
    const Scope inner("a");
    return walk();
  };
  const Array x = array({1.0, 2.0, 4.0});
  const Seed seed(0);
  const Trace given = trace([&] {
    const Condition known({{"a/x", x}});
    EXPECT_TRUE(same(scoped(), 4.0));
  });
  EXPECT_TRUE(close(given.log_prob(), -2.88181559961));
  const Trace replayed = trace([&] {
    const Replay again(given);
    EXPECT_TRUE(same(scoped(), 4.0));
  });
  EXPECT_TRUE(close(replayed.log_prob(), -2.88181559961));
  const Do forced({{"x", x}});
  EXPECT_TRUE(same(walk(), 4.0));
  EXPECT_TRUE(close(mean(nuts(scoped)["a/x"], {0, 1}), array({1.0, 2.5, 4.25}), 0, 0.1));

  const auto short_series = [&] {
    const Seed own(0);
    const Condition known({{"x", x.slice(0, 2)}});
    walk();
  };
  EXPECT_THAT([&] { log_density(short_series, {}); }, fails_with("site 'x'", "end before"));
  EXPECT_THAT([&] { nuts(short_series); }, fails_with("site 'x'", "end before"));
}

TEST(ScanSitesUnderSamplers, AScanOfNoStepsAddsNothing) {
  const auto model = [] {
    const auto step = [](Array last, Array y) {
      const Array x = sample("x", Normal(last, 1));
      return std::pair{x, sample("y", Normal(x, 1), {.obs = y})};
    };
    scan(step, sample("start", Normal()), zeros({0}));
  };
  EXPECT_TRUE(close(density_and_gradient(model, array({0.5})).first, Normal().log_prob(0.5)));
  EXPECT_EQ(nuts(model, {.chains = 1, .draws = 10})["x"].shape(), (Shape{1, 10, 0}));
}

TEST(VmapSites, AreStackedDrawnApartAndFitted) {
  const auto model = [] {
    vmap([](Array y) { sample("y", Normal(sample("x", HalfNormal(1)), 1), {.obs = y}); })(
        array({1.0, 2.0}));
  };
  const Seed seed(0);
  const Array x = trace(model)["x"].value;
  EXPECT_NE(x[0].item(), x[1].item());
  EXPECT_TRUE(close(density_and_gradient(model, zeros({2})).second, array({0.0, 1.0})));
}

TEST(WhileSites, DrawAfreshEachTimeButCannotBeRecorded) {
  const auto until_large = [] {
    return while_loop([](Array x) { return x < 2.5; }, [](Array) { return sample("x", Normal()); },
                      0.0);
  };
  const Seed seed(0);
  EXPECT_GT(until_large().item(), 2.5);
  EXPECT_THAT([&] { trace(until_large); }, fails_with("site 'x'", "while_loop"));
  const auto counted = [] {
    fori_loop(0, 3, [](Array i, Array) { return sample("x", Normal(i, 1)); }, 0.0);
  };
  EXPECT_TRUE(close(trace(counted)["x"].distribution.mean(), array({0.0, 1.0, 2.0})));
}

TEST(JitAndGradSites, FireOnEveryCallWithConcreteValues) {
  const auto observe = [](Array mu) { return sample("y", Normal(mu, 1), {.obs = 1.0}) * mu; };
  const auto compiled = jit(observe);
  compiled(0.0);
  for (const double mu : {2.0, 3.0}) {
    const Array expected = Normal(mu, 1).log_prob(1);
    EXPECT_TRUE(close(trace([&] { compiled(mu); }).log_prob(), expected));
    EXPECT_TRUE(close(trace([&] { grad(observe)(mu); }).log_prob(), expected));
    EXPECT_TRUE(close(trace([&] { hessian(observe)(mu); }).log_prob(), expected));
  }
}

void series() {
  const Array mu = sample("mu", Normal());
  factor("pull", -square(mu));
  const auto step = [&](Array last, None) {
    const Plate columns("column", 2);
    return std::pair{sample("x", Normal(last, exp(mu))), none};
  };
  scan(step, zeros({2}), none, {.length = 2});
  cond(mu > 0, [] { sample("either", Normal()); }, [] { sample("either", Cauchy()); });
}

Trace series_at(const Array& key) {
  const Block apart;
  const Seed seed(key);
  return trace(series);
}

TEST(TraceAsState, IsTheInputOutputAndCarryOfEveryLoop) {
  const Array keys = rng::split(rng::key(0), 2);
  const Trace first = series_at(keys[0]);
  const Trace second = series_at(keys[1]);
  const Array densities = stack({first.log_prob(), second.log_prob()});

  const Trace stacked = vmap(series_at)(keys);
  EXPECT_TRUE(close(stacked.log_prob(), sum(densities)));
  EXPECT_TRUE(close(stacked.step(-1).log_prob(), densities[1]));
  EXPECT_TRUE(
      close(jit([](const Trace& all, Array i) { return all.step(i).log_prob(); })(stacked, 0),
            densities[0]));
  EXPECT_THAT([&] { first.step(0); }, fails_with("not stacked"));

  const auto swap = [](const Trace& held, const Trace& next) { return std::pair{next, held}; };
  const auto [last, visited] =
      jit([&](const Trace& all) { return scan(swap, second, all); })(stacked);
  EXPECT_EQ(tree::flatten(last).def, tree::flatten(first).def);
  EXPECT_TRUE(
      close(vmap([](const Trace& one) { return one.log_prob(); })(visited), flip(densities)));

  const auto choose =
      jit([&](Array flag) { return cond(flag, [&] { return first; }, [&] { return second; }); });
  EXPECT_TRUE(close(choose(false).log_prob(), densities[1]));

  using State = std::pair<Array, Trace>;
  const State found =
      while_loop([](const State& state) { return state.second["mu"].value < 1.5; },
                 [&](const State& state) {
                   return State{state.first + 1, series_at(rng::fold_in(keys[0], state.first))};
                 },
                 State{0, first});
  EXPECT_TRUE(close(found.second.log_prob(), log_density(series, found.second.latents())));
  EXPECT_GE(found.second["mu"].value.item(), 1.5);
}

}  // namespace
}  // namespace tracery::testing::control_flow_sites_test
