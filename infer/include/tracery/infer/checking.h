// Checks of a model that run it, or fit it, again.
#pragma once

#include <tracery/fit/comparison.h>
#include <tracery/infer/nuts.h>

#include <iosfwd>

#pragma GCC visibility push(default)
namespace tracery {

struct LooRepairOptions {
  bool moment_match = true;
  int max_refits = 10;  // for the observations whose k is still too high, the worst first
  std::vector<std::string> sites{};      // as for log_likelihood
  std::optional<NutsOptions> sampler{};  // for refits; by default with the fit's settings
};

// Leave-one-out cross-validation, which repairs the terms whose Pareto k is too high. Moment
// matching moves the draws towards the posterior without the observation (Paananen et al., 2021). A
// term from a refit has the k -infinity.
Elpd loo(const std::function<void()>& model, const Fit& fit, const LooRepairOptions& options = {});

struct KfoldOptions {
  int folds = 10;
  // A number for each row of the observed sites. Rows of one group are left out together.
  Array groups{};
  std::uint64_t seed = 0;  // for the folds, which must be the same for models that are compared
  std::vector<std::string> sites{};
  std::optional<NutsOptions> sampler{};
};

// Cross-validation that fits the model again without each fold of the observations. `fit` is that
// of all.
Elpd kfold(const std::function<void()>& model, const Fit& fit, const KfoldOptions& options = {});
// With a fold for each group.
Elpd leave_one_group_out(const std::function<void()>& model, const Fit& fit, const Array& groups,
                         KfoldOptions options = {});

struct SensitivityOptions {
  // The latents whose priors are scaled. By default those whose priors depend on no other latent.
  std::vector<std::string> priors{};
  std::vector<std::string> sites{};  // those to look at; by default all of the fit's
};

// How far each element's posterior moves if the prior or the likelihood is raised to a power, as a
// distance for each doubling of that power (Kallioinen et al., 2023).
struct Sensitivity {
  static constexpr double threshold = 0.05;

  Values prior{};
  Values likelihood{};
  std::vector<std::string> priors{};    // that were scaled
  std::vector<std::string> warnings{};  // of the elements whose prior matters
};

Sensitivity prior_sensitivity(const std::function<void()>& model, const Fit& fit,
                              const SensitivityOptions& options = {});

struct CalibrationOptions {
  int simulations = 200;
  std::uint64_t seed = 0;
  // Thinned so that the draws are nearly independent. Each simulation has a seed of its own.
  NutsOptions sampler{.chains = 1, .warmup = 500, .draws = 990, .thin = 10};
  std::function<void()> simulator{};  // draws the true values and the data; by default the model
};

// By latent site, and "log_likelihood" for the total of that.
struct CalibrationResult {
  Values ranks{};  // [simulation, ...]: how many draws were below the true value
  std::int64_t draws = 0;
  Values p_values{};  // of the hypothesis that an element's ranks are uniform
  std::vector<std::string> warnings{};
};

// Draws latents and data from the model, fits them, and ranks each true value among its draws. If
// the model and the sampler are right, the ranks are uniform (Talts et al., 2018).
CalibrationResult simulation_based_calibration(const std::function<void()>& model,
                                               const CalibrationOptions& options = {});

// These print the worst element of each site, and the warnings.
std::ostream& operator<<(std::ostream& out, const Sensitivity& sensitivity);
std::ostream& operator<<(std::ostream& out, const CalibrationResult& calibration);

}  // namespace tracery
#pragma GCC visibility pop
