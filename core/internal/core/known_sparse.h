// Sparse symmetric matrices whose numbers are known while staging.
#pragma once

#include <tracery/core/sparse.h>

#include <memory>
#include <vector>

namespace tracery::detail::inline core {

// The row that comes first, second and so on, by approximate minimum degree.
std::vector<std::int64_t> fill_reducing_order(const SparseMatrix& pattern);

// Factors positive definite matrices of one pattern, of any size, and stages nothing.
class KnownCholesky {
 public:
  explicit KnownCholesky(const SparseMatrix& a);
  ~KnownCholesky();

  void refactor(const SparseMatrix& a);
  double log_det() const;
  Array solve(const Array& vector) const;
  Array inverse_diagonal() const;

 private:
  struct Factor;
  std::unique_ptr<Factor> factor_;
};

}  // namespace tracery::detail::inline core
