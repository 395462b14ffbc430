#include "solvers/double_exponential.h"

#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>

#include <cmath>
#include <numbers>

#include "core/control.h"

namespace tracery::detail::inline core {
namespace {

// Nodes come this many at a time. The first batch spans the range, the second halves its spacing,
// the next two halve it again, and so on.
constexpr std::int64_t batch = 48;
// Here a node is 1e-275 from a finite limit, or at 1e137.
constexpr double reach = 6;
// Beyond this, a node may be rounded onto its limit.
constexpr double sound_reach = 2.5;
// This far on the way to infinity, a power of exp(x) may overflow.
constexpr double sound_distance = 50;
constexpr std::int64_t fewest_batches = 4;
constexpr std::int64_t batches_for_an_empty_piece = 16;
constexpr std::int64_t most_batches = 1024;

// A part of an infinite range keeps that range's fine spacing near its origin, where the mass may
// be, however far away the cuts are.
Nodes nodes_in_part(const Array& t, const Span& part, const Span& whole, const Array& origin) {
  const Array stretches = !whole.is_bounded() && (part.low > whole.low || part.high < whole.high);
  const auto shrunk = [&](const Array& x) { return where(stretches, asinh(x - origin), x); };
  const auto [s, weights] = nodes_at(t, {shrunk(part.low), shrunk(part.high)});
  return {where(stretches, origin + sinh(s), s), where(stretches, weights * cosh(s), weights)};
}

}  // namespace

Array Span::is_bounded() const { return isfinite(low) && isfinite(high); }

Nodes nodes_at(const Array& t, const Span& span) {
  constexpr double quarter_turn = std::numbers::pi / 2;
  const Array u = quarter_turn * sinh(t);
  const Array slope = quarter_turn * cosh(t);
  const Array open_below = isinf(span.low);
  const Array open_above = isinf(span.high);
  const Array a = where(open_below, 0.0, span.low);
  const Array b = where(open_above, 0.0, span.high);
  // From the nearer limit, so that the distance to it is exact.
  const Array near = sigmoid(-2.0 * abs(u));
  const Array inside = where(t < 0.0, a + (b - a) * near, b - (b - a) * near);
  const auto choose = [&](const Array& finite, const Array& upwards, const Array& downwards,
                          const Array& both) {
    return where(open_below, where(open_above, both, downwards),
                 where(open_above, upwards, finite));
  };
  return {choose(inside, a + exp(u), b - exp(-u), sinh(u)),
          slope * choose(2.0 * (b - a) * near * (1.0 - near), exp(u), exp(-u), cosh(u))};
}

Integral add_integral(const Integral& earlier, const Closure& f, const Span& whole, double rtol,
                      const std::optional<Span>& part) {
  const Span piece = part.value_or(whole);
  const Shape& shape = earlier.value.shape();
  const Shape column = Shape{batch} + Shape().padded(shape.rank());
  // While all is zero, a narrow peak may still lie between the nodes. But many a function is zero
  // on one side of a switch.
  const Array may_be_empty =
      any(earlier.size > 0.0) || (piece.is_bounded() && piece.high < whole.high);
  const Array patience = where(may_be_empty, batches_for_an_empty_piece, most_batches);
  const Array origin =
      where(isfinite(whole.low), whole.low, where(isinf(whole.high), 0.0, whole.high));
  const auto size_of = [](const Array& limit) { return where(isfinite(limit), abs(limit), 1.0); };
  const Array sliver = coincidence * maximum(size_of(piece.low), size_of(piece.high));

  Loop loop(0);
  loop.carry(piece.low < piece.high);
  const Array total = loop.carry(zeros(shape));
  const Array size = loop.carry(zeros(shape));
  const Array before = loop.carry(zeros(shape));  // the estimate at twice the spacing
  const Array level_end = loop.carry(1);          // in batches
  loop.carry(piece.low == piece.high);
  loop.carry(earlier.size);
  const Array had_mass = loop.carry(false);

  const Array spacing = 2 * reach / batch / level_end;
  const Array place = (loop.position() - floor_divide(level_end, 2)) * batch + arange(batch);
  const Array t = spacing * where(level_end == 1, place, 2 * place + 1) - reach;
  const auto [x, weights] = part ? nodes_in_part(t, piece, whole, origin) : nodes_at(t, whole);
  const Array values = tracery::vmap(
      [&](const Array& at) { return run(*f.program, joined(Leaves{at}, f.captures))[0]; })(x);
  const Array products = reshape(weights, column) * values;
  // A function that has died off adds nothing to the derivatives either, where its factors
  // overflow. One that is cut off before that has a jump, and does not settle.
  const Array is_remote =
      abs(t) > sound_reach || (!whole.is_bounded() && abs(x - origin) > sound_distance);
  const Array terms =
      where(reshape(is_remote, column) && (!isfinite(products) || values == 0.0), 0.0, products);

  const Array next_total = total + sum(terms, 0);
  const Array next_size = size + stop_gradient(sum(abs(terms), 0));
  const Array estimate = spacing * next_total;
  const Array all_sizes = earlier.size + spacing * next_size;
  const Array is_whole = loop.position() + 1 == level_end;
  const Array is_last = is_whole && level_end == most_batches;
  // A node at a limit may be on the far side of a jump.
  const Array is_inside = x > piece.low + sliver && x < piece.high - sliver;
  const Array has_mass = had_mass || any(reshape(is_inside, column) && terms != 0.0);
  const Array agrees = all(abs(estimate - before) <= rtol * all_sizes);
  const Array settled =
      is_whole && level_end >= fewest_batches && where(has_mass, agrees, level_end >= patience);
  const Leaves last = loop.finish_while(
      Leaves{!settled && !is_last && all(isfinite(next_size)), next_total, next_size,
             where(is_whole, estimate, before), where(is_whole, 2 * level_end, level_end), settled,
             all_sizes, has_mass});
  return {earlier.value + where(last[5], last[3], NAN), last[6]};
}

}  // namespace tracery::detail::inline core
