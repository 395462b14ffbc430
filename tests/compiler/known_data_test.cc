// The passes that use the values of the data: the same results, from less work.
#include <tracery/core/control_flow.h>

#include "compiler/programs.h"
#include "compiler/random_programs.h"

namespace tracery::testing::known_data_test {
namespace {

using detail::Pass;
using detail::Switches;

constexpr std::int64_t parameters = 60;

void expect_gain(Pass pass, double gain, const Function& f) {
  const auto work = [&](Switches switches) {
    return count_operations(*with_gradient(f, {parameters}, switches).program);
  };
  EXPECT_LT(gain * work({}), work(Switches().without(pass)));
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
    expect_gain(Pass::sparse_products, 2, [&](const Array& p) {
      return sum(sin(matmul(matrix, p))) + sum(cos(matmul(stack({p, p * p}), transpose(matrix))));
    });
  }
}

}  // namespace
}  // namespace tracery::testing::known_data_test
