// Double exponential quadrature: a change of variable after which the integrand dies off so quickly
// at both ends that the trapezoid rule doubles its digits each time that the spacing is halved.
#include <tracery/core/solvers.h>
#include <tracery/core/transforms.h>

#include <cmath>
#include <numbers>

#include "core/control.h"
#include "solvers/staged_solver.h"

namespace tracery {
namespace detail::inline core {
namespace {

// Nodes come this many at a time. The first batch spans the range, the second halves its spacing,
// the next two halve it again, and so on.
constexpr std::int64_t batch = 48;
// Here a node is 1e-275 from a finite limit, or at 1e137.
constexpr double reach = 6;
// Beyond this, a node may be rounded onto its limit, or a term of the function may overflow.
constexpr double sound_reach = 2.5;
constexpr std::int64_t fewest_batches = 4;
constexpr std::int64_t most_batches = 1024;

struct Nodes {
  Array x;
  Array weights;
};

// For limits in order.
Nodes nodes_at(const Array& t, const Array& low, const Array& high) {
  constexpr double quarter_turn = std::numbers::pi / 2;
  const Array u = quarter_turn * sinh(t);
  const Array slope = quarter_turn * cosh(t);
  const Array open_below = isinf(low);
  const Array open_above = isinf(high);
  const Array a = where(open_below, 0.0, low);
  const Array b = where(open_above, 0.0, high);
  // From the nearer limit, so that the distance to it is exact.
  const Array near = sigmoid(-2.0 * abs(u));
  const Array inside = where(t < 0.0, a + (b - a) * near, b - (b - a) * near);
  const auto choose = [&](const Array& finite, const Array& upwards, const Array& downwards,
                          const Array& both) {
    return where(open_below, where(open_above, both, downwards),
                 where(open_above, upwards, finite));
  };
  return {choose(inside, a + exp(u), b - exp(u), sinh(u)),
          slope * choose(2.0 * (b - a) * near * (1.0 - near), exp(u), exp(u), cosh(u))};
}

Array integral(const Closure& f, const Array& low, const Array& high, double rtol) {
  const Shape& shape = f.program->types[f.program->outputs[0]].shape;
  const Shape column = Shape{batch} + Shape().padded(shape.rank());
  Loop loop(0);
  loop.carry(low < high);
  const Array total = loop.carry(zeros(shape));
  const Array size = loop.carry(zeros(shape));
  const Array before = loop.carry(zeros(shape));  // the estimate at twice the spacing
  const Array level_end = loop.carry(1);          // in batches
  loop.carry(low == high);

  const Array spacing = 2 * reach / batch / level_end;
  const Array place = (loop.position() - floor_divide(level_end, 2)) * batch + arange(batch);
  const Array t = spacing * where(level_end == 1, place, 2 * place + 1) - reach;
  const auto [x, weights] = nodes_at(t, low, high);
  const Array values = tracery::vmap(
      [&](const Array& at) { return run(*f.program, joined(Leaves{at}, f.captures))[0]; })(x);
  const Array products = reshape(weights, column) * values;
  // A function that has died off adds nothing to the derivatives either, where its factors
  // overflow.
  const Array terms =
      where(reshape(abs(t) > sound_reach, column) && (!isfinite(products) || values == 0.0), 0.0,
            products);

  const Array next_total = total + sum(terms, 0);
  const Array next_size = size + stop_gradient(sum(abs(terms), 0));
  const Array estimate = spacing * next_total;
  const Array is_whole = loop.position() + 1 == level_end;
  const Array is_last = is_whole && level_end == most_batches;
  // While all is zero, a narrow peak may still lie between the nodes.
  const Array settled = is_whole && level_end >= fewest_batches &&
                        (is_last || any(next_size > 0.0)) &&
                        all(abs(estimate - before) <= rtol * spacing * next_size);
  const Leaves last = loop.finish_while(Leaves{
      !settled && !is_last && all(isfinite(next_size)), next_total, next_size,
      where(is_whole, estimate, before), where(is_whole, 2 * level_end, level_end), settled});
  return where(last[5], last[3], NAN);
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
  Array result = integral(staged, low, high, options.rtol);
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
        "If it has a jump, "
        "a kink or a narrow peak, split the range there");
  }
  return where(rises, result, -result);
}

}  // namespace tracery
