// Ordinary differential equations.
#pragma once

#include <tracery/core/trees.h>

namespace tracery {

struct OdeOptions {
  double rtol = 1e-6;
  // In the units of the state. With 0, each state is followed to rtol, however small it is.
  double atol = 0;
  std::int64_t max_steps = 10000;  // between two of the times
};

namespace detail::inline core {
Leaves odeint(const FlatFunction& rate, const Flat& start, const Array& times,
              const OdeOptions& options);
}

// Solves dy/dt = rate(y, t) from y = start at times[0], by the adaptive Dormand-Prince method, and
// returns y at each of the times, stacked. y may be any pytree. It has derivatives in the start,
// the times and whatever `rate` captures, also through switches in the rate. If the steps run out,
// staged code goes on with NaN, which a sampler rejects; on concrete arrays that is an error.
template <class Rate, class State>
auto odeint(Rate&& rate, const State& start, const Operand& times, const OdeOptions& options = {}) {
  const detail::Flat first = detail::flat(start);
  const tree::TreeDef arguments = detail::flat(std::tuple<State, Array>(start, times)).def;
  return tree::unflatten<detail::Staged<State>>(
      first.def,
      detail::odeint(detail::on_leaves<State, Array>(rate, arguments), first, times, options));
}

}  // namespace tracery
