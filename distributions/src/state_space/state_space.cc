// The distribution of a state-space model's observations, and what they tell of its states.
#include <tracery/core/ops.h>
#include <tracery/distributions/state_space.h>

#include <cmath>

#include "core/internal_ops.h"
#include "core/origin.h"
#include "state_space/kalman.h"

namespace tracery {
namespace {

using detail::LinearSystem;

Constraint reals_of_rank(int rank) { return constraints::independent(constraints::real, rank); }

struct StateSpaceFamily final : Family {
  StateSpaceFamily()
      : Family("LinearGaussianStateSpace", {{"offset", reals_of_rank(2)},
                                            {"transition", reals_of_rank(3)},
                                            {"state_noise", reals_of_rank(3)},
                                            {"observation", reals_of_rank(3)},
                                            {"observation_noise", reals_of_rank(3)},
                                            {"initial_mean", reals_of_rank(1)},
                                            {"initial_covariance", reals_of_rank(2)}}) {}

  Shape event_shape(Parameters p) const override { return LinearSystem::of(p).event_shape(); }
  Constraint support(Parameters p) const override {
    return Constraint(Constraint::Kind::anything, event_shape(p).rank());
  }
  std::vector<Requirement> value_requirements(Parameters p, const Array& y) const override {
    return {{!any(isinf(y), Axes::last(event_shape(p).rank())),
             "each value must be finite, or NaN if it is missing"}};
  }
  Array log_prob(Parameters p, const Array& y) const override {
    const LinearSystem system = LinearSystem::of(p);
    return filter(system, system.as_rows(y)).log_likelihood;
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const LinearSystem system = LinearSystem::of(p);
    return system.as_event(simulate(system, key, shape).y);
  }
  Array mean(Parameters p) const override {
    const LinearSystem system = LinearSystem::of(p);
    return system.as_event(system.offset + moveaxis(unobserved(system).predicted, 0, -2));
  }
  Array variance(Parameters p) const override {
    const LinearSystem system = LinearSystem::of(p);
    return system.as_event(moveaxis(unobserved(system).predicted_variance, 0, -2));
  }

  static detail::Filtered unobserved(const LinearSystem& system) {
    return filter(system, full(system.offset.shape().last(2), NAN));
  }
};

struct Observed {
  Observed(const char* function, const StateSpace& model, const Array& y, std::int64_t further = 0)
      : system(LinearSystem::of(model, (y.rank() > 0 ? y.shape()[0] : 1) + further)) {
    const Shape needed = system.event_shape().with(0, system.steps() - further);
    if (y.shape() != needed)
      detail::fail(function, ": y has shape ", y.shape(), ", but the model needs ", needed);
    rows = concatenate({system.as_rows(y), full({further, system.series()}, NAN)});
  }

  LinearSystem system;
  Array rows;
};

}  // namespace

LinearGaussianStateSpace::LinearGaussianStateSpace(const StateSpace& model, std::int64_t steps,
                                                   Location where) {
  detail::note_location(where);
  Distribution::operator=(
      {family_of<StateSpaceFamily>(), LinearSystem::of(model, steps).parameters()});
}

StateEstimates kalman_filter(const StateSpace& model, const Operand& y) {
  const Observed observed("kalman_filter", model, y);
  const detail::Filtered found = filter(observed.system, observed.rows);
  const Array gains = matrix_transpose(found.gain);
  return {squeeze(found.mean + matmul(gains, found.errors), -1),
          found.covariance - matmul(gains, found.gain)};
}

StateEstimates kalman_smoother(const StateSpace& model, const Operand& y) {
  const Observed observed("kalman_smoother", model, y);
  return smooth(observed.system, observed.rows);
}

// A draw from the prior, moved by the smoothed mean of what it misses (Durbin and Koopman, 2002).
Array sample_states(const Operand& key, const StateSpace& model, const Operand& y) {
  const Observed observed("sample_states", model, y);
  const auto [states, rows] = simulate(observed.system, key, {});
  LinearSystem centred = observed.system;
  centred.offset = zeros_like(centred.offset);
  centred.initial_mean = zeros_like(centred.initial_mean);
  return states + smooth(centred, observed.rows - rows).mean;
}

LinearGaussianStateSpace kalman_forecast(const StateSpace& model, const Operand& y,
                                         std::int64_t horizon) {
  if (horizon < 1)
    detail::fail("kalman_forecast: the horizon is ", horizon, ", but must be at least 1");
  const Observed observed("kalman_forecast", model, y, horizon);
  const detail::Filtered found = filter(observed.system, observed.rows);
  const std::int64_t first = y.shape()[0];
  LinearSystem later = observed.system.from_step(first);
  later.initial_mean = squeeze(found.mean[first], -1);
  later.initial_covariance = found.covariance[first];
  return {family_of<StateSpaceFamily>(), later.parameters()};
}

}  // namespace tracery
