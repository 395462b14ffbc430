#include "model/model_program.h"

#include "compiler/listing.h"
#include "core/interpreter.h"
#include "core/origin.h"
#include "model/staged_model.h"
#include "support/text.h"

namespace tracery {
namespace detail::inline model {
namespace {

std::pair<StagedModel, ModelProgram> stage_with_stacks(const std::function<void()>& model) {
  std::optional<StagedModel> staged;
  ModelProgram program;
  record_stacks([&] {
    program = program_of(staged.emplace(model, StagingOptions{.params_may_stay = true}));
  });
  return {std::move(*staged), std::move(program)};
}

}  // namespace

Inspection inspect_program(const ModelProgram& program, const InspectOptions& options) {
  Closure closure = program.density;
  if (options.gradient) record_stacks([&] { closure = gradient_program(program.density); });
  std::vector<std::string> names;
  names.reserve(program.coordinates.size());
  for (const Variable& latent : program.coordinates) {
    names.push_back("unconstrained " + detail::quote(latent.name));
  }
  return inspect_closure(closure, names);
}

ModelInspection inspect_with_sites(const std::function<void()>& model,
                                   const InspectOptions& options) {
  const auto staged = stage_with_stacks(model);
  std::string sites;
  stage_function(staged.first.coordinate_types(), [&](Arrays coordinates) {
    sites = to_string(staged.first.trace_at(coordinates));
    return Leaves{};
  });
  return {sites, inspect_program(staged.second, options)};
}

}  // namespace detail::inline model

Inspection inspect_model(const std::function<void()>& model, const InspectOptions& options) {
  return detail::inspect_program(detail::stage_with_stacks(model).second, options);
}

}  // namespace tracery
