#include "mcmc/geometry/description.h"

#include <absl/strings/str_join.h>

#include "mcmc/geometry/changed_evaluator.h"
#include "support/text.h"

namespace tracery::mcmc {
namespace {

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t most_named = 4;
  if (names.size() <= most_named) return absl::StrJoin(names, ", ");
  const std::size_t more = names.size() - (most_named - 1);
  names.resize(most_named - 1);
  return detail::text(absl::StrJoin(names, ", "), " and ", more, " more");
}

}  // namespace

GeometryChanges GeometryChanges::of(const Coordinates& coordinates, int trajectories) {
  GeometryChanges changes{.is_centred = coordinates.centring.elements() > 0,
                          .is_sheared = !coordinates.shears.empty(),
                          .trajectories = trajectories};
  for (const Centring::Intercept& intercept : coordinates.centring.intercepts)
    changes.intercepts.insert(intercept.coordinate);
  return changes;
}

void GeometryChanges::add(const GeometryChanges& other) {
  is_centred = is_centred || other.is_centred;
  intercepts.insert(other.intercepts.begin(), other.intercepts.end());
  is_sheared = is_sheared || other.is_sheared;
  trajectories = std::max(trajectories, other.trajectories);
}

void GeometryChanges::describe(const Target& target, RunSettings& settings) const {
  std::vector<std::string> parts;
  if (is_centred) {
    const EffectLayout& layout = effects_of(target)->layout();
    std::vector<std::string> names;
    names.reserve(layout.latents.size());
    for (const EffectLayout::Latent& latent : layout.latents) names.push_back(latent.name);
    parts.push_back("recentred " + listed(std::exchange(names, {})));
    for (const std::size_t k : intercepts) names.push_back(layout.free_latent_at(k)->name);
    names.erase(std::ranges::unique(names).begin(), names.end());
    if (!names.empty()) parts.push_back("parted " + listed(names) + " from the effects' mean");
  }
  if (is_sheared) parts.emplace_back("used a sparse metric");
  if (trajectories > 1)
    parts.push_back(detail::text("took up to ", trajectories, " trajectories a draw"));
  if (!parts.empty()) settings.options["geometry"] = absl::StrJoin(parts, "; ");
}

}  // namespace tracery::mcmc
