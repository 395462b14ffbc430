// All that a sampler needs of a model, as programs of its unconstrained coordinates.
#pragma once

#include <tracery/infer/target.h>
#include <tracery/model/inspect_model.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "compiler/switches.h"
#include "core/program.h"

namespace tracery::detail::inline model {

class StagedModel;

struct ModelProgram {
  std::vector<Variable> coordinates{};  // one for each latent, and each argument of the programs
  std::vector<Variable> variables{};
  Closure density{};  // gives the log density, with its Jacobians
  Closure values{};   // gives the variables, as f64
  std::string name = "model";

  // Whether `values` takes an i64 seed after the coordinates, as it does if the model asks for
  // keys.
  bool generates() const;
  // Runs `values`, with the seed if it takes one.
  Leaves values_at(Arrays at, const Array& seed = 0) const;
  // For each variable, whether it depends on the seed.
  Flags generated() const;
};

ModelProgram program_of(const StagedModel& model);

// Gives the value of a scalar program, then its derivative in each argument.
Closure gradient_program(const Closure& density, Switches switches = Switches::from_environment());

// Throws an Error that names what is not finite at these coordinates, if it can tell.
using DensityCheck = std::function<void(Arrays coordinates, Arrays gradient)>;
// Without the model: blames the site of the first equation that sums to no finite number.
void require_finite_density(const Closure& density, Arrays arguments);
// Fails with "WHAT[1, 2] is not finite" for the first such element.
void require_finite(const char* what, const Array& numbers);

std::unique_ptr<Target> compile_program(const ModelProgram& program, DensityCheck check,
                                        Switches switches = Switches::from_environment());

// Whether its target may have Effects. This compiles nothing.
bool may_have_effects(const ModelProgram& model);

// The target keeps the staged model, for what a Target alone cannot tell.
std::unique_ptr<Target> compile_staged(const StagedModel& model);

// Null unless the target is from `compile_staged`.
const StagedModel* model_of(const Target& target);

// The same closure, with captures that share memory just where their elements are equal. Staging
// merges work on shared memory, which changes the rounding; a saved program must round as its
// model.
Closure with_canonical_data(Closure closure);

Inspection inspect_program(const ModelProgram& program, const InspectOptions& options);

// With a table of the sites.
struct ModelInspection {
  std::string sites;
  Inspection inspection;
};

ModelInspection inspect_with_sites(const std::function<void()>& model,
                                   const InspectOptions& options);

}  // namespace tracery::detail::inline model
