// Lower Cholesky factors.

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
