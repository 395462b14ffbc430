// Compiled gradients against hand-fused ones, and against those made without some pass.
#include <benchmark/benchmark.h>
#include <tracery/tracery.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "compiler/example_models.h"
#include "compiler/fused_gradients.h"
#include "model/model_program.h"
#include "model/staged_model.h"

namespace tracery::bench {
namespace {

// A model's gradient as the samplers call it.
class Compiled {
 public:
  Compiled(const std::function<void()>& model, detail::Switches switches)
      : target_(compile_program(program_of(detail::StagedModel(model)), {}, switches)),
        evaluator_(target_->evaluator()),
        dimension_(target_->dimension()) {}

  std::int64_t dimension() const { return static_cast<std::int64_t>(dimension_); }

  double operator()(const double* position, double* gradient) {
    return evaluator_->log_density({position, dimension_}, {gradient, dimension_});
  }

 private:
  std::unique_ptr<Target> target_;
  std::unique_ptr<Evaluator> evaluator_;
  std::size_t dimension_;
};

Column random_position(int seed, std::int64_t dimension) {
  return (rng::uniform(rng::key(seed), {dimension}) - 0.5).to_vector();
}

// The gradient at one point, and the change in density to another, since constants may be left out.
Column fingerprint(const FusedGradient& function, std::int64_t dimension) {
  Column numbers(dimension);
  const double first = function(random_position(1, dimension).data(), numbers.data());
  const double second = function(random_position(2, dimension).data(), numbers.data());
  numbers.push_back(second - first);
  return numbers;
}

// The two take turns, and the quickest turn of each counts, which other work disturbs least.
void compare(benchmark::State& state, Compiled& compiled, const FusedGradient& other,
             const std::string& other_name) {
  const std::int64_t dimension = compiled.dimension();
  const std::array<FusedGradient, 2> rivals{std::ref(compiled), other};
  const auto agree = [](double a, double b) { return std::abs(a - b) <= 1e-9 * (1 + std::abs(b)); };
  if (!std::ranges::equal(fingerprint(rivals[0], dimension), fingerprint(other, dimension),
                          agree)) {
    return state.SkipWithError("the two gradients differ");
  }

  constexpr int calls = 100;
  const Column position = random_position(3, dimension);
  Column gradient(dimension);
  std::array<double, 2> seconds{INFINITY, INFINITY};
  for ([[maybe_unused]] auto iteration : state) {
    for (std::size_t k = 0; k < rivals.size(); ++k) {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < calls; ++i) rivals[k](position.data(), gradient.data());
      const std::chrono::duration<double> turn = std::chrono::steady_clock::now() - start;
      seconds[k] = std::min(seconds[k], turn.count() / calls);
    }
  }
  state.counters["tracery_us"] = 1e6 * seconds[0];
  state.counters[other_name + "_us"] = 1e6 * seconds[1];
  state.counters["ratio"] = seconds[0] / seconds[1];
}

FusedGradient radon(const Data& data) {
  return fused_radon(static_cast<int>(data.integer("J")), (data["county_idx"] - 1).to_vector(),
                     data["log_uppm"].to_vector(), data["floor_measure"].to_vector(),
                     data["log_radon"].to_vector());
}

FusedGradient wells(const Data& data) {
  return fused_wells((data["dist"] / 100).to_vector(), data["arsenic"].to_vector(),
                     (data["educ"] / 4).to_vector(), data["switched"].to_vector());
}

FusedGradient volatility(const Data& data) { return fused_volatility(data["y"].to_vector()); }

void gradient(benchmark::State& state, const char* name, FusedGradient (*by_hand)(const Data&)) {
  const Example given = example(name);
  Compiled compiled([&] { given.model(given.data); }, detail::Switches::from_environment());
  compare(state, compiled, by_hand(given.data), "fused");
}
BENCHMARK_CAPTURE(gradient, radon, "radon", radon);
BENCHMARK_CAPTURE(gradient, radon_shuffled, "radon_shuffled", radon);
BENCHMARK_CAPTURE(gradient, wells, "wells", wells);
BENCHMARK_CAPTURE(gradient, volatility, "volatility", volatility);

using Likelihood = void (*)(const Array& linear, const Array& x, const Array& concentration);

Array counts(const Array& x) { return NegativeBinomial2(exp(2 + x), 3).sample(rng::key(2)); }

void negative_binomial(const Array& linear, const Array& x, const Array& concentration) {
  sample("y", NegativeBinomial2(exp(linear), concentration), {.obs = counts(x)});
}

void varying_dispersion(const Array& linear, const Array& x, const Array& concentration) {
  sample("y", NegativeBinomial2(exp(linear), concentration * exp(x)), {.obs = counts(x)});
}

void beta(const Array& linear, const Array& x, const Array& concentration) {
  sample("y", Beta(concentration * sigmoid(linear), concentration * sigmoid(-linear)),
         {.obs = Beta(5 * sigmoid(x), 5 * sigmoid(-x)).sample(rng::key(2))});
}

// Regressions whose densities hold gamma functions, with and without expand_gamma.
void gamma_regression(benchmark::State& state, Likelihood likelihood) {
  const Array x = rng::normal(rng::key(1), {state.range(0)});
  const auto model = [&] {
    const Array coefficients = sample("coefficients", Normal().expand({2}));
    likelihood(coefficients[0] + coefficients[1] * x, x, sample("concentration", HalfNormal(5)));
  };
  Compiled compiled(model, {});
  Compiled scalar(model, detail::Switches().without(detail::Pass::expand_gamma));
  compare(state, compiled, std::ref(scalar), "scalar");
}
BENCHMARK_CAPTURE(gamma_regression, negative_binomial, negative_binomial)->Arg(32)->Arg(2000);
BENCHMARK_CAPTURE(gamma_regression, varying_dispersion, varying_dispersion)->Arg(32)->Arg(2000);
BENCHMARK_CAPTURE(gamma_regression, beta, beta)->Arg(32)->Arg(2000);

}  // namespace
}  // namespace tracery::bench
