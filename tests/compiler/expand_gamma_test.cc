// Compiled gamma functions of arrays against the interpreter's scalar ones.
#include <tracery/compiler/jit.h>
#include <tracery/core/transforms.h>

#include <limits>
#include <numbers>

#include "core/interpreter.h"
#include "helpers/arrays.h"
#include "passes/passes.h"

namespace tracery::testing::expand_gamma_test {
namespace {

using detail::Op;
using Limits = std::numeric_limits<double>;

constexpr double relative = 1e-14;
constexpr double absolute = 2e-14;

Array whole_line() {
  const Array special = array({0.0, Limits::denorm_min(), Limits::min(), 0.5, 7.5, 8.0, 30.0,
                               0x1p52 - 0.5, 0x1p52, 1e305, Limits::max(), Limits::infinity()});
  const Array offsets = pow(10.0, seeded(3, {500}, -15, 0));
  const Array positive = concatenate(
      {special, arange(40), seeded(1, {3000}, 0, 40), exp(seeded(2, {3000}, -700, 700)),
       exp(seeded(4, {1000}, 0, 35)), 1 + offsets, 1 - offsets, 2 + offsets, 9 - offsets});
  return concatenate({positive, -positive, array({Limits::quiet_NaN()})});
}

// The partial derivative of log_rising_factorial in x.
Array digamma_difference(const Array& x, const Array& n) {
  return detail::apply_op(Op::digamma_difference, {x, n});
}

TEST(ExpandGamma, LgammaHoldsOnTheWholeLine) {
  const Array x = whole_line();
  const auto compiled = jit([](const Array& at) { return lgamma(at); });
  EXPECT_TRUE(close(compiled(x), lgamma(x), relative, absolute));
  EXPECT_TRUE(same(compiled(tile(array({1.0, 2.0}), 32)), zeros({64})));
}

// The interpreter reflects by way of 1 - x, whose rounding a nearby pole magnifies.
double reflected_digamma(double x) {
  const long double fraction = x - std::rint(x);
  if (!(x < -0.5) || fraction == 0) return digamma(x).item();
  constexpr long double pi = std::numbers::pi_v<long double>;
  return static_cast<double>(digamma(-x).item() - 1.0L / x - pi / std::tan(pi * fraction));
}

Array reflected_digamma(const Array& x) {
  std::vector<double> values = x.to_vector();
  for (double& entry : values) entry = reflected_digamma(entry);
  return {std::move(values), x.shape()};
}

// Far out, exp(x^2) magnifies the rounding of the square.
TEST(ExpandNormalTail, HoldsOnTheWholeLine) {
  const Array x = whole_line();
  const Array near = seeded(5, {4000}, -4, 30);
  const auto scaled = jit([](const Array& at) { return erfcx(at); });
  const auto logs = jit([](const Array& at) { return log_ndtr(at); });
  EXPECT_TRUE(close(scaled(near), erfcx(near), 4e-15, 0));
  EXPECT_TRUE(close(logs(-near), log_ndtr(-near), 4e-15, 0));
  EXPECT_TRUE(close(scaled(x), erfcx(x), 2e-13, 1e-300));
  EXPECT_TRUE(close(logs(x), log_ndtr(x), 4e-13, 1e-300));
}

TEST(ExpandGamma, DigammaHoldsOnTheWholeLine) {
  const Array x = whole_line();
  const auto compiled = jit([](const Array& at) { return digamma(at); });
  EXPECT_TRUE(close(compiled(x), reflected_digamma(x), relative, absolute));
}

// Below 30 the interpreter subtracts two values of lgamma, which reaches 690 at 1e-300. Its own
// rounding would use up half of the tolerance there, so this subtracts them in long double.
Array precise_log_rising_factorial(const Array& x, const Array& n) {
  const Array rounded = log_rising_factorial(x, n);
  const std::vector<double> starts = broadcast_to(x, rounded.shape()).to_vector();
  const std::vector<double> ends = (x + n).to_vector();
  std::vector<double> values = rounded.to_vector();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i]) && starts[i] != ends[i] && std::min(starts[i], ends[i]) < 30) {
      values[i] = static_cast<double>(std::lgammal(ends[i]) - std::lgammal(starts[i]));
    }
  }
  return {std::move(values), rounded.shape()};
}

TEST(ExpandGamma, DifferencesDoNotCancelForLargeArguments) {
  const Array edges =
      array({0.0, 1e-300, 1.0, 30.0, -2.0, Limits::infinity(), Limits::quiet_NaN()});
  const Array x =
      expand_dims(concatenate({edges, seeded(1, {60}, -10, 50), exp(seeded(2, {60}, -30, 60))}), 1);
  const Array n =
      concatenate({edges, arange(20), seeded(3, {20}, -5, 5), exp(seeded(4, {30}, -9, 40))});
  const auto both = [](const Array& a, const Array& b) {
    return std::pair{log_rising_factorial(a, b), digamma_difference(a, b)};
  };
  const auto [values, slopes] = jit(both)(x, n);
  EXPECT_TRUE(close(values, precise_log_rising_factorial(x, n), relative, 1e-13));
  // Digamma's poles cancel if x and x + n are near one each, so errors are relative to its size.
  const Array size = where(isfinite(digamma(x)), 1 + abs(digamma(x)), 1.0);
  const Array expected = where(minimum(x, x + n) < 0.0 && n != 0.0,
                               reflected_digamma(x + n) - reflected_digamma(x), both(x, n).second);
  EXPECT_TRUE(close(slopes / size, expected / size, 1e-13, absolute));
  const Array large = exp(seeded(5, {50}, 4, 60));
  EXPECT_TRUE(close(jit(both)(large, 0.5).second, digamma_difference(large, 0.5), relative, 0));
}

TEST(ExpandGamma, RepeatedCountsAreComputedOnce) {
  const Array counts = floor(exp(seeded(1, {40, 25}, -1, 4)));
  const auto f = [&](const Array& x) { return sum(sin(counts) * log_rising_factorial(x, counts)); };
  for (const double x : {0.01, 3.5, 1e8}) {
    EXPECT_TRUE(close(jit(f)(Array(x)), f(x)));
    EXPECT_TRUE(close(jit(grad(f))(Array(x)), grad(f)(Array(x))));
  }
  const detail::Closure expanded = detail::expand_gamma(detail::stage_function(
      std::vector{detail::Type{}}, [&](detail::Arrays in) { return detail::Leaves{f(in[0])}; }));
  for (const detail::Equation& equation : expanded.program->equations) {
    const std::int64_t size = expanded.program->types[equation.results[0]].shape.elements();
    EXPECT_NE(equation.op, Op::log_rising_factorial);
    EXPECT_TRUE(equation.op != Op::log || size <= 64);
  }
}

}  // namespace
}  // namespace tracery::testing::expand_gamma_test
