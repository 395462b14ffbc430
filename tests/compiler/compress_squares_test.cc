// Sums of squares with and without compress_squares, and both against higher precision.
#include <tracery/compiler/jit.h>
#include <tracery/core/transforms.h>

#include <algorithm>
#include <random>

#include "compiler/programs.h"
#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "passes/passes.h"

namespace tracery::testing::compress_squares_test {
namespace {

using detail::Closure;

// The value, then the gradient.
Array evaluate(const Closure& closure, const Array& point) {
  const auto f = [&](const Array& x) {
    return detail::run(*closure.program, detail::joined(detail::Leaves{x}, closure.captures))[0];
  };
  return concatenate({reshape(f(point), {1}), grad(f)(point)});
}

std::int64_t longest_axis(const Closure& closure) {
  std::int64_t longest = 1;
  for (const detail::Type& type : closure.program->types) {
    for (const std::int64_t extent : type.shape) longest = std::max(longest, extent);
  }
  return longest;
}

// Checks that the pass changes nothing but rounding, and says whether the rows have gone.
bool compresses(const Function& f, const Array& point, std::int64_t rows) {
  const Closure plain = staged(f, point.shape());
  const Closure compressed = detail::compress_squares(plain);
  EXPECT_TRUE(close(evaluate(compressed, point), evaluate(plain, point), 1e-10, 1e-9));
  return longest_axis(compressed) < rows;
}

Array groups(int seed, std::int64_t rows, int count) {
  return rng::randint(rng::key(seed), {rows}, 0, count);
}

class RandomSum {
 public:
  static constexpr std::int64_t rows = 1200;
  static constexpr std::int64_t dimension = 12;

  RandomSum(unsigned seed, Array point) : random_(seed), point_(std::move(point)) {}

  Array make() {
    Array residual = column();
    for (int count = 1 + below(4); count > 0; --count) {
      residual = below(2) == 0 ? residual - term() : term() + residual;
      if (below(4) == 0) residual = below(2) == 0 ? -residual : residual * 0.7;
      if (below(6) == 0) residual *= scalar();
    }
    const Array scale = spread();
    const Array z = residual / scale;
    Array density = -0.5 * (below(2) == 0 ? square(z) : pow(z, 2)) - log(scale);
    if (below(2) == 0) density = detail::patch(scale > 0.0 && isfinite(scale), density, -HUGE_VAL);
    if (below(3) == 0) density *= 2 + column();
    if (below(3) == 0) density = where(column() > -0.5, density, 0.0);
    return below(3) == 0 ? sum(3.0 * sum(reshape(density, {-1, 4}), 1)) : sum(density);
  }

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }
  Array column() { return seeded(below(10000), {rows}); }
  Array scalar() { return sin(point_[below(dimension)]); }
  Array vector(int size) {
    const int start = below(static_cast<int>(dimension) - size);
    return point_.slice(start, start + size);
  }
  Array by_group() {
    const int kind = below(2);
    return tanh(vector(2 + kind))[groups(kind, rows, 2 + kind)];
  }

  Array term() {
    const int width = 2 + below(7);
    switch (below(10)) {
      case 0:
        return scalar();
      case 1:
        return scalar() * column();
      case 2:
        return matmul(seeded(below(100), {rows, width}), vector(width));
      case 3:
        return matmul(vector(width), seeded(below(100), {width, rows})) * column();
      case 4:
        return by_group();
      case 5:
        return by_group() * column();
      case 6:
        return sum(seeded(below(100), {rows, width}) * vector(width), 1);
      case 7:
        return scalar() * concatenate({reshape(scalar(), {1}), column().slice(1, rows)});
      case 8:
        return where(column() > 0.0, scalar(), flip(scalar() * (column() - scalar())));
      default:
        return sum(seeded(below(100), {rows, 2}) * reshape(vector(4), {2, 2})[groups(0, rows, 2)],
                   1);
    }
  }

  Array spread() {
    switch (below(5)) {
      case 0:
        return 2 + column();
      case 1:
        return exp(by_group());
      case 2:
        return exp(scalar()) / (2 + column());
      default:
        return exp(scalar());
    }
  }

  std::mt19937 random_;
  Array point_;
};

TEST(CompressSquares, RandomSumsKeepTheirValueAndGradientAndLoseTheirRows) {
  for (int seed = 0; seed < 80; ++seed) {
    const auto f = [&](const Array& point) { return RandomSum(seed, point).make(); };
    EXPECT_TRUE(compresses(f, seeded(seed, {RandomSum::dimension}), RandomSum::rows)) << seed;
  }
}

TEST(CompressSquares, TakesManySlopesByGroupAndSeveralResponses) {
  const Array x = seeded(1, {900, 8});
  const auto slopes = [&](const Array& p) {
    const Array by_row = reshape(p.slice(0, 24), {3, 8})[groups(2, 900, 3)];
    return sum(square(seeded(3, {900}) - sum(x * by_row, 1) - p[24]));
  };
  EXPECT_TRUE(compresses(slopes, seeded(4, {25}), 900));
  const auto responses = [&](const Array& p) {
    return sum(square(seeded(3, {900, 3}) - matmul(x, reshape(p, {8, 3}))));
  };
  EXPECT_TRUE(compresses(responses, seeded(4, {24}), 900));
}

TEST(CompressSquares, JoinsTheRunsOfALongTable) {
  constexpr std::int64_t rows = 140'000;
  const Array x = seeded(1, {rows});
  const Array y = seeded(2, {rows});
  const Array group = groups(3, rows, 6);
  const Function f = [&](const Array& p) {
    return sum(square((y - p[group] - p[6] * x) * exp(p[7 + (group > 3)])));
  };
  EXPECT_TRUE(compresses(f, seeded(4, {9}), rows));
}

TEST(CompressSquares, MaskedRowsAddNothingEvenThroughATable) {
  const Array group = groups(1, 500, 4);
  const Array counted = group != 2 && seeded(2, {500}) > -0.8;
  const Array y = where(counted, seeded(3, {500}), NAN);
  const auto f = [&](const Array& p) {
    const Array by_group = p[0] * array({1.0, 2.0, NAN, 4.0});
    return sum(where(counted, square(y - by_group[group] - p[1] * square(y)), 0.0));
  };
  EXPECT_TRUE(compresses(f, array({0.3, 0.4}), 500));
}

TEST(CompressSquares, AnInvalidScaleStillGivesMinusInfinity) {
  const Array known = seeded(1, {500}, 1, 2);
  const auto f = [&](const Array& p) {
    const Array scale = p[0] * known;
    const Array squares = square((seeded(2, {500}) - p[1]) / scale);
    return sum(detail::patch(scale > 0.0 && scale < 3.0, -squares, -HUGE_VAL));
  };
  for (const double factor : {-1.0, 1.4, 1.6}) {
    EXPECT_TRUE(compresses(f, array({factor, 0.4}), 500)) << factor;
  }
}

TEST(CompressSquares, LeavesWhatItCannotOrShouldNotShorten) {
  const Array x = seeded(1, {500});
  const auto with = [&](double entry) { return where(arange(500) == 7, entry, x); };
  const std::vector<Function> sums{
      [&](const Array& p) { return sum(square(with(NAN) - p[0])); },
      [&](const Array& p) { return sum(square(x - p[0] * with(INFINITY))); },
      [&](const Array& p) { return sum(square(x - (1e-200 * x) * (1e200 * p[0]))); },
      [&](const Array& p) { return sum(square(x - (1e200 * x) * (1e-200 * p[0]))); },
      [&](const Array& p) { return sum(x * square(x - p[0])); },
      [&](const Array& p) { return sum(square(x - exp(p[0] * x))); },
      [&](const Array& p) { return sum((x - p[0]) * (x - p[1])); },
      [&](const Array& p) { return sum(square(x - p[arange(500) % 250])); },
      [&](const Array& p) {
        Array doubled = x - p[0];
        for (int i = 0; i < 40; ++i) doubled = 0.5 * (doubled + doubled);
        return sum(square(doubled));
      }};
  for (const Function& f : sums) EXPECT_FALSE(compresses(f, seeded(2, {250}), 500));
}

// A regression, with points near its best fit.
struct Regression {
  Array x;
  Array truth;
  Array standard_errors;

  Array y() const { return matmul(x, truth) + rng::normal(rng::key(9), {x.shape()[0]}); }
};

std::vector<long double> reference(const Array& x, const Array& y, const Array& point) {
  const auto entries = x.reals();
  const auto at = point.reals();
  std::vector<long double> totals(1 + at.size());
  const double* row = entries.data();
  for (const double observed : y.reals()) {
    // What each product and each difference loses to rounding is kept apart.
    double leading = observed;
    long double lost = 0;
    for (std::size_t k = 0; k < at.size(); ++k) {
      const double term = -row[k] * at[k];
      const double next = leading + term;
      const bool ordered = std::abs(leading) > std::abs(term);
      lost += ordered ? (leading - next) + term : (term - next) + leading;
      lost += std::fma(-row[k], at[k], -term);
      leading = next;
    }
    const long double residual = leading + lost;
    totals[0] += residual * residual;
    for (std::size_t k = 0; k < at.size(); ++k) totals[1 + k] -= 2 * residual * row[k];
    row += at.size();
  }
  return totals;
}

// The worst errors over some points: of the value, and of the gradient relative to its largest
// entry.
std::array<double, 2> errors(const Closure& closure, const Regression& problem, const Array& y) {
  const auto compiled = jit([&](const Array& point) { return evaluate(closure, point); });
  std::array<double, 2> worst{};
  for (int seed = 0; seed < 8; ++seed) {
    const Array point =
        problem.truth + problem.standard_errors * seeded(seed, problem.truth.shape());
    const std::vector<long double> exact = reference(problem.x, y, point);
    const std::vector<double> found = compiled(point).to_vector();
    long double largest = 0;
    for (std::size_t k = 1; k < exact.size(); ++k) largest = std::max(largest, std::abs(exact[k]));
    for (std::size_t k = 0; k < exact.size(); ++k) {
      const long double error = std::abs(found[k] - exact[k]) / (k == 0 ? exact[0] : largest);
      worst[k == 0 ? 0 : 1] = std::max(worst[k == 0 ? 0 : 1], static_cast<double>(error));
    }
  }
  return worst;
}

// Below this, which of two sums is closer is luck.
constexpr double rounding = 2e-14;

// Without the pass, then with it.
std::array<std::array<double, 2>, 2> both_errors(const Regression& problem,
                                                 const Function& mean = {}) {
  const Array y = problem.y();
  const Closure plain = staged(
      [&](const Array& p) { return sum(square(y - (mean ? mean(p) : matmul(problem.x, p)))); },
      problem.truth.shape());
  const Closure compressed = detail::compress_squares(plain);
  EXPECT_LT(longest_axis(compressed), y.size());
  const auto before = errors(plain, problem, y);
  const auto after = errors(compressed, problem, y);
  ::testing::Test::RecordProperty(
      "errors", detail::text("value ", before[0], " to ", after[0], ", gradient ", before[1],
                             " to ", after[1]));
  return {before, after};
}

void expect_no_worse(const Regression& problem, const Function& mean = {}) {
  const auto [before, after] = both_errors(problem, mean);
  EXPECT_LE(after[0], std::max(before[0], rounding));
  EXPECT_LE(after[1], std::max(before[1], rounding));
}

constexpr std::int64_t rows = 4000;

TEST(CompressSquaresAccuracy, OnIllConditionedColumns) {
  // The powers up to 11 of numbers between 1 and 2.
  const Array x = pow(seeded(1, {rows, 1}, 1, 2), arange(12));
  expect_no_worse({x, seeded(2, {12}), 0.02 * pow(0.5, arange(12))});
}

TEST(CompressSquaresAccuracy, OnNearlyEqualColumnsWithHugeCoefficients) {
  const Array x = seeded(1, {rows, 1}) + 1e-10 * seeded(2, {rows, 2});
  expect_no_worse({x, array({1e11, -1e11}), array({0.02, 0.02})});
}

TEST(CompressSquaresAccuracy, OnDependentColumns) {
  const Array x = concatenate({ones({rows, 1}), astype(one_hot(groups(1, rows, 3), 3), DType::f64),
                               zeros({rows, 1}), tile(seeded(2, {rows, 1}), 2, 1)},
                              1);
  expect_no_worse({x, seeded(3, {7}, 5, 50), full({7}, 0.02)});
}

TEST(CompressSquaresAccuracy, OnResponsesWithAHugeMean) {
  const Array x = concatenate({ones({rows, 1}), seeded(1, {rows, 2})}, 1);
  expect_no_worse({x, array({1e9, 2.0, -3.0}), full({3}, 0.02)});
}

TEST(CompressSquaresAccuracy, OnAHugeMeanAlone) {
  expect_no_worse({ones({rows, 1}), array({1e9}), array({0.02})});
}

// As a + b x, a fused multiply-add leaves the long sum almost no error, and the pass does not match
// that. It must stay well within what storing the data has lost.
TEST(CompressSquaresAccuracy, OnOnePredictorWithAHugeMean) {
  const Array x = concatenate({ones({rows, 1}), 1e9 + seeded(1, {rows, 1})}, 1);
  const double spacing = std::nextafter(1e9, 2e9) - 1e9;
  const Regression problem{x, array({-2e9, 2.0}), array({0.02, 2e-11})};
  expect_no_worse(problem);
  const Array column = transpose(x)[1];
  const auto after = both_errors(problem, [&](const Array& p) { return p[0] + p[1] * column; })[1];
  EXPECT_LT(after[0], spacing / 1000);
  EXPECT_LT(after[1], spacing / 10);
}

TEST(CompressSquaresAccuracy, OnPredictorsWithAHugeMean) {
  const Array x = concatenate({ones({rows, 1}), 1e9 + seeded(1, {rows, 2})}, 1);
  expect_no_worse({x, array({-5e9, 2.0, 3.0}), array({0.02, 2e-11, 2e-11})});
}

TEST(CompressSquaresAccuracy, OnGroupsWithHugeMeans) {
  const Array group = groups(1, rows, 10);
  const Array slope = seeded(2, {rows});
  const Array x = concatenate({astype(one_hot(group, 10), DType::f64), expand_dims(slope, 1)}, 1);
  expect_no_worse({x, concatenate({1e9 * seeded(3, {10}), array({2.0})}), full({11}, 0.05)},
                  [&](const Array& p) { return p[group] + p[10] * slope; });
}

TEST(CompressSquaresAccuracy, OnAnAutoregressionAboutAHugeMean) {
  // Sums of these numbers are exact, so the series about zero is the reference.
  const Array series = round(1024 * seeded(1, {rows})) / 1024;
  const auto about = [&](double level) {
    const Array y = level + series;
    const auto f = [&](const Array& p) {
      return sum(square((y.slice(1, rows) - p[0]) - p[1] * (y.slice(0, -1) - p[0])));
    };
    const Closure compressed = detail::compress_squares(staged(f, {2}));
    EXPECT_LT(longest_axis(compressed), 100);
    return evaluate(compressed, array({level + 0.125, 0.3}));
  };
  EXPECT_TRUE(close(about(1e9), about(0), 1e-12, 0));
}

}  // namespace
}  // namespace tracery::testing::compress_squares_test
