// The posterior's mode by L-BFGS, and two normal approximations that build on it.
#pragma once

#include <tracery/fit/fit.h>

#include <tracery/infer/target.h>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>

#pragma GCC visibility push(default)
namespace tracery {

struct OptimizeOptions {
  int iterations = 20'000;  // of L-BFGS, at most
  std::uint64_t seed = 0;
  // By site, on the constrained scale. These need a model, not a Target.
  Values init_values{};

  int draws = 1000;       // for laplace and pathfinder
  int paths = 4;          // for pathfinder
  int threads = 0;        // 0 is as many as are useful
  bool jacobian = false;  // for optimize on a model: the mode of the unconstrained latents instead

  std::vector<std::string> sites{};  // that the fit gets; by default all
  Coords coords{};
  std::stop_token stop_token{};  // ends L-BFGS where it stands

  // For laplace and pathfinder: fits the normal in the coordinates that NUTS's warm-up chooses.
  bool auto_geometry = true;

  // For pathfinder. Without resampling, the fit has the draws of all paths, and their weights.
  std::optional<int> draws_per_path{};  // by default `draws`
  bool resample = true;

  // For laplace and pathfinder: adds the statistics "log_p" and "log_q", the unconstrained log
  // densities of the model and of the normal.
  bool log_densities = false;

  // Throws an Error that names the first option out of its range.
  void validate() const;
};

// A fit of one draw: the most probable latents, along with the best params.
Fit optimize(const std::function<void()>& model, const OptimizeOptions& options = {});
Fit optimize(const Target& target, const OptimizeOptions& options = {});

// Draws from the normal that has the posterior's curvature at its unconstrained mode.
Fit laplace(const std::function<void()>& model, const OptimizeOptions& options = {});
Fit laplace(const Target& target, const OptimizeOptions& options = {});

// Pathfinder (Zhang, Carpenter, Gelman and Vehtari 2022): the best normal along each of several
// L-BFGS paths, and draws from them all that are resampled by importance.
Fit pathfinder(const std::function<void()>& model, const OptimizeOptions& options = {});
Fit pathfinder(const Target& target, const OptimizeOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
