#include <tracery/core/ops.h>
#include <tracery/core/sparse.h>

#include <map>

#include "core/internal_ops.h"
#include "core/origin.h"

namespace tracery {

using detail::fail;

SparseMatrix::SparseMatrix(const Shape& shape, const Operand& rows, const Operand& columns,
                           const Operand& values)
    : shape_(shape) {
  if (shape.rank() != 2 || shape[0] < 0 || shape[1] < 0)
    fail("SparseMatrix: the shape must be [rows, columns], not ", shape);
  if (!rows.is_concrete() || !columns.is_concrete())
    fail("SparseMatrix: the rows and columns must depend on the data alone");
  if (rows.rank() != 1 || columns.shape() != rows.shape() ||
      (values.rank() > 0 && values.shape() != rows.shape())) {
    fail("SparseMatrix: the rows, columns and values must be vectors of one length, not shapes ",
         rows.shape(), ", ", columns.shape(), " and ", values.shape());
  }
  for (const auto& [places, size] :
       {std::pair<Array, std::int64_t>{rows, shape[0]}, {columns, shape[1]}}) {
    if (const Array outside = places < 0 || places >= size; any(outside).item<bool>())
      fail("SparseMatrix: entry ", argmax(outside), " lies outside the shape ", shape,
           "; rows and columns count from 0");
  }
  rows_ = detail::checked_indices("SparseMatrix", rows, shape[0]);
  columns_ = detail::checked_indices("SparseMatrix", columns, shape[1]);
  values_ = broadcast_to(detail::as_real(values), rows.shape());
}

SparseMatrix SparseMatrix::from_dense(const Operand& matrix) {
  if (matrix.rank() != 2 || !matrix.is_concrete())
    fail("SparseMatrix::from_dense: needs a matrix that depends on the data alone");
  const Array all = reshape(detail::as_real(matrix), {matrix.size()});
  std::vector<std::int64_t> places;
  for (std::int64_t place = 0; const double value : all.reals()) {
    if (value != 0) places.push_back(place);
    ++place;
  }
  const Array kept = array(places);
  const std::int64_t width = std::max<std::int64_t>(matrix.shape()[1], 1);
  return {matrix.shape(), floor_divide(kept, width), kept % width, all[kept]};
}

SparseMatrix SparseMatrix::diagonal(const Operand& values) {
  const Array places = arange(values.size());
  return {{values.size(), values.size()}, places, places, values};
}

Array SparseMatrix::to_dense() const {
  return reshape(segment_sum(values_, rows_ * shape_[1] + columns_, shape_.elements()), shape_);
}

// g++ does not export what a public header declares only as a friend.
[[gnu::visibility("default")]] SparseMatrix operator+(const SparseMatrix& a,
                                                      const SparseMatrix& b) {
  if (a.shape_ != b.shape_) fail("SparseMatrix: cannot add shapes ", a.shape_, " and ", b.shape_);
  return {a.shape_, concatenate({a.rows_, b.rows_}), concatenate({a.columns_, b.columns_}),
          concatenate({a.values_, b.values_})};
}

[[gnu::visibility("default")]] SparseMatrix operator*(const Operand& factor,
                                                      const SparseMatrix& a) {
  if (factor.rank() > 0)
    fail("SparseMatrix: * takes one number, not shape ", factor.shape(),
         "; use matmul for a product");
  return {a.shape_, a.rows_, a.columns_, factor * a.values_};
}

SparseMatrix transpose(const SparseMatrix& a) {
  return {{a.shape()[1], a.shape()[0]}, a.columns(), a.rows(), a.values()};
}

Array matmul(const SparseMatrix& a, const Operand& x) {
  if (x.rank() < 1 || x.rank() > 2 || x.shape()[0] != a.shape()[1])
    fail("matmul: a sparse matrix of shape ", a.shape(), " does not fit shape ", x.shape());
  return segment_sum((x.rank() == 1 ? a.values() : expand_dims(a.values(), 1)) * x[a.columns()],
                     a.rows(), a.shape()[0]);
}

Array matmul(const Operand& x, const SparseMatrix& a) {
  if (x.rank() < 1 || x.rank() > 2 || x.shape().back() != a.shape()[0])
    fail("matmul: shape ", x.shape(), " does not fit a sparse matrix of shape ", a.shape());
  return transpose(matmul(transpose(a), transpose(x)));
}

SparseMatrix matmul(const SparseMatrix& a, const SparseMatrix& b) {
  if (a.shape()[1] != b.shape()[0])
    fail("matmul: sparse matrices of shapes ", a.shape(), " and ", b.shape(), " do not fit");
  std::vector<std::vector<std::int64_t>> entries_of_row(b.shape()[0]);
  for (std::int64_t entry = 0; const std::int64_t row : b.rows().integers())
    entries_of_row[row].push_back(entry++);
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> places;
  std::vector<std::int64_t> lefts, rights, targets, rows, columns;
  for (std::int64_t left = 0; left < a.values().size(); ++left) {
    for (const std::int64_t right : entries_of_row[a.columns().integers()[left]]) {
      const auto [place, is_new] = places.try_emplace(
          {a.rows().integers()[left], b.columns().integers()[right]}, std::ssize(places));
      if (is_new) {
        rows.push_back(place->first.first);
        columns.push_back(place->first.second);
      }
      lefts.push_back(left);
      rights.push_back(right);
      targets.push_back(place->second);
    }
  }
  return {{a.shape()[0], b.shape()[1]},
          array(rows),
          array(columns),
          segment_sum(a.values()[array(lefts)] * b.values()[array(rights)], array(targets),
                      std::ssize(rows))};
}

}  // namespace tracery
