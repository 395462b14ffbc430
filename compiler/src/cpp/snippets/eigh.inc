// Symmetric eigendecompositions.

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
