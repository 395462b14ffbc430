// Staging plus JIT for each example, with no machine code left from earlier rounds; and refits,
// with.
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

// Each round has another number of rows.
void refit(benchmark::State& state, const std::string& name) {
  const Example given = example(name);
  const std::int64_t all = given.data.integer("N");
  std::int64_t round = 0;
  const auto compile = [&] {
    const std::int64_t rows = all - round++ % 20;
    Data data = given.data;
    data.set("N", rows);
    for (const std::string& key : data.keys()) {
      if (data[key].shape() == Shape{all}) data.set(key, data[key].slice(0, rows));
    }
    benchmark::DoNotOptimize(compile_model([&] { given.model(data); })->evaluator());
  };
  compile();
  for ([[maybe_unused]] auto iteration : state) compile();
}

BENCHMARK_CAPTURE(refit, wells, "wells")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(refit, radon, "radon")->Unit(benchmark::kMillisecond);

[[maybe_unused]] const bool registered = [] {
  for (const std::string& name : example_names()) {
    benchmark::RegisterBenchmark(("compile_model/" + name).c_str(), stage_and_compile, name)
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace tracery::bench
