#include "ode/rate.h"

#include <tracery/core/ops.h>

#include <cmath>
#include <limits>

#include "core/control.h"

namespace tracery::detail::inline core {
namespace {

constexpr double sliding_offset = 0.25;

Array is_sliding(const Array& modes) { return modes - floor(modes) == sliding_offset; }

// An interval of no length has the resolution 1, so that nothing switches in it.
Array resolution_of(const OdeInterval& interval) {
  constexpr double epsilon = std::numeric_limits<double>::epsilon();
  const Array ratio = 2 * epsilon * (1.0 + abs(interval.begin / interval.span));
  return stop_gradient(where(ratio < 1.0, ratio, 1.0));
}

}  // namespace

HybridRate::HybridRate(const Closure& rate) : plain_(rate), inlined_(without_branches(rate)) {
  stage_function(argument_types(rate), [&](Arrays in) {
    const RateReading found = read_rate(inlined_, in[0], in[1], {});
    switches_ = found.modes.size();
    is_paced_ = found.levels.size() + found.phases.size() > 0;
    std::vector<std::int64_t> positions;
    for (std::int64_t k = 0; k < switches_; ++k) {
      if (found.is_threshold[k]) positions.push_back(k);
    }
    if (!positions.empty()) thresholds_ = array(positions);
    return Leaves();
  });
}

OdeMemory HybridRate::first_memory(const Array& t, const Array& y) const {
  // At a singular point, such as that of log(t) at 0, nothing tells how long a step may be.
  const double step = is_paced_ ? 1e-6 : 0.1;
  if (switches_ == 0) return {step};
  // Staged, since on concrete arrays a value could pass for a literal, and change the switches.
  const Closure modes = stage_function(argument_types(inlined_), [&](Arrays in) {
    return Leaves{read_rate(inlined_, in[0], in[1], {}).modes};
  });
  return {step, stop_gradient(run(*modes.program, joined(Leaves{t, y}, modes.captures))[0])};
}

RateReading HybridRate::read(const Array& t, const Array& y, const Array& modes,
                             const Array& clips_indices) const {
  const Array held =
      thresholds_.has_value() ? where(is_sliding(modes), floor(modes), modes) : modes;
  return read_rate(inlined_, t, y, {.held = held, .clips_indices = clips_indices});
}

Array HybridRate::drift(const Array& t, const Array& y, const Array& modes, Arrays tangents) const {
  const auto arguments = [&](Arrays in) { return Leaves{read(in[0], in[1], modes).arguments}; };
  return directional_derivative(arguments, Leaves{t, y}, tangents)[0];
}

HybridRate::Mixture HybridRate::mix(const Array& t, const Array& y, const Array& modes,
                                    const Array& clips_indices) const {
  const Array lower = read(t, y, modes, clips_indices).rate;
  if (!thresholds_.has_value()) return {lower};
  const std::int64_t count = thresholds_.size();
  const Array slides = is_sliding(modes)[thresholds_];
  const Leaves mixed = choose_branch(any(slides), [&](bool any_slides) {
    if (!any_slides) return Leaves{lower, zeros({count})};
    // What each upper mode adds to the rate, and so to the drift across every threshold.
    Loop each(count);
    const Array is_raised = arange(switches_) == each.element(thresholds_);
    const Array upper = read(t, y, where(is_raised, floor(modes) + 1.0, modes)).rate;
    const Array gain = where(each.element(slides), upper - lower, 0.0);
    const Array push = drift(t, y, modes, Leaves{{}, gain})[thresholds_];
    const Leaves rows = each.finish_scan({}, Leaves{gain, push});

    const Array pushes = where(expand_dims(slides, 1) && slides, transpose(rows[1]), eye(count));
    const Array needed = where(slides, -drift(t, y, modes, Leaves{1.0, lower})[thresholds_], 0.0);
    const Array shares = count == 1 ? needed / pushes[0] : solve(pushes, needed);
    const Array possible = where(shares < 0.0, 0.0, where(shares > 1.0, 1.0, shares));
    return Leaves{lower + sum(expand_dims(possible, 1) * rows[0], 0), shares};
  });
  return {mixed[0], mixed[1]};
}

Array HybridRate::next_modes(const OdeInterval& interval, const OdePoint& at) const {
  const Array t = interval.time(at.s);
  const Array is_crossed = arange(switches_) == floor(0.5 * at.guard);
  const Array upwards = at.guard % 2.0 == 1.0;
  const Array stepped =
      where(is_crossed, where(upwards, floor(at.modes) + 1.0, ceil(at.modes) - 1.0), at.modes);
  // A switch that reads the crossed one, as in `t % 24 < 1`, changes with it. Any other keeps its
  // mode even if it is due at the same time, so that each has its own share of the derivatives.
  const Array earlier = where(is_crossed, NAN, read(t, at.y, at.modes).arguments);
  const Array slides = is_sliding(stepped);
  const RateReading after =
      read_rate(inlined_, t, at.y, {where(slides, floor(stepped), stepped), earlier});
  if (!thresholds_.has_value()) return after.modes;

  const Array settled =
      where(slides && !(abs(after.arguments - earlier) > 0.0), stepped, after.modes);
  const Array onwards = where(upwards, interval.span, -interval.span) *
                        drift(t, at.y, settled, Leaves{1.0, mix(t, at.y, settled, true).rate});
  const Array is_threshold = segment_sum(ones(thresholds_.shape()), thresholds_, switches_) > 0.0;
  const Array is_caught = is_crossed && is_threshold && !is_sliding(at.modes) && onwards < 0.0;
  return where(is_caught, where(upwards, settled - 1.0, settled) + sliding_offset, settled);
}

// A smooth pulse hides between the stages of a step only if the argument of some function sweeps
// through its interesting range there. So the step is limited to a modest change of each argument.
Array HybridRate::longest_step(const OdeInterval& interval, const OdePoint& at) const {
  const auto ahead = [&](const Array& distance) {
    return read(interval.time(at.s + distance), at.y, at.modes);
  };
  const auto both = [](const Array& levels, const Array& phases) {
    if (levels.size() == 0 || phases.size() == 0) return levels.size() == 0 ? phases : levels;
    return concatenate({levels, phases});
  };
  const auto [slopes, curvatures] = slope_and_curvature([&](const Array& distance) {
    const RateReading reading = ahead(distance);
    return both(reading.levels, reading.phases);
  });
  const RateReading here = ahead(0.0);
  const auto limit = [&](double sign, const Array& slope, const Array& curvature) {
    // A level may go most of the way to zero, or several times as far from it.
    const Array room = maximum(abs(here.levels) * where(sign * here.levels < 0.0, 0.75, 3.0), 1.0);
    const Array steps = time_to_zero(both(room, ones_like(here.phases)), -sign * slope,
                                     minimum(-sign * curvature, 0.0));
    return min(where(isnan(steps), INFINITY, steps));
  };
  // The least step lets the solver pass a pole.
  const Array step = minimum(limit(1, slopes, curvatures), limit(-1, slopes, curvatures));
  return stop_gradient(maximum(step, 1e-12 + 4.0 * resolution_of(interval)));
}

OdeParts HybridRate::parts(const OdeInterval& interval, const OdePoint& at) const {
  const Array t = interval.time(at.s);
  OdeParts parts;
  if (is_paced_) parts.longest_step = longest_step(interval, at);
  if (switches_ == 0) {
    parts.rate = interval.span * run(*plain_.program, joined(Leaves{t, at.y}, plain_.captures))[0];
    return parts;
  }
  const Mixture mixture = mix(t, at.y, at.modes, at.guard >= 0.0);
  const RateReading reading = read(t, at.y, at.modes);
  Array lower = reading.above_lower;
  Array upper = reading.below_upper;
  if (thresholds_.has_value()) {
    // The rate is continuous where the sliding ends, so that point needs no search.
    const Array shares = segment_sum(mixture.shares, thresholds_, switches_);
    lower = where(is_sliding(at.modes), where(shares < -1e-9, -INFINITY, INFINITY), lower);
    upper = where(is_sliding(at.modes), where(shares > 1 + 1e-9, -INFINITY, INFINITY), upper);
  }
  parts.rate = interval.span * mixture.rate;
  parts.resolution = resolution_of(interval);
  parts.guards = reshape(stack({lower, upper}, 1), {2 * switches_});
  parts.next_modes = stop_gradient(next_modes(interval, at));
  return parts;
}

}  // namespace tracery::detail::inline core
