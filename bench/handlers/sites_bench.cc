// The cost of eager sites, and of carrying a trace through a compiled loop.
#include <benchmark/benchmark.h>

#include "trace_metropolis.h"

namespace {

using namespace tracery;

void report_each(benchmark::State& state, const char* unit, std::int64_t count) {
  using benchmark::Counter;
  state.counters[unit] =
      Counter(static_cast<double>(count), Counter::kIsIterationInvariantRate | Counter::kInvert);
}

// Scalar draws under Seed and trace.
void eager_sites(benchmark::State& state) {
  std::vector<std::string> names;
  names.reserve(state.range());
  for (std::int64_t i = 0; i < state.range(); ++i) names.push_back(std::to_string(i));
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(trace([&] {
      const Seed seed(0);
      for (const std::string& name : names) sample(name, Normal(0, 1));
    }));
  }
  report_each(state, "site", state.range());
}
BENCHMARK(eager_sites)->RangeMultiplier(10)->Range(100, 100000);

constexpr std::int64_t steps = 100000;

Array observations() { return 2 + rng::normal(rng::key(1), {20}); }

template <class Chain>
void run_chain(benchmark::State& state, const Chain& chain) {
  const Array key = rng::key(0);
  chain(key);
  while (state.KeepRunning()) benchmark::DoNotOptimize(chain(key));
  report_each(state, "step", steps);
}

void metropolis_carrying_a_trace(benchmark::State& state) {
  const auto model = [y = observations()] {
    const Array mu = sample("mu", Normal(0, 2));
    const Plate rows("row", y.size());
    sample("y", Normal(mu, 1), {.obs = y});
  };
  run_chain(state, metropolis(model, steps, 0.5));
}
BENCHMARK(metropolis_carrying_a_trace);

// The same arithmetic and random numbers, with mu alone as the carry.
void metropolis_on_bare_arrays(benchmark::State& state) {
  const auto density = [y = observations()](const Array& mu) {
    return Normal(0, 2).log_prob(mu) + sum(Normal(mu, 1).log_prob(y));
  };
  const auto step = [&](const Array& mu, None) {
    const Array proposed = mu + 0.5 * rng::normal(prng_key());
    const Array accept = log(rng::uniform(prng_key())) < density(proposed) - density(mu);
    const Array next = where(accept, proposed, mu);
    return std::pair{next, next};
  };
  run_chain(state, jit([&](const Array& key) {
              const Seed seed(key);
              return scan(step, 2 * rng::normal(prng_key()), none, {.length = steps});
            }));
}
BENCHMARK(metropolis_on_bare_arrays);

}  // namespace
