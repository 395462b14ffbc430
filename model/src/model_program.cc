#include "model/model_program.h"

#include <tracery/core/ops.h>

#include "compiler/executable.h"
#include "core/interpreter.h"
#include "core/table_column.h"
#include "distributions/checks.h"
#include "model/staged_model.h"

namespace tracery::detail::inline model {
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

bool ModelProgram::generates() const { return argument_types(values).size() > coordinates.size(); }

Leaves ModelProgram::values_at(Arrays at, const Array& seed) const {
  Leaves inputs(at.begin(), at.end());
  if (generates()) inputs.push_back(seed);
  return run(*values.program, joined(inputs, values.captures));
}

Flags ModelProgram::generated() const {
  Flags seed(values.program->inputs.size());
  if (generates()) seed[coordinates.size()] = true;
  return dependent_outputs(*values.program, seed, Dependence::value);
}

ModelProgram program_of(const StagedModel& model) {
  ModelProgram program;
  for (const StagedModel::Latent& latent : model.latents()) {
    program.coordinates.push_back({latent.name, latent.coordinates().shape});
  }
  std::vector<Type> types = model.coordinate_types();
  program.density = stage_function(
      types, [&](Arrays coordinates) { return Leaves{model.log_density_at(coordinates)}; });
  if (model.generates()) types.push_back({DType::i64, {}});
  program.values = stage_function(types, [&](Arrays in) {
    const Array seed = model.generates() ? in.back() : Array();
    Leaves values;
    for (const Site& site : model.trace_at(in.first(model.latents().size()), {}, seed)) {
      if (!model.reports(site)) continue;
      program.variables.push_back(model.variable_of(site));
      values.push_back(astype(site.value, DType::f64));
    }
    return values;
  });
  return program;
}

Closure gradient_program(const Closure& density, Switches switches) {
  return with_gradient(prepare_for_gradient(density, switches));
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

}  // namespace tracery::detail::inline model
