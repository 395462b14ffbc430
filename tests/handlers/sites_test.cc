// Sites, plates and traces, and the checks made at a site.
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>

#include <thread>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::sites_test {
namespace {

void model() {
  const Array mu = sample("mu", Normal(param("centre", 1.0), 5));
  const Plate rows("row", 3);
  const Array theta = deterministic("theta", mu + sample("z", Normal()));
  sample("y", Normal(theta, 2), {.obs = array({1, 2, 3})});
}

Trace seeded_trace(const std::function<void()>& body, int seed = 0) {
  return trace([&] {
    const Seed keys(seed);
    body();
  });
}

TEST(Trace, KeepsSitesInOrder) {
  const Trace sites = seeded_trace(model);
  std::string found;
  for (const Site& site : sites)
    found += to_string(site.kind) + " " + site.name + to_string(site.value.shape()) + ";";
  EXPECT_EQ(
      found,
      "param centre[];sample mu[];plate row[3];sample z[3];deterministic theta[3];sample y[3];");
  EXPECT_TRUE(sites["y"].observed);
  EXPECT_TRUE(same(sites["y"].value, array({1.0, 2.0, 3.0})));
  EXPECT_TRUE(close(sites["theta"].value, sites["mu"].value + sites["z"].value));
  EXPECT_EQ(sites.latents().size(), 3);
  EXPECT_THAT([&] { sites["nu"]; }, fails_with("'nu'", "'mu'"));
}

TEST(Trace, CopiesGrowApart) {
  const Trace original = seeded_trace(model);
  Trace longer = original;
  longer.add({.name = "more", .kind = SiteKind::deterministic, .value = 1.0});
  EXPECT_TRUE(longer.contains("more") && longer.contains("mu"));
  EXPECT_FALSE(original.contains("more"));
}

TEST(Seed, DecidesTheDrawsWhateverElseIsGiven) {
  const Array z = seeded_trace(model)["z"].value;
  EXPECT_FALSE(close(seeded_trace(model, 1)["z"].value, z));
  const Trace given = seeded_trace([] {
    const Condition known({{"mu", 1.0}});
    model();
  });
  EXPECT_TRUE(given["mu"].observed);
  EXPECT_TRUE(same(given["z"].value, z));
  EXPECT_THAT(model, fails_with("site 'mu'", "no Seed"));
}

TEST(Block, HidesByNameKindAndPredicateButLetsKeysThrough) {
  const auto visible = [](const auto&... choice) {
    std::string names;
    for (const Site& site : seeded_trace([&] {
           const Block hidden(choice...);
           model();
         })) {
      names += site.name + " ";
    }
    return names;
  };
  EXPECT_EQ(visible(), "");
  EXPECT_EQ(visible(std::vector<std::string>{"mu", "y"}), "centre row z theta ");
  EXPECT_EQ(visible(SiteKind::sample), "centre row theta ");
  EXPECT_EQ(visible([](const Site& site) { return !site.observed; }), "y ");
}

TEST(HandlerStack, BelongToTheirThreadAndLeaveWithAnException) {
  const Seed outer(0);
  std::jthread([] { EXPECT_THAT(model, fails_with("no Seed")); }).join();
  EXPECT_THAT(
      [] {
        const Condition given({{"mu", 1.0}, {"never reached", 2.0}});
        const Plate rows("row", 7);
        throw Error("stop");
      },
      fails_with("stop"));
  EXPECT_EQ(trace(model)["mu"].value.shape(), Shape{});
}

TEST(HandlerStack, ANameThatMatchesNoSiteIsReported) {
  const auto misspelt = [] {
    const auto given = std::make_unique<Condition>(Values{{"mu", 1.0}, {"zz", 0.0}});
    model();
  };
  EXPECT_THAT([&] { seeded_trace(misspelt); }, fails_with("Condition", "'zz'"));
  EXPECT_THAT([] { const Substitute given({{"zz", 0.0}}); },
              fails_with("Substitute", "'zz'", "sites_test.cc"));
  EXPECT_NO_THROW((void)Substitute({{"zz", 0.0}}, {.allow_unused = true}));
}

TEST(SiteChecks, NameTheSiteAndTheCause) {
  const auto in_plate = [](int size, const Distribution& distribution, const Array& obs) {
    return [=] {
      const Plate rows("rows", size);
      sample("y", distribution, {.obs = obs});
    };
  };
  EXPECT_THAT(in_plate(8, Normal(), zeros({1})), fails_with("site 'y'", "[1]", "'rows'", "8"));
  EXPECT_THAT(in_plate(1, Normal(), zeros({8})), fails_with("site 'y'", "[8]", "'rows'"));
  EXPECT_THAT(in_plate(3, Normal(arange(3), 1), zeros({3, 1})), fails_with("site 'y'", "[3, 1]"));
  EXPECT_THAT(in_plate(3, Normal(zeros({4}), 1), zeros({3})),
              fails_with("site 'y'", "[4]", "'rows'"));
  EXPECT_THAT(in_plate(2, Normal(0, array({1, -2})), zeros({2})),
              fails_with("site 'y'", "scale[1] is -2", "positive", "sites_test.cc"));
  EXPECT_THAT(in_plate(2, Normal(), array({0.0, NAN})),
              fails_with("site 'y'", "observation[1] is nan", "obs_mask"));
  EXPECT_THAT(in_plate(2, Uniform(0, 2), array({3, 1})),
              fails_with("observation[0] is 3", "between 0 and 2"));
  EXPECT_THAT(in_plate(2, Uniform(1, array({2, 0})), ones({2})),
              fails_with("less than high", "high[1] is 0"));
  EXPECT_THAT([] { sample("y", Normal(arange(3), 1), {.obs = zeros({3, 1})}); },
              fails_with("[3, 1]", "[3]"));
  EXPECT_THAT([] { param("p", -1, constraints::positive); },
              fails_with("site 'p'", "-1", "positive"));
  EXPECT_THAT([] { seeded_trace([] { model(), model(); }); }, fails_with("site 'mu'", "repeated"));
}

TEST(SiteChecks, SkipMaskedElements) {
  const Trace sites = trace([] {
    const Mask present(array({true, false}));
    sample("y", Normal(array({0.0, NAN}), array({1, -1})), {.obs = array({0.0, NAN})});
  });
  EXPECT_TRUE(close(sites.log_prob(), Normal().log_prob(0)));
  const Mask too_long(array({true, false}));
  EXPECT_THAT([] { sample("y", Normal(), {.obs = 0.0}); }, fails_with("mask has shape [2]"));
}

TEST(Plate, TakesTheLastFreeAxis) {
  const Plate middle("middle", 2, {.dim = -2});
  const Plate last("last", 3);
  const Plate first("first", 4);
  EXPECT_EQ(seeded_trace([] { sample("x", Normal()); })["x"].value.shape(), (Shape{4, 2, 3}));
  EXPECT_THAT([] { const Plate again("again", 5, {.dim = -2}); }, fails_with("'middle'", "dim -2"));
}

}  // namespace
}  // namespace tracery::testing::sites_test
