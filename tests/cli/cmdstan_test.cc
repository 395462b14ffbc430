// The folder of `tracery cmdstan`, used through make and a shell as its clients use it.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <tracery/core/ops.h>
#include <tracery/io/read_fit.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "helpers/scratch_folder.h"
#include "io/cmdstan_csv.h"

namespace tracery::cli::cmdstan_test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using testing::contents_of;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;
using Json = nlohmann::json;
using Words = std::vector<std::string>;

// mu ~ Normal(3, 1) and log(tau) ~ Normal(0, 0.5), with or without data.
constexpr const char* two_parameters = R"(
parameters { real mu; real<lower=0> tau; }
transformed parameters { real twice = 2 * mu; }
model { mu ~ normal(3, 1); tau ~ lognormal(0, 0.5); }
generated quantities { real noisy = normal_rng(mu, 0.1); int is_high = mu > 3; }
)";

std::string quoted(const std::string& word) {
  std::string result = "'";
  for (const char c : word) result += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return result + "'";
}

double mean_of(const std::vector<double>& numbers) {
  return std::reduce(numbers.begin(), numbers.end()) / static_cast<double>(numbers.size());
}

class CmdStanFolder : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(make_folder("stan"), 0) << printed; }

  int shell(const std::string& command) {
    const std::string line = "cd " + quoted(folder.path()) +
                             " && unset MAKEFLAGS STAN_NUM_THREADS && (" + command +
                             ") >printed 2>&1";
    const int status = std::system(line.c_str());
    printed = contents_of(folder / "printed");
    return WEXITSTATUS(status);
  }
  int make_folder(const std::string& name) {
    return shell(quoted(TRACERY_BUILD_DIR "/tracery") + " cmdstan " + name);
  }
  int make(const std::string& model, const std::string& variables = "") {
    return shell("make -C stan " + quoted(folder / model) + ' ' + variables);
  }
  void build(const std::string& program) {
    folder.write("m.stan", program);
    ASSERT_EQ(make("m"), 0) << printed;
  }
  void run(const std::string& arguments) {
    const std::string seed = arguments.find("seed=") == std::string::npos ? " random seed=1" : "";
    EXPECT_EQ(shell("./m " + arguments + seed), 0) << printed;
  }
  std::string failure_of(const std::string& command) {
    EXPECT_NE(shell(command), 0) << command;
    return printed;
  }

  Words header(const std::string& file = "output.csv") const {
    return detail::read_stan_csv_table(folder / file).header;
  }
  std::vector<double> column(const std::string& name,
                             const std::string& file = "output.csv") const {
    const auto [names, cells] = detail::read_stan_csv_table(folder / file);
    std::vector<double> numbers;
    const auto place = std::ranges::find(names, name);
    EXPECT_NE(place, names.end()) << name;
    for (std::size_t i = place - names.begin(); i < cells.size(); i += names.size())
      numbers.push_back(cells[i]);
    return numbers;
  }
  Json json(const std::string& file) const { return Json::parse(contents_of(folder / file)); }

  // That of `two_parameters` with its Jacobian, but for a constant.
  void expect_density_in(const std::string& name) const {
    const std::vector<double> mu = column("mu");
    const std::vector<double> tau = column("tau");
    std::vector<double> rest = column(name);
    for (std::size_t i = 0; i < rest.size(); ++i)
      rest[i] += std::pow(mu[i] - 3, 2) / 2 + 2 * std::pow(std::log(tau[i]), 2);
    EXPECT_THAT(std::vector(rest.begin() + 1, rest.end()), Each(DoubleNear(rest.back(), 1e-9)));
  }

  testing::ScratchFolder folder;
  std::string printed;
};

TEST_F(CmdStanFolder, ReplacesOnlyItsOwnFiles) {
  folder.write("stan/make/local", "STAN_THREADS=true\n");
  EXPECT_EQ(make_folder("stan"), 0) << printed;
  EXPECT_EQ(contents_of(folder / "stan/make/local"), "STAN_THREADS=true\n");
  EXPECT_THAT(contents_of(folder / "stan/makefile"), HasSubstr("\nCMDSTAN_VERSION := 2.39.0\n"));

  folder.write("stan/bin/stanc", "mine");
  EXPECT_EQ(make_folder("stan"), 1);
  EXPECT_THAT(printed, HasSubstr("bin/stanc' was not made by tracery cmdstan"));
  EXPECT_EQ(contents_of(folder / "stan/bin/stanc"), "mine");

  fs::create_directory(folder / "real");
  folder.write("real/makefile", "CMDSTAN_VERSION := 2.39.0\n");
  EXPECT_EQ(make_folder("real"), 1);
  EXPECT_EQ(make_folder("real/makefile"), 1);
  EXPECT_EQ(contents_of(folder / "real/makefile"), "CMDSTAN_VERSION := 2.39.0\n");
  EXPECT_FALSE(fs::exists(folder / "real/bin"));
}

TEST_F(CmdStanFolder, AWrongProgramFailsToBuild) {
  folder.write("m.stan", "parameters { real mu; }\nmodel { mu ~ normal(centre, 1); }\n");
  EXPECT_NE(make("m", "STANCFLAGS+=--filename-in-msg=shown.stan"), 0);
  EXPECT_THAT(printed, AllOf(HasSubstr("shown.stan:2"), HasSubstr("centre")));
  EXPECT_FALSE(fs::exists(folder / "m"));
}

TEST_F(CmdStanFolder, AnExecutableKeepsTheTextItWasBuiltFrom) {
  fs::create_directory(folder / "my parts");
  folder.write("my parts/step.stan", "total += 2;\n#include inner.stan\n// no line end");
  folder.write("my parts/inner.stan", "total += 0.5;");
  folder.write("m.stan",
               "// #include none\n/*\n#include none */\ngenerated quantities { real total = 0;\n"
               "#include \"step.stan\"\n#include <step.stan>\nprint(\"#include none\"); }\n");
  for (const std::string& path : {folder / "my\\ parts", "'" + folder / "my parts'"}) {
    fs::remove(folder / "m");
    ASSERT_EQ(make("m", quoted("STANCFLAGS += --include-paths=" + path + " --name='own_model'")), 0)
        << printed;
  }
  fs::remove_all(folder / "my parts");
  fs::remove(folder / "m.stan");
  run("sample num_samples=2 algorithm=fixed_param");
  EXPECT_THAT(column("total"), ElementsAre(5, 5));
  EXPECT_THAT(contents_of(folder / "output.csv"), HasSubstr("# model = own_model\n"));
}

TEST_F(CmdStanFolder, PathsAndProgramsStayText) {
  const std::string odd = "it's \"a\" $(touch made) `touch made`; 5% #é*";
  fs::create_directory(folder / odd);
  folder.write(odd + "/part.stan", "real x = 4; // '\n/*\nEOF\n$(touch made)\n' */");
  folder.write(odd + "/m\n.stan", "generated quantities {\n#include part.stan\n}");
  const std::string flags = "STANCFLAGS+=--name=$(shell\\ touch\\ made)";
  ASSERT_EQ(make(odd + "/m\n", quoted(flags)), 0) << printed;
  ASSERT_EQ(
      shell(quoted(folder / odd + "/m\n") +
            " sample num_samples=1 algorithm=fixed_param output file=" + quoted(odd + "/o\n.csv")),
      0)
      << printed;
  EXPECT_THAT(column("x", odd + "/o\n.csv"), ElementsAre(4));
  EXPECT_THAT(contents_of(folder / odd + "/o\n.csv"), HasSubstr("# model = $(shell touch made)\n"));
  EXPECT_FALSE(fs::exists(folder / "made") || fs::exists(folder / "stan/made"));
}

TEST_F(CmdStanFolder, MakeTakesThreadsAndRefusesTheRest) {
  build(two_parameters);
  shell("./m info");
  EXPECT_THAT(printed,
              AllOf(HasSubstr("stan_version_minor = 39"), HasSubstr("STAN_THREADS=false")));
  ASSERT_EQ(make("m", "STAN_THREADS=TRUE"), 0) << printed;
  shell("./m info");
  EXPECT_THAT(printed, HasSubstr("STAN_THREADS=true"));

  EXPECT_NE(make("m", "STAN_OPENCL=TRUE"), 0);
  EXPECT_THAT(printed, HasSubstr("STAN_OPENCL is not supported"));
  EXPECT_NE(make("m", "STANCFLAGS+=--warn-pedantic"), 0);
  EXPECT_THAT(printed, HasSubstr("--warn-pedantic is not supported"));
  folder.write("stan/make/local", "STANCFLAGS += --O1\n");
  shell("cd stan && make -s print-STANCFLAGS");
  EXPECT_EQ(printed, "STANCFLAGS = --O1\n");
  folder.write("stan/make/local", "CXXFLAGS += -O3\n");
  EXPECT_NE(make("m"), 0);
  EXPECT_THAT(printed, HasSubstr("CXXFLAGS is not supported"));
}

TEST_F(CmdStanFolder, StancDescribesTheVariables) {
  folder.write("m.stan",
               std::string("data { array[2] int n; tuple(int, vector[2]) t; }") + two_parameters);
  ASSERT_EQ(shell("stan/bin/stanc --info m.stan"), 0) << printed;
  const Json info = Json::parse(printed);
  EXPECT_EQ(info["inputs"]["n"], Json::parse(R"({"type": "int", "dimensions": 1})"));
  EXPECT_EQ(info["inputs"]["t"]["type"][1], Json::parse(R"({"type": "real", "dimensions": 1})"));
  EXPECT_EQ(info["parameters"].size(), 2);
  EXPECT_TRUE(info["transformed parameters"].contains("twice"));
  EXPECT_EQ(info["generated quantities"]["is_high"]["type"], "int");
  EXPECT_THAT(failure_of("stan/bin/stanc --auto-format m.stan"), HasSubstr("--auto-format is not"));
  EXPECT_THAT(failure_of("stan/bin/stanc --o=m.stan m.stan"), HasSubstr("would write over"));
}

TEST_F(CmdStanFolder, RefusesArgumentsByName) {
  build(two_parameters);
  for (const std::string words :
       {"sample algorithm=hmc stepsize_jitter=0.5", "sample algorithm=hmc engine=static",
        "sample output diagnostic_file=d.csv", "sample opencl", "optimize algorithm=newton",
        "optimize algorithm=lbfgs tol_obj=0.1", "optimize save_iterations=true",
        "variational eta=0.5", "variational adapt iter=9", "pathfinder save_single_paths=true"}) {
    EXPECT_THAT(failure_of("./m " + words),
                HasSubstr("Error: " + words.substr(words.rfind(' ') + 1) + " is not supported"));
  }
  EXPECT_THAT(failure_of("./m sample delta=0.9"), HasSubstr("'delta=0.9' is unknown, or out of"));
  EXPECT_THAT(failure_of("./m sample adapt delta=1"),
              HasSubstr("delta must be above 0 and below 1"));
  EXPECT_THAT(failure_of("./m sample thin=1.5"), HasSubstr("thin must be a whole number"));
  EXPECT_THAT(failure_of("./m sample optimize"), HasSubstr("method is given twice"));
  EXPECT_THAT(failure_of("./m id=2"), HasSubstr("name a method"));
  EXPECT_FALSE(fs::exists(folder / "output.csv"));
  folder.write("d.json", "{}");
  EXPECT_THAT(failure_of("./m sample data file=d.json output file=d.json"),
              HasSubstr("write over"));
}

TEST_F(CmdStanFolder, ColumnsAreInStansOrder) {
  build(R"(generated quantities {
    matrix[2, 2] m = [[1, 2], [3, 4]];
    vector[0] none;
    array[2] tuple(int, vector[2]) t = {(5, [6, 7]'), (8, [9, 10]')};
  })");
  run("sample num_samples=1 algorithm=fixed_param output sig_figs=3");
  EXPECT_THAT(contents_of(folder / "output.csv"),
              HasSubstr("\nlp__,accept_stat__,m.1.1,m.2.1,m.1.2,m.2.2,t.1:1,t.1:2.1,t.1:2.2,t.2:1,"
                        "t.2:2.1,t.2:2.2\n0,0,1,3,2,4,5,6,7,8,9,10\n"));
}

TEST_F(CmdStanFolder, TuplesGoByColumnsToo) {
  build(R"(
    parameters { array[2, 2] tuple(real, real) p; }
    model { for (i in 1:2) for (j in 1:2) { p[i, j].1 ~ normal(0, 1); p[i, j].2 ~ normal(0, 1); } }
    generated quantities { real one = p[1, 2].2; })");
  run("sample num_samples=2 output file=draws.csv");
  EXPECT_THAT(contents_of(folder / "draws.csv"),
              HasSubstr(",p.1.1:1,p.1.1:2,p.2.1:1,p.2.1:2,p.1.2:1,"));
  run("generate_quantities fitted_params=draws.csv");
  EXPECT_EQ(column("one"), column("p.1.2:2", "draws.csv"));
  folder.write("i.json", R"({"p": [[{"1": 1, "2": 2}, {"1": 3, "2": 4}],
                                   [{"1": 5, "2": 6}, {"1": 7, "2": 8}]]})");
  run("sample algorithm=fixed_param num_samples=1 init=i.json");
  EXPECT_THAT(column("one"), ElementsAre(4));
}

TEST_F(CmdStanFolder, ChainsDependOnTheirIdAlone) {
  build(two_parameters);
  run("sample num_chains=2 id=4 num_threads=2 output refresh=1000");
  EXPECT_THAT(printed, AllOf(HasSubstr("Chain [5] Iteration: 1001 / 2000 [ 50%]  (Sampling)\n"),
                             HasSubstr("Chain [4] Iteration: 2000 / 2000 [100%]"),
                             Not(HasSubstr(" 100 / ")), HasSubstr("seconds (Total)")));
  run("sample id=5");
  EXPECT_EQ(column("noisy"), column("noisy", "output_5.csv"));
  EXPECT_NE(column("mu"), column("mu", "output_4.csv"));
  EXPECT_THAT(header(),
              ElementsAre("lp__", "accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__",
                          "divergent__", "energy__", "mu", "tau", "twice", "noisy", "is_high"));
  EXPECT_NEAR(mean(read_fit(folder / "output.csv")["mu"]).item(), 3, 0.2);
  expect_density_in("lp__");
}

TEST_F(CmdStanFolder, SavesThinnedWarmup) {
  build(two_parameters);
  run("sample num_warmup=100 num_samples=50 thin=3");
  const std::vector<double> later = column("noisy");
  run("sample num_warmup=100 num_samples=50 thin=3 save_warmup=1");
  const std::vector<double> all = column("noisy");
  ASSERT_EQ(all.size(), 34 + 17);
  EXPECT_EQ(std::vector(all.begin() + 34, all.end()), later);
  EXPECT_EQ(read_fit(folder / "output.csv").draws_per_chain(), 17);
  expect_density_in("lp__");
  run("sample num_warmup=100 num_samples=0 save_warmup=1");
  EXPECT_EQ(column("mu").size(), 100);
}

TEST_F(CmdStanFolder, StartsWhereItIsTold) {
  build(two_parameters);
  folder.write("i_1.json", R"({"mu": 7, "tau": 2, "twice": 0})");
  folder.write("i_2.json", R"({"mu": -7})");
  run("sample num_samples=3 num_chains=2 algorithm=fixed_param init=i.json");
  EXPECT_THAT(column("twice", "output_1.csv"), ElementsAre(14, 14, 14));
  EXPECT_THAT(column("mu", "output_2.csv"), Each(-7));
  const std::vector<double> noisy = column("noisy", "output_1.csv");
  EXPECT_EQ(std::set(noisy.begin(), noisy.end()).size(), 3);
  run("sample num_samples=1 algorithm=fixed_param init=0");
  EXPECT_THAT(column("tau"), ElementsAre(1));
  run("sample num_samples=1 num_warmup=0 algorithm=hmc stepsize=1e-9 init=i_2.json");
  EXPECT_THAT(column("mu"), ElementsAre(DoubleNear(-7, 1e-3)));

  build("parameters { real x; } model { target += log(x - 1); x ~ normal(0, 1); }");
  EXPECT_THAT(failure_of("./m sample init=0.5"),
              HasSubstr("init=0.5 gives no finite starting point"));
}

TEST_F(CmdStanFolder, KeepsAGivenStepSizeAndMetric) {
  build(two_parameters);
  const std::string start = "sample adapt engaged=0 save_metric=1 algorithm=hmc stepsize=0.375 ";
  folder.write("diag.json", R"({"inv_metric": [1.5, 0.25]})");
  run(start + "metric_file=diag.json");
  EXPECT_THAT(column("stepsize__"), Each(0.375));
  EXPECT_EQ(json("output_metric.json")["inv_metric"], Json({1.5, 0.25}));

  folder.write("dense.json", R"({"inv_metric": [[1, 0.2], [0.2, 0.25]]})");
  run(start + "metric=dense_e metric_file=dense.json");
  EXPECT_THAT(json("output_metric.json")["inv_metric"][1].get<std::vector<double>>(),
              Pointwise(DoubleNear(1e-12), {0.2, 0.25}));
  EXPECT_NEAR(mean_of(column("mu")), 3, 0.25);
  folder.write("dense.json", R"({"inv_metric": [[1, 2], [2, 1]]})");
  EXPECT_THAT(failure_of("./m " + start + "metric=dense_e metric_file=dense.json"),
              HasSubstr("positive definite"));
}

TEST_F(CmdStanFolder, AdaptsAsItIsAsked) {
  build(two_parameters);
  std::set<double> step_sizes;
  const Words options{"window=25",      "window=40",  "init_buffer=9",
                      "term_buffer=99", "gamma=0.1",  "kappa=0.9",
                      "t0=20",          "delta=0.95", "algorithm=hmc metric=unit_e"};
  for (const std::string& option : options) {
    run("sample num_samples=1 adapt save_metric=1 " + option + " output save_cmdstan_config=1");
    step_sizes.insert(column("stepsize__")[0]);
  }
  EXPECT_EQ(step_sizes.size(), options.size());
  EXPECT_EQ(json("output_metric.json")["inv_metric"], Json({1, 1}));
  EXPECT_EQ(json("output_config.json")["method"]["sample"]["num_samples"], 1);
}

TEST_F(CmdStanFolder, FindsTheModeAndItsNormal) {
  build(two_parameters);
  run("optimize");
  EXPECT_THAT(printed, HasSubstr("Optimization terminated normally"));
  EXPECT_THAT(column("tau"), ElementsAre(DoubleNear(std::exp(-0.25), 1e-5)));
  run("optimize jacobian=1 output file=mode.csv");
  EXPECT_THAT(column("tau", "mode.csv"), ElementsAre(DoubleNear(1, 1e-5)));
  run("laplace mode=mode.csv draws=500");
  EXPECT_EQ(column("mu").size(), 500);
  expect_density_in("log_p__");
  EXPECT_NEAR(column("log_q__")[0] - column("log_q__")[1],
              column("log_p__")[0] - column("log_p__")[1], 1e-4);
  run("optimize iter=1 init=9");
  EXPECT_THAT(column("converged__"), ElementsAre(40));

  build("parameters { real x; } model { target += x; }");
  EXPECT_THAT(failure_of("./m optimize"), HasSubstr("Optimization terminated with error"));
}

TEST_F(CmdStanFolder, FitsVariationalAndPathfinder) {
  build(two_parameters);
  run("variational algorithm=fullrank output_samples=200");
  ASSERT_EQ(column("mu").size(), 201);
  EXPECT_NEAR(column("mu")[0], 3, 0.1);
  expect_density_in("log_p__");
  run("variational iter=10");
  EXPECT_THAT(printed, HasSubstr("may not have converged"));

  run("pathfinder num_psis_draws=300");
  EXPECT_EQ(column("mu").size(), 300);
  EXPECT_NEAR(mean_of(column("mu")), 3, 0.25);
  expect_density_in("lp__");
  run("pathfinder num_paths=2 num_draws=2 psis_resample=0");
  EXPECT_EQ(column("mu").size(), 4);
}

// These methods fit a funnel in other coordinates, which must not show.
TEST_F(CmdStanFolder, ReportsDensitiesInTheProgramsCoordinates) {
  build(R"(
    parameters { real<lower=0> tau; vector[8] theta; }
    model { tau ~ lognormal(0, 1); theta ~ normal(0, tau); })");
  for (const auto& [method, name] : {std::pair{"pathfinder num_psis_draws=5", "lp__"},
                                     std::pair{"variational output_samples=5", "log_p__"}}) {
    run(method);
    run("log_prob constrained_params=output.csv output file=lp.csv");
    EXPECT_NEAR(column(name).back(), column("lp__", "lp.csv").back(), 1e-9) << method;
  }
}

TEST_F(CmdStanFolder, SamplesAProgramWithNothingRandom) {
  build("generated quantities { real x = 4; }");
  run("sample num_samples=2");
  EXPECT_THAT(column("x"), ElementsAre(4, 4));
}

TEST_F(CmdStanFolder, GeneratesQuantitiesFromEarlierDraws) {
  build(two_parameters);
  folder.write("draws.csv", "lp__,tau,mu\n0,1,-20\n0,0,20\n0,0,20\n");
  run("generate_quantities fitted_params=draws.csv");
  EXPECT_THAT(header(), ElementsAre("noisy", "is_high"));
  EXPECT_THAT(column("noisy"), Pointwise(DoubleNear(1), {-20, 20, 20}));
  EXPECT_NE(column("noisy")[1], column("noisy")[2]);
  folder.write("draws.csv", "lp__,mu\n0,1\n");
  EXPECT_THAT(failure_of("./m generate_quantities fitted_params=draws.csv"),
              HasSubstr("no column tau"));
}

TEST_F(CmdStanFolder, GivesTheLogDensityAndItsGradient) {
  build(two_parameters);
  folder.write("u.json", R"({"params_r": [[3, 0], [1, 1]]})");
  run("log_prob unconstrained_params=u.json");
  EXPECT_THAT(header(), ElementsAre("lp__", "g_mu", "g_tau"));
  EXPECT_NEAR(column("lp__")[0] - column("lp__")[1], 4, 1e-12);
  EXPECT_THAT(column("g_tau"), Pointwise(DoubleNear(1e-12), {0, -4}));
  folder.write("c.json", R"({"mu": 1, "tau": 1})");
  run("log_prob constrained_params=c.json jacobian=0");
  EXPECT_THAT(column("g_mu"), ElementsAre(DoubleNear(2, 1e-12)));
  EXPECT_THAT(column("g_tau"), ElementsAre(DoubleNear(-1, 1e-12)));
  run("diagnose init=c.json");
  EXPECT_THAT(printed, HasSubstr("finite diff"));
  folder.write("u.json", R"({"params_r": [1]})");
  EXPECT_THAT(failure_of("./m log_prob unconstrained_params=u.json"), HasSubstr("2 unconstrained"));
}

TEST_F(CmdStanFolder, SummarisesWithStansNames) {
  folder.write("a.csv", "lp__,v.1,v.2,t.2:1\n0,1,10,0\n0,2,20,0\n0,3,30,0\n0,6,40,0\n");
  ASSERT_EQ(shell("stan/bin/stansummary '--percentiles= 50' -s 4 --csv_filename=s.csv a.csv"), 0)
      << printed;
  EXPECT_THAT(
      contents_of(folder / "s.csv"),
      AllOf(HasSubstr("name,Mean,MCSE,StdDev,MAD,50%,ESS_bulk,"), HasSubstr("\n\"v[2]\",25,"),
            HasSubstr(",2.16,1.483,2.5,"), HasSubstr("\"t[2].1\"")));
  EXPECT_THAT(failure_of("stan/bin/stansummary -c s.csv a.csv"), HasSubstr("exists already"));
  EXPECT_THAT(failure_of("stan/bin/stansummary --autocorr=1 a.csv"),
              HasSubstr("--autocorr is not"));
  ASSERT_EQ(shell("stan/bin/stansummary -i 'v[1]' a.csv"), 0) << printed;
  EXPECT_THAT(printed, AllOf(HasSubstr("v[1]"), Not(HasSubstr("v[2]"))));

  build(two_parameters);
  run("sample num_chains=4");
  ASSERT_EQ(shell("stan/bin/diagnose output_?.csv"), 0) << printed;
  EXPECT_THAT(printed, HasSubstr("No problems"));
  run("sample num_chains=4 num_samples=50 adapt engaged=0 algorithm=hmc stepsize=30");
  ASSERT_EQ(shell("stan/bin/diagnose output_?.csv"), 0) << printed;
  EXPECT_THAT(printed, HasSubstr("diverge"));
}

}  // namespace
}  // namespace tracery::cli::cmdstan_test
