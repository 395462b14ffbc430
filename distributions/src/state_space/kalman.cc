#include "state_space/kalman.h"

#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "core/control.h"
#include "core/internal_ops.h"

namespace tracery::detail::inline distributions {
namespace {

Array at_step(Loop& loop, const Array& matrices) {
  return matrices.shape().last(3)[0] == 1 ? squeeze(matrices, -3)
                                          : loop.element(moveaxis(matrices, -3, 0));
}

Array turned(const Array& x) { return matrix_transpose(x); }
Array gram(const Array& factor) { return matmul(factor, turned(factor)); }

Shape batch_of(const LinearSystem& system) {
  Shape batch = broadcast_shapes(system.offset.shape().drop_last(2),
                                 system.initial_mean.shape().drop_last(1));
  batch = broadcast_shapes(batch, system.initial_covariance.shape().drop_last(2));
  for (const Array& matrices :
       {system.transition, system.state_noise, system.observation, system.observation_noise})
    batch = broadcast_shapes(batch, matrices.shape().drop_last(3));
  return batch;
}

Array over_time(const char* name, const Array& matrices, std::int64_t steps, std::int64_t rows,
                std::int64_t columns) {
  const Shape shape = matrices.shape().padded(3);
  if (matrices.rank() < 2 || matrices.rank() > 3 || shape[1] != rows || shape[2] != columns ||
      (matrices.rank() == 3 && shape[0] != steps)) {
    fail("StateSpace: ", name, " has shape ", matrices.shape(), ", but must be ",
         Shape{rows, columns}, " or ", Shape{steps, rows, columns});
  }
  return reshape(as_real(matrices), shape);
}

// The recursion of Durbin and Koopman (2012), which inverts no covariance of states.
StateEstimates pass_back(const LinearSystem& system, const Filtered& filtered) {
  Loop loop(system.steps(), /*reverse=*/true);
  const Array score = loop.carry(zeros(filtered.mean.shape().drop_first(1)));
  const Array information = loop.carry(zeros(filtered.covariance.shape().drop_first(1)));
  const Array observation = loop.element(filtered.observation);
  const Array covariance = loop.element(filtered.covariance);
  const Array transition = at_step(loop, system.transition);
  const Array onwards =
      transition - matmul(matmul(transition, turned(loop.element(filtered.gain))), observation);
  const Array own_score =
      matmul(turned(observation), loop.element(filtered.errors)) + matmul(turned(onwards), score);
  const Array own_information =
      gram(turned(observation)) + matmul(turned(onwards), matmul(information, onwards));
  const Leaves found = loop.finish_scan(
      Leaves{own_score, own_information},
      Leaves{squeeze(loop.element(filtered.mean) + matmul(covariance, own_score), -1),
             covariance - matmul(covariance, matmul(own_information, covariance))});
  return {found[2], found[3]};
}

}  // namespace

Array noise_factor(const char* name, const Array& noise, std::int64_t rows) {
  if (!noise.has_value()) fail("StateSpace: ", name, " must be given");
  if (noise.rank() > 0 && (noise.rank() > 3 || noise.shape()[noise.rank() == 3 ? 1 : 0] != rows))
    fail("StateSpace: ", name, " has shape ", noise.shape(), ", but must be one number, ", rows,
         " numbers or a matrix of as many rows");
  return noise.rank() > 1 ? as_real(noise) : diag(broadcast_to(as_real(noise), {rows}));
}

Array observation_matrix(const StateSpace& model) {
  if (!model.transition.has_value() || !model.observation.has_value())
    fail("StateSpace: transition and observation must be given");
  if (model.transition.rank() < 2)
    fail("StateSpace: transition must be a matrix, not shape ", model.transition.shape());
  return reshape(as_real(model.observation), model.observation.shape().padded(2));
}

LinearSystem LinearSystem::of(const StateSpace& model, std::int64_t steps) {
  if (steps < 1) fail("StateSpace: the number of steps is ", steps, ", but must be at least 1");
  const Array observation = observation_matrix(model);
  const std::int64_t states = model.transition.shape().back();
  const std::int64_t series = observation.shape().last(2)[0];
  const auto noise = [&](const char* name, const Array& given, std::int64_t rows) {
    const Array factor = noise_factor(name, given, rows);
    return over_time(name, factor, steps, rows, factor.shape().back());
  };
  const auto spread = [](const char* name, const Array& x, const Shape& shape) {
    if (!broadcasts_to(x.shape(), shape))
      fail("StateSpace: ", name, " has shape ", x.shape(), ", which does not fit ", shape);
    return broadcast_to(as_real(x), shape);
  };
  const Array initial = noise_factor("initial_scale", model.initial_scale, states);
  if (initial.rank() > 2)
    fail("StateSpace: initial_scale cannot change with time, but has shape ", initial.shape());
  return {reshape(spread("offset", model.offset, series == 1 ? Shape{steps} : Shape{steps, series}),
                  {steps, series}),
          over_time("transition", model.transition, steps, states, states),
          noise("state_noise", model.state_noise, states),
          over_time("observation", observation, steps, series, states),
          noise("observation_noise", model.observation_noise, series),
          spread("initial_mean", model.initial_mean, {states}),
          gram(initial)};
}

Array LinearSystem::as_rows(const Array& y) const {
  return as_real(series() == 1 ? expand_dims(y, -1) : y);
}

Array LinearSystem::as_event(const Array& rows) const {
  return series() == 1 ? squeeze(rows, -1) : rows;
}

LinearSystem LinearSystem::from_step(std::int64_t first) const {
  LinearSystem later = *this;
  later.offset = slice(offset, {.start = first, .axis = -2});
  for (Array* matrices :
       {&later.transition, &later.state_noise, &later.observation, &later.observation_noise}) {
    if (matrices->shape().last(3)[0] > 1)
      *matrices = slice(*matrices, {.start = first, .axis = -3});
  }
  return later;
}

// A missing value is replaced by an exact zero of variance 1 that has nothing to do with the state.
Filtered filter(const LinearSystem& system, const Array& y) {
  const Shape batch = broadcast_shapes(batch_of(system), y.shape().drop_last(2));
  const std::int64_t states = system.initial_mean.shape().back();
  const Array is_seen = !isnan(y);
  const Array deviations = where(is_seen, where(is_seen, y, 0.0) - system.offset, 0.0);
  const Array state_covariances = gram(system.state_noise);
  const Array noise_covariances = gram(system.observation_noise);

  Loop loop(system.steps());
  const Array mean =
      loop.carry(broadcast_to(expand_dims(system.initial_mean, -1), batch + Shape{states, 1}));
  const Array covariance =
      loop.carry(broadcast_to(system.initial_covariance, batch + Shape{states, states}));
  const auto column = [&](const Array& rows) {
    return expand_dims(loop.element(moveaxis(rows, -2, 0)), -1);
  };
  const Array seen = column(is_seen);
  const Array whole = at_step(loop, system.observation);
  const Array observation = where(seen, whole, 0.0);
  const Array noise = at_step(loop, noise_covariances);
  const Array shared = matmul(observation, covariance);
  const Array lower = cholesky(matmul(shared, turned(observation)) +
                               where(seen && turned(seen), noise, eye(system.series())));
  const Array errors = solve_triangular(lower, column(deviations) - matmul(observation, mean));
  const Array gain = solve_triangular(lower, shared);
  const Array transition = at_step(loop, system.transition);
  const Array moved =
      matmul(matmul(transition, covariance - matmul(turned(gain), gain)), turned(transition));
  const Leaves found = loop.finish_scan(
      Leaves{matmul(transition, mean + matmul(turned(gain), errors)),
             0.5 * (moved + turned(moved)) + at_step(loop, state_covariances)},
      Leaves{diagonal(lower), mean, covariance, errors, solve_triangular(lower, observation), gain,
             squeeze(matmul(whole, mean), -1),
             sum(matmul(whole, covariance) * whole, -1) + diagonal(noise)});
  const Array total = -sum(log(found[2]), {0, -1}) - 0.5 * sum(square(found[5]), {0, -2, -1}) -
                      0.5 * std::log(2 * std::numbers::pi) * sum(is_seen, {-2, -1});
  return {total, found[3], found[4], found[5], found[6], found[7], found[8], found[9]};
}

// A pass back would cancel the square of a wide initial covariance. So the passes get only as much
// of it as the noise has, and the rest is the prior of a regression on the initial state, in which
// the means are linear (de Jong, 1991).
StateEstimates smooth(const LinearSystem& system, const Array& y) {
  const Array noise =
      maximum(max(square(system.state_noise)), max(square(system.observation_noise)));
  const Array widest = max(system.initial_covariance);
  const Array share = stop_gradient(where(noise > 0.0 && widest > noise, noise / widest, 1.0));
  LinearSystem narrow = system;
  narrow.initial_covariance = share * system.initial_covariance;
  const Filtered filtered = filter(narrow, y);
  const StateEstimates base = pass_back(narrow, filtered);

  const Array identity = eye(system.initial_mean.size());
  const auto [errors, means] = tracery::vmap([&](const Array& shift) {
    LinearSystem shifted = narrow;
    shifted.offset = zeros_like(system.offset);
    shifted.initial_mean = shift;
    const Filtered response = filter(shifted, where(isnan(y), NAN, 0.0));
    return std::pair{reshape(response.errors, {y.size()}), pass_back(shifted, response).mean};
  })(identity);
  const Array prior = (1.0 - share) * system.initial_covariance;
  const Array posterior = solve(identity + matmul(prior, gram(errors)), prior);
  const Array shift = -matmul(posterior, matmul(errors, reshape(filtered.errors, {y.size()})));
  const Array slopes = moveaxis(means, 0, -1);
  const Array added = matmul(matmul(slopes, posterior), turned(slopes));
  return {base.mean + matmul(slopes, shift), base.covariance + 0.5 * (added + turned(added))};
}

Simulated simulate(const LinearSystem& system, const Array& key, const Shape& batch) {
  const Array keys = rng::split(key, 3);
  const auto noise = [&](int use, const Array& factors) {
    return matmul(factors,
                  rng::normal(keys[use], batch + Shape{system.steps(), factors.shape().back(), 1}));
  };
  // A Cholesky factor would not do, since a state may be known exactly.
  const auto [variances, axes] = eigh(system.initial_covariance);
  const Array along_axes =
      sqrt(maximum(variances, 0.0)) * rng::normal(keys[0], batch + variances.shape().last(1));
  const Array pushes = moveaxis(noise(1, system.state_noise), -3, 0);
  Loop loop(system.steps());
  const Array state =
      loop.carry(expand_dims(system.initial_mean, -1) + matmul(axes, expand_dims(along_axes, -1)));
  const Array next = matmul(at_step(loop, system.transition), state) + loop.element(pushes);
  const Array states = moveaxis(loop.finish_scan(Leaves{next}, Leaves{state})[1], 0, -3);
  return {squeeze(states, -1),
          system.offset +
              squeeze(matmul(system.observation, states) + noise(2, system.observation_noise), -1)};
}

}  // namespace tracery::detail::inline distributions
