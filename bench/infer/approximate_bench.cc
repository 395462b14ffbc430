// A step of SVI, with all rows and with a subsample of them, and one of the particle filter.
#include <benchmark/benchmark.h>
#include <tracery/tracery.h>

#include "compiler/example_models.h"
#include "svi/trainer.h"

namespace tracery::bench {
namespace {

void time_steps(benchmark::State& state, const std::function<void()>& model) {
  const SviOptions options{.learning_rate = 0.01, .schedule = Schedule::constant};
  detail::Trainer trainer(model, {}, options);
  while (state.KeepRunning()) trainer.step();
}

void svi_step_radon(benchmark::State& state) {
  const Example radon = example("radon");
  time_steps(state, [&] { radon.model(radon.data); });
}
BENCHMARK(svi_step_radon)->Unit(benchmark::kMicrosecond);

// 256 rows of 10 columns, among this many.
void svi_step_minibatch(benchmark::State& state) {
  const Array x = rng::normal(rng::key(0), {state.range(), 10});
  const Array y = Bernoulli::logits(matmul(x, linspace(-1, 1, 10))).sample(rng::key(1));
  time_steps(state, [&] {
    const Array beta = sample("beta", Normal(0, 1).expand({10}));
    const Plate rows("row", y.size(), {.subsample_size = 256});
    sample("y", Bernoulli::logits(matmul(subsample(x, 1), beta)), {.obs = subsample(y)});
  });
}
BENCHMARK(svi_step_minibatch)
    ->RangeMultiplier(10)
    ->Range(10'000, 10'000'000)
    ->Unit(benchmark::kMicrosecond);

// The whole call, with its staging and its stored paths, over 1,000 steps.
void particle_filter_local_level(benchmark::State& state) {
  const std::int64_t length = 1000;
  const Array readings =
      cumsum(0.5 * rng::normal(rng::key(0), {length})) + rng::normal(rng::key(1), {length});
  const auto model = [&] {
    const auto step = [](const Array& previous, const Array& reading) {
      const Array level = sample("level", Normal(previous, 0.5));
      sample("y", Normal(level, 1), {.obs = reading});
      return std::pair{level, none};
    };
    scan(step, sample("start", Normal(0, 5)), readings);
  };
  const ParticleFilterOptions options{.particles = static_cast<int>(state.range())};
  particle_filter(model, options);  // compiles
  while (state.KeepRunning()) benchmark::DoNotOptimize(particle_filter(model, options));
  state.counters["a_particle_and_step"] = {
      static_cast<double>(length * state.range()),
      benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}
BENCHMARK(particle_filter_local_level)->Arg(1000)->Arg(10'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tracery::bench
