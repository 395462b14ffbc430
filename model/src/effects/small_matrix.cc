#include "effects/small_matrix.h"

#include <tracery/core/ops.h>

namespace tracery::detail::inline model {

SmallVector plus(SmallVector x, const SmallVector& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += y[i];
  return x;
}

SmallVector minus(SmallVector x, const SmallVector& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] -= y[i];
  return x;
}

SmallVector scaled(SmallVector x, const SmallVector& factors) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] *= factors[i];
  return x;
}

Array dot_product(const SmallVector& x, const SmallVector& y) {
  Array total = x[0] * y[0];
  for (std::size_t i = 1; i < x.size(); ++i) total += x[i] * y[i];
  return total;
}

SmallVector times(const SmallMatrix& a, const SmallVector& x) {
  SmallVector product;
  for (const SmallVector& row : a) product.push_back(dot_product(row, x));
  return product;
}

SmallMatrix transposed(const SmallMatrix& a) {
  SmallMatrix turned(a.size());
  for (const SmallVector& row : a) {
    for (std::size_t j = 0; j < a.size(); ++j) turned[j].push_back(row[j]);
  }
  return turned;
}

SmallTriangle::SmallTriangle(const SmallMatrix& a) : rows_(a.size()) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      Array rest = a[i][j];
      for (std::size_t k = 0; k < j; ++k) rest -= rows_[i][k] * rows_[j][k];
      if (j == i) {
        reciprocals_.push_back(1.0 / sqrt(rest));
        log_det_ += 0.5 * log(rest);
      }
      rows_[i].push_back(rest * reciprocals_[j]);
    }
  }
}

SmallTriangle SmallTriangle::plus_identity() const {
  SmallTriangle sum;
  sum.rows_ = rows_;
  for (SmallVector& row : sum.rows_) sum.reciprocals_.push_back(1.0 / (row.back() += 1.0));
  return sum;
}

SmallVector SmallTriangle::solve(SmallVector b) const {
  for (std::size_t i = 0; i < b.size(); ++i) {
    for (std::size_t k = 0; k < i; ++k) b[i] -= rows_[i][k] * b[k];
    b[i] *= reciprocals_[i];
  }
  return b;
}

SmallVector SmallTriangle::solve_transposed(SmallVector b) const {
  for (std::size_t i = b.size(); i-- > 0;) {
    for (std::size_t k = i + 1; k < b.size(); ++k) b[i] -= rows_[k][i] * b[k];
    b[i] *= reciprocals_[i];
  }
  return b;
}

SmallVector SmallTriangle::transposed_times(const SmallVector& x) const {
  SmallVector product;
  for (std::size_t i = 0; i < x.size(); ++i) {
    product.push_back(rows_[i][i] * x[i]);
    for (std::size_t k = i + 1; k < x.size(); ++k) product[i] += rows_[k][i] * x[k];
  }
  return product;
}

}  // namespace tracery::detail::inline model
