// grad, jvp and jacobian on flattened arguments.
#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>

#include "core/effects.h"
#include "core/program.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

// A C++ integer such as the 1 of grad(f)(1) is meant as a real number.
Leaves differentiable(const char* transform, const Leaves& at) {
  Leaves leaves = at;
  bool has_reals = at.empty();
  for (Array& leaf : leaves) {
    if (leaf.dtype() == DType::i64 && literal_value(leaf)) leaf = astype(leaf, DType::f64);
    has_reals = has_reals || leaf.dtype() == DType::f64;
  }
  if (!has_reals) {
    fail(transform, ": the argument holds ", at[0].dtype(), ", and only f64 has derivatives");
  }
  return leaves;
}

void write_out_zeros(Leaves& changes, Arrays values) {
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (!changes[i].has_value()) changes[i] = zeros_like(values[i]);
  }
}

}  // namespace

std::pair<Array, Leaves> value_and_grad(const FlatFunction& f, const Leaves& at) {
  const Leaves arguments = differentiable("grad", at);
  StagedCall call(f, arguments);
  const auto& [program, captures] = call.closure();
  if (call.result_def().num_leaves() != 1) {
    fail("grad: the function must return one scalar, not ", call.result_def());
  }
  if (const Type& type = program->types[program->outputs[0]]; !type.shape.empty()) {
    fail("grad: the function must return a scalar, not ", type);
  }
  const Tape tape(*program, joined(arguments, captures),
                  joined(Flags(arguments.size(), true), Flags(captures.size())));
  const std::vector<Cotangent> cotangents = tape.pull_back(std::vector{Cotangent{1.0}});
  Leaves slopes;
  for (std::size_t i = 0; i < arguments.size(); ++i) slopes.push_back(cotangents[i].value);
  write_out_zeros(slopes, arguments);
  return {call.finish(tape.outputs()).leaves[0], slopes};
}

std::pair<Flat, Flat> jvp(const FlatFunction& f, const Flat& at, const Flat& tangent) {
  if (at.def != tangent.def) {
    fail("jvp: the tangent must have the argument's structure: ",
         tree::describe_mismatch(at.def, tangent.def));
  }
  const Leaves arguments = differentiable("jvp", at.leaves);
  Leaves tangents(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].shape() != tangent.leaves[i].shape()) {
      fail("jvp: an argument of shape ", arguments[i].shape(), " has a tangent of shape ",
           tangent.leaves[i].shape());
    }
    if (arguments[i].dtype() == DType::f64) tangents[i] = astype(tangent.leaves[i], DType::f64);
  }
  StagedCall call(f, arguments);
  const auto& [program, captures] = call.closure();
  auto [outputs, changes] =
      run_jvp(*program, joined(arguments, captures), tangents, Role::function);
  changes.resize(call.result_def().num_leaves());
  write_out_zeros(changes, outputs);
  return {call.finish(outputs), {changes, call.result_def()}};
}

Array jacobian(const std::function<Array(Array)>& f, const Array& at) {
  const Leaves argument = differentiable("jacobian", {at});
  StagedCall call([&](const Leaves& x) { return flat(f(x[0])); }, argument);
  const Closure& closure = call.closure();
  const Leaves inputs = joined(argument, closure.captures);
  // The sites fire once, not once for each direction.
  if (call.has_effects()) call.finish(run_jvp(*closure.program, inputs, {}).first);
  const Array columns = tracery::vmap([&](const Array& direction) {
    const auto [outputs, changes] =
        run_jvp(*closure.program, inputs, {&direction, 1}, Role::function);
    return or_zeros(changes[0], outputs[0].shape());
  })(reshape(eye(at.size()), Shape{at.size()} + at.shape()));
  return reshape(moveaxis(columns, 0, -1), columns.shape().drop_first(1) + at.shape());
}

}  // namespace tracery::detail::inline core
