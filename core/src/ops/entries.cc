// x.at(i).set(v) and x.at(i).add(v).
#include <tracery/core/ops.h>

#include <algorithm>

#include "ops/indices.h"
#include "primitive.h"

namespace tracery {
namespace {

using detail::apply_op;
using detail::fail;
using detail::Op;

// One row of `values` for each position.
Array spread(const char* op, const Array& values, const Array& positions, const Array& rows) {
  const Shape row = rows.shape().drop_first(1);
  if (!broadcasts_to(values.shape(), positions.shape() + row)) {
    fail(op, ": the values have shape ", values.shape(), ", but the entries have shape ",
         positions.shape() + row);
  }
  return reshape(broadcast_to(values, positions.shape() + row), Shape{positions.size()} + row);
}

Array added(const Array& base, const Array& positions, const Array& updates) {
  return apply_op(Op::scatter_add, {base, positions, updates});
}

// For each of `size` rows, the number of the last position that names it, from 1; or 0 if none
// does.
Array last_writers(const Array& positions, std::int64_t size) {
  // The sort is stable, so the last writer of a row ends its run.
  const Array order = argsort(positions);
  const Array sorted = positions[order];
  const Array ends_run = concatenate({diff(sorted) != 0, array({true})});
  return added(zeros({size}, DType::i64), sorted, where(ends_run, order + 1, 0));
}

// With `entry` in the place of the elements from `position` on, which are one entry of its leading
// axes.
Array with_entry(const Array& x, std::int64_t position, const Array& entry, int depth = 0) {
  if (x.size() == entry.size()) return reshape(entry, x.shape());
  const std::int64_t rows = x.shape()[0];
  if (rows == 1) return expand_dims(with_entry(x[0], position, entry), 0);
  detail::Leaves parts = detail::parts_of(x, 0).value_or(detail::Leaves());
  if (parts.empty() || depth >= detail::deepest_tree) {
    parts.clear();
    std::int64_t length = 1;
    while (length * detail::parts_of_a_tree < rows) length *= detail::parts_of_a_tree;
    for (std::int64_t row = 0; row < rows; row += length)
      parts.push_back(x.slice(row, std::min(row + length, rows)));
  }
  auto part = parts.begin();
  for (; position >= part->size(); ++part) position -= part->size();
  *part = with_entry(*part, position, entry, depth + 1);
  return concatenate(parts);
}

// Whether it is one known place in a staged array, which then costs no pass over the array.
bool is_one_staged_entry(const Array& positions, const Array& rows, const Array& values) {
  return positions.size() == 1 && positions.is_concrete() && rows.size() > 0 &&
         !(rows.is_concrete() && values.is_concrete());
}

}  // namespace

Entries Array::at(const detail::EntryIndex& i) const { return {*this, {i}}; }
Entries Array::at(const detail::EntryIndex& i, const detail::EntryIndex& j) const {
  return {*this, {i, j}};
}
Entries Array::at(const detail::EntryIndex& i, const detail::EntryIndex& j,
                  const detail::EntryIndex& k) const {
  return {*this, {i, j, k}};
}

Entries::Entries(const Array& base, std::initializer_list<detail::EntryIndex> indices)
    : shape_(base.shape()), positions_(0) {
  const int count = static_cast<int>(indices.size());
  if (count > base.rank()) fail("at: ", count, " indices for an array of shape ", shape_);
  const std::int64_t* extent = shape_.begin();
  for (const auto& [index, is_number] : indices) {
    const std::int64_t size = *extent++;
    if (!broadcastable(positions_.shape(), index.shape())) {
      fail("at: indices of shapes ", positions_.shape(), " and ", index.shape(), " do not fit");
    }
    positions_ =
        positions_ * size + (is_number ? detail::checked_position(index.item<std::int64_t>(), size)
                                       : detail::checked_indices("at", index, size));
  }
  rows_ = reshape(base, Shape{shape_.first(count).elements()} + shape_.drop_first(count));
}

Array Entries::set(const Operand& v) const {
  const DType dtype = std::max(rows_.dtype(), v.dtype());
  const Array values = spread("set", astype(v, dtype), positions_, rows_);
  if (positions_.size() == 0) return reshape(astype(rows_, dtype), shape_);
  if (is_one_staged_entry(positions_, rows_, values)) {
    return with_entry(astype(reshape(rows_, shape_), dtype),
                      positions_.integers()[0] * values.size(), values);
  }
  // Selecting, unlike adding a difference, is exact and leaves no trace of a NaN that it replaces.
  const Shape column = rows_.shape().first(1) + Shape().padded(rows_.rank() - 1);
  if (positions_.size() == 1) {  // the compiler knows this form in a loop
    return reshape(
        where(reshape(arange(column[0]), column) == reshape(positions_, {}), values, rows_),
        shape_);
  }
  const Array writers = last_writers(reshape(positions_, {-1}), column[0]);
  const Array written = apply_op(Op::gather, {values, maximum(writers - 1, 0)});
  return reshape(where(reshape(writers > 0, column), written, rows_), shape_);
}

Array Entries::add(const Operand& v) const {
  const DType dtype = std::max({rows_.dtype(), v.dtype(), DType::i64});
  const Array values = spread("add", astype(v, dtype), positions_, rows_);
  if (is_one_staged_entry(positions_, rows_, values)) {
    const std::int64_t position = positions_.integers()[0] * values.size();
    Array old = reshape(rows_, shape_);
    for (std::int64_t rest = position; old.size() > values.size(); rest %= old.size())
      old = old[rest / old.shape().drop_first(1).elements()];
    return set(reshape(old, values.shape().drop_first(1)) + values[0]);
  }
  return reshape(added(astype(rows_, dtype), reshape(positions_, {positions_.size()}), values),
                 shape_);
}

}  // namespace tracery
