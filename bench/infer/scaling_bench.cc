// Gradients of large models: by their size, on two threads, and on the ranks of mpirun.
#include <benchmark/benchmark.h>
#include <tracery/tracery.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "bench/compiler/example_models.h"
#include "bench/peak_memory.h"
#include "compiler/src/llvm/engine.h"
#include "infer/src/model/model_program.h"
#include "infer/src/model/staged_model.h"

namespace tracery::bench {
namespace {

constexpr std::int64_t columns = 20;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::span<double> numbers) {
  std::ranges::sort(numbers);
  return numbers[numbers.size() / 2];
}

// Made in place, so that the peak of memory is the fit's.
Data table(std::int64_t rows) {
  std::mt19937_64 bits(rows);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> x(rows * columns);
  std::vector<std::int64_t> y(rows);
  std::ranges::generate(x, [&] { return uniform(bits); });
  std::ranges::generate(y, [&] { return static_cast<std::int64_t>(bits() % 2); });
  return {{"x", Array(std::move(x), {rows, columns})}, {"y", Array(std::move(y), {rows})}};
}

void logistic(const Data& data) {
  const Array beta = sample("beta", Normal().expand({columns}));
  const Plate rows("row", data["y"].size(), {.sharded = true});
  sample("y", Bernoulli::logits(matmul(data["x"], beta)), {.obs = data["y"]});
}

class Gradient {
 public:
  Gradient(const Target& target, int threads)
      : evaluator_(target.evaluator()), position_(target.dimension(), 0.01), slopes_(position_) {
    evaluator_->use_threads(threads);
    (*this)();
  }
  void operator()() { benchmark::DoNotOptimize(evaluator_->log_density(position_, slopes_)); }

 private:
  std::unique_ptr<Evaluator> evaluator_;
  std::vector<double> position_, slopes_;
};

// By turns, so that both meet the same noise.
void compare(benchmark::State& state, Gradient& alone, Gradient& shared) {
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 21; ++turn) {
    for (const int way : {0, 1}) {
      times[way].push_back(seconds_of([&] {
                             for (int i = 0; i < 10; ++i) way == 0 ? alone() : shared();
                           }) /
                           10);
    }
  }
  state.counters["alone_ms"] = 1e3 * median(times[0]);
  state.counters["shared_ms"] = 1e3 * median(times[1]);
  state.counters["ratio"] = median(times[0]) / median(times[1]);
}

void scaling_two_threads(benchmark::State& state) {
  const Data data = table(1'000'000);
  const auto target = compile_model([&] { logistic(data); });
  Gradient alone(*target, 1);
  Gradient shared(*target, 2);
  while (state.KeepRunning()) compare(state, alone, shared);
}
BENCHMARK(scaling_two_threads)->Iterations(1)->Unit(benchmark::kSecond);

// Rank 0 reports. With few rows, the time is that of the exchange.
void scaling_ranks(benchmark::State& state) {
  const auto against_one_rank = [&](const std::function<void()>& model) {
    const Data whole = table(state.range());
    const auto plain = compile_model([&] { logistic(whole); });
    const auto joined = compile_model(model);
    Gradient alone(*plain, 1);
    Gradient shared(*joined, 1);
    compare(state, alone, shared);
  };
  while (state.KeepRunning())
    with_shards(logistic, {}, table(state.range() / rank_count()), against_one_rank, 1);
}
BENCHMARK(scaling_ranks)->Arg(1'000'000)->Arg(100)->Iterations(1)->Unit(benchmark::kSecond);

void time_gradients(benchmark::State& state, Example (*make)(std::int64_t)) {
  state.counters["peak_MB"] = peak_megabytes([&] {
    const Example large = make(state.range());
    nuts([&] { large.model(large.data); },
         {.chains = 1, .warmup = 0, .draws = 1, .max_tree_depth = 1});
  });
  const Example large = make(state.range());
  std::unique_ptr<Target> target;
  std::array<double, 5> staging{};
  std::array<double, 5> compiling{};
  for (std::size_t i = 0; i < staging.size(); ++i) {
    target.reset();
    detail::drop_spare_modules();
    detail::ModelProgram program;
    staging[i] = seconds_of(
        [&] { program = program_of(detail::StagedModel([&] { large.model(large.data); })); });
    compiling[i] = seconds_of([&] { target = compile_program(program, {}); });
  }
  state.counters["stage_ms"] = 1e3 * median(staging);  // with the checks of the data
  state.counters["compile_ms"] = 1e3 * median(compiling);
  Gradient gradient(*target, 1);
  while (state.KeepRunning()) gradient();
}

void scaling_rows(benchmark::State& state) {
  state.counters["data_MB"] = static_cast<double>(state.range()) * (columns + 1) * 8 / 1e6;
  time_gradients(state, [](std::int64_t rows) { return Example{logistic, table(rows)}; });
}
BENCHMARK(scaling_rows)
    ->RangeMultiplier(10)
    ->Range(100'000, 10'000'000)
    ->Iterations(20)
    ->Unit(benchmark::kMillisecond);

void scaling_steps(benchmark::State& state) {
  time_gradients(state, [](std::int64_t steps) {
    return Example{example("volatility").model,
                   {{"T", steps}, {"y", rng::normal(rng::key(0), {steps})}}};
  });
}
BENCHMARK(scaling_steps)
    ->RangeMultiplier(10)
    ->Range(10'000, 10'000'000)
    ->Iterations(100)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tracery::bench
