// cond as users call it: on pytrees, and with sites.
#include <tracery/core/control_flow.h>
#include <tracery/core/elementwise.h>
#include <tracery/core/shaping.h>

#include "control/user_loops.h"
#include "core/control.h"
#include "core/effects.h"
#include "core/interpreter.h"

namespace tracery::detail::inline core {
namespace {

struct StagedBranch {
  StagedBranch(const Array& taken, const FlatFunction& f, const Leaves& operands) {
    StageScope stage(Hoisting::barred);
    frame.emplace(Frame{.kind = FrameKind::branch, .predicate = taken});
    result = f(operands);
    closure = stage.finish({}, joined(result.leaves, frame->close()));
  }

  // The leaves of the result; those of the sites go back to the frame.
  Leaves run_inline() {
    const Leaves outputs = run(*closure.program, closure.captures);
    frame->restore(Arrays(outputs).subspan(result.leaves.size()));
    return part(outputs, 0, result.leaves.size());
  }

  std::optional<FrameScope> frame;
  Flat result;
  Closure closure;
};

void check_agreement(const Flat& first, const Flat& second) {
  if (first.def != second.def) {
    fail("cond: the branches return different structures: ",
         tree::describe_mismatch(first.def, second.def));
  }
  for (std::size_t i = 0; i < first.leaves.size(); ++i) {
    if (first.leaves[i].shape() == second.leaves[i].shape()) continue;
    fail("cond: result", to_string(first.def.paths()[i]), " is ", type_of(first.leaves[i]),
         " in the true branch but ", type_of(second.leaves[i]), " in the false one");
  }
}

}  // namespace

Flat cond(const Array& predicate, const FlatFunction& if_true, const FlatFunction& if_false,
          const Leaves& operands) {
  const Array taken = as_condition("cond: the predicate", predicate);
  if (taken.is_concrete() && !has_effects_hook()) {
    return taken.item<bool>() ? if_true(operands) : if_false(operands);
  }
  const Origin origin = current_origin();
  StagedBranch first(taken, if_true, operands);
  StagedBranch second(!taken, if_false, operands);
  const OriginScope at_the_call(origin);
  check_agreement(first.result, second.result);

  if (!first.frame->has_effects() && !second.frame->has_effects()) {
    return {choose_branch(taken,
                          [&](bool side) {
                            Leaves outputs = (side ? first : second).run_inline();
                            const Leaves& others = (side ? second : first).result.leaves;
                            for (std::size_t i = 0; i < outputs.size(); ++i) {
                              outputs[i] = astype(outputs[i],
                                                  std::max(outputs[i].dtype(), others[i].dtype()));
                            }
                            return outputs;
                          }),
            first.result.def};
  }
  // A sampler needs the priors of the branch not taken, so with sites both branches run.
  Leaves results = first.run_inline();
  const Leaves otherwise = second.run_inline();
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = where(taken, results[i], otherwise[i]);
  }
  first.frame->merge(taken, *second.frame);
  first.frame->deliver();
  return {results, first.result.def};
}

}  // namespace tracery::detail::inline core
