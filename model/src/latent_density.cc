// A latent that is masked, has the scale 0 or lies in a branch that is not taken keeps its prior.
// That adds up to one, so it says nothing of other latents, and the posterior stays proper.
#include "latent_density.h"

#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>

#include <algorithm>
#include <cmath>

#include "core/internal_ops.h"
#include "distributions/checks.h"
#include "distributions/latents.h"
#include "distributions/structure.h"
#include "handlers/hints.h"
#include "model/staged_model.h"

namespace tracery::detail::inline model {
namespace {

bool known_true(const Array& flags) { return flags.is_concrete() && all(flags).item<bool>(); }

// The distribution without its own masks, and those of its members that count.
Unmasked without_masks(const Distribution& distribution, const Array& counted) {
  Unmasked found{distribution, counted};
  while (const auto inner = unmasked(found.base, found.mask)) found = *inner;
  return found;
}

bool is_proper(const Distribution& prior) {
  return prior.name() != "Flat" &&
         std::ranges::all_of(latent_requirements_of(prior), known_true, &Requirement::holds);
}

// How many members of its plates each one stands for.
double subsampling_scale(const Site& site, const StagingOptions& options) {
  double scale = 1;
  for (const PlateFrame& plate : site.plates) {
    if (!options.whole_plates || plate.subsample_size == plate.size) continue;
    scale *= static_cast<double>(plate.size) / static_cast<double>(plate.subsample_size);
  }
  return scale;
}

Array sum_to_rank(const Array& x, int rank) { return sum(x, Axes::last(x.rank() - rank)); }

}  // namespace

bool asks_for_no_prior(const Site& site) {
  const std::optional<Unmasked> own = unmasked(site.distribution, true);
  return own && !site.infer.contains(imputed_hint) && own->mask.size() == 1 &&
         known_true(!own->mask);
}

Array latent_log_density(const Site& site, const Array& point, const StagingOptions& options) {
  const OriginScope origin(site.location, &site.name);
  // The observed entries of an imputed site have no coordinates, and so need no prior.
  const bool is_imputed = site.infer.contains(imputed_hint);
  const Array weighed = is_literal(site.scale, 1) ? Array(true) : site.scale != 0.0;
  const Array unhidden = is_imputed ? weighed : site.mask && weighed;
  const auto [prior, shown] = without_masks(site.distribution, unhidden);

  // Masks within an event split it into its members.
  const int rank = site.value.rank() - prior.event_shape().rank();
  const int split = site.distribution.event_shape().rank() - prior.event_shape().rank();
  const auto per_member = [&](const Array& x) {
    return reshape(x, x.shape() + Shape().padded(split));
  };
  const Array jacobian = split == 0          ? site.intermediates.back()
                         : options.jacobians ? sum_to_rank(prior.bijection().log_det(point), rank)
                                             : Array(0.0);
  const Array log_prior = patch(
      has_valid_parameters(prior),
      options.constrained ? prior.log_prob(site.value)
                          : log_prior_of(prior, unrounded(prior.support(), point, site.value)),
      -unbounded);

  const double repeats = subsampling_scale(site, options);
  Array density = log_prior * per_member(site.scale) + jacobian * repeats;
  if (const Array counted = shown && per_member(site.active); !known_true(counted)) {
    // Where there is no proper prior, as with a missing predictor, a standard normal will do.
    const Array standard = sum_to_rank(Normal().log_prob(point), rank);
    const Array kept = log_prior + jacobian;
    Array idle = (is_proper(prior) ? where(isfinite(kept), kept, standard) : standard) * repeats;
    // A mode is not an integral, so the priors of masked latents would move it.
    if (!options.jacobians) idle = where(shown, idle, 0.0);
    if (asks_for_no_prior(site)) {
      idle = where(per_member(unhidden && site.active), jacobian * repeats, idle);
    }
    density = where(counted, density, idle);
  }
  density = sum(density, Axes::last(split));
  return is_imputed ? where(site.mask, density, 0.0) : density;
}

Array state_log_density(const Site& site, std::int64_t states) {
  const auto [prior, counted] = without_masks(site.distribution, site.mask && site.active);
  if (known_true(counted)) return site.log_prob();
  Array is_defined = has_valid_parameters(prior);
  for (std::size_t k = 0; k < prior.parameters().size(); ++k) {
    const int event_rank = prior.family()->parameters()[k].constraint.event_rank();
    is_defined = is_defined && !any(isnan(prior.parameters()[k]), Axes::last(event_rank));
  }
  const Array otherwise = where(counted, -unbounded, -std::log(states));
  const Array term = where(is_defined, prior.log_prob(site.value), otherwise);
  return guarded_multiply(site.scale, term);
}

void require_reachable(const Site& site, const char* method) {
  for (const auto& [holds, description] : latent_requirements_of(site.distribution)) {
    const Array fine = site.infer.contains(imputed_hint) ? holds || !site.mask : holds;
    if (known_true(fine) || known_true(fine || !site.active)) continue;
    const OriginScope origin(site.location, &site.name);
    fail(method, " cannot take a latent that is ", site.distribution.name(), ": ", description);
  }
}

}  // namespace tracery::detail::inline model
