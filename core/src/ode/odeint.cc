// odeint as users call it: a scan of flows, one for each interval, with time rescaled to [0, 1] so
// that the times are parameters like any other.
#include <tracery/core/ops.h>
#include <tracery/core/ravel.h>

#include <cmath>

#include "core/control.h"
#include "core/effects.h"
#include "ode/rate.h"
#include "ops/elementwise.h"

namespace tracery::detail::inline core {
namespace {

void check_arguments(const Array& times, const OdeOptions& options) {
  if (times.rank() != 1 || times.size() == 0) {
    fail("odeint: the times must be a vector that starts with the initial time, not shape ",
         times.shape());
  }
  if (times.is_concrete() && !all(isfinite(times)).item<bool>()) {
    fail("odeint: the times must be finite, but are ", times);
  }
  if (!(options.rtol >= 0 && options.atol >= 0 && options.rtol + options.atol > 0)) {
    fail("odeint: rtol or atol must be positive, and neither may be negative");
  }
  if (options.max_steps <= 0) fail("odeint: max_steps must be positive");
}

// What the user's function gives for a state and one more argument, as a vector.
Closure stage_on_state(const char* what, const FlatFunction& f, const Flat& state,
                       const tree::Raveler<Array>& packing,
                       const std::vector<Type>& time_and_state) {
  const Origin origin = current_origin();
  return stage_function(time_and_state, [&](Arrays in) {
    const FrameScope frame(Frame{.kind = FrameKind::while_loop, .position = 0});
    const Flat found = f(joined(packing.split(in[1]), Leaves{in[0]}));
    const OriginScope at_the_call(origin);
    if (state.def != found.def)
      fail("odeint: the ", what,
           " must have the state's structure: ", tree::describe_mismatch(state.def, found.def));
    for (std::size_t i = 0; i < state.leaves.size(); ++i) {
      if (state.leaves[i].shape() == found.leaves[i].shape()) continue;
      fail("odeint: state", to_string(state.def.paths()[i]), " has shape ", state.leaves[i].shape(),
           ", but its ", what, " has shape ", found.leaves[i].shape());
    }
    return Leaves{as_real(tree::ravel(found.leaves).flat)};
  });
}

// Where the solver stops: at the times that are asked for, and at the jumps.
struct Stops {
  Array times;
  // These have values only with jumps.
  Array jumps{};  // the number of the jump at the end of each interval, or else less than zero
  Array asked{};  // the positions of the times that are asked for
};

Stops with_jumps(const Array& times, const Array& given) {
  if (given.rank() > 1)
    fail("odeint: the times of the jumps must be a vector, not shape ", given.shape());
  const Array jumps = reshape(as_real(given), {given.size()});
  const Array is_in_order = all(diff(times) >= 0.0);
  const Array starts_first = all(jumps >= times[0]);
  if (is_in_order.is_concrete() && !is_in_order.item<bool>())
    fail("odeint: with jumps, the times must not decrease");
  if (starts_first.is_concrete() && !starts_first.item<bool>())
    fail("odeint: no jump may come before the initial time ", times[0], ", but their times are ",
         jumps);
  const Array all_times = concatenate({times, where(jumps < times[-1], jumps, times[-1])});
  const Array order = argsort(all_times);
  return {where(is_in_order && starts_first, all_times[order], NAN),
          order.slice(1, order.size()) - times.size(), argsort(order).slice(0, times.size())};
}

}  // namespace

Leaves odeint(const FlatFunction& rate, const Flat& start, const Array& times,
              const OdeOptions& options, const Jumps<FlatFunction>& jumps) {
  check_arguments(times, options);
  const Origin origin = current_origin();
  Leaves reals;
  for (const Array& leaf : start.leaves) reals.push_back(as_real(leaf));
  const tree::Raveler<Array> packing(reals);
  const Array first = tree::ravel(reals).flat;
  if (first.size() == 0) fail("odeint: the state is empty");
  const bool has_jumps = jumps.times.has_value() && jumps.times.size() > 0;
  const Stops stops = has_jumps ? with_jumps(as_real(times), jumps.times) : Stops{as_real(times)};
  const Array begins = stops.times.slice(0, -1);
  const Array spans = diff(stops.times);

  const HybridRate hybrid(stage_on_state("rate", rate, start, packing, {Type{}, type_of(first)}));
  const OriginScope at_the_call(origin);
  const Closure jump = has_jumps ? stage_on_state("jump", jumps.apply, start, packing,
                                                  {{DType::i64, {}}, type_of(first)})
                                 : Closure();
  const OriginScope at_the_call_again(origin);
  const Array first_memory = hybrid.first_memory(stops.times[0], first).pack();

  Loop intervals(spans.size());
  const Array y = intervals.carry(first);
  const Array memory = intervals.carry(first_memory);
  const OdeInterval interval{intervals.element(begins), intervals.element(spans)};
  const Leaves end = solve_system([&](const OdePoint& at) { return hybrid.parts(interval, at); }, y,
                                  memory, options);
  Leaves next = end;
  if (has_jumps) {
    const Array number = intervals.element(stops.jumps);
    next[0] = where(
        number >= 0,
        run(*jump.program, joined(Leaves{maximum(number, 0), end[0]}, jump.captures))[0], end[0]);
    // The jump may have passed a switch of the rate.
    if (OdeMemory kept = OdeMemory::unpack(end[1]); kept.modes.has_value()) {
      kept.modes = where(
          number >= 0,
          hybrid.first_memory(intervals.element(stops.times.slice(1, stops.times.size())), next[0])
              .modes,
          kept.modes);
      next[1] = kept.pack();
    }
  }
  Array path = concatenate({expand_dims(first, 0), intervals.finish_scan(next, Leaves{end[0]})[2]});
  if (has_jumps) path = path[stops.asked];

  if (path.is_concrete() && !branches_taken().has_value() && any(isnan(path)).item<bool>()) {
    fail("odeint: no solution up to times[", argmax(any(isnan(path), 1)),
         "]: the rate is not finite, or ", options.max_steps, " steps were not enough");
  }
  Loop rows(times.size());
  return rows.finish_map(packing.split(rows.element(path)));
}

}  // namespace tracery::detail::inline core

tracery::Array tracery::infusion(const Operand& t, const Operand& amounts, const Operand& starts,
                                 const Operand& durations) {
  const Array is_valid = all(durations > 0.0 || amounts == 0.0);
  if (is_valid.is_concrete() && !is_valid.item<bool>())
    detail::fail("infusion: the durations must be positive, but are ", durations,
                 ". For a dose at once, use Jumps");
  return sum(
      where(t >= starts && t < starts + durations && amounts != 0.0, amounts / durations, 0.0));
}
