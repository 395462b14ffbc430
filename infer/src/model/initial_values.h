// From initial values, or draws from the prior, to the positions that chains start from.
#pragma once

#include <functional>

#include "infer/src/mcmc/run/run.h"
#include "infer/src/model/staged_model.h"

namespace tracery::detail {

struct StartPlan {
  enum class Others { uniform, prior, exact_prior };  // the last never falls back on the first

  const char* caller = "nuts";  // for messages
  Values given{};
  Others others = Others::uniform;
  double radius = 2;  // of the uniform
};

// A param's initial value, on the unconstrained scale.
Array unconstrained_param(const Site& site);

// Those parts of a latent's unconstrained value that are coordinates.
Array coordinates_of(const StagedModel::Latent& latent, const Array& point);
// The coordinates of all latents, as a Target takes them.
std::vector<double> position_of(Arrays coordinates);

// Runs the model once, and gives the latents' coordinates. The key may be symbolic if no values are
// given. It throws where the values make no sense.
Leaves initial_coordinates(const std::function<void()>& model,
                           const std::vector<StagedModel::Latent>& latents, const StartPlan& plan,
                           const Array& key);

// `target` is the compiled model. Each start has a finite density and gradient. Where the plan's
// uniform range has none, narrower ones and the prior are tried.
mcmc::Starts find_starts(const std::function<void()>& model,
                         const std::vector<StagedModel::Latent>& latents, const Target& target,
                         const StartPlan& plan, int count, std::uint64_t seed);
// If the options ask for no initial values there are no starts, and the model is not called.
mcmc::Starts find_starts(const std::function<void()>& model, const Target& target,
                         const NutsOptions& options);

}  // namespace tracery::detail
