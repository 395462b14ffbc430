// Integrals, piece by piece between the jumps and kinks that the function's program shows. The
// cuts have derivatives, which is how the integral gets one in the place of a jump.
#include <tracery/core/solvers.h>
#include <tracery/core/transforms.h>

#include <cmath>

#include "core/control.h"
#include "ode/switches.h"
#include "solvers/double_exponential.h"
#include "solvers/staged_solver.h"

namespace tracery {
namespace detail::inline core {
namespace {

// Switches are looked for in the variable t of `nodes_at`, at this many points a turn.
constexpr std::int64_t probes = 48;
// From 1e-19 off a finite limit, out to 1e18.
constexpr double search_reach = 4;
constexpr double resolution = 2e-15;
// A rounding may switch without end. After this many extra pieces, the rest is taken as one.
constexpr std::int64_t spare_pieces = 1000;

// The switches of a function, which is read as a rate that ignores its state.
class Switches {
 public:
  explicit Switches(const Closure& f) {
    const StagedCall call(
        [&](const Leaves& x) { return flat(run(*f.program, joined(Leaves{x[0]}, f.captures))[0]); },
        Leaves{0.0, 0.0});
    rate_ = without_branches(call.closure());
  }

  // At a symbolic point, since an argument that is known to be infinite makes no switch.
  std::int64_t count() const {
    Loop scope(0);
    return read_rate(rate_, scope.carry(0.0), 0.0, {}).modes.size();
  }
  // For each switch, its mode at the first of the points that tells. An argument may start out as a
  // tie or as NaN, having underflowed or overflowed, and nothing switches where that ends.
  Array first_modes(const Array& points) const {
    const Array all = tracery::vmap([&](const Array& x) {
      const RateReading reading = read_rate(rate_, x, 0.0, {});
      return where(isnan(reading.arguments), tie, reading.modes);
    })(points);
    return take_along_axis(all, expand_dims(argmax(as_real(all != tie), 0), 0), 0)[0];
  }
  // Each is negative once x is past an end of those modes.
  Array margins(const Array& x, const Array& held) const {
    const RateReading reading = read_rate(rate_, x, 0.0, {.held = held});
    const Array both = concatenate({reading.above_lower, reading.below_upper});
    return where(isnan(both), INFINITY, both);
  }

 private:
  static constexpr double tie = 0.5;

  Closure rate_;
};

// The switch that was passed within `doubt` before x, with derivatives. Each of Newton's steps
// doubles the orders that are right.
Array moving_cut(const Switches& switches, const Array& held, Array x, const Array& doubt) {
  const Array passed = argmin(stop_gradient(switches.margins(x, held)));
  const auto margin = [&](const Array& at) { return switches.margins(at, held)[passed]; };
  for (int turn = 0; turn < 2; ++turn) {
    const auto [value, slope] = tracery::value_and_grad(margin)(x);
    const Array moves = isfinite(value) && isfinite(slope) && slope != 0.0;
    const Array step = where(moves, value, 0.0) / where(moves, slope, 1.0);
    x = x - where(abs(step) <= doubt, step, step - stop_gradient(step));
  }
  return x;
}

struct Cut {
  Array is_found;
  Array t;
  Array x;
};

// The first switch of `whole` after x = `from`, which is at `from_t`.
Cut next_cut(const Switches& switches, const Span& whole, const Array& from, const Array& from_t) {
  const Array lowest = from * (1.0 + coincidence * sign(from));
  const Array highest = whole.high * (1.0 - coincidence * sign(whole.high));
  const auto x_at = [&](const Array& t) { return clip(nodes_at(t, whole).x, lowest, highest); };
  const Array start = from_t + coincidence;
  const Array places = arange(probes);
  const Array held =
      stop_gradient(switches.first_modes(x_at(start + (search_reach - start) / probes * places)));

  Loop loop(0);
  loop.carry(lowest < highest);
  const Array was_found = loop.carry(false);
  const Array left = loop.carry(start);
  const Array right = loop.carry(search_reach);
  const Array t = where(places == probes - 1, right, left + (right - left) / probes * (places + 1));
  const Array is_past =
      tracery::vmap([&](const Array& x) { return any(switches.margins(x, held) < 0.0); })(x_at(t));
  const Array first = min(where(is_past, places, probes - 1));
  // An argument that swings may have switched to and fro between a few probes.
  const Array keeps_left = first == 0 || (left == start && first < probes / 2);
  const Array next_left = where(keeps_left, left, t[maximum(first - 1, 0)]);
  const Array is_found = was_found || any(is_past);
  const Leaves last = loop.finish_while(
      Leaves{is_found && t[first] - next_left > resolution, is_found, next_left, t[first]});
  const Array after = x_at(last[3]);
  return {last[1], last[3], moving_cut(switches, held, after, 2.0 * (after - x_at(last[2])))};
}

Array integral(const Closure& f, const Span& whole, double rtol) {
  const Array nothing = zeros(f.program->types[f.program->outputs[0]].shape);
  const Switches switches(f);
  const std::int64_t count = switches.count();
  if (count == 0) return add_integral({nothing, nothing}, f, whole, rtol).value;

  Loop loop(0);
  loop.carry(true);
  const Array start = loop.carry(whole.low);
  const Array start_t = loop.carry(-search_reach);
  const Integral earlier{loop.carry(nothing), loop.carry(nothing)};
  const Cut cut = next_cut(switches, {stop_gradient(whole.low), stop_gradient(whole.high)},
                           stop_gradient(start), start_t);
  const Array is_cut = cut.is_found && loop.position() < count + spare_pieces;
  const Integral so_far =
      add_integral(earlier, f, whole, rtol, Span{start, where(is_cut, cut.x, whole.high)});
  return loop.finish_while(
      Leaves{is_cut && !any(isnan(so_far.value)), cut.x, cut.t, so_far.value, so_far.size})[3];
}

}  // namespace
}  // namespace detail::inline core

Array integrate(const std::function<Array(Array)>& f, const Operand& a, const Operand& b,
                const IntegralOptions& options) {
  using namespace detail;
  if (a.rank() > 0 || b.rank() > 0)
    fail("integrate: the limits must be scalars, not shapes ", a.shape(), " and ", b.shape(),
         "; use vmap for many");
  if (!(options.rtol > 0)) fail("integrate: rtol must be positive");
  const Origin origin = current_origin();
  const Closure staged = stage_for_solver("integrate", f, {});
  const OriginScope at_the_call(origin);
  const Array rises = a <= b;
  const Array low = as_real(where(rises, a, b));
  const Array high = as_real(where(rises, b, a));
  Array result = integral(staged, {low, high}, options.rtol);
  // Between equal limits the integral is zero, but still has the slope f.
  if (!(low.is_concrete() && high.is_concrete())) {
    const Array at_the_limit =
        run(*staged.program, joined(Leaves{0.5 * low + 0.5 * high}, staged.captures))[0];
    result = where(low == high && isfinite(low) && isfinite(at_the_limit),
                   (high - low) * at_the_limit, result);
  }
  if (has_failed_outright(result)) {
    fail(
        "integrate: the integral does not settle. It may diverge, or the function is not finite. "
        "If it has a narrow peak, split the range there");
  }
  return where(rises, result, -result);
}

}  // namespace tracery
