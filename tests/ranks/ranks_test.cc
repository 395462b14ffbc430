// Real ranks, started by mpirun.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <tracery/io/read_fit.h>

#include <filesystem>
#include <numeric>
#include <regex>
#include <set>

#include "helpers/arrays.h"
#include "helpers/scratch_folder.h"

namespace tracery::testing::ranks_test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

// Sorted by group, so that no rank sees all labels, and with lines of uneven length.
std::string table(int rows) {
  const Array x = seeded(1, {rows}, -2, 2);
  const Array y = seeded(2, {rows}, 0, 1) < sigmoid(0.8 * x);
  const std::array groups{"Oak", "\"Ash, grey\"", "Elm", "Birch"};
  std::string text = "A title\r\nx,group,y,note\r\n";
  for (int i = 0; i < rows; ++i) {
    text += std::to_string(x[i].item()) + "," + groups[4 * i / rows] +
            (y[i].item<bool>() ? ",1," : ",0,") + std::string(1 + 40 * i / rows, 'a') + "\r\n";
  }
  return text;
}

class Ranks : public ::testing::Test {
 protected:
  Ranks() { folder.write("rows.csv", table(601)); }

  // Without mpirun for 0 ranks. A hang ends with the status 124.
  int run(int ranks, const std::string& words, const std::string& fault = "") {
    const std::string launcher =
        ranks == 0 ? "" : TRACERY_MPIRUN " --oversubscribe -n " + std::to_string(ranks);
    const std::string command =
        "cd '" + folder / "" +
        "' && TMPDIR=$PWD OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
        "OMPI_MCA_btl=self,vader PROBE_FAULT=" +
        fault + " timeout 90 " + launcher + " '" TRACERY_PROBE "' " + words +
        " >out 2>err </dev/null";
    const int status = std::system(command.c_str());
    out = contents_of(folder / "out");
    err = contents_of(folder / "err");
    return WEXITSTATUS(status);
  }

  void expect_one_error(const std::string& cause) {
    EXPECT_THAT(matches(err, "(error: .*)"), ::testing::ElementsAre(HasSubstr(cause))) << err;
  }

  // Apart from the times.
  std::string files_in(const std::string& name, int chains) const {
    std::string text;
    for (int chain = 1; chain <= chains; ++chain) {
      const std::string file =
          contents_of(folder / (name + "/chain-" + std::to_string(chain) + ".csv"));
      EXPECT_THAT(file, HasSubstr("Elapsed Time"));
      text += file.substr(0, file.find("Elapsed Time"));
    }
    return text;
  }
  std::string summary() const { return out.substr(0, out.find("Time:")); }
  Array means(const std::string& name) const {
    return mean(read_fit(folder / name)["alpha"], {0, 1});
  }

  ScratchFolder folder;
  std::string out, err;
};

TEST_F(Ranks, ChainsGiveTheFilesAndSummaryOfOneProcess) {
  const std::string words =
      "--data rows.csv --chains 5 --warmup 400 --draws 300 --thin 2 --seed 3 --csv ";
  ASSERT_EQ(run(0, words + "alone"), 0) << err;
  const std::string expected = summary();
  for (const int ranks : {2, 3, 6}) {
    ASSERT_EQ(run(ranks, words + "spread"), 0) << err;
    EXPECT_EQ(summary(), expected);
    EXPECT_TRUE(files_in("spread", 5) == files_in("alone", 5)) << ranks;
    EXPECT_EQ(matches(err, "(Progress: 100%)").size(), 1) << err;
  }
}

TEST_F(Ranks, WithDifferentCommandsAreJobsOfTheirOwn) {
  const auto two_jobs = [&](const std::string& second_folder) {
    const std::string common = "--data rows.csv --chains 2 --warmup 50 --draws 20 ";
    return run(1, common + "--seed 1 --csv first : -n 1 '" TRACERY_PROBE "' " + common +
                      "--seed 2 --csv " + second_folder);
  };
  ASSERT_EQ(two_jobs("second"), 0) << err;
  EXPECT_EQ(read_fit(folder / "first").settings().seed, 1);
  EXPECT_EQ(read_fit(folder / "second").settings().seed, 2);
  EXPECT_EQ(two_jobs("first"), 1);
  expect_one_error("both would write");
}

TEST_F(Ranks, TheLauncherOfAnotherMpiIsRefused) {
  const std::string words = "--data rows.csv --chains 1 --warmup 20 --draws 20";
  EXPECT_EQ(run(0, words, "none PMI_SIZE=2 PMI_RANK=1"), 1);
  expect_one_error("TRACERY_MPI=0");
  EXPECT_EQ(run(0, words, "none PMI_SIZE=2 PMI_RANK=1 TRACERY_MPI=0"), 0) << err;
}

TEST_F(Ranks, ALibraryCallStopsAtTheSameEss) {
  ASSERT_EQ(run(2, "chains"), 0) << err;
  EXPECT_THAT(out, HasSubstr("target_ess same"));
}

TEST_F(Ranks, ADeadlineEndsAllAndOtherCommandsRunOnce) {
  ASSERT_EQ(run(2, "--data rows.csv --draws 100000000 --deadline 0.5"), 0) << err;
  EXPECT_THAT(out, HasSubstr("Stopped at the deadline"));
  ASSERT_EQ(run(2, "inspect --data rows.csv"), 0) << err;
  EXPECT_EQ(matches(out, "(the log density)").size(), 1);
}

TEST_F(Ranks, AShardedGradientIsTheWholeOne) {
  for (const int ranks : {1, 2, 3}) {
    ASSERT_EQ(run(ranks, "gradient rows.csv"), 0) << err;
    std::set<int> shares;
    for (const std::string& share : matches(out, "rows (\\d+)")) shares.insert(std::stoi(share));
    EXPECT_EQ(shares.size(), ranks) << "the shares must be uneven";
    EXPECT_EQ(std::reduce(shares.begin(), shares.end()), 601);
    EXPECT_LT(std::stod(matches(out, "error (.*)").at(0)), 1e-12);
  }
}

TEST_F(Ranks, ShardsServeNutsSviAndTheOptimisers) {
  for (const std::string command : {"sample --chains 2 --warmup 200", "svi", "optimize"}) {
    ASSERT_EQ(run(0, command + " --data rows.csv --csv whole"), 0) << err;
    ASSERT_EQ(run(2, command + " --shards rows.csv --csv sharded --report report.html"), 0) << err;
    EXPECT_THAT(out, AllOf(HasSubstr("on 2 ranks"), HasSubstr("alpha[Ash, grey]")));
    EXPECT_TRUE(close(means("sharded"), means("whole"), 0, command == "optimize" ? 1e-6 : 0.03))
        << command;
  }
}

TEST_F(Ranks, AFailingRankEndsAllWithItsMessage) {
  for (const std::string source : {"--data", "--shards"}) {
    EXPECT_EQ(run(3, source + " rows.csv", "staging"), 1);
    expect_one_error("on rank 1: this rank has no model");
    EXPECT_EQ(run(2, source + " rows.csv --csv failed", "sampling"), 1);
    expect_one_error("on rank 1: take: index");
    EXPECT_FALSE(std::filesystem::exists(folder / "failed/chain-1.csv"));
    EXPECT_EQ(run(2, source + " rows.csv --csv rows.csv/inside"), 1);
    expect_one_error("rows.csv/inside");
  }
  EXPECT_EQ(run(2, "--data rows.csv", "other-data"), 1);
  expect_one_error("rank 1 has another model or other data");
  EXPECT_EQ(run(2, "--chains 0"), 2);
  expect_one_error("--chains");
}

TEST_F(Ranks, AFaultInOneShardHasItsLineInTheFile) {
  folder.write("bad.csv", table(601) + "0.5,Oak\r\n");
  EXPECT_EQ(run(3, "--shards bad.csv"), 1);
  expect_one_error("on rank 2: data: 'bad.csv', line 604");
  EXPECT_EQ(run(2, "--shards absent.csv"), 1);
  expect_one_error("error: cannot read 'absent.csv'");
}

TEST_F(Ranks, ShardsReadAsTheWholeTableDoesOrNotAtAll) {
  folder.write("returns.csv", std::regex_replace(table(601), std::regex("\n"), ""));
  ASSERT_EQ(run(3, "gradient returns.csv"), 0) << err;
  EXPECT_LT(std::stod(matches(out, "error (.*)").at(0)), 1e-12);

  folder.write("thousands.csv",
               "x;group;y\n1.234;Oak;1\n2.345;Elm;0\n3.456;Oak;1\n4.567;Elm;0\n1.234.567;Oak;1\n");
  EXPECT_EQ(run(2, "--shards thousands.csv"), 1);
  expect_one_error("a decimal comma on others");
}

TEST_F(Ranks, AfterARankIsKilledResumeFinishesTheRun) {
  // Many short chains, each of which is saved when it ends.
  const std::string words = "--data rows.csv --chains 40 --warmup 500 --draws 500 --csv ";
  ASSERT_EQ(run(0, words + "alone"), 0) << err;
  const int status = run(2, words + "spread --checkpoint saved", "kill");
  EXPECT_THAT(status, AllOf(Not(0), Not(124)));
  EXPECT_FALSE(std::filesystem::exists(folder / "spread/chain-1.csv"));
  ASSERT_EQ(run(3, words + "spread --checkpoint saved --resume"), 0) << err;
  EXPECT_THAT(out, HasSubstr("Resuming from"));
  EXPECT_TRUE(files_in("spread", 40) == files_in("alone", 40));
}

}  // namespace
}  // namespace tracery::testing::ranks_test
