#include "program.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "helpers/scratch_folder.h"

namespace tracery::cli::program_test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::ScratchFolder;

// x ~ Normal(centre, 2)
class NormalTarget : public Target {
 public:
  explicit NormalTarget(double centre) : centre_(centre) {}
  std::size_t dimension() const override { return 1; }
  const std::vector<Variable>& variables() const override { return variables_; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<At>(centre_); }

 private:
  struct At : Evaluator {
    explicit At(double mean) : centre(mean) {}
    double log_density(std::span<const double> x, std::span<double> gradient) override {
      if (centre < 0 && ++calls > 500) throw Error("index 3 is out of range");
      gradient[0] = (centre - x[0]) / 4;
      return -2 * gradient[0] * gradient[0];
    }
    void constrain(std::span<const double> x, std::span<double> out) override { out[0] = x[0]; }
    double centre;  // a negative one makes the run fail midway
    int calls = 0;
  };

  double centre_;
  std::vector<Variable> variables_{{"x"}};
};

class ModelProgram : public ::testing::Test {
 protected:
  int run_with(std::vector<std::string> words) {
    out.str("");
    err.str("");
    words.insert(words.begin(), "build/normal");
    return run(program, words, {out, err, terminal});
  }

  Program program{.compile = [](const Data& data) {
    return std::make_unique<NormalTarget>(data["centre"].item());
  }};
  std::ostringstream out;
  std::ostringstream err;
  std::optional<TerminalSize> terminal;
  ScratchFolder folder;
  std::string data = folder.write("data.json", R"({"centre": 55})");
};

TEST_F(ModelProgram, SamplesWithOrWithoutTheCommand) {
  const auto table = [&] { return out.str().substr(0, out.str().find("Time:")); };
  ASSERT_EQ(run_with({"--data", data, "--chains", "2"}), 0) << err.str();
  const std::string first = table();
  EXPECT_THAT(out.str(), AllOf(HasSubstr("normal: 2 chains of 1000 draws"), HasSubstr("Worst:"),
                               ContainsRegex("\nx +5[45]\\.[0-9]{2} +[12]\\."), HasSubstr("Time:"),
                               Not(HasSubstr("Warning"))));
  EXPECT_EQ(err.str(), "");
  ASSERT_EQ(run_with({"--data", data, "sample", "--chains=2", "--threads", "1"}), 0);
  EXPECT_EQ(table(), first);
}

TEST_F(ModelProgram, FlagsReachTheSampler) {
  const std::string more = folder.write("c,d.json", R"({"other": 1})");
  std::vector<std::string> words{"--data", data,     "--csv", folder / "sample",
                                 "sample", "--data", more};
  std::istringstream rest(
      "--seed 18446744073709551615 --threads 3 --chains 2 --warmup 010 --draws 30 --thin 5 "
      "--target-accept 0.95 --adapt low-rank --max-tree-depth 12");
  for (std::string word; rest >> word;) words.push_back(word);
  ASSERT_EQ(run_with(words), 0) << err.str();
  const std::string written = testing::contents_of(folder / "sample/chain-2.csv");
  for (const std::string setting :
       {"seed = 18446744073709551615", "num_chains = 2", "num_warmup = 10", "num_samples = 30",
        "thin = 5", "delta = 0.95", "metric_from = low-rank", "max_depth = 12"}) {
    EXPECT_THAT(written, HasSubstr(setting + '\n'));
  }
}

TEST_F(ModelProgram, WrongUsageGivesStatus2) {
  const std::vector<std::vector<std::string>> cases{{"--chains", "0"},
                                                    {"--chains", "two"},
                                                    {"--draws", "1.5"},
                                                    {"--draws", "99999999999"},
                                                    {"--seed", "-1"},
                                                    {"--thin"},
                                                    {"--data"},
                                                    {"--target-accept", "nan"},
                                                    {"--csv", ""},
                                                    {"smaple"},
                                                    {"--chain", "2"},
                                                    {"--csv", "--draws"},
                                                    {"--adapt", "dense"},
                                                    {"--keep", ","},
                                                    {"--csv", "a", "--csv", "b"},
                                                    {"predict"},
                                                    {"--fit", "a"}};
  for (const std::vector<std::string>& words : cases) {
    EXPECT_EQ(run_with(words), 2) << words[0];
    EXPECT_THAT(err.str(), AllOf(HasSubstr(words[0]), HasSubstr("--help")));
    EXPECT_EQ(out.str(), "");
  }
  program.takes_data = false;
  EXPECT_EQ(run_with({"--data", data}), 2);
  EXPECT_THAT(err.str(), HasSubstr("takes no data"));
}

TEST_F(ModelProgram, PrintsHelp) {
  program.options.description = "A normal.";
  EXPECT_EQ(run_with({"--help"}), 0);
  EXPECT_THAT(out.str(), AllOf(HasSubstr("A normal."), HasSubstr("--chains"), HasSubstr("sample")));
  EXPECT_EQ(run_with({"sample", "--help"}), 0);
  EXPECT_THAT(out.str(), AllOf(HasSubstr("--data"), HasSubstr("(default 0.8)")));
}

TEST_F(ModelProgram, UsesDefaultDataOnlyWithoutAFile) {
  EXPECT_EQ(run_with({}), 1);
  EXPECT_THAT(err.str(), AllOf(HasSubstr("'centre'"), HasSubstr("--data")));
  program.options.default_data = [] { return Data{{"centre", 75}}; };
  program.options.default_data_note = "Simulated.";
  EXPECT_EQ(run_with({"--chains", "1"}), 0);
  EXPECT_THAT(out.str(), AllOf(::testing::StartsWith("Simulated.\n"), ContainsRegex("\nx +7")));
  EXPECT_EQ(run_with({"--chains", "1", "--data", data}), 0);
  EXPECT_THAT(out.str(), AllOf(Not(HasSubstr("Simulated")), ContainsRegex("\nx +5")));
}

TEST_F(ModelProgram, AnyFaultGivesOneLineAndStatus1) {
  const auto expect_fault = [&](const std::vector<std::string>& words, const std::string& cause) {
    EXPECT_EQ(run_with(words), 1);
    EXPECT_THAT(err.str(), HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(err.str(), '\n'), 1);
  };
  expect_fault({"--data", folder / "none.json"}, "none.json");
  expect_fault({"--data", data, "--data", data}, "given twice");
  expect_fault({"--data", data, "--csv", folder.write("file", "")}, "Not a directory");
  program.compile = [](const Data&) -> std::unique_ptr<Target> { throw std::bad_alloc(); };
  expect_fault({}, "out of memory");
  program.compile = [](const Data&) -> std::unique_ptr<Target> { throw 1; };
  expect_fault({}, "the model threw");
  out.setstate(std::ios::badbit);
  expect_fault({"--help"}, "standard output");
}

TEST_F(ModelProgram, WritesCsvOnlyForARunThatEndsWell) {
  const ScratchFolder results;
  ASSERT_EQ(run_with({"--data", data, "--chains", "2", "--draws", "20", "--csv", results.path()}),
            0);
  const std::string written = testing::contents_of(results / "chain-2.csv");
  EXPECT_THAT(written, AllOf(HasSubstr("# model = normal\n"), HasSubstr("seconds (Sampling)")));

  const std::string failing = folder.write("failing.json", R"({"centre": -1})");
  EXPECT_EQ(run_with({"--data", failing, "--warmup", "20", "--csv", results.path()}), 1);
  EXPECT_THAT(err.str(), HasSubstr("index 3"));
  EXPECT_THAT(results.names(), ElementsAre("chain-1.csv", "chain-2.csv"));
  EXPECT_EQ(testing::contents_of(results / "chain-2.csv"), written);
}

TEST_F(ModelProgram, ShowsProgressOnATerminalAndErasesIt) {
  terminal = TerminalSize{};
  ASSERT_EQ(run_with({"--data", data, "--chains", "2", "--warmup", "20", "--draws", "20"}), 0);
  EXPECT_THAT(err.str(), AllOf(HasSubstr("chain 2 ["), ::testing::EndsWith("\r\033[2A\033[J")));
  EXPECT_THAT(out.str(), Not(HasSubstr("\033")));
}

}  // namespace
}  // namespace tracery::cli::program_test
