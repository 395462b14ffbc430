// Matrix products.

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
