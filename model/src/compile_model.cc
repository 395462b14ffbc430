// A model as a Target, which explains a density that is not finite by its sites.
#include <tracery/core/ops.h>
#include <tracery/model/compile_model.h>

#include "distributions/checks.h"
#include "handlers/handling.h"
#include "model/model_program.h"
#include "model/staged_model.h"
#include "model_target.h"

namespace tracery {
namespace detail::inline model {
namespace {

void check_sites(const StagedModel& model, Arrays coordinates, Arrays gradient) {
  const Trace sites = model.trace_at(coordinates);
  for (const Site& site : sites) {
    if (model.term_needs_states(site)) continue;
    const OriginScope origin(site.location, &site.name);
    validate(site);
    require_finite("the log density", site.log_prob());
  }
  std::string summed;
  for (const Site& site : sites) {
    if (site.kind != SiteKind::sample || !model.term_needs_states(site)) continue;
    summed += text(summed.empty() ? "'" : ", '", site.name, "'");
  }
  if (!summed.empty() && !isfinite(model.log_density_at(coordinates)).item<bool>()) {
    throw Error("summed over the discrete states, the log density of " + summed + " is not finite");
  }
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const Site& site = sites[model.latents()[i].name];
    const OriginScope origin(site.location, &site.name);
    require_finite("the gradient", gradient[i]);
  }
}

}  // namespace

std::unique_ptr<Target> compile_staged(const StagedModel& model) {
  return with_model(compile_program(program_of(model), std::bind_front(check_sites, model)), model);
}

}  // namespace detail::inline model

std::unique_ptr<Target> compile_model(const std::function<void()>& model) {
  return compile_staged(detail::StagedModel(model));
}

}  // namespace tracery
