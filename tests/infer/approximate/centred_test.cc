// The normal approximations of a hierarchy, in the coordinates that warm-up chooses.
#include <gmock/gmock.h>

#include "helpers/hierarchies.h"

namespace tracery::testing::centred_test {
namespace {

// Sixty groups, on which neither form is near a normal.
void groups(bool centred) {
  const Array error = where(arange(60) % 2 == 0, 0.03, 2.0);
  const Array mu = sample("mu", Normal(0, 2));
  const Array s = sample("s", HalfNormal(1));
  const Plate members("group", 60);
  sample("y", Normal(effect(centred, "x", mu, s), error),
         {.obs = 1 + 0.6 * noise_of(1, 60) + error * noise_of(2, 60)});
}

TEST(CentredApproximations, AgreeWithNutsInBothForms) {
  const Summary exact = summarize(nuts([] { groups(true); }));
  for (const bool centred : {true, false}) {
    const auto model = [&] { groups(centred); };
    for (const Fit& fit : {laplace(model), pathfinder(model), svi(model)}) {
      SCOPED_TRACE(fit.method());
      EXPECT_THAT(fit.settings().options.at("geometry"), ::testing::HasSubstr("recentred x"));
      for (const char* site : {"mu", "s"}) {
        const ElementSummary& expected = exact[site].elements[0];
        EXPECT_NEAR(mean(fit[site]).item(), expected.mean, 0.35 * expected.sd) << site;
        EXPECT_NEAR(std::sqrt(var(fit[site]).item()), expected.sd, 0.25 * expected.sd) << site;
      }
    }
  }
}

TEST(CentredApproximations, GiveEstimatesOverTheModelsOwnCoordinates) {
  const auto model = [] { groups(true); };
  for (const Fit& fit : {laplace(model), svi(model), svi(model, {.guide = AutoGuide::low_rank}),
                         svi(model, {.guide = AutoGuide::full_rank})}) {
    SCOPED_TRACE(fit.method());
    const Values estimates = fit.approximation().value().estimates;
    Array variances = estimates.contains("auto_scale") ? square(estimates["auto_scale"])
                                                       : diagonal(estimates["auto_covariance"]);
    if (estimates.contains("auto_cov_factor"))
      variances += sum(square(estimates["auto_cov_factor"]), 1);
    const Array spreads = sqrt(var(fit["x"], {0, 1}));
    EXPECT_LT(
        max(abs(estimates["auto_loc"].slice(2, 62) - mean(fit["x"], {0, 1})) / spreads).item(),
        0.2);
    EXPECT_LT(max(abs(sqrt(variances).slice(2, 62) / spreads - 1)).item(), 0.15);
  }
}

TEST(CentredApproximations, AFullRankGuideConvergesInManyDimensionsEitherWay) {
  for (const bool auto_geometry : {true, false}) {
    const Fit fit =
        svi([] { groups(true); }, {.guide = AutoGuide::full_rank, .auto_geometry = auto_geometry});
    EXPECT_LT(fit.approximation().value().losses.size(), 30'000);
    EXPECT_NEAR(mean(fit["s"]).item(), 0.66, 0.03);
  }
}

TEST(CentredApproximations, StartAtTheValuesGivenAndCanBeTurnedOff) {
  const auto model = [] { groups(true); };
  const Fit start = svi(model, {.init_values = {{"x", full({60}, 1.5)}},
                                .steps = 1,
                                .learning_rate = 1e-9,
                                .schedule = Schedule::constant});
  EXPECT_LT(max(abs(start.approximation().value().estimates["auto_loc"].slice(2, 62) - 1.5)).item(),
            1e-5);
  EXPECT_FALSE(svi(model, {.auto_geometry = false}).settings().options.contains("geometry"));
  EXPECT_FALSE(pathfinder(model, {.auto_geometry = false}).settings().options.contains("geometry"));
}

}  // namespace
}  // namespace tracery::testing::centred_test
