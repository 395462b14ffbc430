// The order that sorts each row.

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
