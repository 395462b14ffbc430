// Helpers for exported C++: the routines, on batches of row-major matrices.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/src/cpp/runtime/arithmetic.h"

namespace tracery::detail::exported {

using Size = std::int64_t;

// Of a batch of row-major matrices.
struct Sizes {
  Size batch, rows, inner, columns;
};

// Whose zeros annihilate NaN and infinity in the other factor.
enum class Guard { none, left, right, both };

inline void matmul(Sizes sizes, const double* x, const double* y, double* out, Guard guard) {
  const auto [batch, rows, inner, columns] = sizes;
  const bool by_left = guard == Guard::left || guard == Guard::both;
  const bool by_right = guard == Guard::right || guard == Guard::both;
  for (Size row = 0; row < batch * rows; ++row, x += inner, out += columns) {
    const double* right = y + row / rows * inner * columns;
    std::fill_n(out, columns, 0.0);
    for (Size k = 0; k < inner; ++k, right += columns) {
      if (by_left && x[k] == 0) continue;
      for (Size j = 0; j < columns; ++j) {
        out[j] += by_right && right[j] == 0 ? 0 : x[k] * right[j];
      }
    }
  }
}

inline void cumsum(Sizes sizes, const double* x, double* out) {
  for (Size i = 0; i < sizes.batch * sizes.columns; ++i) {
    out[i] = i % sizes.columns == 0 ? x[i] : out[i - 1] + x[i];
  }
}

inline void integer_cumsum(Sizes sizes, const std::int64_t* x, std::int64_t* out) {
  for (Size i = 0; i < sizes.batch * sizes.columns; ++i) {
    out[i] = i % sizes.columns == 0 ? x[i] : integer_add(out[i - 1], x[i]);
  }
}

// Stable, with NaN last.
template <class Key>
void argsort(Sizes sizes, const Key* keys, std::int64_t* order) {
  for (Size row = 0; row < sizes.batch; ++row, keys += sizes.columns, order += sizes.columns) {
    const auto missing = [&](Size i) { return std::isnan(static_cast<double>(keys[i])); };
    for (Size i = 0; i < sizes.columns; ++i) order[i] = i;
    std::sort(order, order + sizes.columns, [&](Size i, Size j) {
      if (missing(i) != missing(j)) return missing(j);
      return missing(i) || keys[i] == keys[j] ? i < j : keys[i] < keys[j];
    });
  }
}

// All NaN unless the matrix is positive definite.
inline void cholesky(Sizes sizes, const double* a, double* lower) {
  const Size n = sizes.rows;
  for (Size member = 0; member < sizes.batch; ++member, a += n * n, lower += n * n) {
    bool definite = true;
    for (Size i = 0; i < n; ++i) {
      for (Size j = 0; j <= i; ++j) {
        double rest = a[i * n + j];
        for (Size k = 0; k < j; ++k) rest -= lower[i * n + k] * lower[j * n + k];
        lower[i * n + j] = j < i ? rest / lower[j * n + j] : std::sqrt(rest);
      }
      definite = definite && lower[i * n + i] > 0;
      std::fill_n(lower + i * n + i + 1, n - i - 1, 0.0);
    }
    for (Size i = 0; i < n && !definite; ++i) std::fill_n(lower + i * n, i + 1, not_a_number);
  }
}

inline void subtract_row(Size columns, double factor, const double* row, double* from) {
  for (Size j = 0; j < columns; ++j) from[j] -= factor * row[j];
}

inline void solve_lower(Sizes sizes, const double* a, const double* b, double* x) {
  const Size n = sizes.rows;
  const Size m = sizes.columns;
  std::copy_n(b, sizes.batch * n * m, x);
  for (Size member = 0; member < sizes.batch; ++member, a += n * n, x += n * m) {
    for (Size i = 0; i < n; ++i) {
      for (Size k = 0; k < i; ++k) subtract_row(m, a[i * n + k], x + k * m, x + i * m);
      for (Size j = 0; j < m; ++j) x[i * m + j] /= a[i * n + i];
    }
  }
}

// Makes `a` upper triangular by Gaussian elimination with row swaps, and does the same steps to the
// m columns of `b`. Returns the sign of the swaps.
inline double eliminate(Size n, double* a, Size m, double* b) {
  double sign = 1;
  for (Size k = 0; k < n; ++k) {
    Size pivot = k;
    for (Size i = k + 1; i < n; ++i) {
      if (std::abs(a[i * n + k]) > std::abs(a[pivot * n + k])) pivot = i;
    }
    if (pivot != k) {
      std::swap_ranges(a + k * n, a + (k + 1) * n, a + pivot * n);
      std::swap_ranges(b + k * m, b + (k + 1) * m, b + pivot * m);
      sign = -sign;
    }
    for (Size i = k + 1; i < n && a[k * n + k] != 0; ++i) {
      const double factor = a[i * n + k] / a[k * n + k];
      subtract_row(n - k, factor, a + k * n + k, a + i * n + k);
      subtract_row(m, factor, b + k * m, b + i * m);
    }
  }
  return sign;
}

inline void solve(Sizes sizes, const double* a, const double* b, double* x) {
  const Size n = sizes.rows;
  const Size m = sizes.columns;
  std::vector<double> copies(a, a + sizes.batch * n * n);
  std::copy_n(b, sizes.batch * n * m, x);
  double* upper = copies.data();
  for (Size member = 0; member < sizes.batch; ++member, upper += n * n, x += n * m) {
    eliminate(n, upper, m, x);
    for (Size i = n - 1; i >= 0; --i) {
      for (Size k = i + 1; k < n; ++k) subtract_row(m, upper[i * n + k], x + k * m, x + i * m);
      for (Size j = 0; j < m; ++j) x[i * m + j] /= upper[i * n + i];
    }
  }
}

// The determinant's sign, then the logarithm of its size.
inline void slogdet(Sizes sizes, const double* a, double* out) {
  const Size n = sizes.rows;
  std::vector<double> copies(a, a + sizes.batch * n * n);
  double* upper = copies.data();
  for (Size member = 0; member < sizes.batch; ++member, upper += n * n, out += 2) {
    out[0] = eliminate(n, upper, 0, out);
    out[1] = 0;
    for (Size i = 0; i < n; ++i) {
      const double pivot = upper[i * n + i];
      out[0] *= std::abs(pivot) > 0 ? std::copysign(1.0, pivot) : pivot;
      out[1] += std::log(std::abs(pivot));
    }
  }
}

// Makes the symmetric `a` diagonal by Jacobi's rotations, and applies them to the rows of `basis`.
inline void diagonalise(Size n, double* a, double* basis) {
  bool rotated = true;
  for (int sweep = 0; sweep < 100 && rotated; ++sweep) {
    rotated = false;
    for (Size p = 0; p < n; ++p) {
      for (Size q = p + 1; q < n; ++q) {
        const double first = a[p * n + p];
        const double second = a[q * n + q];
        const double off = a[p * n + q];
        if (std::abs(off) <= 1e-18 * (std::abs(first) + std::abs(second))) continue;
        const double angle = 0.5 * std::atan(2 * off / (second - first));
        const double cosine = std::cos(angle);
        const double sine = std::sin(angle);
        const auto turn = [&](double& x, double& y) {
          y = sine * std::exchange(x, cosine * x - sine * y) + cosine * y;
        };
        for (Size k = 0; k < n; ++k) turn(a[p * n + k], a[q * n + k]);
        for (Size k = 0; k < n; ++k) turn(a[k * n + p], a[k * n + q]);
        for (Size k = 0; k < n; ++k) turn(basis[p * n + k], basis[q * n + k]);
        a[p * n + q] = a[q * n + p] = 0;
        rotated = true;
      }
    }
  }
}

// A row of ascending eigenvalues above the eigenvectors, each with its largest entry positive.
inline void eigh(Sizes sizes, const double* a, double* out) {
  const Size n = sizes.rows;
  std::vector<double> memory(static_cast<std::size_t>(2 * n * n + n));
  std::vector<std::int64_t> ranks(static_cast<std::size_t>(n));
  double* const work = memory.data();
  double* const basis = work + n * n;
  double* const diagonal = basis + n * n;
  std::int64_t* const order = ranks.data();
  for (Size member = 0; member < sizes.batch; ++member, a += n * n, out += n * n + n) {
    std::fill_n(out, n * n + n, not_a_number);
    if (!std::all_of(a, a + n * n, [](double x) { return std::isfinite(x); })) continue;
    std::copy_n(a, n * n, work);
    for (Size i = 0; i < n * n; ++i) basis[i] = i % (n + 1) == 0 ? 1 : 0;
    diagonalise(n, work, basis);
    for (Size k = 0; k < n; ++k) diagonal[k] = work[k * n + k];
    argsort({1, 1, 1, n}, diagonal, order);
    for (Size k = 0; k < n; ++k) {
      const double* vector = basis + order[k] * n;
      const auto [least, most] = std::minmax_element(vector, vector + n);
      out[k] = diagonal[order[k]];
      for (Size i = 0; i < n; ++i) out[(1 + i) * n + k] = *most >= -*least ? vector[i] : -vector[i];
    }
  }
}

}  // namespace tracery::detail::exported
