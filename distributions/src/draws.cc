#include "draws.h"

#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "core/internal_ops.h"
#include "families/counting.h"

namespace tracery::detail::inline distributions {
namespace {

// Repeats `propose(key)`, which gives candidates and whether each is accepted, until every element
// has one. An element with a bad parameter must count as accepted.
Array until_accepted(const Array& key, const Shape& shape,
                     const std::function<std::pair<Array, Array>(const Array& key)>& propose) {
  using State = std::tuple<Array, Array, Array>;  // round, draws, accepted
  const auto round = [&](const State& state) {
    const auto& [number, draws, accepted] = state;
    const auto [candidates, fine] = propose(rng::fold_in(key, number));
    return State{number + 1, where(accepted, draws, candidates), accepted || fine};
  };
  return std::get<1>(
      tracery::while_loop([](const State& state) { return !all(std::get<2>(state)); }, round,
                          State{0, zeros(shape), full(shape, false)}));
}

// Sums the probabilities of 0, 1, ... until they pass a uniform draw. `ratio(k)` is that of k + 1
// over that of k.
Array by_inversion(const Array& key, const Array& mass_at_zero,
                   const std::function<Array(const Array&)>& ratio, const Shape& shape) {
  using State =
      std::tuple<Array, Array, Array>;  // count, its probability, what is left of the draw
  const auto goes_on = [&](const State& state) {
    const auto& [count, mass, left] = state;
    return left > mass && mass * ratio(count) > 0.0;
  };
  const auto next = [&](const State& state) {
    const auto& [count, mass, left] = state;
    const Array moves = goes_on(state);
    return State{count + moves, where(moves, mass * ratio(count), mass),
                 where(moves, left - mass, left)};
  };
  return std::get<0>(tracery::while_loop(
      [&](const State& state) { return any(goes_on(state)); }, next,
      State{zeros(shape), broadcast_to(mass_at_zero, shape), rng::uniform(key, shape)}));
}

Array poisson_by_inversion(const Array& key, const Array& rate, const Shape& shape) {
  return by_inversion(key, exp(-rate), [&](const Array& k) { return rate / (k + 1); }, shape);
}

Array binomial_by_inversion(const Array& key, const Array& n, const Array& p, const Shape& shape) {
  return by_inversion(
      key, exp(n * log1p(-p)), [&](const Array& k) { return (n - k) / (k + 1) * (p / (1 - p)); },
      shape);
}

// Hörmann's transformed rejection (1993), for p of at most 1/2 and means of 10 and more.
Array binomial_by_rejection(const Array& key, const Array& n, const Array& p, const Shape& shape) {
  const Array spread = sqrt(n * p * (1 - p));
  const Array b = 1.15 + 2.53 * spread;
  const Array a = -0.0873 + 0.0248 * b + 0.01 * p;
  const Array peak = binomial_log_prob(floor((n + 1) * p), n, {p});
  return until_accepted(key, shape, [&](const Array& fresh) {
    const Array draws = rng::uniform(fresh, Shape{2} + shape);
    const Array u = draws[0] - 0.5;
    const Array margin = 0.5 - abs(u);
    const Array count = floor((2 * a / margin + b) * u + n * p + 0.5);
    const Array hat = log(draws[1] * (2.83 + 5.1 / b) * spread / (a / square(margin) + b));
    const Array squeezed = margin >= 0.07 && draws[1] <= 0.92 - 4.2 / b;
    const Array under = count >= 0 && count <= n && hat <= binomial_log_prob(count, n, {p}) - peak;
    return std::pair{count, squeezed || under || !isfinite(spread)};
  });
}

// Hörmann's transformed rejection (1993), for rates of 10 and more.
Array poisson_by_rejection(const Array& key, const Array& rate, const Shape& shape) {
  const Array b = 0.931 + 2.53 * sqrt(rate);
  const Array a = -0.059 + 0.02483 * b;
  return until_accepted(key, shape, [&](const Array& fresh) {
    const Array draws = rng::uniform(fresh, Shape{2} + shape);
    const Array u = draws[0] - 0.5;
    const Array margin = 0.5 - abs(u);
    const Array count = floor((2 * a / margin + b) * u + rate + 0.43);
    const Array hat = log(draws[1] * (1.1239 + 1.1328 / (b - 3.4)) / (a / square(margin) + b));
    const Array squeezed = margin >= 0.07 && draws[1] <= 0.9277 - 3.6224 / (b - 2);
    const Array under = count >= 0 && hat <= poisson_log_prob(count, rate);
    return std::pair{count, squeezed || under || !isfinite(rate)};
  });
}

}  // namespace

// Marsaglia and Tsang's method (2000) for concentration + 1, times a power of a uniform draw.
Array log_gamma_draw(const Array& key, const Array& concentration, const Shape& shape) {
  const Array keys = rng::split(key);
  const Array d = stop_gradient(concentration) + 2.0 / 3;
  const Array boosted = until_accepted(keys[0], shape, [&](const Array& fresh) {
    const Array both = rng::split(fresh);
    const Array x = rng::normal(both[0], shape);
    const Array log_v = 3 * log1p(x / sqrt(9 * d));
    const Array fine =
        log(rng::uniform(both[1], shape)) < 0.5 * square(x) + d * (log_v - expm1(log_v));
    return std::pair{log(d) + log_v, fine || !(d > 0.5 && isfinite(d))};
  });
  return log(reparameterized_gamma(concentration + 1.0, exp(boosted))) +
         log1p(-rng::uniform(keys[1], shape)) / concentration;
}

// Best and Fisher's rejection from a wrapped Cauchy (1979), arranged so that nothing cancels.
Array von_mises_draw(const Array& key, const Array& concentration, const Shape& shape) {
  const Array twice = 2.0 * stop_gradient(concentration);
  const Array least = 0.5 + 0.5 / (sqrt(1.0 + square(twice)) + twice);
  return until_accepted(key, shape, [&](const Array& fresh) {
    const Array draws = rng::uniform(fresh, Shape{2} + shape);
    const Array half =
        atan(sqrt(least / (least + twice)) * tan(std::numbers::pi * (draws[0] - 0.5)));
    const Array c = least + twice * square(sin(half));
    return std::pair{2.0 * half, !(log(draws[1]) > log(c) + 1.0 - c)};
  });
}

Array as_count(const Array& draws) {
  // The conversion saturates, so the magnitude reaches this limit only by overflow.
  constexpr std::int64_t limit = std::numeric_limits<std::int64_t>::max();
  const Array size = checked_indices("a draw", astype(abs(draws), DType::i64), limit);
  return where(draws < 0.0, -size, size);
}

Array poisson_draw(const Array& key, const Array& rate, const Shape& shape) {
  const Array keys = rng::split(key);
  const Array fixed = stop_gradient(rate);
  return as_count(
      where(fixed < 10, poisson_by_inversion(keys[0], minimum(fixed, 10), shape),
            where(isinf(fixed), fixed, poisson_by_rejection(keys[1], maximum(fixed, 10), shape))));
}

Array binomial_draw(const Array& key, const Array& total_count, const Array& probs,
                    const Shape& shape) {
  const Array keys = rng::split(key);
  const Array n = maximum(stop_gradient(as_real(total_count)), 0.0);
  const Array p = stop_gradient(clip(minimum(probs, 1.0 - probs), 0.0, 0.5));
  const Array few = n * p < 10;
  const Array rarer = where(few, binomial_by_inversion(keys[0], where(few, n, 0.0), p, shape),
                            binomial_by_rejection(keys[1], where(few, NAN, n), p, shape));
  return as_count(where(probs > 0.5, n - rarer, rarer));
}

}  // namespace tracery::detail::inline distributions
