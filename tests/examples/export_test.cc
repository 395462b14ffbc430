// The example models, exported as C++ and saved, against the JIT on their built-in data.
#include <tracery/tracery.h>

#include "helpers/exported_model.h"
#include "helpers/scratch_folder.h"
#include "simulate.h"

namespace captured {

struct Example {
  void (*model)(const tracery::Data&);
  tracery::Data data;
};
Example latest;

// In this namespace, an example's main hands over its model and data instead of sampling.
int run_cli(void (*model)(const tracery::Data&), int /*argc*/, char** /*argv*/,
            const tracery::CliOptions& options) {
  latest = {model, options.default_data()};
  return 0;
}

#include "raced_models.inc"
namespace lotka_volterra {
#include "lotka_volterra.cc"  // NOLINT(bugprone-suspicious-include)
}

std::map<std::string, int (*)(int, char**)> mains() {
  return {
      {"arma", arma::main},
      {"diamonds", diamonds::main},
      {"eight_schools", eight_schools::main},
      {"garch", garch::main},
      {"gauss_mix", gauss_mix::main},
      {"gp_poisson", gp_poisson::main},
      {"hmm", hmm::main},
      {"irt", irt::main},
      {"lotka_volterra", lotka_volterra::main},
      {"radon", radon::main},
      {"volatility", volatility::main},
      {"wells", wells::main},
  };
}

}  // namespace captured

namespace tracery::testing::export_test {
namespace {

TEST(ExportedExamples, CompileWithoutWarningsAndMatchTheJit) {
  std::string source;
  std::map<std::string, std::unique_ptr<Target>> targets;
  for (const auto& [name, start] : captured::mains()) {
    start(0, nullptr);
    const captured::Example& example = captured::latest;
    source += export_cpp(example.model, example.data, {.prefix = name});
    targets[name] = compile_model([&] { example.model(example.data); });
  }
  for (const char* compiler : {"g++", "clang++-19"}) {
    if (!is_installed(compiler)) GTEST_SKIP() << compiler << " is not installed";
    SCOPED_TRACE(compiler);
    const CppLibrary library(source, compiler);
    for (const auto& [name, target] : targets) expect_same_model(library, name, *target);
  }
}

TEST(SavedExamples, GiveTheModelsOwnDraws) {
  const ScratchFolder folder;
  const NutsOptions options{.chains = 1, .warmup = 20, .draws = 10, .max_tree_depth = 5};
  for (const auto& [name, start] : captured::mains()) {
    start(0, nullptr);
    const auto model = [] { captured::latest.model(captured::latest.data); };
    save_program(folder / name, model);
    const Fit found = nuts(*load_program(folder / name), options);
    const Fit expected = nuts(model, options);
    ASSERT_EQ(found.variables(), expected.variables()) << name;
    for (const Variable& variable : expected.variables()) {
      EXPECT_EQ(found[variable.name].to_vector(), expected[variable.name].to_vector()) << name;
    }
  }
}

}  // namespace
}  // namespace tracery::testing::export_test
