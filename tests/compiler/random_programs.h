// Seeded random programs, for comparing the ways to run one.
#pragma once

#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>

#include <random>

#include "helpers/arrays.h"

namespace tracery::testing {

using Pool = std::vector<Array>;

// Grows a pool of arrays by applying random ops to random members. Its choices depend on the seed
// and on shapes alone, so staging and direct evaluation make the same program.
class ProgramMaker {
 public:
  explicit ProgramMaker(unsigned seed) : random_(seed) {}

  Pool grow(Pool pool, int steps, int depth) {
    for (int i = 0; i < steps; ++i) {
      const Array made = make(pool, depth);
      if (made.size() <= 600 && made.rank() <= 4) pool.push_back(made);
    }
    return pool;
  }

  // A bounded function of both, element by element.
  Array blend(const Array& x, const Array& y) {
    Array made = x * y;
    for (int i = 0; i < 3; ++i) made = elementwise(made, i == 1 ? x : y, /*keeps_shape=*/true);
    return tanh(made);
  }

 private:
  int below(std::int64_t bound) { return static_cast<int>(random_() % bound); }

  // Recent members are likelier, which makes long chains.
  Array any_of(const Pool& pool) {
    const int first = below(std::ssize(pool));
    return pool[std::max(first, below(std::ssize(pool)))];
  }

  Array partner(const Pool& pool, const Array& x) {
    for (int tries = 0; tries < 6; ++tries) {
      Array y = any_of(pool);
      if (broadcastable(x.shape(), y.shape())) return y;
    }
    return seeded(below(1000), x.shape());
  }

  // A function of the newest member that has the shape of `like`.
  Array shaped_as(const Pool& pool, const Array& like) {
    const Array& newest = pool.back();
    return tanh(broadcasts_to(newest.shape(), like.shape()) ? newest + like : mean(newest) + like);
  }

  Array make(const Pool& pool, int depth) {
    const Array x = any_of(pool);
    const Array y = partner(pool, x);
    const int kind = below(depth > 0 ? 10 : 8);
    if (kind < 4 || x.rank() == 0) return kind == 9 ? branch(pool, x, depth) : elementwise(x, y);
    if (kind < 8) return structural(x, below(x.rank()));
    return kind == 8 ? loop(pool, x, y, depth) : branch(pool, x, depth);
  }

  Array elementwise(const Array& x, const Array& y, bool keeps_shape = false) {
    switch (below(keeps_shape ? 8 : 9)) {
      case 0:
        return x + y;
      case 1:
        return x * y;
      case 2:
        return x / (2 + square(y));
      case 3:
        return sin(x) - y;
      case 4:
        return where(x > 0.123, log(x), y);
      case 5:
        return softplus(x) * sigmoid(-x);
      case 6:
        return maximum(x, y + 0.0123);
      case 7:
        return exp(-square(x));
      default:
        return stack({x + y, x * 0.5 - y});
    }
  }

  Array structural(const Array& x, int axis) {
    const std::int64_t extent = x.shape()[axis];
    const Array indices = rng::randint(rng::key(below(1000)), {1 + below(12)}, 0, extent);
    switch (below(11)) {
      case 0:
        return mean(x, axis, below(2) == 0);
      case 1:
        return logsumexp(x, axis);
      case 2:
        return moveaxis(x, axis, 0);
      case 3:
        return reshape(x, {-1, extent});
      case 4:
        return slice(x, {.start = below(extent), .step = below(2) == 0 ? 2 : -1, .axis = axis});
      case 5:
        return take(x, indices, axis);
      case 6:
        return take(x, astype(0.5 + sigmoid(sum(x)) * (extent - 1), DType::i64), axis);
      case 7:
        return concatenate({x, cos(x)}, axis);
      case 8: {
        const Array rows = moveaxis(x, axis, 0);
        return scatter_add(sin(rows), indices, flip(rows[indices]));
      }
      case 9:
        return matmul(x, seeded(below(1000), {x.shape().back(), 1 + below(9)}));
      default:
        return x.rank() < 2 ? dot(x, x) : matmul(x, swapaxes(x, -1, -2)) / x.shape().back();
    }
  }

  // Its carries recur, swap, lag behind the input or never change.
  Array loop(const Pool& pool, const Array& series, const Array& start, int depth) {
    const unsigned seed = random_();
    const int style = below(4);
    const auto step = [&](std::pair<Array, Array> state, Array row) {
      ProgramMaker inner(seed);
      const Pool values =
          inner.grow({pool.front(), pool.back(), state.second, row, state.first}, 4, depth - 1);
      const Array first = inner.shaped_as(values, state.first);
      const Pool seconds{state.first, state.second, start * mean(row), first * state.second};
      return std::pair{std::pair{first, seconds[style]}, inner.any_of(values) * mean(state.second)};
    };
    const auto [last, outputs] =
        scan(step, std::pair{start, cos(start)}, series, {.reverse = below(2) == 0});
    return below(2) == 0 ? outputs : last.first + last.second + mean(outputs);
  }

  Array branch(const Pool& pool, const Array& x, int depth) {
    const unsigned seed = random_();
    const auto side = [&](unsigned offset) {
      return [&, offset] {
        ProgramMaker inner(seed + offset);
        return inner.shaped_as(inner.grow(pool, 3, depth - 1), x);
      };
    };
    return cond(mean(x) > 0.0123, side(0), side(1));
  }

  std::mt19937 random_;
};

inline Pool random_inputs(int seed) {
  const std::int64_t length = 1 + seed % 21;
  return {seeded(seed, {}), seeded(seed + 1, {length}), seeded(seed + 2, {3, length}),
          seeded(seed + 3, {length, 2, 1})};
}

// The gradient of a function of all its values, then the last of those.
inline Pool random_results(int seed, const Pool& inputs) {
  const auto program = [&](const Pool& in) { return ProgramMaker(seed).grow(in, 16, 2); };
  Pool out = grad([&](const Pool& at) {
    Array total = 0.0;
    for (const Array& value : program(at)) total += mean(sin(value));
    return total;
  })(inputs);
  const Pool values = program(inputs);
  out.insert(out.end(), values.end() - 3, values.end());
  return out;
}

}  // namespace tracery::testing
