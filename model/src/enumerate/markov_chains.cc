#include "enumerate/markov_chains.h"

#include <tracery/core/ops.h>

#include <cmath>

#include "core/control.h"
#include "core/internal_ops.h"
#include "enumerate/factor.h"

namespace tracery::detail::inline model {
namespace {

// If no move is less likely than this, a weight that underflows could never matter again.
constexpr double least_log_move = -230;

struct Sizes {
  explicit Sizes(const MarkovChains& chains)
      : moves(chains.local.shape()[0] - 1),
        states(chains.local.shape()[1]),
        histories(chains.moves.shape()[1]),
        batch(chains.local.shape()[2]) {}

  std::int64_t moves, states, histories, batch;
};

Array row_of(Loop& loop, const Array& series) {
  return series.shape()[0] == 1 ? series[0] : loop.element(series);
}

// [K, S, B]: by the state that a move forgets, and the history that it leads to.
Array arrivals(const Array& weights, const Array& moves, const Sizes& size) {
  return reshape(expand_dims(weights, 1) + moves, {size.states, size.histories, size.batch});
}

// The log weights of the histories after the last step, and then before each move.
Leaves forward_in_logs(const MarkovChains& chains, Combine combine) {
  const Sizes size(chains);
  const std::int64_t pasts = size.histories / size.states;
  const auto by_history = [&](const Array& by_state) { return tile(by_state, pasts); };
  const Array start =
      by_history(chains.first + chains.local[0]) - std::log(static_cast<double>(pasts));
  const Array later = chains.local.slice(1, size.moves + 1);
  Loop loop(size.moves);
  const Array weights = loop.carry(start);
  const Array next = combine_states(arrivals(weights, row_of(loop, chains.moves), size), combine) +
                     by_history(loop.element(later));
  return loop.finish_scan(Leaves{next}, Leaves{weights});
}

Array total_in_logs(const MarkovChains& chains, Combine combine) {
  return combine_states(forward_in_logs(chains, combine)[0], combine);
}

// Weights of at most one, and the logarithms of what they were divided by.
std::pair<Array, Array> scaled(const Array& log_weights, int axis) {
  const Array peak = stop_gradient(max(log_weights, axis, true));
  return {exp(patch(isfinite(peak), guard_impossible(log_weights) - peak, 0)), squeeze(peak, axis)};
}

// Multiplies weights instead of adding logarithms, which leaves no exp or log inside the loop.
// `moves` are weights, and are no logarithms.
Array total_by_products(const MarkovChains& chains, const Array& moves) {
  const Sizes size(chains);
  const auto [start, start_peak] = scaled(chains.first + chains.local[0], 0);
  const auto [later, later_peaks] = scaled(chains.local.slice(1, size.moves + 1), 1);
  Loop loop(size.moves);
  const Array weights = loop.carry(start);
  const Array next = sum(expand_dims(weights, 1) * row_of(loop, moves), 0) * loop.element(later);
  // Any divisor would do, so it needs no derivative.
  const Array rescale = stop_gradient(1 / sum(next, 0));
  const Leaves found = loop.finish_scan(Leaves{next * rescale}, Leaves{rescale});
  return log(sum(found[0], 0)) + start_peak + sum(later_peaks, 0) - sum(log(found[1]), 0);
}

}  // namespace

Array combine_states(const Array& log_weights, Combine combine) {
  if (combine == Combine::best) return max(log_weights, 0);
  const Array guarded = guard_impossible(log_weights);
  if (log_weights.shape()[0] != 2) return logsumexp(guarded, 0);
  // Two states take one exponential.
  const Array in_order = guarded[0] >= guarded[1];
  const Array high = where(in_order, guarded[0], guarded[1]);
  const Array low = where(in_order, guarded[1], guarded[0]);
  return high + log1p(exp(low - patch(high > -INFINITY, high, 0)));
}

Array choice_noise(const Array& key, const Shape& shape) {
  return key.has_value() ? -log(-log(rng::uniform(key, shape))) : zeros(shape);
}

Array MarkovChains::total(Combine combine) const {
  const Sizes size(*this);
  if (combine == Combine::best || size.histories > size.states)
    return total_in_logs(*this, combine);

  const Array peaks = stop_gradient(max(moves, {1, 2}, true));
  const Array relative = guard_impossible(moves) - peaks;
  const Array is_likely = relative > least_log_move;
  const Array is_safe = all(is_likely);
  const Array quick = total_by_products(*this, exp(patch(is_likely, relative, 0))) +
                      sum(peaks, {0, 1, 2}) * (size.moves / moves.shape()[0]);
  // The quick sum stays outside the branch, whose derivative would compute it again.
  const Array careful = choose_branch(is_safe, [&](bool side) {
    return Leaves{side ? zeros({size.batch}) : total_in_logs(*this, combine)};
  })[0];
  return patch(is_safe, quick * astype(is_safe, DType::f64), 0) + careful;
}

Array MarkovChains::path(const Array& key) const {
  const Sizes size(*this);
  const Leaves weights = forward_in_logs(*this, key.has_value() ? Combine::sum : Combine::best);
  const auto noise = [&](int use, const Shape& shape) {
    return choice_noise(key.has_value() ? rng::fold_in(key, use) : key, shape);
  };
  const Array last = argmax(weights[0] + noise(0, weights[0].shape()), 0);
  const Array noises = noise(1, {size.moves, size.states, size.batch});

  Loop back(size.moves, true);
  const Array history = back.carry(last);
  const Array ways = take_along_axis(arrivals(back.element(weights[1]), row_of(back, moves), size),
                                     reshape(history, {1, 1, size.batch}), 1);
  const Array forgotten = argmax(squeeze(ways, 1) + back.element(noises), 0);
  const Array before =
      forgotten * (size.histories / size.states) + floor_divide(history, size.states);
  const Leaves found = back.finish_scan(Leaves{before}, Leaves{history});
  return concatenate({expand_dims(found[0], 0), found[1]}) % size.states;
}

}  // namespace tracery::detail::inline model
