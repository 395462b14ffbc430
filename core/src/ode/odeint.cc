// odeint as users call it: a scan of flows, one for each interval, with time rescaled to [0, 1] so
// that the times are parameters like any other.
#include <tracery/core/ops.h>
#include <tracery/core/ravel.h>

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

void check_rate(const Flat& state, const Flat& rate) {
  if (state.def != rate.def) {
    fail("odeint: the rate must have the state's structure: ",
         tree::describe_mismatch(state.def, rate.def));
  }
  for (std::size_t i = 0; i < state.leaves.size(); ++i) {
    if (state.leaves[i].shape() == rate.leaves[i].shape()) continue;
    fail("odeint: state", to_string(state.def.paths()[i]), " has shape ", state.leaves[i].shape(),
         ", but its rate has shape ", rate.leaves[i].shape());
  }
}

}  // namespace

Leaves odeint(const FlatFunction& rate, const Flat& start, const Array& times,
              const OdeOptions& options) {
  check_arguments(times, options);
  const Origin origin = current_origin();
  Leaves reals;
  for (const Array& leaf : start.leaves) reals.push_back(as_real(leaf));
  const auto packed = tree::ravel(reals);
  if (packed.flat.size() == 0) fail("odeint: the state is empty");
  const Array begins = as_real(times).slice(0, -1);
  const Array spans = diff(as_real(times));

  const HybridRate hybrid(stage_function(std::vector{Type{}, type_of(packed.flat)}, [&](Arrays in) {
    const FrameScope frame(Frame{.kind = FrameKind::while_loop, .position = 0});
    const Flat found = rate(joined(packed.unravel(in[1]), Leaves{in[0]}));
    const OriginScope at_the_call(origin);
    check_rate(start, found);
    return Leaves{as_real(tree::ravel(found.leaves).flat)};
  }));
  const OriginScope at_the_call(origin);
  const Array first_memory = hybrid.first_memory(as_real(times)[0], packed.flat).pack();

  Loop intervals(spans.size());
  const Array y = intervals.carry(packed.flat);
  const Array memory = intervals.carry(first_memory);
  const OdeInterval interval{intervals.element(begins), intervals.element(spans)};
  const Leaves next = solve_system([&](const OdePoint& at) { return hybrid.parts(interval, at); },
                                   y, memory, options);
  const Array path =
      concatenate({expand_dims(packed.flat, 0), intervals.finish_scan(next, Leaves{next[0]})[2]});

  if (path.is_concrete() && !branches_taken().has_value() && any(isnan(path)).item<bool>()) {
    fail("odeint: no solution up to times[", argmax(any(isnan(path), 1)),
         "]: the rate is not finite, or ", options.max_steps, " steps were not enough");
  }
  Loop rows(times.size());
  return rows.finish_map(packed.unravel(rows.element(path)));
}

}  // namespace tracery::detail::inline core
