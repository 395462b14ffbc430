// Stochastic variational inference: fits a guide to the posterior, and the model's params, by Adam.
#pragma once

#include <tracery/fit/fit.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>

#pragma GCC visibility push(default)
namespace tracery {

// Guides over all unconstrained latents.
enum class AutoGuide {
  delta,       // a point: the mode, without Jacobians
  mean_field,  // independent normals
  low_rank,    // those, and a few directions that they share
  full_rank,   // any normal
};

// How the learning rate goes from its first value to its final one.
enum class Schedule {
  plateau,  // halves whenever progress stops, and ends the run once it would pass the final rate
  constant,
  exponential,
  cosine,
};

// As the command line spells them: "mean-field", "plateau".
std::string_view name_of(AutoGuide guide);
std::string_view name_of(Schedule schedule);

struct SviOptions {
  AutoGuide guide = AutoGuide::mean_field;  // unless you pass your own
  std::optional<int> rank{};  // for low_rank; by default the square root of the dimension
  // Where an automatic guide starts, by site and on the constrained scale. Other latents start at 0
  // on the unconstrained scale.
  Values init_values{};

  int steps = 100'000;  // at most, with Schedule::plateau
  int particles = 1;    // draws that each step averages over
  bool analytic_kl = true;

  double learning_rate = 0.1;
  double final_learning_rate = 2e-4;
  Schedule schedule = Schedule::plateau;
  double tolerance = 0.01;            // a smaller fall of the mean loss is no progress
  std::optional<double> clip_norm{};  // a longer gradient is shortened to this
  double beta1 = 0.9;
  double beta2 = 0.99;

  int draws = 1000;  // from the fitted guide
  std::uint64_t seed = 0;
  int threads = 0;                   // for the gradient of a large model; 0 is one a processor
  std::vector<std::string> sites{};  // that the fit gets; by default all
  Coords coords{};
  std::stop_token stop_token{};  // ends the steps; the draws are still made

  // An automatic guide is normal in the coordinates that NUTS's warm-up chooses.
  bool auto_geometry = true;

  // Where the draws have weights, adds the statistics "log_p" and "log_q": the unconstrained log
  // densities of the model and of the guide.
  bool log_densities = false;

  // Throws an Error that names the first option out of its range.
  void validate() const;
};

Fit svi(const std::function<void()>& model, const SviOptions& options = {});
// The guide is a model with params, and a site for each continuous latent.
Fit svi(const std::function<void()>& model, const std::function<void()>& guide,
        const SviOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
