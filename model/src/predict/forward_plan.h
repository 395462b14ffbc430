// What a prediction is asked to do with a model's latents and observations.
#pragma once

#include <tracery/fit/fit.h>
#include <tracery/handlers/site.h>

#include <functional>
#include <optional>

#include "core/table_column.h"
#include "model/predictions.h"

namespace tracery::detail::inline model {

enum class Observations {
  redrawn,
  kept,
  scored,  // kept, with the steps past their end masked; no latent is drawn unasked
};

struct ForwardPlan {
  const char* caller = "";  // for messages
  std::uint64_t seed = 0;
  Observations observations = Observations::redrawn;
  const Fit* fit = nullptr;  // gives the shapes of the latents, and need have no draws
  std::span<const std::string> redraw{};
  // From the command line, whose table is taken to be a new one: there a column is refused if
  // neither this nor the fit has its labels.
  FittedLabels fitted_labels{};

  bool redraws(const Site& site) const;
  // The variable of the fit that holds a site's draws.
  std::optional<std::string> source_of(const Site& site) const;
  // Gives a remembered site the fit's value. Throws if the fit has none that fits.
  void recall(Site& site) const;
};

// NAME for the latent half of a site with obs_mask, NAME_unobserved.
std::optional<std::string> imputed_site(const Site& site);

}  // namespace tracery::detail::inline model
