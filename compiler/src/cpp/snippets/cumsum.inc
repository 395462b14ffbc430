// Running sums along rows.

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
