// Loops and branches from a file, staged anew, so that their bodies are checked as they run.
#include <tracery/core/ops.h>

#include <algorithm>

#include "core/control.h"
#include "program/checked_ops.h"

namespace tracery::detail::inline exchange {
namespace {

const Type flag{DType::boolean, {}};

void require_types(Arrays found, Arrays wanted, const char* what) {
  if (!std::ranges::equal(found, wanted, {}, type_of, type_of)) fail(what, " do not agree in type");
}

std::size_t count_of(std::int64_t number, std::size_t most) {
  if (number < 0 || std::cmp_greater(number, most)) fail("it cannot have ", number, " operands");
  return static_cast<std::size_t>(number);
}

Leaves checked_loop(const NormalCall& call, std::int64_t longest_scan) {
  const bool is_scan = call.op == Op::scan;
  const Arrays operands = call.operands;
  const std::size_t carries = count_of(call.attributes[0], operands.size());
  const std::size_t series = is_scan ? count_of(call.attributes[1], operands.size() - carries) : 0;
  const std::int64_t length = is_scan ? call.attributes[2] : 0;
  if (length < 0 || length > longest_scan) fail("it cannot have ", length, " steps");
  if (!is_scan && (carries == 0 || type_of(operands[0]) != flag)) fail("it needs a condition");
  // A writer would have run it, and here it might never end.
  if (!is_scan && all_concrete(operands)) fail("it loops over constants alone");

  Loop loop(length, is_scan && call.attributes[3] != 0);
  Leaves inputs{loop.position()};
  for (const Array& init : operands.first(carries)) inputs.push_back(loop.carry(init));
  for (const Array& rows : operands.subspan(carries, series)) {
    if (rows.rank() == 0 || rows.shape()[0] != length) fail("a series needs ", length, " rows");
    inputs.push_back(loop.element(rows));
  }
  const Leaves outputs = call.bodies[0].run(joined(inputs, operands.subspan(carries + series)));
  const Arrays next =
      Arrays(outputs).first(is_scan ? std::min(carries, outputs.size()) : outputs.size());
  require_types(next, operands.first(carries), "the first and next carries");
  return is_scan ? loop.finish_scan(next, Arrays(outputs).subspan(carries))
                 : loop.finish_while(next);
}

Leaves checked_cond(const NormalCall& call) {
  if (type_of(call.operands[0]) != flag) fail("it needs a boolean predicate");
  const Arrays inputs = Arrays(call.operands).subspan(1);
  const std::size_t split = count_of(call.attributes[0], inputs.size());
  std::optional<Leaves> other;
  return choose_branch(call.operands[0], [&](bool side) {
    Leaves results =
        side ? call.bodies[0].run(inputs.first(split)) : call.bodies[1].run(inputs.subspan(split));
    if (other) require_types(results, *other, "the branches");
    other = results;
    return results;
  });
}

Leaves checked_flow(const NormalCall& call) {
  const OdeOptions options = ode_options({call.attributes});
  if (!(options.rtol >= 0 && options.atol >= 0 && options.max_steps > 0)) {
    fail("it needs tolerances and a number of steps");
  }
  const auto body = [&](const Array& clock, const Array& state) {
    return call.bodies[0].run(joined(Leaves{clock, state}, Arrays(call.operands).subspan(2)));
  };
  return ode_flow(body, call.operands[0], call.operands[1], options);
}

}  // namespace

Leaves apply_checked_control(const NormalCall& call, std::int64_t longest_scan) {
  const std::size_t programs = call.op == Op::cond ? 2 : 1;
  if (call.bodies.size() != programs) fail("it cannot have ", call.bodies.size(), " programs");
  if (call.op == Op::cond) return checked_cond(call);
  return call.op == Op::ode_flow ? checked_flow(call) : checked_loop(call, longest_scan);
}

}  // namespace tracery::detail::inline exchange
