// Random, empty, constant and non-finite sites, through every command and file.
#include <gmock/gmock.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/io/checkpoint.h>
#include <tracery/io/read_fit.h>
#include <tracery/model/compile_model.h>

#include <sstream>

#include "helpers/exported_model.h"
#include "program.h"

namespace tracery::cli::generated_test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

// The parameter says whether the model has a latent that is not empty.
class GeneratedSites : public ::testing::TestWithParam<bool> {
 protected:
  void model() const {
    const Array mu = GetParam() ? sample("mu", Normal(0, 3)) : Array(2.0);
    sample("no_scales", HalfNormal(1).expand({0}));
    deterministic("no_rows", 2 * sample("no_effects", Normal().expand({0, 3})));
    sample("y", Normal(mu, 1), {.obs = array({1.0, 2.0, 3.0})});
    const Array key = prng_key();
    deterministic("y_rep", Normal(mu, 2).sample(rng::fold_in(key, 0)));
    deterministic("count", Poisson(3).expand({2}).sample(rng::fold_in(key, 1)));
    deterministic("no_counts", zeros({0}, DType::i64));
    deterministic("tenth", 0.1);
    deterministic("seven", 7);
    if (has_gaps) deterministic("gaps", array({std::nan(""), HUGE_VAL, -HUGE_VAL}));
  }
  int program(Words words) {
    words.insert(words.begin(), "odd");
    const auto compile = [&](const Data&) { return compile_model([&] { model(); }); };
    return run({.compile = compile, .model = [&](const Data&) { model(); }}, words, console());
  }
  int tool(Words words) {
    words.insert(words.begin(), "tracery");
    return run_tool(words, console());
  }
  Console console() {
    out.str("");
    err.str("");
    return {out, err};
  }
  std::vector<double> replicates(const std::string& name) const {
    return read_fit(folder / name)["y_rep"].to_vector();
  }

  bool has_gaps = false;
  std::ostringstream out;
  std::ostringstream err;
  testing::ScratchFolder folder;
};

INSTANTIATE_TEST_SUITE_P(Latents, GeneratedSites, ::testing::Bool());

TEST_P(GeneratedSites, RaiseNoWarnings) {
  const auto quiet =
      AllOf(HasSubstr("count[1]"), Not(HasSubstr("Warning")), Not(HasSubstr("Note")));
  ASSERT_EQ(program({"--draws", GetParam() ? "1000" : "30", "--csv", folder / "csv", "--netcdf",
                     folder / "fit.nc", "--report", folder / "fit.html"}),
            0)
      << err.str();
  EXPECT_THAT(out.str(), quiet);
  EXPECT_EQ(err.str(), "");
  for (const char* name : {"csv", "fit.nc"}) {
    ASSERT_EQ(tool({"summary", folder / name}), 0) << err.str();
    EXPECT_THAT(out.str(), quiet) << name;
  }
  EXPECT_EQ(program({"inspect", "--gradient", "--html", folder / "program.html"}), 0) << err.str();
}

TEST_P(GeneratedSites, ComeBackFromFiles) {
  has_gaps = true;
  ASSERT_EQ(program({"--csv", folder / "csv", "--netcdf", folder / "fit.nc", "--report",
                     folder / "fit.html"}),
            0)
      << err.str();
  EXPECT_THAT(out.str(), AllOf(HasSubstr("NaN or infinite for gaps[0]"), Not(HasSubstr("R-hat is")),
                               Not(HasSubstr("ESS is"))));
  EXPECT_EQ(replicates("csv"), replicates("fit.nc"));
  for (const char* name : {"csv", "fit.nc"}) {
    SCOPED_TRACE(name);
    const Fit fit = read_fit(folder / name);
    EXPECT_EQ(fit["count"].dtype(), DType::i64);
    EXPECT_NEAR(mean(fit["count"]).item(), 3, 0.1);
    EXPECT_EQ(fit["no_rows"].shape(), Shape({4, 1000, 0, 3}));
    EXPECT_THAT(fit["gaps"][3][999].to_vector(),
                ::testing::ElementsAre(::testing::IsNan(), HUGE_VAL, -HUGE_VAL));
    EXPECT_EQ(program({"predict", "--fit", folder / name}), 0) << err.str();
  }
}

TEST_P(GeneratedSites, ASavedProgramDrawsTheSame) {
  const std::string saved = folder / "odd.program";
  ASSERT_EQ(program({"export", "--program", saved}), 0) << err.str();
  std::vector<Words> methods{{"sample"}};
  if (GetParam()) methods.insert(methods.end(), {{"svi"}, {"optimize", "--method", "laplace"}});
  for (Words words : methods) {
    SCOPED_TRACE(words[0]);
    words.insert(words.end(), {"--draws", "20", "--seed", "5", "--csv", folder / "csv", "--netcdf",
                               folder / "fit.nc", "--report", folder / "fit.html"});
    ASSERT_EQ(program(words), 0) << err.str();
    const std::vector<double> own = replicates("csv");
    words.insert(words.end(), {"--program", saved});
    ASSERT_EQ(tool(words), 0) << err.str();
    EXPECT_THAT(replicates("csv"), ::testing::Pointwise(::testing::DoubleNear(1e-6), own));
  }
}

TEST_P(GeneratedSites, AResumedRunDrawsTheSame) {
  struct Stopper final : Sink {
    void draw(int /*chain*/, const DrawStats& /*stats*/,
              std::span<const double> /*values*/) override {
      if (++draws == 30) stop.request_stop();
    }
    int draws = 0;
    std::stop_source stop;
  } stopper;
  const auto target = compile_model([&] { model(); });
  NutsOptions options{.chains = 2, .warmup = 50, .draws = 200, .thin = 2, .threads = 1};
  const Fit whole = nuts(*target, options);
  NutsOptions stopped = options;
  stopped.sinks = {&stopper};
  stopped.stop_token = stopper.stop.get_token();
  ASSERT_EQ(nuts(*target, stopped, {folder / "saved"}).stop_reason(), StopReason::interrupted);
  EXPECT_EQ(nuts(*target, options, {folder / "saved", true})["y_rep"].to_vector(),
            whole["y_rep"].to_vector());
}

TEST_P(GeneratedSites, ExportedCppDrawsTheSame) {
  ASSERT_EQ(program({"export", "--cpp", folder / "odd.cc"}), 0) << err.str();
  const testing::CppLibrary library(testing::contents_of(folder / "odd.cc"));
  const auto target = compile_model([&] { model(); });
  testing::expect_same_model(library, "tracery", *target);
  const std::vector position(target->dimension(), 0.5);
  std::vector<double> expected(library.call<int>("tracery_parameter_count"));
  std::vector<double> found = expected;
  target->evaluator()->generate(position, ~0ULL, expected);
  ASSERT_EQ(library.call<int>("tracery_generate", position.data(), ~0ULL, found.data()), 0);
  EXPECT_THAT(found, ::testing::Pointwise(::testing::DoubleNear(1e-10), expected));
}

}  // namespace
}  // namespace tracery::cli::generated_test
