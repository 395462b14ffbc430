// Matrices of a few rows, with an array for each entry. Those arrays run over groups, so that the
// algebra of all groups, and its gradient, is one vectorised loop.
#pragma once

#include <vector>

#include "core/program.h"

namespace tracery::detail::inline model {

using SmallVector = Leaves;
using SmallMatrix = std::vector<SmallVector>;  // by row

SmallVector plus(SmallVector x, const SmallVector& y);
SmallVector minus(SmallVector x, const SmallVector& y);
SmallVector scaled(SmallVector x, const SmallVector& factors);
Array dot_product(const SmallVector& x, const SmallVector& y);
SmallVector times(const SmallMatrix& a, const SmallVector& x);
SmallMatrix transposed(const SmallMatrix& a);

// A lower triangle. Row i has i + 1 entries.
class SmallTriangle {
 public:
  SmallTriangle() = default;
  // The Cholesky factor, from the lower triangle of a matrix.
  explicit SmallTriangle(const SmallMatrix& a);

  SmallTriangle plus_identity() const;
  SmallVector solve(SmallVector b) const;
  SmallVector solve_transposed(SmallVector b) const;
  SmallVector transposed_times(const SmallVector& x) const;
  const Array& log_det() const { return log_det_; }

 private:
  SmallMatrix rows_;
  SmallVector reciprocals_;  // of the diagonal
  Array log_det_ = 0.0;
};

}  // namespace tracery::detail::inline model
