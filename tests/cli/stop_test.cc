// Runs of a model program that end early, and the files that they leave.
#include <gmock/gmock.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/primitives.h>
#include <tracery/infer/nuts.h>
#include <tracery/io/stan_csv.h>
#include <tracery/model/compile_model.h>

#include <chrono>
#include <csignal>
#include <latch>
#include <sstream>
#include <thread>

#include "helpers/scratch_folder.h"
#include "infer/mcmc/targets.h"
#include "program.h"

namespace tracery::cli::stop_test {
namespace {

using ::testing::AllOf;
using testing::AnalyticTarget;
using testing::contents_of;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::ScratchFolder;
using testing::standard_normal;
using namespace std::chrono_literals;

// The draws of a Stan CSV file, whose number must follow from its settings as CmdStanPy has it.
std::vector<std::string> rows_of(const std::string& path) {
  const std::string text = contents_of(path);
  std::vector<std::string> rows;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#') && !line.starts_with("lp__")) rows.push_back(line);
  }
  const auto setting = [&](const std::string& name) {
    return std::stoi(text.substr(text.find(name) + name.size(), 12));
  };
  EXPECT_EQ(std::ssize(rows), (setting("num_samples = ") - 1) / setting("thin = ") + 1) << path;
  return rows;
}

// Calls `act` at that gradient of each chain.
Program acting_at(int gradient, const std::function<void()>& act) {
  return {.compile = [=](const Data&) {
    return std::make_unique<AnalyticTarget>(
        2, [=, calls = 0](std::span<const double> x, std::span<double> slopes) mutable {
          if (++calls == gradient) act();
          return standard_normal(x, slopes);
        });
  }};
}

// Returns once the program has taken note, and has left the next one to the system.
void press_ctrl_c() {
  std::raise(SIGINT);
  struct sigaction action{};
  while (sigaction(SIGINT, nullptr, &action) == 0 && action.sa_handler != SIG_DFL) {
    std::this_thread::sleep_for(5ms);
  }
}

class StoppedProgram : public ::testing::Test {
 protected:
  // A test that runs in the background inherits an ignored SIGINT.
  StoppedProgram() { std::signal(SIGINT, SIG_DFL); }

  int run_with(const Program& program, std::vector<std::string> words) {
    out.str("");
    err.str("");
    words.insert(words.begin(), {"normal", "--csv", results.path()});
    return run(program, words, {out, err});
  }

  const Program plain = acting_at(0, [] {});
  std::ostringstream out;
  std::ostringstream err;
  ScratchFolder results;
};

TEST_F(StoppedProgram, CtrlCKeepsTheDrawsAndAnEarlierResult) {
  const Program interrupted = acting_at(1000, press_ctrl_c);
  const std::vector<std::string> words{"--chains", "1", "--warmup", "50", "--thin", "3"};
  ASSERT_EQ(run_with(interrupted, words), 0) << err.str();
  EXPECT_THAT(out.str(),
              AllOf(HasSubstr("Stopped by Ctrl-C, with 1 chain of"), HasSubstr("Worst")));
  EXPECT_THAT(contents_of(results / "chain-1.csv"), HasSubstr("# stop_reason = interrupted\n"));
  const std::vector<std::string> some = rows_of(results / "chain-1.csv");

  ASSERT_EQ(run_with(plain, words), 0);
  const std::string complete = contents_of(results / "chain-1.csv");
  std::vector<std::string> all = rows_of(results / "chain-1.csv");
  ASSERT_LT(some.size(), all.size());
  all.resize(some.size());
  EXPECT_EQ(some, all);

  for (const std::string folder : {"stopped-1", "stopped-2"}) {
    ASSERT_EQ(run_with(interrupted, words), 0);
    EXPECT_THAT(out.str(), AllOf(HasSubstr(results / folder), HasSubstr("is unchanged")));
    EXPECT_EQ(rows_of(results / (folder + "/chain-1.csv")), some);
  }
  EXPECT_THAT(results.names(), ElementsAre("chain-1.csv", "stopped-1", "stopped-2"));
  EXPECT_EQ(contents_of(results / "chain-1.csv"), complete);
}

TEST_F(StoppedProgram, CtrlCReplacesNoReportOrNetcdfFile) {
  const ScratchFolder earlier;
  ASSERT_EQ(run_with(acting_at(300, press_ctrl_c),
                     {"--chains", "1", "--warmup", "10", "--report", earlier.write("a.html", "old"),
                      "--netcdf", earlier.write("a.nc", "old")}),
            0)
      << err.str();
  EXPECT_THAT(earlier.names(), ElementsAre("a.html", "a.nc", "a.stopped-1.html", "a.stopped-1.nc"));
  EXPECT_EQ(contents_of(earlier / "a.html"), "old");
}

TEST_F(StoppedProgram, ResumesFromItsCheckpoint) {
  const ScratchFolder saved;
  std::vector<std::string> words{"--chains", "1", "--warmup", "50"};
  ASSERT_EQ(run_with(plain, words), 0);
  const std::vector<std::string> unbroken = rows_of(results / "chain-1.csv");
  std::filesystem::remove(results / "chain-1.csv");

  words.insert(words.end(), {"--checkpoint", saved / "run"});
  ASSERT_EQ(run_with(acting_at(1000, press_ctrl_c), words), 0) << err.str();
  EXPECT_THAT(out.str(), HasSubstr("with --resume"));
  EXPECT_EQ(run_with(plain, words), 1);
  EXPECT_THAT(err.str(), HasSubstr("--resume"));
  words.emplace_back("--resume");
  ASSERT_EQ(run_with(plain, words), 0) << err.str();
  EXPECT_THAT(out.str(), HasSubstr("Resuming from"));
  EXPECT_EQ(rows_of(results / "chain-1.csv"), unbroken);
  EXPECT_EQ(run_with(plain, {"--resume"}), 2);
}

TEST_F(StoppedProgram, ASecondCtrlCEndsTheProcess) {
  const Program stuck = acting_at(1, [] {
    press_ctrl_c();
    std::raise(SIGINT);
  });
  EXPECT_EXIT(run_with(stuck, {"--chains", "1"}), ::testing::KilledBySignal(SIGINT), "");
}

TEST_F(StoppedProgram, AStopInWarmupWritesNothing) {
  ASSERT_EQ(run_with(plain, {"--deadline", "0"}), 0) << err.str();
  EXPECT_THAT(out.str(), HasSubstr("deadline of 0 s, before the first draw"));
  EXPECT_THAT(results.names(), ElementsAre());
  EXPECT_EQ(run_with(plain, {"--deadline", "-1"}), 2);
  EXPECT_EQ(run_with(plain, {"--target-ess", "many"}), 2);
}

TEST_F(StoppedProgram, ATargetEssGivesAResultLikeAnyOther) {
  ASSERT_EQ(run_with(plain, {"--warmup", "50", "--draws", "20", "--target-ess", "500"}), 0);
  EXPECT_THAT(out.str(), HasSubstr("target ESS of 500 was not reached"));
  ASSERT_EQ(run_with(plain, {"--warmup", "50", "--chains", "2", "--target-ess", "200"}), 0);
  EXPECT_THAT(out.str(), HasSubstr("Stopped at the target ESS of 200, with 2 chains"));
  EXPECT_THAT(results.names(), ElementsAre("chain-1.csv", "chain-2.csv"));
  EXPECT_THAT(contents_of(results / "chain-2.csv"), HasSubstr("# stop_reason = target_ess\n"));
  EXPECT_LT(rows_of(results / "chain-2.csv").size(), 1000);
}

// Stops the run when its three chains have 20, 2 and 15 draws.
struct UnevenStop : Sink {
  void draw(int chain, const DrawStats&, std::span<const double>) override {
    if (--left.at(chain) > 0) return;
    arrived.arrive_and_wait();
    source.request_stop();
  }
  std::array<int, 3> left{20, 2, 15};
  std::latch arrived{3};
  std::stop_source source;
};

TEST_F(StoppedProgram, FilesAreEquallyLongAndTheSurplusLiesBesideThem) {
  const AnalyticTarget target(2, standard_normal);
  StanCsvSink csv(results.path());
  UnevenStop stop;
  NutsOptions options{.chains = 3, .warmup = 20, .draws = 30, .threads = 3, .sinks = {&csv, &stop}};
  options.stop_token = stop.source.get_token();
  nuts(target, options);
  EXPECT_THAT(results.names(), ElementsAre("chain-1.csv", "chain-1.csv.surplus",
                                           "chain-2.csv.surplus", "chain-3.csv"));
  EXPECT_EQ(rows_of(results / "chain-1.csv").size(), 15);
  EXPECT_EQ(rows_of(results / "chain-3.csv").size(), 15);
  EXPECT_EQ(rows_of(results / "chain-2.csv.surplus").size(), 2);
  const std::vector<std::string> surplus = rows_of(results / "chain-1.csv.surplus");

  nuts(target, {.chains = 1, .warmup = 20, .draws = 20, .sinks = {&csv}});
  EXPECT_THAT(results.names(), ElementsAre("chain-1.csv"));
  const std::vector<std::string> all = rows_of(results / "chain-1.csv");
  EXPECT_EQ(surplus, std::vector(all.begin() + 15, all.end()));
}

TEST_F(StoppedProgram, StartsFromAFileOrThePrior) {
  const auto model = [](const Data&) { sample("x", Uniform(0, 1)); };
  const Program program{
      .compile = [&](const Data& data) { return compile_model([&] { model(data); }); },
      .model = model};
  const ScratchFolder inputs;
  const auto first_row = [&](const std::string& init) {
    EXPECT_EQ(run_with(program, {"--warmup", "0", "--draws", "1", "--init", init}), 0) << err.str();
    return rows_of(results / "chain-1.csv");
  };
  EXPECT_NE(first_row(inputs.write("good.json", R"({"x": 0.25})")), first_row("prior"));
  EXPECT_EQ(run_with(program, {"--init", inputs.write("bad.json", R"({"x": 2})")}), 1);
  EXPECT_THAT(err.str(), HasSubstr("site 'x': the initial value is 2"));
}

}  // namespace
}  // namespace tracery::cli::stop_test
