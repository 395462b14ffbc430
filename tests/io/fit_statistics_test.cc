// A method that no writer knows of loses nothing in a file.
#include <tracery/distributions/distributions.h>
#include <tracery/fit/warnings.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/optimize.h>
#include <tracery/infer/svi.h>
#include <tracery/io/netcdf.h>
#include <tracery/io/read_fit.h>
#include <tracery/io/stan_csv.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/fits.h"
#include "helpers/scratch_folder.h"

namespace tracery::testing::fit_statistics_test {
namespace {

void expect_kept_in_files(const Fit& fit) {
  const ScratchFolder folder;
  for (const std::string& path :
       {write_stan_csv(folder / "csv", fit), write_netcdf(folder / "fit.nc", fit).written_to}) {
    SCOPED_TRACE(path);
    const Fit read = read_fit(path);
    EXPECT_EQ(read.method(), fit.method());
    EXPECT_EQ(read.settings(), fit.settings());
    const Values statistics = read.statistics();
    ASSERT_EQ(statistics.size(), fit.statistics().size());
    for (const auto& [name, values] : fit.statistics())
      EXPECT_TRUE(same(statistics[name], values)) << name;
  }
}

TEST(FitStatistics, OfANewMethodReachEveryFile) {
  for (const int divergent_every : {0, 3}) {
    const Fit fit =
        fit_of({{"x", seeded(1, {2, 5})}}, divergent_every)
            .with_settings({.seed = 4,
                            .kernel = "slice",
                            .options = {{"width, at first", "0.5 = 50%"}, {"empty", ""}}})
            .with_statistics(
                {{"expansions", reshape(arange(10), {2, 5})}, {"width_2", seeded(2, {2, 5})}});
    EXPECT_EQ(fit.method(), "slice");
    EXPECT_EQ(fit.statistics().size(), divergent_every == 0 ? 2 : 9);
    EXPECT_EQ(describe(fit.settings()), "seed 4, kernel slice, width, at first 0.5 = 50%");
    expect_kept_in_files(fit);
  }
}

TEST(FitStatistics, HaveTheImportanceWeightsOfAnApproximation) {
  const auto model = [] { sample("y", Normal(sample("x", Normal(0.0, 1.0)), 1.0), {.obs = 1.0}); };
  // Laplace's approximation is exact here, so every weight is the evidence.
  const Fit exact = laplace(model, {.draws = 30});
  EXPECT_TRUE(close(exact.statistics()["log_weight"],
                    full({1, 30}, Normal(0.0, std::sqrt(2.0)).log_prob(1.0)), 1e-6));
  expect_kept_in_files(exact);
  const Fit guided = svi(model, {.steps = 50, .draws = 30});
  EXPECT_EQ(guided.settings().options.at("guide"), "mean-field");
  EXPECT_TRUE(guided.select({"x"}).statistics().contains("log_weight"));
  expect_kept_in_files(guided);
}

TEST(FitStatistics, NeedAFreeNameAndTheShapeOfTheDraws) {
  const Fit fit = fit_of({{"x", seeded(1, {2, 5})}});
  for (const char* name : {"energy", "stepsize", "chain", "a,b", "", "1st"}) {
    EXPECT_THAT([&] { fit.with_statistics({{name, zeros({2, 5})}}); }, fails_with("cannot name"));
  }
  EXPECT_THAT([&] { fit.with_statistics({{"width", zeros({5})}}); },
              fails_with("'width'", "[2, 5]"));
}

}  // namespace
}  // namespace tracery::testing::fit_statistics_test
