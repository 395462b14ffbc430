// No file loses a run, a warning or its permissions, or holds what it was not given.
#include <sys/stat.h>
#include <tracery/data/data.h>
#include <tracery/distributions/distributions.h>
#include <tracery/fit/summary.h>
#include <tracery/fit/warnings.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/infer/svi.h>
#include <tracery/io/netcdf.h>
#include <tracery/io/read_fit.h>
#include <tracery/io/stan_csv.h>
#include <tracery/report/report.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/file_size_limit.h"
#include "helpers/scratch_folder.h"

namespace tracery::testing::safe_files_test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

void many_rows() {
  const Array mu = sample("mu", Normal(0, 1));
  sample("y", Normal(mu, 1), {.obs = seeded(1, {2000})});
}

class Files : public ::testing::Test {
 protected:
  void write_all(const Fit& fit, const std::function<void()>& model = {}) const {
    write_stan_csv(folder.path(), fit);
    write_netcdf(netcdf, fit, {.model = model});
    write_report(report, fit, {.model = model});
  }

  ScratchFolder folder;
  const std::string csv = folder / "chain-1.csv";
  const std::string netcdf = folder / "fit.nc";
  const std::string report = folder / "fit.html";
  NutsOptions brief{.chains = 1, .warmup = 50, .draws = 100};
};

TEST_F(Files, KeepThePermissionsOfThoseThatTheyReplace) {
  const Fit fit = nuts(many_rows, brief);
  write_all(fit);
  for (const mode_t mode : {0600, 0664}) {
    for (const std::string& path : {csv, netcdf, report}) chmod(path.c_str(), mode);
    write_all(fit);
    for (const std::string& path : {csv, netcdf, report}) {
      EXPECT_EQ(static_cast<mode_t>(std::filesystem::status(path).permissions()), mode) << path;
    }
  }
}

TEST_F(Files, HoldNoColumnThatTheModelDoesNotRead) {
  const Data data =
      Data::from_csv("ward,patient,y\nEast,Secret A,1\nEast,Secret B,2\nWest,Secret C,4\n");
  const auto model = [&] {
    const Array effect = plate("ward", 2, [] { return sample("effect", Normal()); });
    sample("y", Normal(effect[data["ward"]], 1), {.obs = data["y"]});
  };
  brief.coords = data.coords();
  write_all(nuts(model, brief), model);
  for (const std::string& path : {csv, netcdf}) {
    EXPECT_THAT(contents_of(path), AllOf(HasSubstr("West"), Not(HasSubstr("Secret")))) << path;
  }
}

TEST_F(Files, KeepTheWarningsAndTheSeedOfAnApproximation) {
  const auto funnel = [] { sample("x", Normal(0, exp(sample("v", Normal(0, 3)))).expand({5})); };
  const Fit fit = svi(funnel, {.steps = 50, .seed = 9});
  const std::vector<std::string> found = warnings(fit, summarize(fit));
  ASSERT_THAT(found, Not(IsEmpty()));
  write_all(fit);
  for (const std::string& path : {csv, netcdf}) {
    const Fit again = read_fit(path);
    EXPECT_EQ(warnings(again, summarize(again)), found) << path;
    EXPECT_EQ(again.settings().seed, 9) << path;
  }
}

TEST_F(Files, AnyChangedByteOfANetcdfFileIsNoticed) {
  write_netcdf(netcdf, nuts(many_rows, brief));
  const std::string whole = contents_of(netcdf);
  for (std::size_t at = 0; at < whole.size(); at += whole.size() / 97) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    EXPECT_THROW(read_fit(folder.write("damaged.nc", damaged)), Error) << at;
  }
}

TEST_F(Files, TheSizeOfANetcdfFileIsSettledBeforeTheRun) {
  NetcdfSink limited(netcdf, {.model = many_rows, .max_pointwise_gb = 2e-3});
  limited.begin_run({{"mu"}}, brief);
  EXPECT_THAT(limited.absent_groups(),
              ElementsAre(AllOf(HasSubstr("posterior_predictive"), HasSubstr("1.6 MB"))));

  const FileSizeLimit limit(1 << 20);
  NetcdfSink cramped(netcdf, {.model = many_rows});
  EXPECT_THAT([&] { cramped.begin_run({{"mu"}}, {.draws = 1 << 20}); }, fails_with("draws take"));
  brief.sinks = {&cramped};
  const Fit fit = nuts(many_rows, brief);
  EXPECT_TRUE(cramped.result().lacked_room);
  EXPECT_TRUE(same(read_fit(netcdf)["mu"], fit["mu"]));
}

struct Killer final : Sink {
  void draw(int /*chain*/, const DrawStats& /*stats*/,
            std::span<const double> /*values*/) override {
    if (++draws == 50) raise(SIGKILL);
  }
  int draws = 0;
};

TEST_F(Files, AKilledRunLeavesNothingBehind) {
  const auto run = [&] {
    StanCsvSink chains(folder.path());
    NetcdfSink file(netcdf);
    Killer killer;
    brief.sinks = {&chains, &file, &killer};
    nuts(many_rows, brief);
  };
  EXPECT_EXIT(run(), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_THAT(folder.names(), IsEmpty());
}

}  // namespace
}  // namespace tracery::testing::safe_files_test
