// A model as a Target, which explains a density that is not finite by its sites.
#include <tracery/core/ops.h>
#include <tracery/model/compile_model.h>

#include <algorithm>

#include "core/interpreter.h"
#include "distributions/checks.h"
#include "handlers/handling.h"
#include "model/model_program.h"
#include "model/staged_model.h"
#include "model_target.h"

namespace tracery {
namespace detail::inline model {
namespace {

// The equation that first made the NaN which is in the program's output, if one did and no input
// had it.
const Equation* source_of_nan(const Program& program, Arrays inputs) {
  Leaves values = environment<Array>(program, inputs);
  std::vector<const Equation*> makers(values.size());
  for (const Equation& equation : program.equations) {
    const Leaves operands = pick(values, equation.operands);
    const Call call{equation.op, operands, equation.attributes};
    assign(values, equation.results,
           is_control(call.op) ? apply_control(call) : Leaves{apply_op(call)});
    for (const ValueId id : equation.results) makers[id] = &equation;
  }
  const auto passes_nan = [&](ValueId id) {
    return (makers[id] == nullptr || makers[id]->op != Op::literal) &&
           any(isnan(values[id])).item<bool>();
  };
  const Equation* source = makers[program.outputs[0]];
  while (source != nullptr) {
    const auto operand = std::ranges::find_if(source->operands, passes_nan);
    if (operand == source->operands.end()) break;
    source = makers[*operand];
  }
  return source;
}

// A solver that fails gives NaN, as does an op outside its domain, and that may be far from the
// site.
void blame_source_of_nan(const StagedModel& model, Arrays coordinates, const Site& site) {
  const std::vector<Array>& parameters = site.distribution.parameters();
  const auto has_nan = [](const Array& x) { return any(isnan(x)).item<bool>(); };
  const auto place = std::ranges::find_if(parameters, has_nan) - parameters.begin();
  if (place == std::ssize(parameters) || isfinite(sum(site.log_prob())).item<bool>()) return;
  const Closure parameter = stage_function(model.coordinate_types(), [&](Arrays at) {
    return Leaves{model.trace_at(at)[site.name].distribution.parameters()[place]};
  });
  const Equation* source =
      source_of_nan(*parameter.program, joined(coordinates, parameter.captures));
  if (source == nullptr) return;
  const std::string what = text("the ", site.distribution.family()->parameters()[place].name,
                                " of '", site.name, "' is NaN. ");
  const OriginScope origin(source->origin);
  // The solvers end by choosing between their result and NaN.
  const bool is_solver =
      is_control(source->op) || source->op == Op::where || source->op == Op::external;
  fail(what, is_solver ? text("odeint, find_root, integrate, a sparse cholesky or a function of "
                              "your own has no result here")
                       : text(info(source->op).name, " has no value here"));
}

void check_sites(const StagedModel& model, Arrays coordinates, Arrays gradient) {
  const Trace sites = model.trace_at(coordinates);
  for (const Site& site : sites) {
    if (model.term_needs_states(site)) continue;
    const OriginScope origin(site.location, &site.name);
    blame_source_of_nan(model, coordinates, site);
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
