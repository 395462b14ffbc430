// What the reference programs do not show of each handler.
#include <tracery/core/control_flow.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>

#include <set>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::handlers_test {
namespace {

class Handlers : public ::testing::Test {
  Seed seed_{0};
};

TEST_F(Handlers, UsersWriteTheirOwnAlsoForSitesInLoops) {
  struct Anchor final : Handler {
    void process(Site& site) override {
      site.distribution = Normal(site.element(array({10.0, 20.0})), 1e-9);
    }
    void postprocess(Site& site) override {
      visits += site.done ? "done " : site.in_step() ? "step " : "whole ";
    }
    std::string visits;
  } anchor;
  const auto step = [](None, None) { return std::pair{none, sample("x", Normal())}; };
  EXPECT_TRUE(close(scan(step, none, none, {.length = 2, .reverse = true}).second,
                    array({10.0, 20.0}), 1e-6));
  EXPECT_EQ(anchor.visits, "step done ");
}

TEST_F(Handlers, DoReportsUnusedNamesAndTheInnerWins) {
  EXPECT_THAT([] { trace([] { const Do forced({{"z", 1.0}}); }); }, fails_with("Do", "'z'"));
  const Do outer({{"x", 1.0}});
  const Do inner({{"x", 2.0}});
  EXPECT_TRUE(same(sample("x", Normal().expand({2})), array({2.0, 2.0})));
}

TEST_F(Handlers, ConditionRefusesADeterministicSiteAndSubstituteRecomputesIt) {
  const Substitute stale({{"eta", 1.0}});
  EXPECT_TRUE(same(deterministic("eta", 2.0), 2.0));
  const Condition given({{"eta", 1.0}});
  EXPECT_THAT([] { deterministic("eta", 2.0); }, fails_with("site 'eta'", "deterministic"));
}

TEST_F(Handlers, UnconditionDrawsInTheShapeOfTheData) {
  const Trace sites = trace([] {
    const Uncondition forget;
    sample("y", Normal(), {.obs = zeros({3})});
    factor("f", -1);
  });
  EXPECT_FALSE(sites["y"].observed);
  EXPECT_TRUE(same(sites["y"].value != 0, full({3}, true)));
  EXPECT_TRUE(sites["f"].observed);
}

TEST_F(Handlers, LiftDrawsAParamOnceInLoopsAndBranches) {
  Array seen;
  const Trace sites = trace([&] {
    const Lift bayesian(Normal(0, 1));
    const auto get = [] { return param("w", zeros({2})); };
    const auto step = [&](None, Array flag) { return std::pair{none, cond(flag, get, get)}; };
    seen = scan(step, none, array({true, false})).second + 0 * get();
  });
  ASSERT_EQ(sites.size(), 1);
  EXPECT_EQ(sites["w"].kind, SiteKind::sample);
  EXPECT_TRUE(same(seen, stack({sites["w"].value, sites["w"].value})));
  const auto varying = [](Array x, None) { return std::pair{param("p", x), none}; };
  EXPECT_THAT([&] { scan(varying, 0.0, none, {.length = 2}); },
              fails_with("site 'p'", "cannot depend on the step"));
}

TEST_F(Handlers, InferConfigAddsHintsThatSurviveALoop) {
  const Trace sites = trace([] {
    const InferConfig hints(
        [](const Site& site) { return InferHints{{"group", site.name + "s"}}; });
    fori_loop(0, 2, [](Array, Array) { return sample("x", Normal()); }, 0.0);
  });
  EXPECT_EQ(sites["x"].infer, (InferHints{{"group", "xs"}}));
}

TEST_F(Handlers, ReparamSamplesTheBaseOfATransformAndKeepsEvents) {
  const Transform shift = transforms::affine(array({1.0, 2.0}), 3).then(transforms::exp());
  const TransformedDistribution log_normal(Normal(), shift);
  EXPECT_TRUE(close(log_normal.log_prob(2.0),
                    Normal(array({1.0, 2.0}), 3).log_prob(std::log(2)) - std::log(2)));
  const Trace sites = trace([&] {
    const Reparam config({{"a/x", TransformReparam{}}, {"a/v", LocScaleReparam{}}});
    const Scope inner("a");
    const Plate rows("row", 3);
    sample("x", log_normal.to_event(1));
    sample("v", Normal(ones({2}), 2).to_event(1));
  });
  EXPECT_EQ(sites["a/x_base"].distribution.event_shape(), Shape{2});
  EXPECT_TRUE(close(sites["a/x"].value, shift(sites["a/x_base"].value)));
  EXPECT_TRUE(close(sites["a/v"].value, 1 + 2 * sites["a/v_decentered"].value));
  EXPECT_EQ(sites["a/v"].value.shape(), (Shape{3, 2}));
  const Reparam wrong({{"g", LocScaleReparam{}}});
  EXPECT_THAT([] { sample("g", Gamma(1, 1)); }, fails_with("site 'g'", "Gamma", "loc"));
}

TEST_F(Handlers, ANameThatMatchesNoSiteIsAnError) {
  const auto model = [] { sample("x", Normal(param("w", 0.0), 1)); };
  const auto reparam = [&](const char* name, SupplyOptions options = {}) {
    const Reparam handler({{name, LocScaleReparam{}}}, options);
    model();
  };
  EXPECT_THAT([&] { reparam("xx"); }, fails_with("Reparam", "'xx'", "handlers_test.cc"));
  EXPECT_THAT([&] { reparam("w"); }, fails_with("no sample site is named 'w'"));
  EXPECT_TRUE(trace([&] { reparam("xx", {.allow_unused = true}); }).contains("x"));
  const auto lift = [&] {
    const Lift handler({{"w", Normal()}, {"x", Normal()}});
    model();
  };
  EXPECT_THAT([&] { trace(lift); }, fails_with("Lift: no param is named 'x'"));
  const auto block = [&] {
    const Block handler({"x", "ww"});
    model();
  };
  EXPECT_THAT(block, fails_with("Block: no site is named 'ww'"));
}

TEST_F(Handlers, AFactorIsNeverRepeatedByAPlate) {
  const auto total = [](const Array& terms, PlateOptions options = {}) {
    return [=] {
      const auto inner = [&] { plate("column", 2, [&] { factor("f", terms); }); };
      return trace([&] { plate("row", 3, inner, options); }).log_prob();
    };
  };
  EXPECT_TRUE(same(total(ones({2, 3}))(), 6.0));
  EXPECT_THAT(total(1), fails_with("site 'f'", "plate 'column'", "broadcast_to"));
  EXPECT_THAT(total(ones({2, 1})), fails_with("site 'f'", "plate 'row'"));
  EXPECT_TRUE(same(total(ones({2, 1}), {.subsample_size = 1})(), 6.0));
}

TEST_F(Handlers, AScaleOfZeroDropsAnImpossibleTerm) {
  const Scale nothing(0);
  EXPECT_TRUE(same(trace([] { factor("f", -INFINITY); }).log_prob(), 0.0));
}

TEST_F(Handlers, ANegativeScaleNamesItsElement) {
  const Scale negative(array({1, -1}));
  EXPECT_THAT([] { sample("x", Normal().expand({2})); }, fails_with("site 'x'", "scale[1] is -1"));
}

TEST_F(Handlers, KeysDifferBetweenCalls) {
  const Array first = prng_key();
  EXPECT_FALSE(same(prng_key(), first));
  EXPECT_TRUE(trace([] { prng_key(); }).empty());
}

TEST_F(Handlers, SubsamplesAreEvenDistinctAndKeptWhenAPlateReopens) {
  Array counts = zeros({5});
  for (int round = 0; round < 1000; ++round) {
    const Plate rows("row", 5, {.subsample_size = 3});
    ASSERT_EQ(std::set(rows.indices().integers().begin(), rows.indices().integers().end()).size(),
              3);
    counts = scatter_add(counts, rows.indices(), 1);
  }
  EXPECT_TRUE(close(counts, full({5}, 600), 0, 4 * std::sqrt(1000 * 0.6 * 0.4)));

  const Array table = reshape(arange(200), {100, 2});
  const auto batch = [&] {
    return plate("row", 100, [&] { return subsample(table, 1); }, {.subsample_size = 4});
  };
  Array first;
  Array second;
  const Trace sites = trace([&] { first = batch(), second = batch(); });
  EXPECT_TRUE(same(first, table[sites["row"].value]));
  EXPECT_TRUE(same(second, first));
  EXPECT_THAT([] { plate("row", 9, [] { subsample(zeros({8})); }); },
              fails_with("[8]", "'row'", "9"));
  EXPECT_THAT([] { plate("row", 3, [] {}, {.subsample_size = 4}); },
              fails_with("subsample_size is 4"));
}

TEST_F(Handlers, ATracePrintsAsATable) {
  EXPECT_EQ(to_string(trace([] {
              const Plate rows("row", 2);
              const Array w = sample("w", Dirichlet(ones({3})));
              sample("y", Poisson(sum(w, -1)), {.obs = array({0, 4})});
            })),
            "site  kind      value      distribution  batch  event  plates\n"
            "row   plate     i64[2]\n"
            "w     sample    f64[2, 3]  Dirichlet     [2]    [3]    row\n"
            "y     observed  i64[2]     Poisson       [2]    []     row\n");
}

}  // namespace
}  // namespace tracery::testing::handlers_test
