// All that a sampler needs of a model, as programs of its unconstrained coordinates.
#pragma once

#include <tracery/infer/target.h>

#include <functional>

#include "compiler/src/passes/switches.h"
#include "core/src/program.h"

namespace tracery::detail {

class StagedModel;

struct ModelProgram {
  std::vector<Variable> coordinates{};  // one for each latent, and each argument of the programs
  std::vector<Variable> variables{};
  Closure density{};  // gives the log density, with its Jacobians
  Closure values{};   // gives the variables, as f64
  std::string name = "model";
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

}  // namespace tracery::detail
