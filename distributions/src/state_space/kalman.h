// The Kalman filter and smoother, on arrays whose batch axes broadcast.
#pragma once

#include <tracery/distributions/state_space.h>

namespace tracery::detail::inline distributions {

// A StateSpace in one form. Each matrix has an axis of time before its own two, of length 1 if it
// never changes.
struct LinearSystem {
  // Checks the shapes.
  static LinearSystem of(const StateSpace& model, std::int64_t steps);
  static LinearSystem of(Family::Parameters p) {
    return {p[0], p[1], p[2], p[3], p[4], p[5], p[6]};
  }
  std::vector<Array> parameters() const {
    return {offset,       transition,        state_noise, observation, observation_noise,
            initial_mean, initial_covariance};
  }

  std::int64_t steps() const { return offset.shape().last(2)[0]; }
  std::int64_t series() const { return offset.shape().back(); }
  Shape event_shape() const { return series() == 1 ? Shape{steps()} : Shape{steps(), series()}; }
  // From that shape to [steps, series], and back.
  Array as_rows(const Array& y) const;
  Array as_event(const Array& rows) const;
  LinearSystem from_step(std::int64_t first) const;

  Array offset;  // [steps, series]
  Array transition, state_noise, observation, observation_noise;
  Array initial_mean, initial_covariance;
};

// A noise as a factor of its covariance, with so many rows, and a vector as a matrix of one row.
Array noise_factor(const char* name, const Array& noise, std::int64_t rows);
Array observation_matrix(const StateSpace& model);

// Its arrays have the steps first, and means are columns.
struct Filtered {
  Array log_likelihood;
  Array mean, covariance;  // of each state, before its observation
  // With S the covariance of a step's prediction errors: those errors, the observation matrix and
  // the covariance of the errors with the state, each divided by the Cholesky factor of S.
  Array errors, observation, gain;
  Array predicted, predicted_variance;  // of each observation, without the offset
};

// `y` is [steps, series].
Filtered filter(const LinearSystem& system, const Array& y);
// With the steps first. There are no batch axes.
StateEstimates smooth(const LinearSystem& system, const Array& y);

// [steps, states] and [steps, series] after the batch axes.
struct Simulated {
  Array states, y;
};
Simulated simulate(const LinearSystem& system, const Array& key, const Shape& batch);

}  // namespace tracery::detail::inline distributions
