// Models written with loops, against the same models written with arrays. Each benchmark times a
// gradient, and counts the seconds to the first one.
#include <benchmark/benchmark.h>
#include <tracery/tracery.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace tracery::bench {
namespace {

void time_gradient(benchmark::State& state, const std::function<void()>& model) {
  const auto started = std::chrono::steady_clock::now();
  const auto target = compile_model(model);
  state.counters["start_s"] =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  const auto evaluator = target->evaluator();
  const std::vector<double> position(target->dimension(), 0.1);
  std::vector<double> gradient(position.size());
  while (state.KeepRunning()) benchmark::DoNotOptimize(evaluator->log_density(position, gradient));
}

void loops_site_for_each_row(benchmark::State& state, bool with_loop) {
  constexpr int rows = 5000;
  const Array x = rng::normal(rng::key(1), {rows});
  const Array county = rng::randint(rng::key(2), {rows}, 0, 60);
  const Array counts = rng::randint(rng::key(3), {rows}, 0, 9);
  time_gradient(state, [&] {
    const Array effect = sample("effect", Normal(0, 1).expand({60}));
    const Array slope = sample("slope", Normal(0, 1));
    const auto observe = [&](const std::string& name, const Array& group, const Array& dose,
                             const Array& count) {
      sample(name, Poisson::log_rate(effect[group] + slope * dose), {.obs = count});
    };
    if (!with_loop) return observe("y", county, x, counts);
    for (int i = 0; i < rows; ++i)
      observe(std::to_string(i).append("y"), county[i], x[i], counts[i]);
  });
}

void loops_kalman_filter(benchmark::State& state, bool with_loop) {
  const Array series = rng::normal(rng::key(1), {1000});
  time_gradient(state, [&] {
    const Array drift = sample("drift", HalfNormal(1));
    const Array noise = sample("noise", HalfNormal(1));
    using Belief = std::pair<Array, Array>;  // a mean and a variance
    const auto step = [&](const Belief& belief, const Array& y) {
      const Array variance = belief.second + drift;
      const Array gain = variance / (variance + noise);
      return std::pair{Belief{belief.first + gain * (y - belief.first), (1 - gain) * variance},
                       Normal(belief.first, sqrt(variance + noise)).log_prob(y)};
    };
    Belief belief{0.0, 1.0};
    Array total = with_loop ? Array(0.0) : sum(scan(step, belief, series).second);
    for (int t = 0; with_loop && t < series.size(); ++t) {
      const auto [next, term] = step(belief, series[t]);
      belief = next;
      total += term;
    }
    factor("y", total);
  });
}

void loops_filled_array(benchmark::State& state, bool with_loop) {
  constexpr int steps = 100'000;
  const Array y = rng::normal(rng::key(1), {steps});
  time_gradient(state, [&] {
    const Array decay = sample("decay", Uniform(0, 1));
    const auto fill = [&](const Array& t, const Array& h) {
      return h.at(t).set(decay * h[t - 1] + y[t - 1]);
    };
    const auto carry = [&](const Array& h, const Array& input) {
      return std::pair{decay * h + input, h};
    };
    sample(
        "y",
        Normal(with_loop ? fori_loop(1, steps, fill, zeros({steps})) : scan(carry, 0.0, y).second,
               1),
        {.obs = y});
  });
}

enum class Panel : std::uint8_t { nested, scan_for_each, one_scan };

void loops_panel(benchmark::State& state, Panel form) {
  constexpr int subjects = 200;
  constexpr int visits = 20;
  const Array y = rng::normal(rng::key(1), {subjects, visits});
  time_gradient(state, [&] {
    const Array first = sample("first", Normal(0, 1).expand({subjects}));
    const Array decay = sample("decay", Uniform(0, 1));
    const auto step = [&](const Array& h, const Array& input) {
      return std::pair{decay * h + input, h};
    };
    const auto fill = [&](const Array& i, const Array& before) {
      const auto visit = [&](const Array& j, const Array& m) {
        return m.at(i, j).set(decay * m[i][j - 1] + y[i][j - 1]);
      };
      return fori_loop(1, visits, visit, before.at(i, 0).set(first[i]));
    };
    std::vector<Array> rows;
    for (int i = 0; form == Panel::scan_for_each && i < subjects; ++i)
      rows.push_back(scan(step, first[i], y[i]).second);
    const Array expected = form == Panel::nested ? fori_loop(0, subjects, fill, zeros(y.shape()))
                           : form == Panel::one_scan
                               ? transpose(scan(step, first, transpose(y)).second)
                               : stack(rows);
    sample("y", StudentT(4, expected, 1), {.obs = y});
  });
}

BENCHMARK_CAPTURE(loops_panel, nested, Panel::nested)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(loops_panel, scan_for_each, Panel::scan_for_each)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(loops_panel, one_scan, Panel::one_scan)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(loops_site_for_each_row, loop, true)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(loops_site_for_each_row, arrays, false)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(loops_kalman_filter, loop, true)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(loops_kalman_filter, scan, false)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(loops_filled_array, loop, true)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(loops_filled_array, scan, false)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace tracery::bench
