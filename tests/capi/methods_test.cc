#include <array>
#include <cmath>
#include <cstdlib>
#include <thread>
#include <vector>

#include "capi/loaded.h"
#include "helpers/scratch_folder.h"

namespace tracery::methods_test {
namespace {

using ::testing::AllOf;
using testing::attribute_of;
using ::testing::ElementsAre;
using testing::failure_of;
using ::testing::HasSubstr;
using testing::load;
using testing::run;
using testing::shape_of;
using testing::shared_model;
using ::testing::StartsWith;

testing::ModelHandle trees() {
  const std::array groups{"Oak", "Ash", "Oak", "Ash"};
  const std::array<double, 4> y{3, -2, 5, NAN};
  const std::int64_t rows = 4;
  const std::array<tracery_array, 2> columns{
      {{"Group", TRACERY_TEXT, 1, &rows, static_cast<const void*>(groups.data()), {}, {}, {}},
       {"y", TRACERY_REAL, 1, &rows, y.data(), {}, {}, {}}}};
  const tracery_arrays data{columns.size(), columns.data(), nullptr};
  return load(shared_model("groups"), nullptr, &data);
}

// Of one element of a site with one axis.
double mean_of(const tracery_array* draws, std::int64_t element) {
  const std::int64_t count = draws->shape[0] * draws->shape[1];
  double total = 0;
  for (std::int64_t i = 0; i < count; ++i)
    total += static_cast<const double*>(draws->values)[i * draws->shape[2] + element];
  return total / static_cast<double>(count);
}

TEST(CMethods, EachFindsThePosterior) {
  const auto model = trees();
  for (const char* method : {"nuts", "svi", "map", "laplace", "pathfinder"}) {
    const auto fit = run(model, method, R"({"seed": 1})");
    const tracery_array* mean = tracery_find(fit.get(), "posterior", "mean");
    ASSERT_NE(mean, nullptr) << method;
    EXPECT_STREQ(mean->dims[2], "group");
    EXPECT_NEAR(mean_of(mean, 0), -2 / 1.01, 0.15) << method;
    EXPECT_NEAR(mean_of(mean, 1), 8 / 2.01, 0.15) << method;
  }
}

TEST(CMethods, AFitHasLabelsStatisticsAndTheLikelihoodOfWhatIsObserved) {
  const auto fit =
      run(trees(), "nuts", R"({"chains": 2, "draws": 30, "posterior_predictive": true})");
  const tracery_array* labels = tracery_find(fit.get(), "posterior", "group");
  ASSERT_EQ(labels->type, TRACERY_TEXT);
  EXPECT_STREQ(static_cast<const char* const*>(labels->values)[1], "Oak");
  EXPECT_EQ(tracery_find(fit.get(), "sample_stats", "diverging")->type, TRACERY_FLAG);
  EXPECT_THAT(shape_of(tracery_find(fit.get(), "posterior_predictive", "y")),
              ElementsAre(2, 30, 3));
  const tracery_array* likelihood = tracery_find(fit.get(), "log_likelihood", "y");
  ASSERT_THAT(shape_of(likelihood), ElementsAre(2, 30, 3));
  const double oak =
      static_cast<const double*>(tracery_find(fit.get(), "posterior", "mean")->values)[1];
  EXPECT_NEAR(*static_cast<const double*>(likelihood->values),
              -0.5 * (3 - oak) * (3 - oak) - 0.9189385332, 1e-9);
  EXPECT_THAT(attribute_of(fit, "warnings"), HasSubstr("ESS"));

  const auto small = run(trees(), "nuts", R"({"max_pointwise_gb": 1e-9})");
  EXPECT_EQ(tracery_find(small.get(), "log_likelihood", "y"), nullptr);
  EXPECT_THAT(attribute_of(small, "why_no_log_likelihood"), HasSubstr("max_pointwise_gb"));
}

TEST(CMethods, TheCallbackIsOnTheCallersThreadAndStopsTheRun) {
  std::thread::id caller;
  const auto stop_once_sampling = [](const tracery_progress* chains, int count, void* thread) {
    *static_cast<std::thread::id*>(thread) = std::this_thread::get_id();
    return count == 1 && !chains[0].warming_up && chains[0].done > 2000;
  };
  const auto fit = run(trees(), "nuts", R"({"chains": 1, "draws": 1000000000, "thin": 1000})",
                       stop_once_sampling, &caller);
  EXPECT_EQ(caller, std::this_thread::get_id());
  EXPECT_EQ(attribute_of(fit, "stop_reason"), "interrupted");
  EXPECT_GT(tracery_find(fit.get(), "posterior", "mean")->shape[1], 0);
}

TEST(CMethods, BadOptionsAreNamed) {
  const auto model = trees();
  const auto running = [&](const char* method, const char* options) {
    const tracery_arrays* none = nullptr;
    return failure_of(tracery_run, model.get(), method, options, nullptr, nullptr, &none);
  };
  EXPECT_THAT(running("gibbs", nullptr), StartsWith("-2: there is no method 'gibbs'"));
  EXPECT_THAT(running("nuts", R"({"chain": 2})"),
              AllOf(StartsWith("-2"), HasSubstr("'chain'"), HasSubstr("chains")));
  EXPECT_THAT(running("nuts", R"({"chains": 1.5})"), HasSubstr("chains must be a whole number"));
  EXPECT_THAT(running("nuts", R"({"chains": 0})"), StartsWith("-2"));
  EXPECT_THAT(running("nuts", R"({"seed": -1})"), HasSubstr("seed must be"));
  EXPECT_THAT(running("svi", R"({"guide": "flow"})"), HasSubstr("one of delta, mean-field"));
  EXPECT_THAT(running("map", "[1]"), HasSubstr("not a JSON object"));
}

TEST(CMethods, PredictsForAnotherTableAndReports) {
  const testing::ScratchFolder folder;
  const auto model = trees();
  const auto fit = run(model, "nuts", nullptr);
  const auto other =
      load(shared_model("groups"), folder.write("new.csv", "group\nOak\nOak\n").c_str());
  const tracery_arrays* found = nullptr;
  ASSERT_EQ(failure_of(tracery_predict, other.get(), fit.get(), nullptr, &found), "");
  const testing::ResultHandle predicted(found, tracery_free_arrays);
  EXPECT_NEAR(mean_of(tracery_find(found, "predictions", "y"), 1), 8 / 2.01, 0.1);

  const std::string page = folder / "fit.html";
  ASSERT_EQ(
      failure_of(tracery_report, model.get(), fit.get(), page.c_str(), R"({"title": "Trees"})"),
      "");
  EXPECT_THAT(testing::contents_of(page), HasSubstr("<title>Trees"));
}

TEST(Tool, FitsASharedObjectWithNewData) {
  const testing::ScratchFolder folder;
  const auto tool = [&](const std::string& words) {
    const std::string command =
        "cd '" + folder.path() + "' && '" TRACERY_BUILD_DIR "/tracery' " + words + " >out 2>&1";
    const int status = std::system(command.c_str());
    return std::to_string(WEXITSTATUS(status)) + testing::contents_of(folder / "out");
  };
  folder.write("trees.csv", "group,y\nOak,3\nAsh,-2\n");
  const std::string model = "'" + shared_model("groups") + "' --data trees.csv";
  EXPECT_THAT(tool("sample " + model + " --netcdf fit.nc"),
              AllOf(StartsWith("0groups: 4"), HasSubstr("mean[Oak]")));
  EXPECT_THAT(tool("predict " + model + " --fit fit.nc"),
              StartsWith("0groups: posterior predictive"));
  EXPECT_THAT(tool("sample " + model + " other.so"),
              AllOf(StartsWith("2"), HasSubstr("one model")));

  const tracery_arrays* found = nullptr;
  ASSERT_EQ(failure_of(tracery_read_fit, (folder / "fit.nc").c_str(), &found), "");
  const testing::ResultHandle fit(found, tracery_free_arrays);
  EXPECT_NEAR(mean_of(tracery_find(found, "posterior", "mean"), 1), 3 / 1.01, 0.1);
}

}  // namespace
}  // namespace tracery::methods_test
