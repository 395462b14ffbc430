#include "circle.h"

#include <tracery/core/ops.h>
#include <tracery/core/random.h>

#include <cmath>
#include <numbers>

#include "core/staging.h"

namespace tracery::detail::inline distributions {
namespace {

using std::numbers::pi;

// No line covers a circle without either a seam or endless copies of it. So an angle is the
// direction of a point in the plane, whose distance has a density of its own that `log_det` holds.
// The coordinates are measured from (1, 0), which makes zeros an ordinary point.
class Circle final : public Bijector {
  std::string name() const override { return "circle"; }
  int event_rank() const override { return 1; }
  Shape forward_shape(const Shape& x) const override { return x.drop_last(1); }
  Shape inverse_shape(const Shape& y) const override { return y + Shape{2}; }
  Constraint codomain(Parameters p, const Constraint& domain) const override {
    return constraints::independent(constraints::circular(p[0], p[1]),
                                    std::max(domain.event_rank() - 1, 0));
  }

  Array forward(Parameters p, const Array& x) const override {
    const auto [east, north] = in_plane(x);
    const Array steep = abs(north) > abs(east);
    const Array turn = atan(where(steep, -east, north) / where(steep, north, east));
    const Array axis = where(steep, pi / 2, where(east < 0.0, pi, 0.0));
    const Array angle = middle(p) + per_radian(p) * (turn + where(north < 0.0, -axis, axis));
    return where(angle < p[0], p[0], where(angle > p[1], p[1], angle));
  }
  Array inverse(Parameters p, const Array& y) const override {
    const Array angle = (y - middle(p)) / per_radian(p);
    return stack({cos(angle) - 1.0, sin(angle)}, -1);
  }
  // The mean of the log radius is chosen so that this is greatest at radius 1.
  Array log_det(Parameters p, const Array& x) const override {
    const auto [east, north] = in_plane(x);
    const Array z = log(square(east) + square(north)) * (0.5 / ring_width);
    const double log_peak = -2 * ring_width * ring_width - std::log(ring_width * std::sqrt(2 * pi));
    return -0.5 * square(z) + (log(per_radian(p)) + log_peak);
  }

  static Array middle(Parameters p) { return 0.5 * (p[0] + p[1]); }
  static Array per_radian(Parameters p) { return (p[1] - p[0]) / (2 * pi); }
  static std::pair<Array, Array> in_plane(const Array& x) {
    if (x.shape().back() != 2) fail("an angle has 2 coordinates, but the shape is ", x.shape());
    const Array both = moveaxis(x, -1, 0);
    return {1.0 + both[0], both[1]};
  }
};

}  // namespace

Transform onto_circle(const Array& lower, const Array& upper) {
  static const auto circle = std::make_shared<const Circle>();
  return Transform({{circle, {lower, upper}}});
}

Array with_drawn_radius(const Array& point, const Array& key) {
  const Array noise = rng::normal(key, point.shape().drop_last(1) + Shape{1});
  const Array centre = array({-1.0, 0.0});
  return centre + (point - centre) * exp(ring_width * (2 * ring_width + noise));
}

Constraint cut_open(const Constraint& set) {
  if (set.kind() != Constraint::Kind::circular) return set;
  return {Constraint::Kind::interval, set.lower(), set.upper(), set.independent_axes()};
}

Constraint closed_if_full_turn(const Constraint& set) {
  if (set.kind() != Constraint::Kind::interval) return set;
  const auto lower = literal_value(set.lower());
  const auto upper = literal_value(set.upper());
  constexpr double slack = 0.004;  // for a pi that is written 3.14
  if (!lower || !upper || !(std::abs(*upper - *lower - 2 * pi) < slack)) return set;
  return {Constraint::Kind::circular, set.lower(), set.upper(), set.independent_axes()};
}

}  // namespace tracery::detail::inline distributions
