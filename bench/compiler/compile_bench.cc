// Staging plus JIT for each example, with no machine code left from earlier rounds.
#include <benchmark/benchmark.h>
#include <tracery/model/compile_model.h>

#include "compiler/example_models.h"
#include "compiler/executable.h"

namespace tracery::bench {
namespace {

void stage_and_compile(benchmark::State& state, const std::string& name) {
  const Example given = example(name);
  for ([[maybe_unused]] auto iteration : state) {
    detail::drop_spare_modules();
    benchmark::DoNotOptimize(compile_model([&] { given.model(given.data); })->evaluator());
  }
}

[[maybe_unused]] const bool registered = [] {
  for (const std::string& name : example_names()) {
    benchmark::RegisterBenchmark(("compile_model/" + name).c_str(), stage_and_compile, name)
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace tracery::bench
