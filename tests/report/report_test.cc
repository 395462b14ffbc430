// The figures behind a report. tests/report/browser/ has the page itself.
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/report/report.h>

#include <cmath>

#include "fit_report/plotted_draws.h"
#include "fit_report/predictive_check.h"
#include "helpers/errors.h"
#include "helpers/fits.h"
#include "helpers/scratch_folder.h"

namespace tracery::testing::report_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

Array noise(const Shape& shape) { return rng::normal(rng::key(0), shape); }

detail::PlotPlan plan_of(const Fit& fit, const detail::PlotLimits& limits) {
  return detail::plan_plots(fit, summarize(fit), limits);
}

TEST(PlotPlan, ThinsTheChainsButNotTheDivergences) {
  const Fit fit = fit_of({{"x", noise({2, 100, 3})}}, 50);
  const detail::PlotPlan plan = plan_of(fit, {.values = 150, .least_per_chain = 10});
  EXPECT_EQ(plan.stride, 5);
  EXPECT_EQ(plan.per_chain, 20);
  EXPECT_EQ(plan.draws.size(), 44);
  EXPECT_THAT(plan.draws, IsSupersetOf({0, 5, 100, 195, 49, 99, 149, 199}));
  EXPECT_THAT(plan.elements, ElementsAre(0, 1, 2));
  EXPECT_EQ(plan_of(fit, {}).stride, 1);
}

TEST(PlotPlan, KeepsTheWorstElementsOfEverySiteWithinItsLimit) {
  const Array drifting = reshape(arange(100), {100, 1}) * (arange(20) == 13);
  const Fit fit = fit_of({{"x", noise({2, 100, 20}) + drifting}, {"last", noise({2, 100})}}, 1);
  const detail::PlotPlan plan = plan_of(fit, {.values = 50, .least_per_chain = 10, .divergent = 5});
  EXPECT_EQ(plan.divergent, 200);
  EXPECT_EQ(plan.draws.size(), 25);
  EXPECT_THAT(plan.elements, ElementsAre(13, 20));
}

TEST(PredictiveCheck, LeavesOutMaskedAndMissingValues) {
  const auto model = [] {
    const Array mu = sample("mu", Normal(0, 1));
    const Array gappy = array({1.0, NAN, 3.0});
    const Plate rows("row", 3);
    sample("gappy", Normal(mu, 1), {.obs = gappy, .obs_mask = !isnan(gappy)});
    const Mask only(array({false, true, true}));
    sample("count", Poisson(exp(mu)), {.obs = array({99, 2, 4})});
  };
  const auto sites = detail::predictive_check(model, fit_of({{"mu", ones({2, 150})}}), 0).sites;
  ASSERT_EQ(sites.size(), 2);
  EXPECT_EQ(sites[0].name, "gappy");
  EXPECT_FALSE(sites[0].discrete);
  EXPECT_EQ(sites[0].left_out, 1);
  EXPECT_THAT(sites[0].observed.statistics, ElementsAre(2, 1, 1, 3));
  EXPECT_EQ(sites[0].replicates.size(), 200);
  EXPECT_EQ(sites[0].values[1].index, 2);
  EXPECT_NEAR(sites[0].values[1].quantiles[0], 1 - 1.645, 0.45);
  EXPECT_NEAR(sites[0].values[1].quantiles[2], 1, 0.3);

  EXPECT_TRUE(sites[1].discrete);
  EXPECT_EQ(sites[1].first_edge, -0.5);
  std::vector<std::int64_t> counts(sites[1].observed.counts.size());
  counts.at(2) = counts.at(4) = 1;
  EXPECT_EQ(sites[1].observed.counts, counts);
}

TEST(PredictiveCheck, CompletesCensoredValuesAndOmitsWhatDrawsCannotShow) {
  const Array times = Exponential(1).sample(rng::key(1), {2000});
  const auto model = [&] {
    const Exponential lifetime(sample("rate", Gamma(1)));
    sample("t", RightCensoredDistribution(lifetime, times > 0.5), {.obs = minimum(times, 0.5)});
    const Scale weights(array({1, 5}));
    sample("weighted", lifetime, {.obs = ones({2})});
  };
  const auto check = detail::predictive_check(model, fit_of({{"rate", ones({2, 150})}}), 0);
  ASSERT_EQ(check.sites.size(), 1);
  EXPECT_EQ(check.sites[0].censored, sum(times > 0.5).item());
  EXPECT_NEAR(check.sites[0].observed.statistics[0], 1, 0.05);
  EXPECT_THAT(check.omissions, ElementsAre(HasSubstr("'weighted'")));
}

TEST(PredictiveCheck, MasksWholeEvents) {
  const auto model = [] {
    const Array mu = sample("mu", Normal(0, 1));
    const Mask only(array({false, true}));
    sample("y", Normal(mu, 1).expand({2, 2}).to_event(1), {.obs = array({{9, 9}, {1, 3}})});
  };
  const auto sites = detail::predictive_check(model, fit_of({{"mu", ones({1, 5})}}), 0).sites;
  EXPECT_THAT(sites.at(0).observed.statistics, ElementsAre(2, 1, 1, 3));
}

TEST(PredictiveCheck, GroupsFlagsByTheirPredictedChance) {
  const auto model = [] {
    const Array x = arange(40) % 2 - 0.5;
    sample("y", Bernoulli::logits(sample("slope", Normal(0, 9)) * x), {.obs = x < 0});
  };
  for (const int draws : {1, 20}) {
    const Fit fit = fit_of({{"slope", full({1, draws}, 20.0)}});
    const detail::SiteCheck site = detail::predictive_check(model, fit, 0).sites.at(0);
    ASSERT_TRUE(site.grouped);
    ASSERT_EQ(site.values.size(), 10);
    if (draws == 1) continue;  // which leaves none to form the groups
    EXPECT_EQ(site.values.front().quantiles[2], 0);
    EXPECT_EQ(site.values.front().observed, 1);
    EXPECT_EQ(site.values.back().quantiles[2], 1);
  }
}

TEST(PredictiveCheck, RefusesAFitWithoutSomeLatent) {
  const auto model = [] {
    const Array mu = sample("mu", Normal(0, 1));
    sample("y", Normal(mu, sample("sigma", HalfNormal(1))), {.obs = 1.0});
  };
  EXPECT_THAT([&] { detail::predictive_check(model, fit_of({{"mu", ones({1, 5})}}), 0); },
              fails_with("lacks the latent 'sigma'"));
}

TEST(Report, ReplacesAFileOnlyWithAWholeOne) {
  const ScratchFolder folder;
  const std::string path = folder.write("fit.html", "old");
  const Fit fit = fit_of({{"x", noise({2, 10})}});
  EXPECT_THAT([&] { write_report(path, fit, {.sites = {"absent"}}); }, fails_with("absent"));
  const Fit empty = fit_of({{"x", zeros({2, 0})}});
  EXPECT_THAT([&] { write_report(path, empty); }, fails_with("the fit has no draws"));
  EXPECT_EQ(contents_of(path), "old");
  write_report(path, fit, {.title = "a < {{data}}"});
  EXPECT_THAT(contents_of(path), HasSubstr("<title>a &lt; {{data}}</title>"));
  EXPECT_THAT(folder.names(), ElementsAre("fit.html"));
  EXPECT_THAT([&] { write_report(path + "/below.html", fit); }, fails_with("fit.html"));
}

}  // namespace
}  // namespace tracery::testing::report_test
