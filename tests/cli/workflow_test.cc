// A table is fitted, and the stored fit is summarised, converted and predicted from.
#include <gmock/gmock.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/io/read_fit.h>
#include <tracery/model/compile_model.h>

#include <sstream>

#include "helpers/scratch_folder.h"
#include "program.h"

namespace tracery::cli::workflow_test {
namespace {

using ::testing::AllOf;
using testing::contents_of;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::ScratchFolder;
using Words = std::vector<std::string>;

void groups(const Data& data, const std::string& plate_name) {
  const Array theta = plate(plate_name, std::ssize(data.labels("group")),
                            [] { return sample("theta", Normal(0, 50)); });
  deterministic("total", sum(theta));
  const Plate rows("row", data["y"].size());
  sample("y", Normal(theta[data["group"]], 0.1), {.obs = data["y"]});
}

class Workflow : public ::testing::Test {
 protected:
  int model_program(Words words) {
    words.insert(words.begin(), "groups");
    const auto compile = [&](const Data& data) { return compile_model([&] { model(data); }); };
    return run({.compile = compile, .model = model}, words, fresh_console());
  }
  int tool(Words words) {
    words.insert(words.begin(), "tracery");
    return run_tool(words, fresh_console());
  }
  int fit_with(Words words) {
    words.insert(words.end(),
                 {"--data", table, "--chains", "2", "--warmup", "60", "--draws", "30"});
    return model_program(words);
  }
  int predict_on(const std::string& text, Words words = {}) {
    words.insert(words.end(), {"--data", folder.write("new", text), "predict", "--fit", stored,
                               "--csv", folder / "predicted"});
    return model_program(words);
  }
  std::vector<double> predicted_means() const {
    return mean(read_fit(folder / "predicted")["y"], {0, 1}).to_vector();
  }
  Console fresh_console() {
    out.str("");
    err.str("");
    return {out, err};
  }

  std::function<void(const Data&)> model = [](const Data& data) { groups(data, "group"); };
  std::ostringstream out;
  std::ostringstream err;
  ScratchFolder folder;
  std::string table = folder.write("table.csv", "Group,y\nAsh,10\nElm\x1b[2J,20\nOak,30\n");
  std::string stored = folder / "fit";
};

auto near(double value) { return DoubleNear(value, 0.5); }

TEST_F(Workflow, ASavedProgramGivesTheModelsOwnDraws) {
  ASSERT_EQ(fit_with({"--csv", stored}), 0) << err.str();
  const std::string saved = folder / "groups.program";
  ASSERT_EQ(model_program({"export", "--data", table, "--program", saved}), 0) << err.str();
  ASSERT_EQ(tool({"sample", "--program", saved, "--chains", "2", "--warmup", "60", "--draws", "30",
                  "--csv", folder / "again"}),
            0)
      << err.str();
  EXPECT_THAT(out.str(), AllOf(HasSubstr("groups: 2 chains"), HasSubstr("theta[Oak]")));
  EXPECT_EQ(read_fit(folder / "again")["theta"].to_vector(), read_fit(stored)["theta"].to_vector());

  EXPECT_EQ(tool({"sample", "--program", table}), 1);
  EXPECT_THAT(err.str(), AllOf(HasSubstr(table), HasSubstr("not a saved program")));
  EXPECT_EQ(tool({"sample", "--program", saved, "--netcdf", saved}), 1);
  EXPECT_EQ(model_program({"export", "--data", table, "--program", table}), 1);
  EXPECT_EQ(tool({"sample"}), 2);
  EXPECT_EQ(model_program({"export"}), 2);
}

TEST_F(Workflow, ExportsCppWithAPrefixAndPassedData) {
  const std::string source = folder / "groups.cc";
  ASSERT_EQ(model_program({"export", "--data", table, "--cpp", source, "--prefix", "trees",
                           "--pass-data", "y"}),
            0)
      << err.str();
  EXPECT_THAT(contents_of(source), HasSubstr("double trees_log_density_given("));

  EXPECT_EQ(model_program({"export", "--data", table, "--cpp", source, "--prefix", "1st"}), 2);
  EXPECT_EQ(model_program({"export", "--data", table, "--program", source, "--prefix", "a"}), 2);
  EXPECT_EQ(model_program({"export", "--data", table, "--cpp", source, "--program", source}), 1);
  EXPECT_EQ(model_program({"export", "--data", table, "--cpp", source, "--pass-data", "z"}), 1);
  EXPECT_THAT(err.str(), HasSubstr("'z'"));
  EXPECT_THAT(contents_of(source), HasSubstr("trees_"));
}

TEST_F(Workflow, InspectsAModelAndASavedProgram) {
  table = folder.write("table.csv",
                       "Group,y\nOak,30\nAsh,10\nElm,20\nAsh,11\n");  // so that it needs a lookup
  const std::string page = folder / "page.html";
  const std::string profile = folder / "profile.pb.gz";
  ASSERT_EQ(model_program({"inspect", "--data", table, "--html", page, "--pprof", profile}), 0)
      << err.str();
  EXPECT_THAT(out.str(), AllOf(HasSubstr("theta"), HasSubstr("workflow_test.cc:")));
  EXPECT_THAT(contents_of(page), HasSubstr("groups: the log density"));
  EXPECT_EQ(contents_of(profile).substr(0, 2), "\x1f\x8b");
  EXPECT_EQ(model_program({"inspect", "--data", table, "--html", table}), 1);

  const std::string saved = folder / "groups.program";
  ASSERT_EQ(model_program({"export", "--data", table, "--program", saved}), 0) << err.str();
  ASSERT_EQ(tool({"inspect", "--program", saved, "--gradient", "--print"}), 0) << err.str();
  EXPECT_THAT(out.str(), AllOf(HasSubstr("scatter_add"), HasSubstr("workflow_test.cc:")));
  EXPECT_EQ(tool({"inspect"}), 2);
}

TEST_F(Workflow, ApproximationsGiveTheSameOutputs) {
  ASSERT_EQ(fit_with({"--csv", stored}), 0) << err.str();
  const std::vector<double> means = mean(read_fit(stored)["theta"], {0, 1}).to_vector();
  const std::string files = folder / "approximate";
  for (Words words : {Words{"svi"},
                      {"svi", "--guide", "low-rank", "--rank", "1"},
                      {"optimize"},
                      {"optimize", "--method", "laplace"},
                      {"optimize", "--method", "pathfinder"}}) {
    SCOPED_TRACE(words.back());
    words.insert(words.end(), {"--data", table, "--csv", files, "--netcdf", files + ".nc",
                               "--report", files + ".html"});
    ASSERT_EQ(model_program(words), 0) << err.str();
    EXPECT_THAT(out.str(),
                AllOf(HasSubstr("theta[Oak]"), HasSubstr("final loss"), Not(HasSubstr("R-hat"))));
    for (const std::string& file : {files, files + ".nc"}) {
      EXPECT_THAT(mean(read_fit(file)["theta"], {0, 1}).to_vector(),
                  ::testing::Pointwise(DoubleNear(0.1), means));
    }
  }
  EXPECT_EQ(model_program({"svi", "--guide", "normal"}), 2);
  EXPECT_THAT(err.str(), HasSubstr("delta, mean-field, low-rank or full-rank"));
  EXPECT_EQ(model_program({"svi", "--data", table, "--rank", "2"}), 2);
  EXPECT_EQ(model_program({"optimize", "--data", table, "--keep", "absent"}), 1);
}

TEST_F(Workflow, OtherKernelsRunAndResume) {
  const Words words{"--kernel", "hmc",          "--init",         "pathfinder", "--csv",
                    stored,     "--checkpoint", folder / "saved", "--resume"};
  ASSERT_EQ(fit_with(words), 0) << err.str();
  const Array first = read_fit(stored)["theta"];
  ASSERT_EQ(fit_with(words), 0) << err.str();
  EXPECT_THAT(out.str(), AllOf(HasSubstr("by hmc"), HasSubstr("Resuming")));
  EXPECT_EQ(read_fit(stored)["theta"].to_vector(), first.to_vector());
  Words other = words;
  other[1] = "random-walk";
  EXPECT_EQ(fit_with(other), 1);
  EXPECT_THAT(err.str(), HasSubstr("kernel was hmc"));
}

TEST_F(Workflow, AddsDiscreteStatesOnRequest) {
  EXPECT_EQ(fit_with({"--discrete", "draw"}), 1);
  EXPECT_THAT(err.str(), HasSubstr("{.enumerate = true}"));
  EXPECT_THAT(out.str(), Not(HasSubstr("chains")));

  model = [](const Data&) {
    const Array z = sample("z", Bernoulli(0.5).expand({2}), {.enumerate = true});
    sample("y", Normal(sample("mu", Normal(0, 0.1)) + 9 * z, 1), {.obs = array({9.0, 0.0})});
  };
  ASSERT_EQ(fit_with({"--discrete", "draw", "--keep", "z", "--csv", stored}), 0) << err.str();
  EXPECT_THAT(mean(read_fit(stored)["z"], {0, 1}).to_vector(), ElementsAre(1, 0));
  ASSERT_EQ(model_program({"optimize", "--discrete", "most-probable", "--csv", stored}), 0)
      << err.str();
  EXPECT_THAT(read_fit(stored)["z"].to_vector(), ElementsAre(1, 0));
  ASSERT_EQ(fit_with({"--netcdf", folder / "summed.nc", "--report", folder / "summed.html"}), 0)
      << err.str();
}

TEST_F(Workflow, SummaryPrintsWhatTheRunDid) {
  ASSERT_EQ(fit_with({"--csv", stored, "--max-tree-depth", "1"}), 0) << err.str();
  std::string printed = out.str().substr(out.str().find('\n'));
  const std::size_t times = printed.find("Time:");
  printed.erase(times, printed.find("\nWarning") - times);
  EXPECT_THAT(printed, AllOf(HasSubstr("theta[Ash]"), HasSubstr("theta[Elm\\x1b[2J]"),
                             Not(HasSubstr("\x1b")), HasSubstr("depth limit of 1")));
  ASSERT_EQ(tool({"summary", stored}), 0) << err.str();
  EXPECT_EQ(out.str(), "groups: 2 chains of 30 draws" + printed);
  ASSERT_EQ(
      tool({"summary", stored + "/chain-2.csv", stored + "/chain-1.csv", "--csv", folder / "copy"}),
      0)
      << err.str();
  EXPECT_EQ(contents_of(folder / "copy/chain-2.csv"), contents_of(stored + "/chain-2.csv"));
  ASSERT_EQ(tool({"summary", "--keep", "total", stored}), 0) << err.str();
  EXPECT_THAT(out.str(), AllOf(HasSubstr("total"), Not(HasSubstr("theta[")),
                               HasSubstr("theta, which is not kept")));
}

TEST_F(Workflow, TheToolExplainsItself) {
  EXPECT_EQ(tool({"--version"}), 0);
  EXPECT_THAT(out.str(), ::testing::MatchesRegex("Tracery [0-9.]+\n"));
  EXPECT_EQ(tool({"--help"}), 0);
  EXPECT_THAT(out.str(), HasSubstr("summary"));
  for (const Words& words : {Words{}, Words{"summary"}, Words{"sumary", "x"}}) {
    EXPECT_EQ(tool(words), 2);
  }
  EXPECT_EQ(tool({"summary", table}), 1);
  EXPECT_THAT(err.str(), HasSubstr("not a Stan CSV"));
}

TEST_F(Workflow, KeepsOnlyTheNamedSites) {
  EXPECT_EQ(fit_with({"--keep", "total, tehta"}), 1);
  EXPECT_THAT(err.str(), HasSubstr("'tehta'"));
  EXPECT_EQ(out.str(), "");
  ASSERT_EQ(fit_with({"--keep", "total", "--csv", stored}), 0) << err.str();
  EXPECT_THAT(out.str(), Not(HasSubstr("theta[")));
  EXPECT_EQ(read_fit(stored).variables().size(), 1);
}

TEST_F(Workflow, NoOutputReplacesAnInputOrAnother) {
  ASSERT_EQ(fit_with({"--csv", stored}), 0) << err.str();
  const auto expect_refusal = [&](int status) {
    EXPECT_EQ(status, 1);
    EXPECT_THAT(err.str(), HasSubstr("would write over"));
  };
  std::filesystem::create_directory_symlink(stored, folder / "link");
  expect_refusal(tool({"summary", stored, "--csv", folder / "link/"}));
  expect_refusal(tool({"summary", stored + "/chain-2.csv", "--csv", stored}));
  expect_refusal(model_program({"predict", "--data", table, "--fit", stored, "--csv", stored}));
  expect_refusal(fit_with({"--checkpoint", folder / "./table.csv", "--resume"}));
  expect_refusal(fit_with({"--report", table}));
  expect_refusal(fit_with({"--report", folder / "a", "--netcdf", folder / "a"}));
  expect_refusal(fit_with({"--csv", stored, "--netcdf", stored + "/chain-7.csv"}));
  expect_refusal(fit_with({"--checkpoint", folder / "a", "--csv", folder / "a/b"}));
  EXPECT_THAT(folder.names(), ElementsAre("fit", "link", "table.csv"));
}

TEST_F(Workflow, EveryOutputShowsTheKeptSitesAndTheModelGetsAll) {
  const std::string netcdf = folder / "new/fit.nc";
  ASSERT_EQ(fit_with({"--keep", "total", "--csv", stored, "--netcdf", netcdf, "--report",
                      folder / "fit.html"}),
            0)
      << err.str();
  EXPECT_THAT(out.str(), AllOf(HasSubstr("Wrote " + netcdf), Not(HasSubstr("no group")),
                               Not(HasSubstr("theta["))));
  EXPECT_EQ(read_fit(netcdf).variables(), read_fit(stored).variables());
  EXPECT_EQ(read_fit(netcdf)["total"].to_vector(), read_fit(stored)["total"].to_vector());
  EXPECT_THAT(contents_of(folder / "fit.html"), HasSubstr("<title>groups"));
  EXPECT_EQ(tool({"summary", netcdf, stored}), 1);
  EXPECT_THAT(err.str(), HasSubstr("give it alone"));
}

TEST_F(Workflow, ConvertsBetweenFormatsAndPredictsFromEither) {
  ASSERT_EQ(fit_with({"--csv", folder / "first"}), 0) << err.str();
  stored = folder / "fit.nc";
  ASSERT_EQ(tool({"summary", folder / "first", "--netcdf", stored, "--report", folder / "r.html"}),
            0)
      << err.str();
  const std::string printed = out.str().substr(0, out.str().find("Wrote"));
  ASSERT_EQ(tool({"summary", stored}), 0) << err.str();
  EXPECT_THAT(out.str(), HasSubstr(printed.substr(printed.find(':'))));
  ASSERT_EQ(
      predict_on("group\nOak\n", {"--netcdf", folder / "p.nc", "--report", folder / "p.html"}), 0)
      << err.str();
  EXPECT_THAT(predicted_means(), ElementsAre(near(30)));
  EXPECT_EQ(read_fit(folder / "p.nc")["y"].to_vector(),
            read_fit(folder / "predicted")["y"].to_vector());
}

TEST_F(Workflow, ChecksEveryPathFirstAndOutlivesOneThatFailsLater) {
  for (const std::string flag : {"--csv", "--netcdf", "--report"}) {
    EXPECT_EQ(fit_with({flag, table + "/below"}), 1);
    EXPECT_THAT(err.str(), HasSubstr("table.csv"));
    EXPECT_EQ(out.str(), "");
  }
  // The model runs a second time for the netCDF file, when the Stan CSV files are already open.
  int runs = 0;
  model = [&](const Data& data) {
    if (++runs == 2) std::filesystem::create_directories(stored + "/chain-1.csv/in the way");
    groups(data, "group");
  };
  EXPECT_EQ(
      fit_with({"--csv", stored, "--netcdf", folder / "fit.nc", "--report", folder / "fit.html"}),
      1);
  EXPECT_THAT(err.str(), HasSubstr("chain-1.csv"));
  EXPECT_THAT(out.str(), HasSubstr("Worst"));
  EXPECT_THAT(folder.names(), ElementsAre("fit", "fit.html", "fit.nc", "table.csv"));
}

TEST_F(Workflow, PredictsWithTheFitsCodesAndWithoutResponses) {
  ASSERT_EQ(fit_with({"--csv", stored}), 0) << err.str();
  ASSERT_EQ(predict_on("group\nOak\nAsh\n"), 0) << err.str();
  EXPECT_THAT(predicted_means(), ElementsAre(near(30), near(10)));
  EXPECT_THAT(out.str(),
              AllOf(HasSubstr("posterior predictive, 2 chains of 30"), Not(HasSubstr("Warning"))));
  EXPECT_EQ(predict_on("y\n1\n"), 1);
  EXPECT_THAT(err.str(), HasSubstr("no key 'group'"));
}

TEST_F(Workflow, PredictsKnownAndNewGroupsTogether) {
  ASSERT_EQ(fit_with({"--csv", stored}), 0) << err.str();
  const std::string text = "group,y\nAlder,NA\nOak,NA\n";
  const auto spreads = [&] {
    return stddev(read_fit(folder / "predicted")["y"], {0, 1}).to_vector();
  };
  ASSERT_EQ(predict_on(text), 0) << err.str();
  EXPECT_THAT(predicted_means()[1], near(30));
  EXPECT_THAT(spreads(), ElementsAre(DoubleNear(50, 25), near(0)));
  ASSERT_EQ(predict_on(text, {"--redraw", "theta"}), 0) << err.str();
  EXPECT_THAT(out.str(), HasSubstr("theta[Alder]"));
  EXPECT_THAT(spreads(), ::testing::Each(DoubleNear(50, 25)));
}

TEST_F(Workflow, AsksForLabelsThatTheFitLacks) {
  model = [](const Data& data) {
    sample("y", Normal(sample("step", Normal(0, 50)) * (1 + data["group"]), 0.1),
           {.obs = data["y"]});
  };
  ASSERT_EQ(fit_with({"--csv", stored}), 0) << err.str();
  const std::string text = "group,note,y\nOak,tall,0\n";
  EXPECT_EQ(predict_on(text), 1);
  EXPECT_THAT(err.str(), HasSubstr("--fit-data"));
  ASSERT_EQ(predict_on(text, {"--fit-data", table}), 0) << err.str();
  EXPECT_THAT(predicted_means(), ElementsAre(near(30)));
}

TEST_F(Workflow, NumberedGroupsKeepTheCodesOfTheFit) {
  model = [](const Data& data) {
    const Array theta = sample("theta", Normal(0, 50).expand({data.labels("id").size()}));
    sample("y", Normal(theta[data.codes("id")], 0.1), {.obs = data["y"]});
  };
  table = folder.write("table.csv", "id,y\n17,10\n40,20\n305,30\n");
  ASSERT_EQ(fit_with({"--csv", stored}), 0) << err.str();
  const std::string text = "id,y\n305,0\n40,0\n";
  ASSERT_EQ(predict_on(text), 0) << err.str();
  EXPECT_THAT(predicted_means(), ElementsAre(near(30), near(20)));
}

TEST_F(Workflow, NeverInventsValuesThatMatter) {
  model = [](const Data& data) {
    const Array level = sample("level", Normal(0, 1));
    deterministic("residual", data["y"] - level);
    sample("response", Normal(level, 1), {.obs = data["y"]});
  };
  const Words words{"predict", "--prior", "--draws",
                    "5",       "--data",  folder.write("x.csv", "x\n1\n2\n")};
  EXPECT_EQ(model_program(words), 1);
  EXPECT_THAT(err.str(), HasSubstr("'residual' depends on its values"));
  Words fewer = words;
  fewer.insert(fewer.end(), {"--keep", "response"});
  EXPECT_EQ(model_program(fewer), 0) << err.str();
  EXPECT_THAT(out.str(),
              AllOf(HasSubstr("prior predictive, 1 chain of 5"), HasSubstr("response[1]")));

  model = [](const Data& data) { sample("y", Normal(data["dose"] > 100, 1)); };
  EXPECT_EQ(model_program(words), 1);
  EXPECT_THAT(err.str(), AllOf(HasSubstr("no key 'dose'"), HasSubstr("add it to the data")));
}

TEST_F(Workflow, ForecastsPastTheEndOfAScan) {
  model = [](const Data& data) {
    const Condition past({{"y", data["y"]}});
    const Array drift = sample("drift", Normal(0, 20));
    const Array noise = 0.01 + sample("noise", Uniform(0, 0.1));
    scan(
        [&](Array last, None) { return std::pair{sample("y", Normal(last + drift, noise)), none}; },
        Array(0.0), none, {.length = data.contains("T") ? data.integer("T") : 3});
  };
  ASSERT_EQ(fit_with({"--csv", stored, "--keep", "drift"}), 0) << err.str();
  const std::string longer = R"({"T": 5, "y": [10.0, 20.0, 35.0]})";
  EXPECT_EQ(predict_on(longer, {"--keep-observed"}), 1);
  EXPECT_THAT(err.str(), HasSubstr("lacks the latent 'noise'"));
  ASSERT_EQ(predict_on(longer, {"--keep-observed", "--redraw", "noise"}), 0) << err.str();
  EXPECT_THAT(predicted_means(), ElementsAre(10, 20, 35, near(45), near(55)));
}

TEST_F(Workflow, PredictRefusesFlagsThatWouldDoNothing) {
  EXPECT_EQ(model_program({"predict", "--prior", "--fit", stored}), 2);
  EXPECT_EQ(model_program({"predict", "--prior", "--redraw", "theta"}), 2);
  EXPECT_EQ(model_program({"predict", "--fit", stored, "--draws", "5"}), 2);
  EXPECT_EQ(model_program({"--warmup", "5", "predict", "--prior"}), 2);
}

TEST_F(Workflow, ComparesStoredFits) {
  ASSERT_EQ(fit_with({"--netcdf", folder / "by_group.nc", "--csv", stored}), 0);
  model = [](const Data& data) {
    sample("y", Normal(sample("mu", Normal(0, 50)), 30), {.obs = data["y"]});
  };
  ASSERT_EQ(fit_with({"--netcdf", folder / "pooled.nc"}), 0);
  ASSERT_EQ(tool({"compare", folder / "pooled.nc", folder / "by_group.nc", "--report",
                  folder / "both.html", "--note", "Mine."}),
            0)
      << err.str();
  EXPECT_THAT(out.str(), ::testing::ContainsRegex("elpd_diff.*by_group\n.*pooled\n"));
  EXPECT_THAT(contents_of(folder / "both.html"), HasSubstr("<title>by_group</title>"));
  EXPECT_EQ(tool({"compare", folder / "pooled.nc", stored}), 1);
  EXPECT_THAT(err.str(), AllOf(HasSubstr("no log likelihood"), HasSubstr("--netcdf")));
  EXPECT_EQ(tool({"compare", folder / "pooled.nc", "--report", folder / "pooled.nc"}), 1);
  EXPECT_TRUE(read_log_likelihood(folder / "pooled.nc").contains("y"));
}

}  // namespace
}  // namespace tracery::cli::workflow_test
