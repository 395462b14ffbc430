#include "transforms/batching.h"

#include <tracery/core/shaping.h>

#include "core/interpreter.h"
#include "core/program.h"

namespace tracery::detail::inline core {

Array pad_members(const Array& batched, int rank) {
  return reshape(batched, batched.shape().first(1) + batched.shape().drop_first(1).padded(rank));
}

std::vector<Batched> run_batched(const Program& program, Arrays inputs, const Flags& batched,
                                 std::int64_t size) {
  std::vector<Batched> values(program.types.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    values[program.inputs[i]] = {inputs[i], i < batched.size() && batched[i]};
  }
  for (const Equation& equation : program.equations) {
    const OriginScope origin(equation.origin);
    Leaves operands;
    Flags flags;
    for (const ValueId id : equation.operands) {
      operands.push_back(values[id].value);
      flags.push_back(values[id].has_axis);
    }
    const Call call{equation.op, operands, equation.attributes};
    const bool varies = any_of(flags);
    if (!is_control(call.op)) {
      values[equation.results[0]] = {
          varies ? rules(call.op).batch(call, flags, size) : apply_op(call), varies};
    } else if (varies) {
      assign(values, equation.results, control_rules(call.op).batch(call, flags, size));
    } else {
      const Leaves results = apply_control(call);
      for (std::size_t i = 0; i < results.size(); ++i) values[equation.results[i]] = {results[i]};
    }
  }
  return pick(values, program.outputs);
}

}  // namespace tracery::detail::inline core
