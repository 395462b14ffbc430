// The parts of a structural time series, and their sums.
#include <tracery/core/ops.h>
#include <tracery/distributions/state_space.h>

#include <cmath>
#include <numbers>

#include "core/origin.h"
#include "state_space/kalman.h"

namespace tracery {
namespace {

using detail::fail;

// Matrices, each of which may have an axis of steps.
Array side_by_side(const Array& a, const Array& b, int axis = -1) {
  if (!broadcastable(a.shape().drop_last(2), b.shape().drop_last(2)))
    fail("StateSpace: cannot add models of ", a.shape()[0], " and ", b.shape()[0], " steps");
  const Shape steps = broadcast_shapes(a.shape().drop_last(2), b.shape().drop_last(2));
  return concatenate(
      {broadcast_to(a, steps + a.shape().last(2)), broadcast_to(b, steps + b.shape().last(2))},
      axis);
}

Array block_diagonal(const Array& a, const Array& b) {
  const auto gap = [](const Array& rows, const Array& columns) {
    return zeros({rows.shape().last(2)[0], columns.shape().back()});
  };
  return side_by_side(side_by_side(a, gap(a, b)), side_by_side(gap(b, a), b), -2);
}

}  // namespace

StateSpace operator+(const StateSpace& a, const StateSpace& b) {
  const Array first = detail::observation_matrix(a);
  const Array second = detail::observation_matrix(b);
  const std::int64_t series = first.shape().last(2)[0];
  if (second.shape().last(2)[0] != series)
    fail("StateSpace: cannot add models of ", series, " and ", second.shape().last(2)[0],
         " series");
  const auto states = [](const StateSpace& model) { return model.transition.shape().back(); };
  // Standard deviations stay a vector, so that the sum is as easy to change as its parts.
  const auto joined = [&](const char* name, Array StateSpace::* field) {
    const Array left = detail::noise_factor(name, a.*field, states(a));
    const Array right = detail::noise_factor(name, b.*field, states(b));
    if ((a.*field).rank() > 1 || (b.*field).rank() > 1) return block_diagonal(left, right);
    return concatenate({broadcast_to(a.*field, {states(a)}), broadcast_to(b.*field, {states(b)})});
  };
  const auto noise = [&](const StateSpace& model) {
    return detail::noise_factor("observation_noise", model.observation_noise, series);
  };
  return {.transition = block_diagonal(a.transition, b.transition),
          .state_noise = joined("state_noise", &StateSpace::state_noise),
          .observation = side_by_side(first, second),
          .observation_noise = side_by_side(noise(a), noise(b)),
          .initial_mean = concatenate({broadcast_to(a.initial_mean, {states(a)}),
                                       broadcast_to(b.initial_mean, {states(b)})}),
          .initial_scale = joined("initial_scale", &StateSpace::initial_scale),
          .offset = a.offset + b.offset};
}

StateSpace components::level(const Operand& noise, const Operand& initial_scale) {
  return {.transition = ones({1, 1}),
          .state_noise = noise,
          .observation = ones({1}),
          .initial_scale = initial_scale};
}

StateSpace components::trend(const Operand& level_noise, const Operand& slope_noise,
                             const Operand& initial_scale) {
  return {.transition = array({{1.0, 1.0}, {0.0, 1.0}}),
          .state_noise = stack({level_noise, slope_noise}),
          .observation = array({1.0, 0.0}),
          .initial_scale = initial_scale};
}

StateSpace components::seasonal(double period, std::int64_t harmonics, const Operand& noise,
                                const Operand& initial_scale) {
  if (harmonics < 1 || !(2 * static_cast<double>(harmonics) <= period))
    fail("components::seasonal: a period of ", period,
         " takes from 1 to half as many harmonics, not ", harmonics);
  // The wave that alternates needs just one state.
  const std::int64_t states =
      2 * harmonics - (2 * static_cast<double>(harmonics) == period ? 1 : 0);
  const Array places = arange(states);
  const Array rows = expand_dims(places, 1);
  const Array angles = (floor_divide(places, 2) + 1) * (2 * std::numbers::pi / period);
  const Array turns = where(rows == places, cos(angles), (places - rows) * sin(angles));
  return {.transition = where(floor_divide(rows, 2) == floor_divide(places, 2), turns, 0.0),
          .state_noise = noise,
          .observation = 1.0 - places % 2,
          .initial_scale = initial_scale};
}

StateSpace components::autoregressive(const Operand& coefficient, const Operand& noise) {
  if (coefficient.size() != 1)
    fail("components::autoregressive: needs one coefficient, not shape ", coefficient.shape());
  if (coefficient.is_concrete() && !(std::abs(coefficient.item()) < 1))
    fail("components::autoregressive: the coefficient is ", coefficient,
         ", but must be between -1 and 1");
  return {.transition = reshape(coefficient, {1, 1}),
          .state_noise = noise,
          .observation = ones({1}),
          .initial_scale = noise / sqrt(1.0 - square(coefficient))};
}

}  // namespace tracery
