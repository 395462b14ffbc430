// Models whose hidden states are summed or integrated out. Those of hidden Markov models take the
// log likelihoods [state, time], the transitions and the first state's probabilities.

#include <tracery/distributions/distributions.h>

#include "core/control.h"
#include "core/origin.h"
#include "library/builtin.h"

namespace tracery::detail::inline stan {
namespace {

// The forward algorithm on probabilities, which are rescaled at each step.
struct Filter {
  explicit Filter(const Arguments& x) : transitions(x[1]) {
    const std::int64_t states = x.values[0].size();
    if (x.values[1].shape() != Shape{states, states} || x.values[2].size() != states) {
      fail(x.call.name, ": the likelihoods have ", states,
           " states, but the transitions are of size ", x.values[1].shape(),
           " and the first probabilities of ", x.values[2].shape());
    }
    x.context.require(all(constraints::simplex.check(x[1]), -1) && constraints::simplex.check(x[2]),
                      x.call.name + ": the probabilities of the states must be simplexes");
    const Shape lanes = broadcast_shapes(broadcast_shapes(x.values[0].lanes(), x.values[1].lanes()),
                                         x.values[2].lanes());
    const Array logs = moveaxis(broadcast_to(x[0], lanes + x.values[0].shape()), -1, 0);
    const Array peaks = stop_gradient(max(logs, -1, true));
    const Array likelihoods = exp(logs - peaks);

    Loop loop(logs.shape()[0]);
    const Array joint =
        loop.carry(broadcast_to(x[2], lanes + Shape{states})) * loop.element(likelihoods);
    const Array total = sum(joint, -1, true);
    const Leaves all =
        loop.finish_scan(Leaves{sum(expand_dims(joint / total, -1) * transitions, -2)},
                         Leaves{joint / total, total});
    filtered = all[1];
    log_marginal = sum(log(all[2]) + peaks, {0, -1});
  }

  // Goes back in time. `weigh` takes a state's probabilities given the weights of the next, and the
  // time, and gives its own weights.
  Array smooth(const std::function<Array(const Array&, const Array&)>& weigh) const {
    const std::int64_t length = filtered.shape()[0];
    const Array last = weigh(filtered[-1], length - 1);
    Loop loop(length - 1, true);
    const Array later = expand_dims(loop.carry(last), -2);
    const Array pairs = expand_dims(loop.element(filtered.slice(0, length - 1)), -1) * transitions;
    const Array weights =
        weigh(sum(guarded_multiply(later, guarded_multiply(pairs, 1.0 / sum(pairs, -2, true))), -1),
              loop.position());
    return concatenate(
        {loop.finish_scan(Leaves{weights}, Leaves{weights})[1], expand_dims(last, 0)});
  }

  Array transitions;
  Array filtered;  // by time
  Array log_marginal;
};

Array drawn_states(const Arguments& x) {
  Filter filter(x);
  const Shape& shape = filter.filtered.shape();
  const Shape each = x.context.lane_shape() + Shape{shape.back()};
  filter.filtered =
      moveaxis(broadcast_to(moveaxis(filter.filtered, 0, -1), each + shape.first(1)), -1, 0);
  const Array key = x.context.fresh_key();
  const Array chosen = filter.smooth([&](const Array& weights, const Array& time) {
    return astype(
        one_hot(Categorical::logits(log(weights)).sample(rng::fold_in(key, time)), each.back()),
        DType::f64);
  });
  return moveaxis(argmax(chosen), 0, -1) + 1;
}

// The Kalman filter on covariances. StateSpace takes their factors, which a singular one lacks.
Array dynamic_linear_model(const Arguments& x) {
  const auto given = [&](std::size_t i) { return x.context.single(x.values[i]); };
  const Array series = matrix_transpose(given(0));
  const Array observation = matrix_transpose(given(1));
  const Array transition = given(2);
  const Array noise = x.values[3].rank == 1 ? given(3) * eye(x.values[3].size()) : given(3);
  const std::int64_t width = series.shape()[1];
  const std::int64_t states = x.values[5].size();
  const Shape square{states, states};
  if (observation.shape() != Shape{width, states} || noise.shape() != Shape{width, width} ||
      transition.shape() != square || x.values[4].shape() != square ||
      x.values[6].shape() != square) {
    fail(x.call.name, ": the sizes of the matrices do not suit ", width, " series and ", states,
         " states");
  }
  const auto moved = [](const Array& map, const Array& covariance) {
    return matmul(matmul(map, covariance), matrix_transpose(map));
  };

  Loop loop(series.shape()[0]);
  const Array mean = matmul(transition, loop.carry(given(5)));
  const Array covariance = moved(transition, loop.carry(given(6))) + given(4);
  const Array lower = cholesky(moved(observation, covariance) + noise);
  const Array gain = solve_triangular(lower, matmul(observation, covariance));
  const Array surprise = squeeze(
      solve_triangular(lower, expand_dims(loop.element(series) - matmul(observation, mean), -1)),
      -1);
  const Array after = covariance - matmul(matrix_transpose(gain), gain);
  // Rounding that is not symmetric would grow from step to step.
  return sum(loop.finish_scan(
      Leaves{mean + matmul(surprise, gain), 0.5 * (after + matrix_transpose(after))},
      Leaves{sum(Normal().log_prob(surprise) - log(diagonal(lower)))})[2]);
}

}  // namespace

void add_markov_models(Library& table) {
  table.emplace("hmm_marginal", Builtin{"matrix, matrix, vector -> real",
                                        [](const Arguments& x) { return Filter(x).log_marginal; }});
  table.emplace("hmm_hidden_state_prob",
                Builtin{"matrix, matrix, vector -> matrix", [](const Arguments& x) {
                          return moveaxis(Filter(x).smooth([](const Array& weights, const Array&) {
                            return weights;
                          }),
                                          0, -1);
                        }});
  table.emplace("hmm_latent_rng", Builtin{"matrix, matrix, vector -> int[]", drawn_states});
  table.emplace("gaussian_dlm_obs_lpdf",
                Builtin{"matrix, matrix, matrix, matrix, matrix, vector, matrix -> real; "
                        "matrix, matrix, matrix, vector, matrix, vector, matrix -> real",
                        dynamic_linear_model});
}

}  // namespace tracery::detail::inline stan
