// One machine code for many numbers of rows.
#include <tracery/core/control_flow.h>

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "compiler/programs.h"
#include "compiler/random_programs.h"
#include "llvm/printer.h"

namespace tracery::testing::open_sizes_test {
namespace {

using detail::Pass;
using Model = std::function<Array(const Array& p, std::int64_t rows)>;

constexpr std::int64_t parameters = 100;

Array logistic(const Array& p, std::int64_t rows) {
  const Array logits = p[0] + matmul(seeded(1, {rows, 3}), p.slice(1, 4));
  return mean((seeded(2, {rows}) > 0) * logits - softplus(logits)) + 0.3 * rows * p[4];
}

// Each total ends a loop, and the next loop writes over the rows of the last.
Array in_place(const Array& p, std::int64_t rows) {
  Array x = seeded(1, {rows}) * p[0];
  for (int turn = 0; turn < 3; ++turn) x = sin(x - max(x)) * min(x) + x;
  return sum(log(9 + tanh(x)));
}

Array by_columns(const Array& p, std::int64_t rows) {
  const Array x = seeded(1, {20, rows}) * expand_dims(p.slice(0, 20), 1);
  return sum(sin(sum(x, 0))) + sum(cos(sum(x, 1))) + sum(flip(x[3]) * x[4]);
}

std::size_t count_codes(const Model& model, const std::vector<std::int64_t>& sizes) {
  std::set<std::string> codes;
  for (const std::int64_t rows : sizes) {
    const Function f = [&](const Array& p) { return model(p, rows); };
    codes.insert(
        print_llvm(loops_of(with_gradient(f, {parameters})), detail::host_machine(), {}).text);
  }
  return codes.size();
}

TEST(OpenSizes, AnotherNumberOfRowsNeedsNoNewCode) {
  for (const Model& model : {Model(logistic), Model(in_place)})
    EXPECT_EQ(count_codes(model, {72, 73, 150, 256, 263, 1000, 1024, 3021}), 1U);
}

TEST(OpenSizes, RowsInTheOverlapCountOnce) {
  for (const std::int64_t rows : {64, 65, 255, 256, 257, 263}) {
    SCOPED_TRACE(rows);
    const Model scattered = [](const Array& p, std::int64_t count) {
      const Array group = rng::randint(rng::key(3), {count}, 0, parameters);
      return sum(sin(segment_sum(seeded(1, {count}) * p[group], flip(group), parameters)));
    };
    for (const Model& model : {Model(logistic), Model(in_place), Model(by_columns), scattered}) {
      expect_unchanged_by(
          Pass::open_sizes, [&](const Array& p) { return model(p, rows); }, seeded(4, {parameters}),
          1e-9);
    }
  }
}

TEST(OpenSizes, AnIndexThatIsUpdatedInPlaceIsCheckedOnce) {
  for (const std::int64_t rows : {257, 262}) {
    const Function f = [&](const Array& p) {
      const Array first = astype(abs(seeded(1, {rows}) * p[0]) > 0.2, DType::i64) + 1000;
      const Array second = first - min(first);
      return sum(p[second] * seeded(2, {rows})) +
             p[max(second - max(second) + 1) + sum(second * max(second)) % 2];
    };
    expect_unchanged_by(Pass::open_sizes, f, seeded(4, {parameters}));
  }
}

}  // namespace
}  // namespace tracery::testing::open_sizes_test
