// The passes that use the values of the data: the same results, from less work.
#include <tracery/core/control_flow.h>

#include "compiler/programs.h"
#include "compiler/random_programs.h"

namespace tracery::testing::known_data_test {
namespace {

using detail::Pass;
using detail::Switches;

constexpr std::int64_t parameters = 60;

void expect_gain(Pass pass, double gain, const Function& f, Switches others = {}) {
  const auto work = [&](Switches switches) {
    return count_operations(*with_gradient(f, {parameters}, switches).program);
  };
  EXPECT_LT(gain * work(others), work(others.without(pass)));
  expect_unchanged_by(pass, f, seeded(5, {parameters}), 1e-9);
}

Array codes(int seed, const Shape& shape, int kinds) {
  return rng::randint(rng::key(seed), shape, 0, kinds);
}

TEST(PoolRows, WeighsEveryKindOfTotal) {
  const Array x = 0.5 * codes(1, {3000, 3}, 2);
  const Array group = codes(2, {3000}, 5);
  const Array y = where(group == 4, NAN, codes(3, {3000}, 2));
  expect_gain(Pass::pool_rows, 10, [&](const Array& p) {
    const Array mean = matmul(x, p.slice(0, 3)) + p[group];
    const Array centred = mean - tracery::mean(mean) + max(mean);
    return sum(where(isnan(y), 0.0, y * centred - softplus(centred))) +
           sum(sin(segment_sum(exp(mean), group, 5) / 1000)) + sum(matmul(tanh(mean), x));
  });
}

TEST(PoolRows, PoolsEqualHistoriesOfAScan) {
  const Array seen = codes(1, {4, 2000}, 2);
  expect_gain(Pass::pool_rows, 10, [&](const Array& p) {
    const auto step = [&](const Array& alive, const Array& row) {
      return std::pair{sigmoid(p[0] * alive + p[1] * row), none};
    };
    return sum(log(scan(step, ones({2000}), seen).first));
  });
}

TEST(PoolRows, LeavesRowsWhoseOrderOrOwnLatentMatters) {
  const Array x = 1.0 * codes(1, {600}, 2);
  for (const Function& f :
       std::vector<Function>{[&](const Array& p) { return sum(sin(cumsum(x * p[0]) / 100)); },
                             [&](const Array& p) { return sum(sin(x + tile(p, {10}))); }}) {
    expect_unchanged_by(Pass::pool_rows, f, seeded(5, {parameters}), 1e-9);
  }
}

TEST(DropIdentities, LetsASumOfSquaresShow) {
  const Array x = seeded(1, {2000, 5});
  const Array off = array(std::vector(5, 0.0));
  const Array on = array(std::vector(5, 1.0));
  expect_gain(Pass::drop_identities, 10, [&](const Array& p) {
    const Array slopes = p.slice(0, 5);
    return sum(square(matmul(x, slopes * on) * (1 + matmul(x, slopes * off)) - seeded(2, {2000})));
  });
}

TEST(TabulateCalls, ComputesAFunctionOnceForEachGroup) {
  const Array group = codes(1, {200}, 6);
  expect_gain(Pass::tabulate_calls, 2, [&](const Array& p) {
    return sum(lgamma(square(p)[group]) * seeded(2, {200}) +
               pow(square(p)[group], p[7]) * seeded(3, {200}));
  });
}

TEST(TabulateCalls, LeavesOutTheEntriesThatAreNotPicked) {
  const Array group = 2 * codes(1, {200}, 6);
  const Array is_even = arange(parameters) % 2 == 0;
  expect_gain(Pass::tabulate_calls, 1.5, [&](const Array& p) {
    return sum(log((square(p) * is_even)[group]) * seeded(2, {200}));
  });
}

TEST(TabulateCalls, TakesTheLogarithmOfAnExponentialFromItsExponent) {
  const Array row = codes(1, {100}, 30);
  const Array is_picked = arange(2) == codes(2, {100, 1}, 2);
  expect_gain(Pass::tabulate_calls, 2, [&](const Array& p) {
    const Array picked = sum(where(is_picked, exp(reshape(p, {30, 2}))[row], 0.0), -1);
    return sum(log(picked) * seeded(3, {100}));
  });
}

TEST(BandedProducts, SkipTheCornersOnEitherSide) {
  const Array full = seeded(1, {parameters, parameters});
  for (const Array& matrix : {tril(full), triu(full, 3), tril(triu(full, -4), 4)}) {
    expect_gain(Pass::banded_products, 1.2, [&](const Array& p) {
      return sum(square(matmul(matrix, p)) * seeded(2, {parameters}) * p) +
             sum(matmul(p, matrix) * p);
    });
  }
}

TEST(BandedProducts, FollowAHistoryAsItGrows) {
  const Array weights = tril(seeded(1, {parameters, parameters}), -1) / 10;
  for (const bool weights_first : {true, false}) {
    expect_gain(Pass::banded_products, 1.1, [&](const Array& p) {
      const auto step = [&](const Array& history, const std::pair<Array, Array>& day) {
        const Array load =
            weights_first ? matmul(day.second, history) : matmul(transpose(history), day.second);
        return std::pair{history.at(day.first).set(load * p[0] + p.slice(0, 14)), sum(load)};
      };
      const auto [last, loads] =
          scan(step, outer(p, ones({14})), std::pair{arange(parameters), weights});
      return sum(square(last)) + sum(sin(loads));
    });
  }
}

TEST(NarrowLookups, LooksUpARepeatedLineOfIndicesOnce) {
  const Array indices = codes(1, {3, 10}, parameters)[codes(2, {40}, 3)];
  expect_unchanged_by(
      Pass::narrow_lookups,
      [&](const Array& p) { return sum(sin(sum(p[indices] * seeded(3, {40, 10}), 1))); },
      seeded(5, {parameters}));
}

TEST(NarrowLookups, PicksOneEntryOfAnIndexedArray) {
  const Array row = codes(1, {500}, 2);
  const Array column = codes(2, {500, 1}, 30);
  const Array noise = seeded(3, {500, 1});
  expect_gain(Pass::narrow_lookups, 5, [&](const Array& p) {
    return sum(take_along_axis(sin(reshape(p, {2, 30})[row] + noise), column));
  });
}

TEST(NarrowLookups, SkipsMaskedRowsWhateverTheyHold) {
  const Array is_kept = seeded(1, {400}) > 0.5;
  const Array x = where(expand_dims(is_kept, 1), seeded(2, {400, 2}), NAN);
  expect_gain(Pass::narrow_lookups, 2, [&](const Array& p) {
    return sum(where(is_kept, lgamma(exp(matmul(x, p.slice(0, 2)) + seeded(3, {400}))), 0.0));
  });
}

TEST(NarrowLookups, ChangesNoResultOfRandomPrograms) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const Function f = [&](const Array& p) {
      Array total = 0.0;
      for (const Array& x :
           ProgramMaker(seed).grow({p[0], reshape(p, {4, 15}), p.slice(0, 15)}, 10, 0)) {
        total +=
            sum(sin(reshape(x, {-1})[codes(seed, {2, 1 + seed % 3}, static_cast<int>(x.size()))]));
      }
      return total;
    };
    expect_unchanged_by(Pass::narrow_lookups, f, seeded(seed, {parameters}), 1e-9);
  }
}

TEST(NarrowLookups, ComputesOnlyThePickedSums) {
  const Array weights =
      where(expand_dims(arange(40), 1) > arange(parameters), seeded(1, {40, parameters}), 0.0);
  expect_gain(Pass::narrow_lookups, 2, [&](const Array& p) {
    return sum(sin(sum(weights * exp(p), 1)[array({9, 2, 5, 3})]));
  });
}

TEST(TrimScans, DropsTheStepsThatNothingReads) {
  const Array y = seeded(1, {200});
  expect_gain(Pass::trim_scans, 2, [&](const Array& p) {
    const auto step = [&](const Array& history, const Array& t) {
      const Array next = tanh(dot(history, y * p[0]) + p[1]);
      return std::pair{history.at(t).set(next), next * y[t]};
    };
    const auto [history, outputs] = scan(step, zeros({200}), arange(200));
    return sum(history[array({40, 3, 17})]) + sum(sin(outputs.slice(5, 30)));
  });
}

TEST(SparseProducts, OfBandsDummiesAndScatteredEntries) {
  const Array lag = expand_dims(arange(100), 1) - arange(parameters);
  const Array dense = seeded(1, {100, parameters});
  for (const Array& is_nonzero :
       {abs(lag) < 2, one_hot(codes(1, {100}, parameters), parameters) > 0, dense > 0.95}) {
    const Array matrix = where(is_nonzero, dense, 0.0);
    expect_gain(
        Pass::sparse_products, 2,
        [&](const Array& p) {
          return sum(sin(matmul(matrix, p))) +
                 sum(cos(matmul(stack({p, p * p}), transpose(matrix))));
        },
        Switches().without(Pass::banded_products));
  }
}

}  // namespace
}  // namespace tracery::testing::known_data_test
