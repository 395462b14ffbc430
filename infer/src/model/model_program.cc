#include "infer/src/model/model_program.h"

#include <tracery/core/ops.h>

#include "compiler/src/passes/passes.h"
#include "core/src/interpreter.h"
#include "core/src/transforms/reverse.h"
#include "distributions/src/validity.h"
#include "infer/src/model/site_variable.h"
#include "infer/src/model/staged_model.h"

namespace tracery::detail {

ModelProgram program_of(const StagedModel& model) {
  ModelProgram program;
  for (const StagedModel::Latent& latent : model.latents()) {
    program.coordinates.push_back({latent.name, latent.coordinates().shape});
  }
  const std::vector<Type> types = model.coordinate_types();
  program.density = stage_function(
      types, [&](Arrays coordinates) { return Leaves{model.log_density_at(coordinates)}; });
  program.values = stage_function(types, [&](Arrays coordinates) {
    Leaves values;
    for (const Site& site : model.trace_at(coordinates)) {
      const bool is_latent = site.kind == SiteKind::sample && !site.observed;
      if (!is_latent && site.kind != SiteKind::deterministic) continue;
      program.variables.push_back(variable_of(site));
      values.push_back(astype(site.value, DType::f64));
    }
    return values;
  });
  return program;
}

Closure gradient_program(const Closure& density, Switches switches) {
  const std::vector<Type> types = argument_types(density);
  const Closure prepared = prepare_for_gradient(density, switches);
  return stage_function(types, [&](Arrays coordinates) {
    const Tape tape(*prepared.program, joined(coordinates, prepared.captures),
                    joined(Flags(types.size(), true), Flags(prepared.captures.size())));
    const std::vector<Cotangent> slopes = tape.pull_back(std::vector{Cotangent{1.0}});
    Leaves outputs = tape.outputs();
    for (std::size_t i = 0; i < types.size(); ++i) {
      outputs.push_back(or_zeros(slopes[i].value, types[i].shape));
    }
    return outputs;
  });
}

void require_finite(const char* what, const Array& numbers) {
  const Array bad = !isfinite(numbers);
  if (any(bad).item<bool>()) fail(what, first_position(bad), " is not finite");
}

}  // namespace tracery::detail
