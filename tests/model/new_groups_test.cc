// Predictions for a table whose groups are not those of the fitted one.
#include <tracery/core/control_flow.h>
#include <tracery/data/data.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/infer/svi.h>
#include <tracery/model/predictive.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::new_groups_test {
namespace {

using Effects = std::function<Array(const Data&)>;

const Data fitted = Data::from_csv("farm,y\nAsh,10\nOak,30\nElm,20\nAsh,10\n");

std::int64_t farms(const Data& data) { return std::ssize(data.labels("farm")); }

std::function<void()> model_of(const Effects& effects, const Data& data) {
  return [=] { sample("y", Normal(effects(data), 0.1), {.obs = data["y"]}); };
}

Array predicted(const Effects& effects, const Data& data) {
  const Fit fit = nuts(model_of(effects, fitted), {.chains = 1, .warmup = 200, .draws = 500});
  return posterior_predictive(model_of(effects, data), fit)["y"][0];
}

Array in_a_plate(const Data& data) {
  return plate("unit", farms(data), [] { return sample("effect", Normal(0, 50)); })[data["farm"]];
}

Array non_centred(const Data& data) {
  const Array z = sample("z", Normal().expand({farms(data), 2}));
  return (30 * transpose(z)[0] + 40 * transpose(z)[1])[data.codes("farm")];
}

TEST(NewTables, KnownGroupsKeepTheirEffectsAndNewOnesAreDrawn) {
  for (const Effects& effects : std::vector<Effects>{in_a_plate, non_centred}) {
    const Array subset = predicted(effects, Data::from_csv("farm,y\nOak,0\nElm,0\n"));
    EXPECT_TRUE(close(mean(subset, 0), array({30.0, 20.0}), 0, 0.1));

    // As many groups as were fitted, so no shape gives the change away.
    const Array y = predicted(effects, Data::from_csv("farm,y\nOak,0\nAlder,0\nAsh,0\nAlder,0\n"));
    EXPECT_TRUE(close(mean(y, 0)[array({0, 2})], array({30.0, 10.0}), 0, 0.1));
    EXPECT_TRUE(close(stddev(y, 0), array({0.14, 50.0, 0.12, 50.0}), 0.3));
    EXPECT_TRUE(close(transpose(y)[1], transpose(y)[3], 0, 1));
  }
}

TEST(NewTables, CodesThatWereTakenOutsideTheModelAreMatchedToo) {
  const auto model_on = [](const Data& data) {
    return [farm = data["farm"], y = data["y"], count = farms(data)] {
      sample("y", Normal(sample("effect", Normal(0, 50).expand({count}))[farm], 0.1), {.obs = y});
    };
  };
  const Data later = Data::from_csv("farm,y\nOak,30\nYew,0\nElm,20\n");
  const Fit fit = svi(model_on(fitted));
  const Array y = posterior_predictive(model_on(later), fit)["y"][0];
  EXPECT_TRUE(close(mean(y, 0)[array({0, 2})], array({30.0, 20.0}), 0, 0.1));
  EXPECT_TRUE(close(stddev(y, 0)[1], 50.0, 0.2));
}

TEST(NewTables, TheLogLikelihoodUsesEachGroupsOwnEffect) {
  const Fit fit = nuts(model_of(in_a_plate, fitted), {.chains = 1, .warmup = 200, .draws = 100});
  const Data held_out = Data::from_csv("farm,y\nOak,30\nElm,20\n");
  EXPECT_GT(min(mean(log_likelihood(model_of(in_a_plate, held_out), fit)["y"], {0, 1})).item(), 0);
}

TEST(NewTables, ANewGroupAmongDependentEffectsIsRefused) {
  const auto walk = [](const Data& data) {
    return cumsum(sample("step", Normal(0, 50).expand({farms(data)})))[data["farm"]];
  };
  EXPECT_THAT([&] { predicted(walk, Data::from_csv("farm,y\nOak,0\nAlder,0\n")); },
              fails_with("\"Alder\" in line 3", "those before it"));
  EXPECT_TRUE(close(mean(predicted(walk, Data::from_csv("farm,y\nOak,0\n"))), 30.0, 0, 0.1));
  EXPECT_THAT([&] { predicted(in_a_plate, Data::from_csv("farm,y\noak,0\n")); },
              fails_with("\"oak\"", "\"Oak\""));
}

TEST(NewTables, ALatentThatTheFitLacksIsDrawnOnlyOnRequest) {
  const auto model = [] {
    sample("y", Normal(sample("mu", Normal()), sample("sigma", HalfNormal(9))), {.obs = ones({3})});
  };
  const Fit fit({{"mu"}}, {zeros({1, 5})}, {{}});
  EXPECT_THAT([&] { posterior_predictive(model, fit); }, fails_with("'sigma'", "redraw"));
  EXPECT_EQ(posterior_predictive(model, fit, {.redraw = {"sigma"}})["y"].shape(), (Shape{1, 5, 3}));
}

}  // namespace
}  // namespace tracery::testing::new_groups_test
