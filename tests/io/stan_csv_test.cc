#include <gtest/gtest.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/primitives.h>
#include <tracery/infer/nuts.h>
#include <tracery/io/stan_csv.h>

#include <bit>
#include <cmath>
#include <random>

#include "helpers/errors.h"
#include "helpers/file_size_limit.h"
#include "helpers/scratch_folder.h"

namespace tracery::stan_csv_test {
namespace {

using testing::contents_of;
using ::testing::ElementsAre;
using testing::fails_with;
using ::testing::HasSubstr;
using testing::ScratchFolder;

// Everything but `end_run`: each chain draws x = `value` once.
void sample_into(Sink& sink, int chains, double value) {
  sink.begin_run({{"x"}}, {.chains = chains, .draws = 1});
  for (int chain = 0; chain < chains; ++chain) {
    sink.end_warmup(chain, {0.5, {1}});
    sink.draw(chain, {}, {&value, 1});
    sink.end_chain(chain, {});
  }
}

void write_run(const std::string& folder, int chains, double value) {
  StanCsvSink sink(folder);
  sample_into(sink, chains, value);
  sink.end_run();
}

TEST(StanCsv, MatchesTheGoldenFile) {
  const ScratchFolder folder;
  StanCsvSink sink(folder / "new/out", {.model_name = "golden"});
  sink.begin_run({{"mu.0"},
                  {"m", {2, 3}, DType::f64, {{"school", {"St. Paul's", "B"}}, {}}},
                  {"none", {0}},
                  {"n", {1}, DType::i64, {}, true}},
                 {.chains = 1, .warmup = 10, .draws = 4, .thin = 2, .seed = 7});
  sink.end_warmup(0, {0.25, {1.5, 0.1}});
  sink.draw(0, {-7.5, 0.9, 0.25, 3, 7, false, 9.25},
            std::vector<double>{1.0 / 3, 11, 12, 13, 21, 22, 23, 100000});
  sink.draw(0, {-8, 1, 0.25, 1, 1, true, 1e300},
            std::vector<double>{-std::nan(""), HUGE_VAL, -HUGE_VAL, 1e-300, -0.0, 0.1, 2, -5e9});
  sink.end_chain(0, {.adaptation = {.low_rank = {{2, {0.5, -1}}}},
                     .warmup_seconds = 0.0000123,
                     .sampling_seconds = 1234.5,
                     .transitions = 4,
                     .leapfrog_steps = 18,
                     .divergences = 2,
                     .depth_limited = 1});
  sink.note_fit(Fit({}, {}, {{.bfmi = 0.25}})
                    .with_settings({7, 10, 4, 2, 0.8, 10, "nuts", "auto"})
                    .with_findings({"Warning: R-hat is above 1.01 for a, b.\n  Try more."}));
  sink.end_run();
  std::string written = contents_of(folder / "new/out/chain-1.csv");
  const std::size_t release = written.find("# tracery_version");
  written.erase(release, written.find('\n', release) + 1 - release);
  EXPECT_EQ(written, contents_of(TRACERY_TESTS_DIR "/io/golden/stan_csv_2.csv"));
}

TEST(StanCsv, WritesOnlyTheChosenSites) {
  const ScratchFolder folder;
  StanCsvSink sink(folder.path(), {.sites = {"b"}});
  sink.begin_run({{"a", {2}}, {"b"}}, {.chains = 1, .draws = 1});
  sink.draw(0, {}, std::vector<double>{1, 2, 3});
  sink.end_run();
  EXPECT_THAT(contents_of(folder / "chain-1.csv"),
              ::testing::EndsWith("energy__,b\n0E0,0E0,0E0,0,0,0,0E0,3E0\n"));
  EXPECT_THAT([&] { sink.begin_run({{"a"}}, {}); }, fails_with("'b'"));
}

TEST(StanCsv, DoublesRoundTripAcrossManyWrites) {
  const ScratchFolder folder;
  std::mt19937_64 bits(4);
  std::vector<double> values{-2.2250738585072014e-308, 5e-324};
  while (values.size() < 30000) {
    const auto value = std::bit_cast<double>(bits());
    if (!std::isnan(value)) values.push_back(value);
  }
  StanCsvSink sink(folder.path());
  sink.begin_run({{"x", {100}}}, {.chains = 1});
  for (std::size_t i = 0; i < values.size(); i += 100) sink.draw(0, {}, {&values[i], 100});
  sink.end_chain(0, {});
  sink.end_run();

  std::vector<double> read;
  std::ifstream file(folder / "chain-1.csv");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#') || line.starts_with("lp__")) continue;
    std::istringstream fields(line);
    int column = 0;
    for (std::string field; std::getline(fields, field, ','); ++column) {
      if (column >= 7) read.push_back(std::strtod(field.c_str(), nullptr));
    }
  }
  EXPECT_EQ(read, values);
}

// The sampler stops its clock before `end_chain`.
TEST(StanCsv, WritesEveryRowByTheLastDraw) {
  const ScratchFolder folder;
  StanCsvSink sink(folder.path());
  sink.begin_run({{"x"}}, {.chains = 1, .draws = 4, .thin = 2});
  for (const double value : {111.0, 222.0}) sink.draw(0, {}, {&value, 1});
  EXPECT_THAT(folder.names(), ::testing::IsEmpty());
  std::vector<std::string> nameless;
  for (const auto& open : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (!std::filesystem::read_symlink(open).string().starts_with(folder.path() + "/")) continue;
    nameless.push_back(contents_of(open.path()));
  }
  EXPECT_THAT(nameless, ::testing::ElementsAre(::testing::EndsWith(",2.22E2\n")));
}

TEST(StanCsv, NamesStayOneFieldOfText) {
  const ScratchFolder folder;
  StanCsvSink sink(folder.path(), {.model_name = "two\nlines"});
  sink.begin_run({{"a,b", {1}}, {"say \"x\""}, {"=1+1"}, {"p/q"}, {"b.age:x[0]"}, {"lp__"}},
                 {.chains = 1});
  sink.end_run();
  const std::string written = contents_of(folder / "chain-1.csv");
  EXPECT_THAT(written, HasSubstr(R"(energy__,a_b.1,say _x_,'=1+1,p/q,b_age_x_0_,lp_)"));
  EXPECT_THAT(written, HasSubstr("# model = two lines\n"));
  EXPECT_THAT([&] { sink.begin_run({{"a_b", {1}}, {"a.b"}}, {}); }, fails_with("'a.b'", "rename"));
}

TEST(StanCsv, FailedRunLeavesTheEarlierResult) {
  const ScratchFolder folder;
  write_run(folder.path(), 2, 111);
  const std::string earlier = contents_of(folder / "chain-1.csv");
  {
    StanCsvSink sink(folder.path());
    sample_into(sink, 3, 222);
  }
  EXPECT_THAT(folder.names(), ElementsAre("chain-1.csv", "chain-2.csv"));
  EXPECT_EQ(contents_of(folder / "chain-1.csv"), earlier);
}

TEST(StanCsv, RemovesOnlyItsOwnStaleFiles) {
  const ScratchFolder folder;
  write_run(folder.path(), 3, 111);
  folder.write("chain-3-kept.csv", contents_of(folder / "chain-3.csv"));
  folder.write("chain-9.csv", "a user's own table");
  folder.write("chain-1.csv.partial", "killed");
  folder.write("chain-5.csv.partial", "killed");
  write_run(folder.path(), 1, 222);
  EXPECT_THAT(folder.names(), ElementsAre("chain-1.csv", "chain-3-kept.csv", "chain-9.csv"));
  EXPECT_THAT(contents_of(folder / "chain-1.csv"),
              ::testing::AllOf(::testing::StartsWith("# "), HasSubstr(",2.22E2\n")));
}

TEST(StanCsv, FindsAnUnusableFolderBeforeSampling) {
  const ScratchFolder folder;
  const auto begin_in = [](const std::string& path) {
    return [path] { StanCsvSink(path).begin_run({}, {}); };
  };
  const std::string file = folder.write("file", "");
  EXPECT_THAT(begin_in(file), fails_with(file, "Not a directory"));
  EXPECT_THAT(begin_in(file + "/below"), fails_with(file, "Not a directory"));
  std::filesystem::create_directory(folder / "chain-2.csv");
  EXPECT_THAT(begin_in(folder.path()), fails_with("chain-2.csv", "Is a directory"));
  EXPECT_THAT(folder.names(), ElementsAre("chain-2.csv", "file"));
}

TEST(StanCsv, KeepsASecondRunOutOfTheFolder) {
  const ScratchFolder folder;
  StanCsvSink first(folder.path());
  sample_into(first, 1, 111);
  EXPECT_THAT([&] { write_run(folder.path(), 1, 222); }, fails_with("another run"));
  first.end_run();
  EXPECT_THAT(contents_of(folder / "chain-1.csv"), HasSubstr(",1.11E2\n"));
}

TEST(StanCsv, AFailedWriteIsThrownAtTheEndWithTheFit) {
  const ScratchFolder folder;
  StanCsvSink sink(folder.path());
  const testing::FileSizeLimit limit(4000);
  try {
    nuts([] { sample("x", Normal()); }, {.chains = 1, .warmup = 20, .sinks = {&sink}});
    ADD_FAILURE();
  } catch (const OutputError& error) {
    EXPECT_THAT(error.what(),
                ::testing::AllOf(HasSubstr("cannot write"), HasSubstr("chain-1.csv")));
    EXPECT_EQ(error.fit().draws_per_chain(), 1000);
  }
  EXPECT_THAT(folder.names(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace tracery::stan_csv_test
