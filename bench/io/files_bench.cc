// The cost of a value on its way out to a Stan CSV file, and in from JSON.
#include <benchmark/benchmark.h>
#include <tracery/data/data.h>
#include <tracery/infer/nuts.h>
#include <tracery/io/stan_csv.h>
#include <unistd.h>

#include <filesystem>
#include <random>

namespace {

using namespace tracery;

std::vector<double> normal_draws(std::size_t count) {
  std::mt19937_64 bits(1);
  std::normal_distribution<double> normal;
  std::vector<double> draws(count);
  for (double& draw : draws) draw = normal(bits);
  return draws;
}

void report_each_value(benchmark::State& state, std::size_t count) {
  using benchmark::Counter;
  state.counters["value"] =
      Counter(static_cast<double>(count), Counter::kIsIterationInvariantRate | Counter::kInvert);
}

// What a chain's sampling time includes, system calls too, for draws of a given width.
void stan_csv_chain(benchmark::State& state) {
  constexpr int draws = 1000;
  constexpr std::size_t statistics = 7;
  const std::size_t width = state.range();
  const std::vector<double> values = normal_draws(draws * width);
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("tracery-bench-" + std::to_string(getpid()));
  {
    StanCsvSink sink(folder);
    while (state.KeepRunning()) {
      state.PauseTiming();
      sink.begin_run({{"x", {width}}}, {.chains = 1, .draws = draws});
      state.ResumeTiming();
      for (std::size_t first = 0; first < values.size(); first += width) {
        const double x = values[first];
        sink.draw(0, {x - 40, 0.9 + x / 100, 1.0 / 3, 3, 7, false, x + 45},
                  {&values[first], width});
      }
    }
  }
  std::filesystem::remove_all(folder);
  report_each_value(state, draws * (statistics + width));
}
BENCHMARK(stan_csv_chain)->Arg(2)->Arg(20)->Arg(1000);

void json_data(benchmark::State& state) {
  constexpr std::size_t many = 100'000;
  std::string text = R"({"x": [0)";
  for (const double draw : normal_draws(many)) text += ", " + std::to_string(draw);
  text += "]}";
  while (state.KeepRunning()) benchmark::DoNotOptimize(Data::from_json(text));
  report_each_value(state, many);
}
BENCHMARK(json_data);

}  // namespace
