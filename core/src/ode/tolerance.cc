#include "ode/tolerance.h"

#include <tracery/core/ops.h>

#include <limits>

#include "core/control.h"
#include "core/program.h"
#include "ops/elementwise.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

// How the errors of an op's operands add up in its result, if none cancels another.
Array propagated(const Call& call, const Array& result, const Leaves& errors) {
  const Primitive& primitive = rules(call.op);
  if (call.op == Op::matmul) {
    return primitive.jvp({call.op, Leaves{abs(call[0]), abs(call[1])}, call.attributes}, result,
                         errors);
  }
  if (!is_elementwise(call.op)) {
    const Array change = primitive.jvp(call, result, errors);
    return change.has_value() ? abs(change) : change;
  }
  Array total;
  for (std::size_t k = 0; k < errors.size(); ++k) {
    if (!errors[k].has_value()) continue;
    Leaves one(errors.size());
    one[k] = errors[k];
    const Array change = primitive.jvp(call, result, one);
    if (change.has_value()) total = add_tangents(total, abs(change));
  }
  return total.has_value() ? total + abs(result) : total;
}

// A running error bound on the rate of the own state, in units of the machine's epsilon. Where
// terms cancel, as at an equilibrium, no step size makes the rate more accurate than this.
Array rounding_of_rate(const OdeFlow& flow, const OdePoint& at) {
  const OdePart part = flow.has(&OdeParts::own_rate) ? &OdeParts::own_rate : &OdeParts::rate;
  const Closure rate = stage_function(std::vector{Type{}, type_of(at.y)}, [&](Arrays in) {
    return Leaves{flow(part, {in[0], in[1], at.modes, at.guard})};
  });
  const Program& program = *rate.program;
  Leaves values = environment<Array>(program, joined(Leaves{at.s, at.y}, rate.captures));
  Leaves errors = environment<Array>(program, Leaves{at.s, abs(at.y)});
  for (const Equation& equation : program.equations) {
    const Leaves operands = pick(values, equation.operands);
    const Leaves given = pick(errors, equation.operands);
    const Call call{equation.op, operands, equation.attributes};
    const bool inexact = any_of(having_values(given));
    if (is_control(call.op) && inexact) {
      auto [results, changes] = control_rules(call.op).jvp(call, given);
      for (Array& change : changes) change = change.has_value() ? abs(change) : change;
      assign(values, equation.results, results);
      assign(errors, equation.results, changes);
    } else if (is_control(call.op)) {
      assign(values, equation.results, apply_control(call));
    } else {
      const Array& result = values[equation.results[0]] = apply_op(call);
      if (!inexact || result.dtype() != DType::f64) continue;
      const Array error = propagated(call, result, given);
      if (error.has_value()) errors[equation.results[0]] = broadcast_to(error, result.shape());
    }
  }
  const Array bound = or_zeros(errors[program.outputs[0]], {flow.own_size()});
  return where(isfinite(bound), bound, 0.0);
}

// The magnitudes to which the errors are compared. A sensitivity that is zero, or passes through
// zero, has no scale of its own. So it borrows one: its state's magnitude, times the largest
// relative change that the same cause makes to any state.
Array scales(const OdeFlow& flow, const OdePoint& to, const Array& sizes, const Array& step) {
  constexpr double epsilon = std::numeric_limits<double>::epsilon();
  const std::int64_t count = flow.own_size();
  const Array own = sizes.slice(0, count) +
                    step * (4 * epsilon / flow.options().rtol) * rounding_of_rate(flow, to);
  if (!flow.has(&OdeParts::negligible)) return own;
  const Array rows = reshape(sizes.slice(count, sizes.size()), {-1, count});
  const Array relative = rows * where(own > 1e-280, 1.0 / own, 0.0);
  const Array largest =
      maximum(max(where(isfinite(relative), relative, 0.0), 1), flow(&OdeParts::negligible, to));
  return concatenate({own, reshape(maximum(rows, outer(largest, own)), {rows.size()})});
}

// An element that leaves zero like a power of s has the same relative error for any size of step.
// What counts there is the error against the value to which that power leads.
Array growth_from_rest(const Array& y, const Array& first_rate, const TrialStep& trial,
                       const Array& step, const Array& horizon) {
  const Array size = abs(trial.next) + abs(trial.error);
  const Array power = where(trial.next == 0.0, 3.0, step * trial.last_rate / trial.next);
  // An unstable step also dwarfs its start, but its last rate fits no such power.
  const Array from_rest =
      abs(y) + step * abs(first_rate) <= 1e-6 * size && power > 0.0 && power < 12.0;
  return where(from_rest, size * pow(horizon / step, minimum(power, 3.0)), 0.0);
}

}  // namespace

Array error_ratios(const OdeFlow& flow, const OdePoint& from, const OdePoint& to,
                   const Array& first_rate, const TrialStep& trial, const Array& step,
                   const Array& horizon) {
  const OdeOptions& options = flow.options();
  const Array sizes = maximum(abs(from.y), abs(to.y));
  const Array errors = abs(trial.error);
  if (options.atol > 0) return errors / (options.atol + options.rtol * sizes);

  // Far below any unit five digits will do, so that a decay reaches underflow within max_steps.
  const Array scale = scales(flow, to, sizes, step);
  const Array tolerance = options.rtol * scale + minimum(1e-5 * scale, 1e-55) + 1e-280;
  const Array ratios = errors / tolerance;
  return choose_branch(max(where(isnan(ratios), 0.0, ratios)) > 1.0, [&](bool too_large) {
    if (!too_large) return Leaves{ratios};
    const Array later = growth_from_rest(from.y, first_rate, trial, step, horizon);
    return Leaves{errors / maximum(tolerance, options.rtol * later)};
  })[0];
}

}  // namespace tracery::detail::inline core
