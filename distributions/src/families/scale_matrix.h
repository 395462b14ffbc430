// A positive definite parameter S = R R^T in any of its three forms, factored once.
#pragma once

#include <tracery/core/ops.h>
#include <tracery/distributions/family.h>

#include <limits>

#include "core/internal_ops.h"
#include "core/staging.h"

namespace tracery::detail::inline distributions {

enum class MatrixForm : std::uint8_t { plain, inverse, factor };

inline Parameter matrix_parameter(std::string name, MatrixForm form) {
  return {std::move(name), form == MatrixForm::factor ? constraints::lower_cholesky
                                                      : constraints::positive_definite};
}

// The number of rows of parameter k, which must be square.
inline std::int64_t square_size(const Family& family, Family::Parameters p, std::size_t k) {
  const Shape& shape = p[k].shape();
  if (shape.last(2)[0] != shape.back() || shape.back() == 0) {
    fail(family.name(), ": ", family.parameters()[k].name,
         " must be a square matrix of at least one row, but its shape is ", shape);
  }
  return shape.back();
}

// `matmul`, but one matrix takes a whole batch as further columns, and so is not copied.
inline Array left_multiply(const Array& matrix, const Array& columns) {
  if (columns.rank() == 2 || matrix.shape().drop_last(2).elements() != 1) {
    return matmul(matrix, columns);
  }
  const Array rows_first = moveaxis(reshape(columns, columns.shape().padded(matrix.rank())), -2, 0);
  const Shape others = rows_first.shape().drop_first(1);
  const Shape size = matrix.shape().last(2);
  const Array product =
      matmul(reshape(matrix, size), reshape(rows_first, {size[1], others.elements()}));
  return moveaxis(reshape(product, size.first(1) + others), 0, -2);
}

// A scan stacks a matrix that no step changes by broadcasting it. This undoes that.
inline Array distinct_matrices(const Array& stacked) {
  const auto source = operands_of(stacked, Op::broadcast);
  const Array distinct = stacked.is_concrete() ? without_repeats(stacked)
                         : source              ? source->front()
                                               : stacked;
  return broadcast_to(distinct, distinct.shape().padded(2).drop_last(2) + stacked.shape().last(2));
}

class ScaleMatrix {
 public:
  ScaleMatrix(const Array& given, MatrixForm form)
      : form_(form),
        given_(distinct_matrices(given)),
        lower_(form == MatrixForm::factor ? given_ : cholesky(given_)) {}

  // R^-1 and R, times matrices.
  Array whiten(const Array& columns) const {
    return form_ == MatrixForm::inverse ? left_multiply(matrix_transpose(lower_), columns)
                                        : solve_triangular(lower_, columns);
  }
  Array colour(const Array& columns) const {
    return form_ == MatrixForm::inverse ? solve_triangular(lower_, columns, {.transpose = true})
                                        : left_multiply(lower_, columns);
  }
  // x^T S^-1 x, for vectors.
  Array mahalanobis(const Array& x) const {
    return sum(square(whiten(expand_dims(x, -1))), {-2, -1});
  }

  Array half_log_det() const {
    const Array own = sum(log(diagonal(lower_)), -1);
    return form_ == MatrixForm::inverse ? -own : own;
  }
  Array matrix() const {
    if (form_ == MatrixForm::plain) return given_;
    if (form_ == MatrixForm::factor) return matmul(lower_, matrix_transpose(lower_));
    return cho_solve(lower_, eye(lower_.shape().back()));
  }
  Array variances() const {
    return form_ == MatrixForm::factor ? sum(square(lower_), -1) : diagonal(matrix());
  }
  const Array& lower() const { return lower_; }

  // `log_prob`, but -inf where the factorisation failed. Nothing else checks a symbolic matrix.
  Array if_definite(const Array& log_prob) const {
    if (form_ == MatrixForm::factor) return log_prob;
    return patch(isfinite(half_log_det()), log_prob, -std::numeric_limits<double>::infinity());
  }

 private:
  MatrixForm form_;
  Array given_;
  Array lower_;  // the Cholesky factor of what was given
};

}  // namespace tracery::detail::inline distributions
