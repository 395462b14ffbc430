// The expected values come from the joint normal distribution of all states and observations.
#include <tracery/compiler/jit.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>

#include <array>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::state_space_test {
namespace {

constexpr std::int64_t steps = 6;

// Three states with two sources of noise, seen as two series through a matrix that changes.
StateSpace model_at(const Array& p, std::int64_t length = steps) {
  return {.transition = p[0] * seeded(1, {3, 3}),
          .state_noise = p[1] * seeded(2, {3, 2}),
          .observation = seeded(3, {steps, 2, 3}).slice(0, length),
          .observation_noise = p[2] * array({{1.0, 0.0}, {0.5, 0.7}}),
          .initial_mean = array({1.0, 0.0, -1.0}),
          .initial_scale = array({2.0, 0.0, 1.0}),
          .offset = array({0.5, 3.0})};
}

// Each state and observation as a mean plus a matrix times all of the noises.
struct Joint {
  explicit Joint(const StateSpace& model) {
    const Array noises = eye(3 + 4 * steps);
    Array mean = model.initial_mean;
    Array loads = expand_dims(model.initial_scale, 1) * noises.slice(0, 3);
    std::array<std::vector<Array>, 4> parts;
    for (std::int64_t t = 0; t < steps; ++t) {
      parts[0].push_back(mean);
      parts[1].push_back(loads);
      parts[2].push_back(model.offset + matmul(model.observation[t], mean));
      parts[3].push_back(matmul(model.observation[t], loads) +
                         matmul(model.observation_noise, noises.slice(3 + 4 * t, 5 + 4 * t)));
      mean = matmul(model.transition, mean);
      loads = matmul(model.transition, loads) +
              matmul(model.state_noise, noises.slice(5 + 4 * t, 7 + 4 * t));
    }
    state_mean = concatenate(parts[0]);
    state_loads = concatenate(parts[1]);
    y_mean = concatenate(parts[2]);
    y_loads = concatenate(parts[3]);
  }

  MultivariateNormal of(const Array& seen) const {
    return {y_mean[seen], matmul(y_loads[seen], transpose(y_loads[seen]))};
  }
  // The mean and the variances of other values, given those that are seen.
  std::pair<Array, Array> given(const Array& seen, const Array& y, const Array& mean,
                                const Array& loads) const {
    const Array shared = matmul(y_loads[seen], transpose(loads));
    const Array gains = solve(of(seen).parameters()[1], shared);
    return {mean + matmul(y[seen] - y_mean[seen], gains),
            sum(square(loads), 1) - sum(gains * shared, 0)};
  }

  Array state_mean, state_loads, y_mean, y_loads;
};

const Array at = array({0.9, 0.6, 0.4});
const Array seen = array({0, 1, 3, 6, 7, 8, 10, 11});
const Array values = full({2 * steps}, NAN).at(seen).set(seeded(4, seen.shape()));
const Array y = reshape(values, {steps, 2});

TEST(StateSpace, HasTheDensityAndGradientOfTheValuesThatAreSeen) {
  const auto [value, slopes] = jit(value_and_grad(
      [](Array p) { return LinearGaussianStateSpace(model_at(p), steps).log_prob(y); }))(at);
  const auto [expected, expected_slopes] = value_and_grad(
      [](Array p) { return Joint(model_at(p)).of(seen).log_prob(values[seen]); })(at);
  EXPECT_TRUE(close(value, expected));
  EXPECT_TRUE(close(slopes, expected_slopes, 1e-9));
  const LinearGaussianStateSpace series(model_at(at), steps);
  EXPECT_TRUE(close(series.log_prob(stack({y, y * NAN})), stack({expected, 0.0})));
}

TEST(StateSpace, SmoothsFiltersAndDrawsTheStates) {
  const Joint joint(model_at(at));
  const auto [expected, variances] = joint.given(seen, values, joint.state_mean, joint.state_loads);
  const StateEstimates smoothed = kalman_smoother(model_at(at), y);
  EXPECT_TRUE(close(reshape(smoothed.mean, {-1}), expected, 1e-9));
  EXPECT_TRUE(close(reshape(diagonal(smoothed.covariance), {-1}), variances, 1e-9));
  const auto [early, early_variances] = joint.given(
      seen.slice(0, 3), values, joint.state_mean.slice(3, 6), joint.state_loads.slice(3, 6));
  EXPECT_TRUE(close(kalman_filter(model_at(at), y).mean[1], early, 1e-9));
  EXPECT_TRUE(close(diagonal(kalman_filter(model_at(at), y).covariance[1]), early_variances, 1e-9));

  const Array draws = reshape(vmap([](Array key) { return sample_states(key, model_at(at), y); })(
                                  rng::split(rng::key(1), 8000)),
                              {8000, -1});
  EXPECT_TRUE(close(mean(draws, 0), expected, 0, 0.06));
  EXPECT_TRUE(close(var(draws, 0), variances, 0.07));
}

// Without noise in its states, a trend is a line, and under a flat prior that of least squares.
TEST(StateSpace, SmoothsUnderAnyWidthOfInitialState) {
  const Array y = 0.01 * sin(arange(30)) + 0.001 * arange(30);
  const Array design = stack({ones({30}), 1.0 * arange(30)}, 1);
  const Array unscaled = inv(matmul(transpose(design), design));
  for (const double width : {1e4, 1e9}) {
    StateSpace line = components::trend(0.0, 0.0, width);
    line.observation_noise = 0.005;
    const StateEstimates found = kalman_smoother(line, y);
    EXPECT_TRUE(close(found.mean[0], matmul(unscaled, matmul(y, design)), 1e-9, 0));
    EXPECT_TRUE(close(found.covariance[0], 0.005 * 0.005 * unscaled, 1e-9, 0));
  }
}

TEST(StateSpace, ForecastsJointly) {
  const Joint joint(model_at(at));
  const Distribution next = kalman_forecast(model_at(at), y.slice(0, 4), 2);
  const Array past = seen.slice(0, 5);
  const auto [expected, variances] =
      joint.given(past, values, joint.y_mean.slice(8, 12), joint.y_loads.slice(8, 12));
  EXPECT_TRUE(close(reshape(next.mean(), {-1}), expected, 1e-9));
  EXPECT_TRUE(close(reshape(next.variance(), {-1}), variances, 1e-9));
  EXPECT_TRUE(close(next.log_prob(y.slice(4, 6)),
                    joint.of(seen).log_prob(values[seen]) - joint.of(past).log_prob(values[past]),
                    1e-9));
  EXPECT_TRUE(close(var(next.sample(rng::key(1), {8000}), 0), next.variance(), 0.07));
}

TEST(StateSpace, ComponentsAddUp) {
  const StateSpace season = components::seasonal(4, 2, 0.0, 1.0);
  const Array waves = LinearGaussianStateSpace(season, 9).sample(rng::key(1));
  EXPECT_TRUE(close(sum(sliding_window_view(waves, 4), 1), zeros({6})));
  const StateSpace all = components::trend(0.5, 0.0, array({0.0, 2.0})) + season +
                         components::autoregressive(0.6, 0.8) + components::level(1.0, 0.0);
  const Array t = arange(5);
  EXPECT_TRUE(close(LinearGaussianStateSpace(all, 5).variance(), 0.25 * t + 4 * t * t + 2 + 1 + t));
}

TEST(StateSpace, NamesWhatDoesNotFit) {
  EXPECT_THAT([] { LinearGaussianStateSpace(model_at(at, 5), steps); },
              fails_with("observation has shape [5, 2, 3]", "state_space_test.cc"));
  EXPECT_THAT([] { LinearGaussianStateSpace({.transition = eye(2), .observation = ones({2})}, 3); },
              fails_with("initial_scale must be given"));
  EXPECT_THAT([] { kalman_smoother(model_at(at), zeros({steps})); },
              fails_with("kalman_smoother", "[6, 2]"));
}

}  // namespace
}  // namespace tracery::testing::state_space_test
