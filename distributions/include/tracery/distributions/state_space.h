// Linear Gaussian state-space models, whose states are integrated out by the Kalman filter. NaN
// among the observations stands for a value that is missing.
#pragma once

#include <tracery/distributions/distribution.h>

#pragma GCC visibility push(default)
namespace tracery {

//   x[0]     = initial_mean + initial_scale z
//   y[t]     = offset + observation x[t] + observation_noise z
//   x[t + 1] = transition x[t] + state_noise z
//
// Each z is new and standard normal. So a noise or scale is a standard deviation, one for each
// element, or a matrix factor of the covariance. The four matrices may change with time, and then
// have a first axis of steps before their two. So may the offset. One series has the shape [steps],
// and several have [steps, series].
struct StateSpace {
  Array transition{};
  Array state_noise{};
  Array observation{};  // for one series, a vector will do
  Array observation_noise = 0.0;
  Array initial_mean = 0.0;
  Array initial_scale{};
  Array offset = 0.0;
};

// The sum of the observations of two independent models. The first one's states come first.
StateSpace operator+(const StateSpace& a, const StateSpace& b);

// The usual parts of one series. `initial_scale` is that of their first states, around zero.
namespace components {

// A random walk.
StateSpace level(const Operand& noise, const Operand& initial_scale);
// A level and its slope, each a random walk. `initial_scale` may have a number for each.
StateSpace trend(const Operand& level_noise, const Operand& slope_noise,
                 const Operand& initial_scale);
// Waves with this period and its fractions, whose amplitudes are random walks.
StateSpace seasonal(double period, std::int64_t harmonics, const Operand& noise,
                    const Operand& initial_scale);
// A stationary autoregression of order 1.
StateSpace autoregressive(const Operand& coefficient, const Operand& noise);

}  // namespace components

// The whole series is one event.
struct LinearGaussianStateSpace : Distribution {
  using Distribution::Distribution;
  LinearGaussianStateSpace(const StateSpace& model, std::int64_t steps,
                           Location where = Location::current());
};

struct StateEstimates {
  Array mean;        // [steps, states]
  Array covariance;  // [steps, states, states]
};

// Each state given the observations up to its own, and given all of them.
StateEstimates kalman_filter(const StateSpace& model, const Operand& y);
StateEstimates kalman_smoother(const StateSpace& model, const Operand& y);
// A draw of all states together, given the observations.
Array sample_states(const Operand& key, const StateSpace& model, const Operand& y);
// The distribution of the next observations. What changes with time must cover those steps too.
LinearGaussianStateSpace kalman_forecast(const StateSpace& model, const Operand& y,
                                         std::int64_t horizon);

}  // namespace tracery
#pragma GCC visibility pop
