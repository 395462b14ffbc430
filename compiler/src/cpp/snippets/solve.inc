// Linear systems and determinants.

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
