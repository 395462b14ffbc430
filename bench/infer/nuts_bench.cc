// The sampler's own cost for each leapfrog step, on a density that costs almost nothing.
#include <benchmark/benchmark.h>
#include <tracery/infer/nuts.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "mcmc/random_stream.h"
#include "mcmc/simd.h"
#include "mcmc/trajectory/tree_builder.h"

namespace tracery {
namespace {

// Relies on the sampler's vectors being aligned and padded.
TRACERY_SIMD_CLONES double standard_normal(std::span<const double> position,
                                           std::span<double> gradient) {
  const auto* x = reinterpret_cast<const mcmc::Lanes*>(position.data());
  auto* slope = reinterpret_cast<mcmc::Lanes*>(gradient.data());
  mcmc::Lanes squares{};
  for (std::size_t i = 0; i * mcmc::Vector::lanes < position.size(); ++i) {
    squares += x[i] * x[i];
    slope[i] = -x[i];
  }
  return -0.5 * mcmc::total(squares);
}

class StandardNormal : public Target, public Evaluator {
 public:
  explicit StandardNormal(std::int64_t dimension) : variables_{{"x", {dimension}}} {}

  std::size_t dimension() const override { return variables_[0].shape[0]; }
  const std::vector<Variable>& variables() const override { return variables_; }
  std::unique_ptr<Evaluator> evaluator() const override {
    return std::make_unique<StandardNormal>(*this);
  }
  double log_density(std::span<const double> position, std::span<double> gradient) override {
    return standard_normal(position, gradient);
  }
  void constrain(std::span<const double> position, std::span<double> values) override {
    std::ranges::copy(position, values.begin());
  }

 private:
  std::vector<Variable> variables_;
};

// The sampling phase of whole fits: gradients, momenta, storing draws and reporting progress.
void nuts_step(benchmark::State& state, Adapt adapt) {
  const StandardNormal target(state.range(0));
  NutsOptions options{.chains = 1, .progress = [](const Progress&) {}, .adapt = adapt};
  double warmup_seconds = 0;
  double seconds = 0;
  double steps = 0;
  double transitions = 0;
  while (state.KeepRunning()) {
    ++options.seed;
    const Fit fit = nuts(target, options);
    const ChainRecord& chain = fit.chains()[0];
    seconds += chain.sampling_seconds;
    warmup_seconds += chain.warmup_seconds;
    steps += chain.leapfrog_steps;
    transitions += chain.transitions;
  }
  state.counters["ns_per_step"] = 1e9 * seconds / steps;
  state.counters["steps_per_draw"] = steps / transitions;
  state.counters["warmup_over_sampling"] = warmup_seconds / seconds;
}
void dimensions(benchmark::internal::Benchmark* cases) {
  cases->Arg(10)->Arg(100)->Arg(400)->Arg(1000)->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(nuts_step, auto, Adapt::automatic) -> Apply(dimensions);
BENCHMARK_CAPTURE(nuts_step, diag, Adapt::diag)->Apply(dimensions);
BENCHMARK_CAPTURE(nuts_step, low_rank, Adapt::low_rank)->Apply(dimensions);
BENCHMARK_CAPTURE(nuts_step, stan, Adapt::stan)->Apply(dimensions);

// Transitions alone, by dimension and by the rank of the metric. Its axes change nothing, so
// every rank makes the same trajectories.
void nuts_step_by_rank(benchmark::State& state) {
  StandardNormal target(state.range(0));
  const std::size_t dimension = target.dimension();
  const std::vector axes(state.range(1), mcmc::Axis{std::vector(dimension, 0.01), 1});
  const mcmc::Metric metric(std::vector(dimension, 1.0), axes);
  const double step_size = 1.5 / std::pow(dimension, 0.25);
  mcmc::TreeBuilder builder(target, dimension);
  mcmc::RandomStream random(0, 0);
  mcmc::Point point(dimension);
  random.fill_normal(point.position.span());
  point.evaluate(target);
  double steps = 0;
  while (state.KeepRunning()) {
    steps += builder.transition(point, metric, step_size, {10}, random).stats.leapfrog_steps;
  }
  using benchmark::Counter;
  state.counters["step"] = Counter(steps, Counter::kIsRate | Counter::kInvert);
  state.counters["steps_per_draw"] = Counter(steps, Counter::kAvgIterations);
}
BENCHMARK(nuts_step_by_rank)->ArgsProduct({{10}, {0, 4, 10}});
BENCHMARK(nuts_step_by_rank)->ArgsProduct({{26, 400, 1000}, {0, 4, 16}});

// The part of ns_per_step that is not the sampler's.
void nuts_gradient_alone(benchmark::State& state) {
  const mcmc::Vector position(state.range(0));
  mcmc::Vector gradient(state.range(0));
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(standard_normal(position.span(), gradient.span()));
  }
}
BENCHMARK(nuts_gradient_alone)->Arg(10)->Arg(100)->Arg(1000);

void nuts_normal_draws(benchmark::State& state) {
  mcmc::RandomStream random(0, 0);
  std::vector<double> draws(state.range(0));
  while (state.KeepRunning()) {
    random.fill_normal(draws);
    benchmark::DoNotOptimize(draws.data());
  }
}
BENCHMARK(nuts_normal_draws)->Arg(1000);

}  // namespace
}  // namespace tracery
