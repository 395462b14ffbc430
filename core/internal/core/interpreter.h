// Runs a program by applying its ops one by one. On concrete inputs this is the reference that
// compiled code is tested against; on symbolic ones it inlines, folding constants as it goes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/staging.h"

namespace tracery::detail::inline core {

Leaves run(const Program& program, Arrays inputs);

// Runs just the part of a program that is asked for, also inside control flow. A pass overrides
// how ops are applied. Whatever is not needed may be, and is left, without a value.
class Runner {
 public:
  virtual ~Runner() = default;

  Leaves run(const Program& program, Arrays inputs, const Flags& wanted_outputs) const;
  // Computes the targets from the entries of `values`, one for each value, that are filled in.
  Leaves complete(const Program& program, Leaves& values, std::span<const ValueId> targets) const;

 protected:
  virtual Array on_op(const Call& call) const { return apply_op(call); }
  virtual Leaves on_control(const Call& call, const Flags& wanted) const;
};

// Stages `f` on new inputs of the given types.
Closure stage_function(std::span<const Type> types, const std::function<Leaves(Arrays)>& f);
// The types of the inputs that are not captures.
std::vector<Type> argument_types(const Closure& closure);
// Stages a closure anew through a runner.
Closure restage(const Closure& closure, const Runner& runner);

// An array that either has a leading batch axis or is the same for the whole batch.
struct Batched {
  Array value;
  bool has_axis = false;

  Array with_axis(std::int64_t size) const;
};

// Runs a program on a whole batch of inputs at once.
std::vector<Batched> run_batched(const Program& program, Arrays inputs, const Flags& batched,
                                 std::int64_t size);

// Gives the value of a scalar program, then its derivative in each argument.
Closure with_gradient(const Closure& scalar);

// A function and its reverse derivative as two programs, so that other work can run between them.
struct SplitGradient {
  Closure forward;   // gives the function's results, and then the residuals
  Closure backward;  // from the results' cotangents and the residuals to the gradient
};
// The gradient is in the first argument. The first result is a scalar whose cotangent is 1, and is
// not passed. The arguments are taken to be finite.
SplitGradient split_gradient(const Closure& function);

// One entry for each value of the program, with the inputs filled in.
template <class T>
std::vector<T> environment(const Program& program, std::span<const T> inputs) {
  std::vector<T> values(program.types.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) values[program.inputs[i]] = inputs[i];
  return values;
}

template <class T>
void assign(std::vector<T>& values, std::span<const ValueId> ids, const std::vector<T>& results) {
  for (std::size_t i = 0; i < ids.size(); ++i) values[ids[i]] = results[i];
}

}  // namespace tracery::detail::inline core
