// Row-major kernels for matrices so small that Eigen's packing and blocking would take most of the
// time. Each vector width gets a copy of its own, as part of kernels.cc.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "numerics/dense.h"

namespace Eigen::small {

using Size = tracery::detail::DenseKernels::Size;

// Up to here the factorisations below were measured to be quicker than Eigen's: by two or three
// times at 32 rows, and by a quarter or more at the limit.
inline constexpr Size most_rows = 96;
inline constexpr Size most_rows_for_a_vector = 24;  // where a solve is level with Eigen's
// Up to here a product was measured to be quicker without packing. Beyond, the two are level.
inline constexpr Size longest_unpacked = 100;

template <int Width>
using Strip = Array<double, Width, 1>;
template <int Width>
Map<Strip<Width>> strip(double* first) {
  return Map<Strip<Width>>(first);
}
template <int Width>
Map<const Strip<Width>> strip(const double* first) {
  return Map<const Strip<Width>>(first);
}

// Covers independent columns with the fewest strips that fit in registers.
template <int Width = 12, class Visit>
void for_each_strip(Size columns, const Visit& visit, Size first = 0) {
  for (; first + Width <= columns; first += Width)
    visit(first, std::integral_constant<int, Width>());
  if constexpr (Width > 1) {
    if (first < columns) for_each_strip<Width - 1>(columns, visit, first);
  }
}

// Four rows of the product, by as many columns as fill the registers that are left.
template <int Width>
void multiply_tile(Size inner, Size columns, const double* x, const double* y, double* out) {
  std::array<Strip<Width>, 4> totals;
#pragma GCC unroll 4
  for (Strip<Width>& total : totals) total.setZero();
  for (Size k = 0; k < inner; ++k) {
    const Strip<Width> row = strip<Width>(y + k * columns);
#pragma GCC unroll 4
    for (Size i = 0; i < 4; ++i) totals[i] += x[i * inner + k] * row;
  }
#pragma GCC unroll 4
  for (Size i = 0; i < 4; ++i) strip<Width>(out + i * columns) = totals[i];
}

// Needs four rows and four columns. The last tiles overlap those before them, so none is partial.
inline void multiply(Size rows, Size inner, Size columns, const double* x, const double* y,
                     double* out) {
  const auto strip_of = [&](Size column, auto width) {
    for (Size i = 0; i < rows; i += 4) {
      const Size row = std::min(i, rows - 4);
      multiply_tile<width>(inner, columns, x + row * inner, y + column,
                           out + row * columns + column);
    }
  };
  for (Size first = 0; first < columns;) {
    const Size left = columns - first;
    const Size width = left > 8 && columns >= 12 ? 12 : left > 4 && columns >= 8 ? 8 : 4;
    const Size column = std::min(first, columns - width);
    if (width == 12) strip_of(column, std::integral_constant<int, 12>());
    if (width == 8) strip_of(column, std::integral_constant<int, 8>());
    if (width == 4) strip_of(column, std::integral_constant<int, 4>());
    first += width;
  }
}

inline void solve_lower(Size n, Size columns, const double* a, const double* b, double* x) {
  std::array<double, most_rows> inverses;
  for (Size i = 0; i < n; ++i) inverses[i] = 1 / a[i * n + i];
  for_each_strip(columns, [&](Size first, auto width) {
    for (Size i = 0; i < n; ++i) {
      Strip<width> rest = strip<width>(b + i * columns + first);
      for (Size k = 0; k < i; ++k) rest -= a[i * n + k] * strip<width>(x + k * columns + first);
      strip<width>(x + i * columns + first) = rest * inverses[i];
    }
  });
}

// As L D L', which keeps the square roots off the path from one row to the next.
inline void cholesky(Size n, const double* a, double* lower) {
  std::array<double, most_rows * most_rows> memory;
  std::array<double, most_rows> inverses;                                // of D
  const auto upper = [&](Size row) { return memory.data() + row * n; };  // D L'
  std::fill_n(lower, n * n, 0.0);
  for (Size j = 0; j < n; ++j) {
    for_each_strip(n - j, [&](Size first, auto width) {
      Strip<width> rest = strip<width>(a + j * n + j + first);
      for (Size k = 0; k < j; ++k)
        rest -= upper(k)[j] * inverses[k] * strip<width>(&upper(k)[j + first]);
      strip<width>(&upper(j)[j + first]) = rest;
    });
    if (!(upper(j)[j] > 0)) {
      for (Size i = 0; i < n; ++i) std::fill_n(lower + i * n, i + 1, NAN);
      return;
    }
    inverses[j] = 1 / upper(j)[j];
    const double root = std::sqrt(upper(j)[j]);
    lower[j * n + j] = root;
    for (Size i = j + 1; i < n; ++i) lower[i * n + j] = upper(j)[i] * (1 / root);
  }
}

}  // namespace Eigen::small
