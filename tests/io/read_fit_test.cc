#include <gtest/gtest.h>
#include <tracery/core/ops.h>
#include <tracery/io/read_fit.h>
#include <tracery/io/stan_csv.h>

#include <cmath>

#include "helpers/errors.h"
#include "helpers/scratch_folder.h"
#include "stan_csv/reader.h"

namespace tracery::read_fit_test {
namespace {

using testing::contents_of;
using ::testing::ElementsAre;
using testing::fails_with;
using testing::ScratchFolder;

const std::string golden = contents_of(TRACERY_TESTS_DIR "/io/golden/stan_csv_1.csv");

Fit parse(const std::string& text) {
  return detail::join_chains({detail::parse_stan_csv(text, "a.csv")}).fit;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != text.npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

void expect_same(const Fit& read, const Fit& fit) {
  ASSERT_EQ(read.variables(), fit.variables());
  for (const Variable& variable : fit.variables()) {
    EXPECT_EQ(read[variable.name].dtype(), variable.dtype);
    EXPECT_THAT(
        read[variable.name].to_vector(),
        ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), fit[variable.name].to_vector()));
  }
  const auto parts = [](const ChainRecord& chain) {
    std::vector<std::pair<double, std::vector<double>>> terms;
    terms.reserve(chain.adaptation.low_rank.size());
    for (const auto& [weight, direction] : chain.adaptation.low_rank)
      terms.emplace_back(weight, direction);
    return std::tuple(chain.stats, chain.adaptation.step_size, chain.adaptation.inverse_metric,
                      terms, chain.adaptation.overshoots, chain.warmup_seconds,
                      chain.sampling_seconds, chain.transitions, chain.leapfrog_steps,
                      chain.divergences, chain.depth_limited, chain.id, chain.bfmi);
  };
  ASSERT_EQ(read.chains().size(), fit.chains().size());
  for (std::size_t i = 0; i < fit.chains().size(); ++i) {
    EXPECT_TRUE(parts(read.chains()[i]) == parts(fit.chains()[i])) << "chain " << i;
  }
  EXPECT_EQ(read.stop_reason(), fit.stop_reason());
  EXPECT_EQ(read.settings(), fit.settings());
  EXPECT_EQ(read.findings(), fit.findings());
}

// Two draws a chain.
Fit fit_of(const std::vector<Variable>& variables, std::vector<ChainRecord> chains,
           StopReason reason = StopReason::completed, std::vector<Fit> surplus = {}) {
  std::vector<Array> draws;
  for (const Variable& variable : variables) {
    const Shape shape = Shape{chains.size(), 2} + variable.shape;
    const Array counting = reshape(arange(shape.elements()) + draws.size(), shape);
    draws.push_back(variable.dtype == DType::f64 ? counting / 7 : astype(counting, variable.dtype));
  }
  return {variables, draws, std::move(chains), reason, std::move(surplus)};
}

ChainRecord record_of(int id) {
  return {{{-1.5, 0.9, 0.25, 3, 7, false, 2}, {-2, 0.1, 0.25, 1, 1, true, 5e-324}},
          {0.25, {1.5, 1.0 / 3}, {{2, {0.5, -1}}}, true},
          0.125,
          2.5,
          40,
          300,
          3,
          2,
          id,
          0.1 * id};
}

TEST(ReadFit, AFitRoundTrips) {
  std::vector<std::string> labels{"", "a,b", "\"", "x = 1 seconds (Warm-up)", "%41", "é\n\x1b"};
  while (labels.size() < 40) labels.push_back(std::to_string(labels.size()));
  const std::vector<Variable> variables{{"a.1"},
                                        {"a.b.2", {2, 3}, DType::f64, {{}, {"plate/7"}}, true},
                                        {"x,\"y\";z", {40}, DType::i64, {{"g h", labels}}},
                                        {"=p/q\r\n", {1}, DType::boolean},
                                        {" mine__ "},
                                        {"#"},
                                        {"3"},
                                        {"none", {2, 0}}};
  const ScratchFolder folder;
  const Fit rest = fit_of(variables, {record_of(1)}, StopReason::deadline);
  const Fit fit =
      fit_of(variables, {record_of(0), record_of(2), record_of(10)}, StopReason::deadline, {rest})
          .with_findings({"Warning: x = \"1\", 2%;\n  Try. "});
  EXPECT_EQ(write_stan_csv(folder.path(), fit), folder.path());
  const Fit read = read_fit(folder.path());
  expect_same(read, fit);
  ASSERT_EQ(read.surplus().size(), 1);
  expect_same(read.surplus()[0], rest);
  EXPECT_EQ(write_stan_csv(folder.path(), fit), folder / "stopped-1");
}

TEST(ReadFit, AFitWithoutStatisticsRoundTrips) {
  const ScratchFolder folder;
  write_stan_csv(folder.path(), fit_of({{"a", {2}}, {"b"}}, {{}, {}}), {.sites = {"a"}});
  expect_same(read_fit(folder.path()), fit_of({{"a", {2}}}, {{.id = 0}, {.id = 1}}));
}

TEST(ReadFit, FilesStateTheRunsOwnSettingsOrNone) {
  const ScratchFolder folder;
  const Fit bare = fit_of({{"a"}}, {record_of(0)});
  const std::string file = write_stan_csv(folder.path(), bare) + "/chain-1.csv";
  for (const char* invented : {"seed", "delta", "num_warmup = 1", "engine"}) {
    EXPECT_THAT(contents_of(file), ::testing::Not(::testing::HasSubstr(invented)));
  }
  const Fit known = bare.with_settings({42, 250, 5, 3, 0.95, 12, "my kernel", "stan"});
  expect_same(read_fit(write_stan_csv(folder.path(), known)), known);
  for (const char* stated : {" seed = 42", "num_warmup = 250", "num_samples = 5", "delta = 0.95"}) {
    EXPECT_THAT(contents_of(file), ::testing::HasSubstr(stated));
  }
}

TEST(ReadFit, AnApproximationRoundTrips) {
  const ScratchFolder folder;
  const Approximation made{"SVI, of a kind",
                           (arange(40) / 3).to_vector(),
                           true,
                           -1.5,
                           HUGE_VAL,
                           {},
                           {"Warning: Pareto k is high.\n  Try NUTS."}};
  const Fit fit = fit_of({{"a"}}, {{}}).with_approximation(made);
  const Approximation read = read_fit(write_stan_csv(folder.path(), fit)).approximation().value();
  const auto parts = [](const Approximation& a) {
    return std::tie(a.method, a.losses, a.noisy_losses, a.log_evidence, a.pareto_k, a.warnings);
  };
  EXPECT_EQ(parts(read), parts(made));
}

TEST(ReadFit, ReadsBothVersions) {
  const Fit first = parse(replaced(replaced(golden, "mu,", "\"mu.a,b\","), "= mu", "= mu.a%2Cb"));
  EXPECT_EQ(first.variables()[0].name, "mu.a,b");
  const Fit second = parse(contents_of(TRACERY_TESTS_DIR "/io/golden/stan_csv_2.csv"));
  EXPECT_EQ(second.variables()[0].name, "mu.0");
  EXPECT_EQ(second.settings(), first.settings());
  EXPECT_EQ(second.chains()[0].bfmi, 0.25);
  EXPECT_THAT(second.findings(),
              ElementsAre("Warning: R-hat is above 1.01 for a, b.\n  Try more."));
}

TEST(ReadFit, ReadsTheGoldenFile) {
  const Fit fit = parse(golden);
  EXPECT_THAT(fit["m"][0][0].to_vector(), ElementsAre(11, 12, 13, 21, 22, 23));
  EXPECT_THAT(fit["n"].integers(), ElementsAre(100000, -5000000000));
  EXPECT_TRUE(std::isnan(fit["mu"].reals()[1]));
  EXPECT_TRUE(std::signbit(fit["m"][0][1][1][0].item()));
  EXPECT_THAT(fit.variables()[1].dims[0].labels, ElementsAre("St. Paul's", "B"));
  EXPECT_EQ(fit.chains()[0].divergences, 2);
  EXPECT_THAT([&] { parse(replaced(golden, "format = 1", "format = 3")); },
              fails_with("line 1", "newer"));
}

TEST(ReadFit, ReadsWhatASpreadsheetSaved) {
  const Fit clean = parse(golden);
  expect_same(parse("\xEF\xBB\xBF" + replaced(golden, "\n", ",,\r\n,,\r\n")), clean);
  expect_same(parse("\"" + replaced(replaced(golden, ",", "\",\""), "\n", "\"\n\"") + "\""), clean);
  expect_same(parse(replaced(golden, ",", "\t")), clean);
  expect_same(parse(replaced(golden, "lp__,accept_stat__", "LP__,Accept_Stat__")), clean);
  std::string german = "sep=;\n";
  std::istringstream lines(replaced(golden, ",", ";"));
  for (std::string line; std::getline(lines, line);) {
    german += (line.starts_with('-') ? replaced(line, ".", ",") : line) + '\n';
  }
  expect_same(parse(german), clean);
  EXPECT_THAT([&] { parse(replaced(german, "9,25E0", "9.250")); },
              fails_with("line 29", "decimal mark"));
}

TEST(ReadFit, NamesTheLineAndCauseOfDamage) {
  const auto with = [](const std::string& from, const std::string& to) {
    return [=] { parse(replaced(golden, from, to)); };
  };
  EXPECT_THAT(with("1.1E1", "x"), fails_with("'a.csv', line 28", "'m.1.1' holds \"x\""));
  EXPECT_THAT(with(",100000", ",0.5"), fails_with("line 28", "'n.1' holds 0.5"));
  EXPECT_THAT(with(",100000", ""), fails_with("line 28", "14 cells"));
  EXPECT_THAT(with("m.2.2", "other"), fails_with("line 23", "'m.2.2' is missing"));
  EXPECT_THAT(with("m.2.2", "mu"), fails_with("two columns are named 'mu'"));
  EXPECT_THAT(with("thin = 2", "thin = 0"), fails_with("line 8", "whole number from 1"));
  EXPECT_THAT(with("thin = 2", "thin = 1"), fails_with("has 2 draws", "promise 4"));
  EXPECT_THAT(with("axis = 3", "axis = 9000000000000000000"), fails_with("over the limit"));
  EXPECT_THAT(with("27s B", "27s"), fails_with("a.csv", "labels of 'm'"));
  EXPECT_THAT(with("lp__", "Lp"), fails_with("line 23", "no column lp__"));
  EXPECT_THAT([] { parse("x,y\n1,2\n"); }, fails_with("not a Stan CSV"));
  EXPECT_THAT([] { parse("lp__,x,.chain\n1,2,1\n"); }, fails_with("pooled chains"));
  for (std::size_t size = 0; size + 1 < golden.size(); size += 3) {
    EXPECT_THAT([&] { parse(golden.substr(0, size)); }, fails_with("'a.csv', line ")) << size;
  }
}

const std::string cmdstan = R"(# model = m_model
# method = sample (Default)
#     num_samples = 3
#     num_warmup = 2
#     save_warmup = true
#     thin = 2
#             max_depth = 3
#         metric_file =  (Default)
# id = 1 (Default)
lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,m.1.1,m.2.1,m.1.2,m.2.2,z.real,v.2
-9,0.1,1,1,1,1,9,0,0,0,0,0,0
# Adaptation terminated
# Step size = 0.5
# Elements of inverse mass matrix:
# 2, 0.1
# 0.1, 3
-1,0.9,0.5,3,7,0,2,11,21,12,22,-nan,+inf
-2,0.8,0.5,2,3,1,3,1,3,2,4,5,1e-3
# 
#  Elapsed Time: 0.5 seconds (Warm-up)
#                1.5 seconds (Sampling)
#                2 seconds (Total)
)";

TEST(ReadFit, ReadsCmdStansDraws) {
  const Fit fit = parse(cmdstan);
  EXPECT_EQ(fit.variables(), (std::vector<Variable>{{"m", {2, 2}}, {"z.real"}, {"v.2"}}));
  EXPECT_THAT(fit["m"].to_vector(), ElementsAre(11, 12, 21, 22, 1, 2, 3, 4));
  const ChainRecord& chain = fit.chains()[0];
  EXPECT_THAT(chain.adaptation.inverse_metric, ElementsAre(2, 3));
  EXPECT_THAT((std::vector{chain.transitions, chain.leapfrog_steps, chain.divergences,
                           chain.depth_limited}),
              ElementsAre(2, 10, 1, 1));
  EXPECT_EQ(chain.sampling_seconds, 1.5);
  EXPECT_EQ(parse(replaced(cmdstan, "# Adaptation terminated\n", "")).draws_per_chain(), 2);
  for (const char* end : {"-2,0.8", ",5,1e-3", "e-3"}) {
    EXPECT_THAT([&] { parse(cmdstan.substr(0, cmdstan.find(end))); }, fails_with("cut short"));
  }
}

TEST(ReadFit, RefusesOtherStanFilesThatAreCutShort) {
  const std::string rstan =
      "# Sample generated by Stan\n# seed=3\n# chain_id=2\n# iter=7\n# warmup=2\n# save_warmup=1\n"
      "# thin=2\n# max_treedepth=4\nlp__,accept_stat__,stepsize__,treedepth__,x\n0,1,1,1,99\n"
      "0,1,1,4,11\n0,1,1,1,22\n0,1,1,1,33\n";
  const Fit fit = parse(rstan);
  EXPECT_THAT(fit["x"].to_vector(), ElementsAre(11, 22, 33));
  EXPECT_EQ(fit.chains()[0].id, 1);
  EXPECT_EQ(fit.chains()[0].depth_limited, 1);
  EXPECT_EQ(fit.settings().seed, 3);
  const std::string laplace = "# method = laplace\n# draws = 2\nlog_p__,x\n0,11\n0,22\n";
  EXPECT_EQ(parse(laplace).approximation().value().method, "Stan's laplace");
  for (const std::string& whole : {rstan, laplace}) {
    for (std::size_t size = whole.find("11\n") + 1; size < whole.size(); ++size) {
      EXPECT_THAT([&] { parse(whole.substr(0, size)); }, fails_with("cut short")) << size;
    }
  }
}

TEST(ReadFit, ReadsCmdStansOtherMethods) {
  const auto draws = [](const std::string& method, const std::string& table) {
    const Fit fit = parse("# method = " + method + "\n" + table);
    EXPECT_TRUE(fit.chains()[0].stats.empty());
    EXPECT_EQ(fit.variables().size(), 1);
    return fit["x"].to_vector();
  };
  EXPECT_THAT(draws("sample\n# save_warmup = 1", "lp__,accept_stat__,x\n0,0,1\n0,0,2\n"),
              ElementsAre(1, 2));
  EXPECT_THAT(draws("optimize", "lp__,x\n-2,1\n-1,2\n"), ElementsAre(2));
  EXPECT_THAT(draws("variational", "lp__,log_p__,x\n# eta = 1\n0,0,1\n0,-1,2\n"), ElementsAre(2));
  EXPECT_THAT(draws("laplace", "log_p__,log_q__,x\n-1,-1,3\n"), ElementsAre(3));
  EXPECT_THAT(draws("generate_quantities", "x\n1\n2\n"), ElementsAre(1, 2));
}

TEST(ReadFit, FindsTheChainsInAFolder) {
  const ScratchFolder folder;
  const auto read = [&] { return read_fit(folder.path()); };
  folder.write("data.csv", "x,y\n1,2\n");
  EXPECT_THAT(read, fails_with("no finished Stan CSV file"));
  const std::string partial = folder.write("chain-1.csv.partial", golden);
  EXPECT_THAT(read, fails_with("chain-1.csv.partial", "killed"));
  EXPECT_THAT([&] { read_fit(partial); }, fails_with("killed"));

  folder.write("run_10.csv", replaced(cmdstan, ",11,", ",10,"));
  folder.write("run_2.csv", cmdstan);
  EXPECT_THAT(read()["m"].to_vector()[8], 10);
  const auto with_third = [&](const std::string& text) {
    folder.write("run_3.csv", text);
    return read;
  };
  EXPECT_THAT(with_third(cmdstan), fails_with("run_3.csv", "the same draws"));
  EXPECT_THAT(with_third(""), fails_with("run_3.csv", "no header"));
  EXPECT_THAT(with_third(golden),
              fails_with("run_2.csv", "run_3.csv", "'m' of shape [2, 2]", "'mu'"));
  EXPECT_THAT(with_third(replaced(replaced(cmdstan, "samples = 3", "samples = 1"), "-2,0.8", "#")),
              fails_with("2 and 1 draws"));
  EXPECT_THAT([&] { read_fit(folder / "none"); }, fails_with("none", "No such file"));
}

TEST(ReadFit, RefusesAFilePastTheLimitAtOnce) {
  const ScratchFolder folder;
  const std::string file = folder.write("huge.csv", "");
  std::filesystem::resize_file(file, detail::max_stan_csv_bytes + 1);
  EXPECT_THAT([&] { read_fit(file); }, fails_with("over the limit"));
}

}  // namespace
}  // namespace tracery::read_fit_test
