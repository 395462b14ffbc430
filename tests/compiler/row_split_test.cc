// Programs that run by blocks of rows, on one thread or several.
#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>

#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "rows/row_split.h"

namespace tracery::testing::row_split_test {
namespace {

using detail::Closure;
using detail::Leaves;
using detail::Pass;
using detail::Switches;
using Function = std::function<Array(const Array&)>;

constexpr std::int64_t rows = 40'009;

Closure with_gradient(const Function& f, std::int64_t size) {
  return detail::stage_function(std::vector{detail::Type{DType::f64, {size}}},
                                [&](detail::Arrays in) {
                                  const auto [value, slopes] = value_and_grad(f)(in[0]);
                                  return Leaves{value, slopes};
                                });
}

std::int64_t phases_of(const Closure& closure) {
  const auto split = split_rows(closure, {}, detail::host_machine(), Array::max_size);
  return split
             ? std::ranges::count_if(split->parts, [](const auto& part) { return part.block > 0; })
             : 0;
}

Array on_threads(const detail::Executable& code, const Array& at, int threads) {
  std::vector<double> results(1 + at.size());
  detail::Invocation call(code);
  call.use_threads(threads);
  call.set_argument(0, at.reals().data());
  call.set_result(0, results.data());
  call.set_result(1, results.data() + 1);
  for (int repeat = 0; repeat < 3; ++repeat) call.run();
  return array(results);
}

void expect_split(const Function& f, std::int64_t size, std::int64_t least_phases = 1) {
  const Closure closure = with_gradient(f, size);
  EXPECT_GE(phases_of(closure), least_phases);
  const Array at = seeded(9, {size});
  const detail::Executable split(closure, {});
  const Array alone = on_threads(split, at, 1);
  EXPECT_TRUE(close(
      alone, on_threads(detail::Executable(closure, Switches().without(Pass::share_rows)), at, 1),
      1e-11, 1e-9));
  for (const int threads : {2, 5}) EXPECT_TRUE(same(on_threads(split, at, threads), alone));
}

TEST(ShareRows, Regressions) {
  for (const int columns : {3, 20}) {
    const Array x = seeded(1, {rows, columns});
    const Array y = seeded(2, {rows}) > 0;
    expect_split([&](const Array& p) { return sum(y * matmul(x, p) - softplus(matmul(x, p))); },
                 columns);
  }
}

TEST(ShareRows, MaskedRowsOfAWideMatrixAddNothing) {
  const Array missing = seeded(2, {rows}) > 0.9;
  const Array x = where(expand_dims(missing, 1), NAN, seeded(1, {rows, 20}));
  const auto masked = [&](const Array& means) { return sum(where(missing, 0.0, sin(means))); };
  const detail::Executable split(
      with_gradient([&](const Array& p) { return masked(matmul(x, p)); }, 20), {});
  const Array at = seeded(9, {20});
  const auto [value, slopes] =
      value_and_grad([&](const Array& p) { return masked(sum(x * p, 1)); })(at);
  EXPECT_TRUE(
      close(on_threads(split, at, 2), concatenate({reshape(value, {1}), slopes}), 1e-11, 1e-9));
}

TEST(ShareRows, LookupsMasksAndAxesBeforeTheRows) {
  const Array group = rng::randint(rng::key(1), {rows}, 0, 30);
  const Array y = where(seeded(2, {rows}) > 0.9, NAN, seeded(3, {rows}));
  expect_split(
      [&](const Array& p) {
        const Array terms = -square(y - expand_dims(p.slice(0, 3), 1) - p[group]);
        return sum(where(isnan(y), 0.0, logsumexp(terms, 0))) + sum(square(p));
      },
      30);
}

TEST(ShareRows, TotalsThatLaterRowsNeed) {
  const Array x = seeded(1, {rows});
  expect_split([&](const Array& p) { return sum(sin(rows * softmax(tanh(p[0] * x + p[1])))); }, 2,
               2);
}

TEST(ShareRows, ALatentForEachRowAndARecurrence) {
  const Array y = seeded(1, {rows});
  const auto f = [&](const Array& p) {
    const auto step = [&](const Array& level, const Array& z) {
      return std::pair{0.9 * level + sin(tanh(z)), level};
    };
    const Array levels = scan(step, p[0], p.slice(1, rows + 1)).second;
    return sum(y * exp(sin(levels / 9))) + sum(cos(diff(levels)));
  };
  expect_split(f, rows + 1, 2);
}

TEST(ShareRows, LeavesSmallProgramsWhole) {
  const Array x = seeded(1, {5000, 20});
  EXPECT_EQ(
      phases_of(with_gradient([&](const Array& p) { return sum(softplus(matmul(x, p))); }, 20)), 0);
  const Array y = seeded(1, {10'000});
  EXPECT_EQ(phases_of(with_gradient([&](const Array& p) { return sum(square(y - p)); }, 1)), 0);
}

TEST(ShareRows, LeavesWorkThatIsCheaperThanStoringItsRows) {
  const Array x = seeded(1, {1'000'000});
  const auto scaled = [&](detail::Arrays in) { return Leaves{cumsum(in[0] * x + 1)}; };
  EXPECT_EQ(phases_of(detail::stage_function(std::vector{detail::Type{DType::f64, {}}}, scaled)),
            0);
}

TEST(ShareRows, ABadIndexOnAnyThreadIsAnError) {
  const Array x = linspace(0, 1, rows);
  const detail::Executable code(
      with_gradient([&](const Array& p) { return sum(sin(p[astype(x * p[0], DType::i64)])); }, 3),
      {});
  EXPECT_THAT([&] { on_threads(code, array({3.1, 0.0, 0.0}), 3); },
              fails_with("index 3", "row_split_test.cc"));
}

TEST(External, GivesItsValueSlopesAndErrorsToCompiledCode) {
  struct Product final : detail::ExternalFunction {
    void evaluate(std::span<const double> at, std::span<double> results) override {
      if (at[0] < 0) throw Error("it is negative");
      std::ranges::copy(std::array{at[0] * at[1], at[1], at[0]}, results.begin());
    }
  } product;
  const detail::Executable code(
      with_gradient([&](const Array& p) { return 2 * call_external(product, p); }, 2), {});
  EXPECT_TRUE(same(on_threads(code, array({3.0, 5.0}), 1), array({30.0, 10.0, 6.0})));
  EXPECT_THAT([&] { on_threads(code, array({-3.0, 5.0}), 1); }, fails_with("it is negative"));
}

}  // namespace
}  // namespace tracery::testing::row_split_test
