#include "quantiles.h"

#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>

#include <numbers>

#include "core/internal_ops.h"

namespace tracery::detail::inline distributions {
namespace {

using Kind = Constraint::Kind;

bool known_equal(const Array& values, double number) {
  return values.is_concrete() && all(values == number).item<bool>();
}

Shape batch_of(const Family& family, Family::Parameters parameters) {
  Shape batch;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const int event_rank = family.parameters()[k].constraint.event_rank();
    batch = broadcast_shapes(batch, parameters[k].shape().drop_last(event_rank));
  }
  return batch;
}

// Halves the exponents first, so that a root of any size takes some 65 steps.
Array midpoint(const Array& low, const Array& high) {
  const Array near = maximum(minimum(abs(low), abs(high)), std::numeric_limits<double>::min());
  const Array far = maximum(abs(low), abs(high));
  const Array one_sided =
      where(far > 4.0 * near, sign(low + high) * sqrt(near) * sqrt(far), 0.5 * low + 0.5 * high);
  return where(low < 0.0 && high > 0.0, 0.0, one_sided);
}

// The next point to try. Towards an open end the steps double.
Array probe(const Array& low, const Array& high, bool discrete) {
  const Array inner = discrete ? floor(0.5 * low + 0.5 * high) : midpoint(low, high);
  return where(isinf(high), where(isinf(low), 0.0, low + maximum(abs(low), 1.0)),
               where(isinf(low), high - maximum(abs(high), 1.0), inner));
}

// The least point above `bracket.least` that is not `too_low`.
Array bisect(const Ends& bracket, bool discrete, const Shape& shape,
             const std::function<Array(const Array&)>& too_low) {
  using State = std::tuple<Array, Array, Array>;  // low, high, the point to try
  const auto is_open = [](const State& state) {
    const auto& [low, high, x] = state;
    return low < x && x < high;
  };
  const auto between = [&](const Array& low, const Array& high) {
    return State{low, high, probe(low, high, discrete)};
  };
  const auto narrow = [&](const State& state) {
    const auto& [low, high, x] = state;
    const Array open = is_open(state);
    const Array rises = too_low(x);
    return between(where(open && rises, x, low), where(open && !rises, x, high));
  };
  return std::get<1>(tracery::while_loop(
      [&](const State& state) { return any(is_open(state)); }, narrow,
      between(broadcast_to(bracket.least, shape), broadcast_to(bracket.most, shape))));
}

}  // namespace

Ends ends_of(const Constraint& set) {
  switch (set.kind()) {
    case Kind::positive:
    case Kind::nonnegative:
    case Kind::nonnegative_integer:
      return {0.0, unbounded};
    case Kind::unit_interval:
    case Kind::boolean:
      return {0.0, 1.0};
    default:
      return {set.lower().has_value() ? set.lower() : Array(-unbounded),
              set.upper().has_value() ? set.upper() : Array(unbounded)};
  }
}

Constraint set_between(const Ends& ends, bool discrete) {
  using namespace constraints;
  const bool open_below = known_equal(ends.least, -unbounded);
  if (known_equal(ends.most, unbounded)) {
    if (open_below) return discrete ? integer : real;
    if (known_equal(ends.least, 0)) return discrete ? nonnegative_integer : nonnegative;
    return discrete ? integer_greater_than(ends.least) : greater_than(ends.least);
  }
  if (discrete) return integer_interval(ends.least, ends.most);
  return open_below ? less_than(ends.most) : interval(ends.least, ends.most);
}

Array where_needed(const Array& condition, const Array& x, const Array& y) {
  if (known_equal(condition, 1)) return x;
  return known_equal(condition, 0) ? y : where(condition, x, y);
}

Array vanishing_at_infinity(const Array& x, const Array& log_p) {
  const Array fine = abs(x) != unbounded;
  return known_equal(fine, 1) ? log_p : patch(fine, log_p, -unbounded);
}

Array tail_or_limit(const Array& within, const Array& before, const Array& after, bool upper) {
  return where(after, upper ? -unbounded : 0.0, where(before, upper ? 0.0 : -unbounded, within));
}

Array flat_at_zero(const Array& log_p) { return where(log_p == -unbounded, -unbounded, log_p); }

Array steady_tail(const Distribution& distribution, const Array& value, bool upper) {
  const Array tail = upper ? distribution.log_sf(value) : distribution.log_cdf(value);
  return where(tail == 0.0 || tail == -unbounded, stop_gradient(tail), tail);
}

Array sharper_tail(const Array& tail, const Array& opposite) {
  return where(opposite < tail, log1p(-exp(opposite)), tail);
}

Array log_mass(const Distribution& distribution, const Array& from, const Array& to) {
  const Array below = steady_tail(distribution, from, false);
  const Array upper = below > -std::numbers::ln2;
  const Array whole =
      where(upper, steady_tail(distribution, from, true), steady_tail(distribution, to, false));
  const Array excess = where(upper, steady_tail(distribution, to, true), below);
  return where(excess >= whole, -unbounded, whole + log1mexp(excess - whole));
}

// A Newton step of length zero.
Array with_slopes_of_quantile(const Array& x, const Array& miss, const Array& log_run) {
  const Array step = (miss - stop_gradient(miss)) * stop_gradient(exp(log_run));
  return x - where(isfinite(step), step, 0.0);
}

Array search_tail(const Family& family, Family::Parameters parameters, const Array& log_p,
                  const Array& upper) {
  std::vector<Array> fixed;
  for (const Array& value : parameters) fixed.push_back(stop_gradient(value));
  const Constraint support = family.support(fixed);
  const bool discrete = support.is_discrete();
  const auto [least, most] = ends_of(support);
  // The logarithm of the tail, signed so that it grows with x.
  const auto level = [&](Family::Parameters p, const Array& x) {
    if (known_equal(upper, 0)) return family.log_cdf(p, x);
    return where(upper, -family.log_sf(p, x), family.log_cdf(p, x));
  };
  const Array target = where(upper, -log_p, log_p);
  // Rounding must not carry icdf(cdf(k)) past the step at k.
  const Array goal = stop_gradient(discrete ? target - 1e-15 * (1.0 + 4.0 * abs(log_p)) : target);
  const Array found =
      bisect({discrete ? least - 1.0 : least, most}, discrete,
             broadcast_shapes(goal.shape(), batch_of(family, fixed)),
             [&](const Array& x) { return level(fixed, x) < goal && isfinite(goal); });
  const Array at_most = where(upper, log_p == -unbounded, log_p == 0.0);
  const Array at_least = where(upper, log_p == 0.0, log_p == -unbounded);
  const Array x = stop_gradient(where(at_most, most, where(at_least, least, found)));
  if (discrete) return x;
  return with_slopes_of_quantile(x, level(parameters, x) - target,
                                 log_p - family.log_prob(fixed, x));
}

Array icdf_by_search(const Family& family, Family::Parameters parameters,
                     const Array& probability) {
  if (family.support(parameters).is_discrete()) {
    return search_tail(family, parameters, log(probability), false);
  }
  const Array upper = probability > 0.5;
  return search_tail(family, parameters, log(where(upper, 1.0 - probability, probability)), upper);
}

}  // namespace tracery::detail::inline distributions
