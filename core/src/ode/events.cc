#include "ode/events.h"

#include <tracery/core/ops.h>

#include <cmath>
#include <tuple>

namespace tracery::detail::inline core {
namespace {

// The last of the least. A later switch may read an earlier one, which would hide its crossing.
Array position_of_least(const Array& x) {
  return max(where(x == min(x), astype(arange(x.size()), DType::f64), -1.0));
}

}  // namespace

Outlook::Outlook(const OdeFlow& flow, const OdePoint& at, const Array& rate)
    : flow_(flow),
      at_{at.s, at.y, at.modes, 0.0},
      rate_(where(isfinite(rate), rate, 0.0)),
      resolution_(flow(&OdeParts::resolution, at_)),
      near_(1e-10 + 2.0 * resolution_),
      guards_(flow(&OdeParts::guards, at_)) {
  std::tie(slopes_, curvatures_) =
      slope_and_curvature([&](const Array& distance) { return guards_ahead(distance); });
  // Near a singular point the slope promises a crossing that never comes, so the guards decide.
  const Array crosses = where(guards_ > 0.0, guards_ahead(near_) < 0.0, slopes_ < 0.0);
  const Array newton = -guards_ / slopes_;
  const Array distances = where(slopes_ < 0.0 && isfinite(newton), clip(newton, -near_, near_),
                                where(guards_ > 0.0, near_, 0.0));
  const Array at_once = guards_ == -INFINITY || arange(guards_.size()) == at.guard;
  distances_ = where(
      at_once, 0.0, where(crosses && !isnan(guards_) && is_inside(distances), distances, INFINITY));
  is_due_ = isfinite(min(distances_)) && is_inside(0.0);
}

Array Outlook::guards_ahead(const Array& distance) const {
  return flow_(&OdeParts::guards,
               {at_.s + distance, at_.y + distance * rate_, at_.modes, at_.guard});
}

OdePoint Outlook::cross() const {
  // Rounding must not leave the point before the switch, where the new rate may not exist.
  const Array distance = min(distances_) + resolution_;
  const OdePoint at{at_.s + distance, at_.y + distance * rate_, at_.modes,
                    position_of_least(distances_)};
  return {at.s, flow_.has(&OdeParts::jump) ? flow_(&OdeParts::jump, at) : at.y,
          flow_(&OdeParts::next_modes, at), at.guard};
}

Array Outlook::clear_distance() const {
  // A guard that curves away may still dip below zero, so only the other curvature counts.
  const Array bend = where(curvatures_ < 0.0 && isfinite(curvatures_), curvatures_, 0.0);
  const Array distances = time_to_zero(maximum(guards_, 0.0), slopes_, bend);
  const Array known = (guards_ > 0.0 || slopes_ > 0.0) && isfinite(slopes_) && is_inside(distances);
  return maximum(min(where(known, distances, INFINITY)) - resolution_, 0.5 * near_);
}

Overshoot Outlook::overshoot(const OdePoint& to, const Array& step) const {
  const Array ends = flow_(&OdeParts::guards, {to.s, to.y, to.modes, at_.guard});
  // Rounding can leave a guard a little below zero, which is no crossing while it stays there.
  const Array crossed = ends < where(guards_ < 0.0, 2.0 * guards_, 0.0) && isfinite(ends);
  const Array curvatures = 2.0 * ((ends - guards_) / step - slopes_) / step;
  const Array fitted = time_to_zero(maximum(guards_, 0.0), slopes_, curvatures);
  const Array roots = where(guards_ > 0.0 || slopes_ > 0.0,
                            where(fitted > 0.0, clip(fitted, 1e-3 * step, step), 0.5 * step), 0.0);
  const Array distances = where(crossed, roots, INFINITY);
  const Array first = min(distances);
  const Array happened = step - first > near_ && is_inside(first);
  return {happened, where(first > 0.0, maximum(2.0 * first - step, 0.5 * first), INFINITY),
          where(happened && first == 0.0, position_of_least(distances), -1.0)};
}

}  // namespace tracery::detail::inline core
