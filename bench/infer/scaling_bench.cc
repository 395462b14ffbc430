// Gradients of large models: by their size, on two threads, and on the ranks of mpirun.
#include <benchmark/benchmark.h>
#include <tracery/tracery.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "compiler/example_models.h"
#include "compiler/executable.h"
#include "model/model_program.h"
#include "model/staged_model.h"
#include "peak_memory.h"
#include "support/thread_pool.h"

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

// Its gamma functions take longer than reading the rows.
void beta_regression(const Data& data) {
  const Array means = sigmoid(matmul(data["x"], sample("beta", Normal().expand({columns}))));
  const Array precision = sample("precision", Exponential(0.1));
  const Plate rows("row", data["y"].size(), {.sharded = true});
  sample("y", Beta(means * precision, (1 - means) * precision), {.obs = 0.3 + 0.4 * data["y"]});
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
void compare(benchmark::State& state, const std::function<void()>& alone,
             const std::function<void()>& shared) {
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 41; ++turn) {
    for (const int way : {0, 1}) {
      const auto five_calls = [&] {
        for (int i = 0; i < 5; ++i) way == 0 ? alone() : shared();
      };
      times[way].push_back(seconds_of(five_calls) / 5);
    }
  }
  state.counters["alone_ms"] = 1e3 * median(times[0]);
  state.counters["shared_ms"] = 1e3 * median(times[1]);
  state.counters["ratio"] = median(times[0]) / median(times[1]);
}

void scaling_two_threads(benchmark::State& state, void (*model)(const Data&)) {
  const Data data = table(1'000'000);
  const auto target = compile_model([&] { model(data); });
  Gradient alone(*target, 1);
  Gradient shared(*target, 2);
  while (state.KeepRunning()) compare(state, std::ref(alone), std::ref(shared));
}
BENCHMARK_CAPTURE(scaling_two_threads, logistic, logistic)->Iterations(1);
BENCHMARK_CAPTURE(scaling_two_threads, beta, beta_regression)->Iterations(1);

// What memory allows: one word from each cache line of the same table.
void scaling_two_threads_reading(benchmark::State& state) {
  const Array x = table(1'000'000)["x"];
  const auto read_half = [numbers = x.reals()](int half) {
    const std::span part = numbers.subspan(half * numbers.size() / 2, numbers.size() / 2);
    double total = 0;
    for (std::size_t i = 0; i < part.size(); i += 8) total += part[i];
    benchmark::DoNotOptimize(total);
  };
  const auto read_both = [&] {
    for (const int half : {0, 1}) read_half(half);
  };
  detail::ThreadPool pair(2, read_half);
  while (state.KeepRunning()) compare(state, read_both, [&] { pair.run(); });
}
BENCHMARK(scaling_two_threads_reading)->Iterations(1);

// Rank 0 has the figures. With few rows, the time is that of the exchange.
void scaling_ranks(benchmark::State& state, void (*model)(const Data&), std::int64_t rows) {
  const auto against_one_rank = [&](const std::function<void()>& sharded) {
    const Data whole = table(rows);
    const auto plain = compile_model([&] { model(whole); });
    const auto joined = compile_model(sharded);
    Gradient alone(*plain, 1);
    Gradient shared(*joined, 1);
    compare(state, std::ref(alone), std::ref(shared));
  };
  while (state.KeepRunning())
    with_shards(model, {}, table(rows / rank_count()), against_one_rank, 1);
}
BENCHMARK_CAPTURE(scaling_ranks, logistic, logistic, 1'000'000)->Iterations(1);
BENCHMARK_CAPTURE(scaling_ranks, beta, beta_regression, 1'000'000)->Iterations(1);
BENCHMARK_CAPTURE(scaling_ranks, exchange, logistic, 100)->Iterations(1);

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
