// Ordinary differential equations.
#pragma once

#include <tracery/core/trees.h>

#pragma GCC visibility push(default)
namespace tracery {

struct OdeOptions {
  double rtol = 1e-6;
  // In the units of the state. With 0, each state is followed to rtol, however small it is.
  double atol = 0;
  std::int64_t max_steps = 10000;  // between two of the times
};

// Sudden changes of the state, such as doses. At times[k] it becomes `apply(y, k)`. The times may
// come in any order and depend on latents. One past the last time of the solution does nothing.
template <class Apply>
struct Jumps {
  Array times;
  Apply apply;
};
template <class Apply>
Jumps(Array, Apply) -> Jumps<Apply>;

namespace detail::inline core {
Leaves odeint(const FlatFunction& rate, const Flat& start, const Array& times,
              const OdeOptions& options, const Jumps<FlatFunction>& jumps = {});
}

// Solves dy/dt = rate(y, t) from y = start at times[0], and returns y at each of the times,
// stacked. y may be any pytree. The method is adaptive, and turns implicit where the equation is
// stiff. It has derivatives in the start, the times and whatever `rate` captures, also through
// switches in the rate. If the steps run out, staged code goes on with NaN, which a sampler
// rejects; on concrete arrays that is an error.
template <class Rate, class State>
auto odeint(Rate&& rate, const State& start, const Operand& times, const OdeOptions& options = {}) {
  const detail::Flat first = detail::flat(start);
  const tree::TreeDef arguments = detail::flat(std::tuple<State, Array>(start, times)).def;
  return tree::unflatten<detail::Staged<State>>(
      first.def,
      detail::odeint(detail::on_leaves<State, Array>(rate, arguments), first, times, options));
}

// The times must not decrease. At the very time of a jump, the result is the state before it.
template <class Rate, class State, class Apply>
auto odeint(Rate&& rate, const State& start, const Operand& times, const Jumps<Apply>& jumps,
            const OdeOptions& options = {}) {
  const detail::Flat first = detail::flat(start);
  const tree::TreeDef arguments = detail::flat(std::tuple<State, Array>(start, times)).def;
  return tree::unflatten<detail::Staged<State>>(
      first.def,
      detail::odeint(detail::on_leaves<State, Array>(rate, arguments), first, times, options,
                     {jumps.times, detail::on_leaves<State, Array>(jumps.apply, arguments)}));
}

// For use in a rate: the inflow at time t, if each amount comes evenly from its start for its
// duration.
Array infusion(const Operand& t, const Operand& amounts, const Operand& starts,
               const Operand& durations);

}  // namespace tracery
#pragma GCC visibility pop
