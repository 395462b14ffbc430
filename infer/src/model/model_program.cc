#include "infer/src/model/model_program.h"

#include <tracery/core/ops.h>

#include "compiler/src/passes/passes.h"
#include "core/src/interpreter.h"
#include "core/src/table_column.h"
#include "core/src/transforms/reverse.h"
#include "distributions/src/validity.h"
#include "infer/src/model/staged_model.h"

namespace tracery::detail {
namespace {

// A site's log density is a sum that is added to the total, so the first such sum is to blame.
class SumChecker final : public Runner {
  Array on_op(const Call& call) const override {
    const Array result = apply_op(call);
    const bool is_term = call.op == Op::reduce_sum || call.op == Op::add;
    if (is_term && result.is_concrete() && result.size() == 1 && !isfinite(result).item<bool>()) {
      fail("the log density is not finite");
    }
    return result;
  }
};

}  // namespace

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
      if (!model.reports(site)) continue;
      program.variables.push_back(model.variable_of(site));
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

void require_finite_density(const Closure& density, Arrays arguments) {
  const Leaves inputs = joined(arguments, density.captures);
  if (isfinite(run(*density.program, inputs)[0]).item<bool>()) return;
  SumChecker().run(*density.program, inputs, {true});
  throw Error("the log density is not finite");
}

void require_finite(const char* what, const Array& numbers) {
  const Array bad = !isfinite(numbers);
  if (any(bad).item<bool>()) fail(what, first_position(bad), " is not finite", cite_gaps(numbers));
}

}  // namespace tracery::detail
