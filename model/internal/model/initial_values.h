// From initial values, or draws from the prior, to unconstrained coordinates.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/staged_model.h"

namespace tracery::detail::inline model {

struct StartPlan {
  enum class Others { uniform, prior, exact_prior };  // the last never falls back on the first

  const char* caller = "nuts";  // for messages
  Values given{};
  Others others = Others::uniform;
  double radius = 2;  // of the uniform
};

// Initial values that do not fit the model, which no other try would mend.
class InitialValueMismatch : public Error {
 public:
  using Error::Error;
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

// A target that also derives from this one can start at a draw from its prior.
class HasPrior {
 public:
  // The position need not have a finite density. Several threads may call it at once.
  virtual std::vector<double> draw_from_prior(std::uint64_t seed) const = 0;

 protected:
  ~HasPrior() = default;
};

}  // namespace tracery::detail::inline model
