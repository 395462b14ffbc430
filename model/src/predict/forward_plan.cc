#include "predict/forward_plan.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/origin.h"
#include "handlers/hints.h"

namespace tracery::detail::inline model {

bool ForwardPlan::redraws(const Site& site) const {
  if (site.infer.contains(imputed_hint) && observations == Observations::redrawn) return true;
  const std::string whole = imputed_site(site).value_or(site.name);
  return std::ranges::any_of(
      redraw, [&](const std::string& name) { return name == whole || name == site.name; });
}

std::optional<std::string> ForwardPlan::source_of(const Site& site) const {
  // The half has meaning only under the mask that was fitted; the whole has it everywhere.
  if (const auto whole = imputed_site(site); whole && fit->contains(*whole)) return whole;
  // What obs_mask joined is the old data, and no latent.
  if (!fit->contains(site.name) || fit->contains(text(site.name, unobserved_suffix))) return {};
  return site.name;
}

void ForwardPlan::recall(Site& site) const {
  // A fit without draws is a run that is still going, on the model's own data.
  if (fit == nullptr || fit->draws_per_chain() == 0 || !site.infer.contains(remembered_hint))
    return;
  if (!fit->contains(site.name)) {
    fail(caller,
         ": the fit lacks this summary of its data, which new data must be coded by. Keep it among "
         "the fit's sites");
  }
  if (site.infer.at(remembered_hint) == labels_only) return;
  const Array fitted = (*fit)[site.name][0][0];
  if (fitted.shape() != site.value.shape())
    fail(caller, ": the fit remembers shape ", fitted.shape(), ", but the new data give ",
         site.value.shape());
  site.value = astype(fitted, site.value.dtype());
}

std::optional<std::string> imputed_site(const Site& site) {
  if (!site.infer.contains(imputed_hint) || !site.name.ends_with(unobserved_suffix)) return {};
  return site.name.substr(0, site.name.size() - unobserved_suffix.size());
}

}  // namespace tracery::detail::inline model
