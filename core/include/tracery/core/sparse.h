// Sparse matrices. Which entries are stored is fixed by the data, and their values may depend on
// latents.
#pragma once

#include <tracery/core/array.h>

#include <memory>

#pragma GCC visibility push(default)
namespace tracery {

namespace detail::inline core {
struct EliminationPlan;
}

class SparseMatrix {
 public:
  // values[k] stands in row rows[k] and column columns[k]. Values in the same place add up.
  SparseMatrix(const Shape& shape, const Operand& rows, const Operand& columns,
               const Operand& values);
  // The entries of a data matrix that are not zero.
  static SparseMatrix from_dense(const Operand& matrix);
  static SparseMatrix diagonal(const Operand& values);

  const Shape& shape() const { return shape_; }
  const Array& rows() const { return rows_; }
  const Array& columns() const { return columns_; }
  const Array& values() const { return values_; }
  Array to_dense() const;

  friend SparseMatrix operator+(const SparseMatrix& a, const SparseMatrix& b);
  friend SparseMatrix operator-(const SparseMatrix& a, const SparseMatrix& b) {
    return a + -1.0 * b;
  }
  friend SparseMatrix operator*(const Operand& factor, const SparseMatrix& a);
  friend SparseMatrix operator*(const SparseMatrix& a, const Operand& factor) { return factor * a; }

 private:
  Shape shape_;
  Array rows_;
  Array columns_;
  Array values_;
};

SparseMatrix transpose(const SparseMatrix& a);
// With a vector or a dense matrix, and with another sparse one.
Array matmul(const SparseMatrix& a, const Operand& x);
Array matmul(const Operand& x, const SparseMatrix& a);
SparseMatrix matmul(const SparseMatrix& a, const SparseMatrix& b);

// The factor of a matrix's symmetric part, with its rows reordered so that the factor stays sparse.
// If the matrix is not positive definite, its results are NaN, which a sampler rejects; for data
// that is an error.
class SparseCholesky {
 public:
  static constexpr std::int64_t max_multiplications = 50'000'000;

  explicit SparseCholesky(const SparseMatrix& a, Location where = Location::current());

  Array log_det() const;  // of the matrix
  // These take a vector or a matrix.
  Array solve(const Operand& b) const;
  // Takes standard normals to normals that have the matrix as their precision.
  Array color(const Operand& z) const;

 private:
  Array pivots() const;
  Array substitute(const Array& b, bool backwards) const;

  std::shared_ptr<const detail::EliminationPlan> plan_;
  Array entries_;  // of L D, for the matrix L D L'
};

inline SparseCholesky cholesky(const SparseMatrix& a, Location where = Location::current()) {
  return SparseCholesky(a, where);
}

}  // namespace tracery
#pragma GCC visibility pop
