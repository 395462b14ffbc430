// A model as a Target, which explains a density that is not finite by its sites.
#include <tracery/core/ops.h>
#include <tracery/infer/compile_model.h>

#include "distributions/src/validity.h"
#include "handlers/src/stack.h"
#include "infer/src/model/model_program.h"
#include "infer/src/model/staged_model.h"

namespace tracery {
namespace detail {
namespace {

void check_sites(const StagedModel& model, Arrays coordinates, Arrays gradient) {
  const Trace sites = model.trace_at(coordinates);
  for (const Site& site : sites) {
    const OriginScope origin(site.location, &site.name);
    validate(site);
    require_finite("the log density", site.log_prob());
  }
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const Site& site = sites[model.latents()[i].name];
    const OriginScope origin(site.location, &site.name);
    require_finite("the gradient", gradient[i]);
  }
}

}  // namespace
}  // namespace detail

std::unique_ptr<Target> compile_model(const std::function<void()>& model) {
  const detail::StagedModel staged(model);
  return compile_program(program_of(staged), std::bind_front(detail::check_sites, staged));
}

}  // namespace tracery
