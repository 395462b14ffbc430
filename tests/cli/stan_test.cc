// A Stan program through each command of `tracery`.
#include <gmock/gmock.h>
#include <tracery/core/ops.h>
#include <tracery/io/read_fit.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "helpers/scratch_folder.h"
#include "program.h"

namespace tracery::cli::stan_test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

class StanProgram : public ::testing::Test {
 protected:
  StanProgram() {
    std::filesystem::create_directory(folder / "parts");
    std::ofstream(folder / "parts/twice.stan") << "real twice(real x) { return 2 * x; }";
    std::ofstream(folder / "data.json") << R"({"N": 4, "y": [1, 2, 3, 4]})";
    std::ofstream(folder / "model.stan") << R"(
      functions {
        #include twice.stan
      }
      data { int N; vector[N] y; }
      parameters { real mu; }
      transformed parameters { matrix[2, 2] m = [[mu, 1], [2, twice(mu)]]; }
      model { mu ~ normal(0, 1); y ~ normal(mu, 1); }
      generated quantities {
        real y_rep = normal_rng(mu, 1);
        vector[N] log_lik;
        for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, 1);
      })";
  }
  int tool(Words words) {
    words.insert(words.begin(), "tracery");
    out.str("");
    err.str("");
    return run_tool(words, {out, err});
  }
  int on_program(const std::string& command, Words flags) {
    flags.insert(flags.begin(), {command, folder / "model.stan", "--data", folder / "data.json",
                                 "--include-path", folder / "parts"});
    return tool(flags);
  }
  std::string text_of(const std::string& name) const {
    std::ostringstream whole;
    whole << std::ifstream(folder / name).rdbuf();
    return whole.str();
  }
  double mean_of(const std::string& fit, const std::string& name) const {
    return mean(read_fit(folder / fit)[name]).item();
  }

  std::ostringstream out;
  std::ostringstream err;
  testing::ScratchFolder folder;
};

TEST_F(StanProgram, IsSampledIntoEveryKindOfFile) {
  ASSERT_EQ(on_program("sample", {"--csv", folder / "out", "--netcdf", folder / "fit.nc",
                                  "--report", folder / "fit.html"}),
            0)
      << err.str();
  EXPECT_THAT(text_of("out/chain-1.csv"),
              HasSubstr(",mu,m.1.1,m.2.1,m.1.2,m.2.2,y_rep,log_lik.1,log_lik.2,"));
  EXPECT_NEAR(mean_of("out", "mu"), 2.0, 0.05);
  EXPECT_EQ(mean_of("fit.nc", "y_rep"), mean_of("out", "y_rep"));
  EXPECT_THAT(text_of("fit.html"), HasSubstr("</html>"));
}

TEST_F(StanProgram, ResumesFromACheckpoint) {
  const Words saved{"--checkpoint", folder / "run.ckpt", "--csv"};
  for (const char* name : {"first", "second"}) {
    Words flags = saved;
    flags.push_back(folder / name);
    if (std::filesystem::exists(folder / "run.ckpt")) flags.emplace_back("--resume");
    ASSERT_EQ(on_program("sample", flags), 0) << err.str();
  }
  EXPECT_EQ(mean_of("first", "y_rep"), mean_of("second", "y_rep"));
}

TEST_F(StanProgram, IsApproximated) {
  for (const char* method : {"optimize", "svi"}) {
    ASSERT_EQ(on_program(method, {"--csv", folder / method}), 0) << method << err.str();
    EXPECT_NEAR(mean_of(method, "mu"), 2.0, 0.1) << method;
  }
}

TEST_F(StanProgram, PredictsAndIsInspected) {
  ASSERT_EQ(on_program("sample", {"--csv", folder / "out"}), 0) << err.str();
  ASSERT_EQ(on_program("predict", {"--fit", folder / "out", "--csv", folder / "new"}), 0)
      << err.str();
  EXPECT_NEAR(mean_of("new", "y"), 2.0, 0.1);
  ASSERT_EQ(on_program("inspect", {}), 0) << err.str();
  EXPECT_THAT(out.str(), AllOf(HasSubstr("y_rep"), HasSubstr("Normal")));
}

TEST_F(StanProgram, IsExported) {
  ASSERT_EQ(on_program("export", {"--program", folder / "model.tpb"}), 0) << err.str();
  ASSERT_EQ(tool({"sample", folder / "model.tpb", "--csv", folder / "out"}), 0) << err.str();
  EXPECT_NEAR(mean_of("out", "y_rep"), 2.0, 0.1);
}

TEST_F(StanProgram, NeedsItsIncludedFiles) {
  EXPECT_NE(tool({"sample", folder / "model.stan", "--data", folder / "data.json"}), 0);
  EXPECT_THAT(err.str(), AllOf(HasSubstr("model.stan:3:"), HasSubstr("twice.stan")));
}

}  // namespace
}  // namespace tracery::cli::stan_test
