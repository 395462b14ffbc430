#include "jax/windows.h"

#include <tracery/core/ops.h>

#include "core/effects.h"
#include "core/internal_ops.h"
#include "jax/rules.h"

namespace tracery::detail::inline exchange::jax {
namespace {

Array checked_start(const Array& start, std::int64_t size, std::int64_t extent) {
  if (start.is_concrete() && !branches_taken().has_value() && any(start < 0).item<bool>()) {
    const auto least = min(start).item<std::int64_t>();
    fail("index ", least, " is out of range for size ", extent, "; the model wrote ",
         least - extent, " if JAX has counted it from the end");
  }
  const Array first = checked_indices("indexing", start, extent);
  if (size == 1) return first;
  // In a branch that is not taken, a checked index is 0.
  return maximum(checked_indices("the window's end", first + (size - 1), extent) - (size - 1), 0);
}

}  // namespace

bool always(const Array& flags) { return flags.is_concrete() && all(flags).item<bool>(); }

Windows::Windows(const Shape& shape, const Shape& sizes, const Shape& batch, const Leaves& starts,
                 bool checked)
    : shape_(shape), sizes_(sizes), batch_(batch), inside_(true) {
  Array first_rows = 0;
  Array offsets = zeros({1}, DType::i64);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const Array start = checked ? checked_start(starts[axis], sizes[axis], shape[axis])
                                : clip(starts[axis], 0, shape[axis] - sizes[axis]);
    if (!checked) inside_ = inside_ && start == starts[axis];
    if (sizes[axis] == shape[axis]) {
      // The start is 0, but a check whose result is unused would not run.
      if (checked && !start.is_concrete()) first_rows = first_rows + start;
      continue;
    }
    picked_.push_back(axis);
    first_rows = first_rows * shape[axis] + start;
    offsets = reshape(expand_dims(offsets * shape[axis], 1) + arange(sizes[axis]), {-1});
  }
  whole_ = other_axes(picked_, shape.rank());
  inside_ = always(inside_) ? Array(true) : broadcast_to(inside_, batch);
  rows_ = for_each_row(first_rows);
  if (offsets.size() > 1) rows_ += tile(offsets, batch.elements());
}

Array Windows::read(const Array& x) const {
  const Array table = to_table(x);
  const Array rows =
      rows_.is_concrete() && rows_.size() == 1 ? table[rows_.item<std::int64_t>()] : table[rows_];
  const Shape axes = content_axes();
  return transpose_back(reshape(rows, extents_at(batch_ + sizes_, axes)), axes);
}

Array Windows::add(const Array& x, const Array& contents, const Array& kept) const {
  const Array terms =
      always(kept)
          ? contents
          : where(reshape(kept, kept.shape() + Shape().padded(sizes_.rank())), contents, 0);
  return from_table(scatter_add(to_table(x), rows_, to_rows(terms)));
}

Array Windows::write(const Array& x, const Array& contents, const Array& kept,
                     bool overlapping) const {
  const Array table = to_table(x);
  const std::int64_t count = table.shape()[0];
  // What is dropped goes to a spare row.
  Array targets = always(kept) ? rows_ : where(for_each_row(kept), rows_, count);
  Array numbers = arange(1, rows_.size() + 1);
  if (overlapping && batch_.elements() > 1) {
    const Array order = argsort(targets);
    targets = targets[order];
    const Array is_last = concatenate({diff(targets) != 0, full({1}, true)});
    numbers = where(is_last, order + 1, 0);
  }
  const Array writers = segment_sum(numbers, targets, count + 1).slice(0, count);
  const Array is_written = reshape(writers > 0, Shape{count} + Shape().padded(whole_.rank()));
  return from_table(where(is_written, to_rows(contents)[maximum(writers - 1, 0)], table));
}

Array Windows::to_table(const Array& x) const {
  return reshape(transpose(x, picked_ + whole_),
                 Shape{extents_at(shape_, picked_).elements()} + extents_at(shape_, whole_));
}

Array Windows::from_table(const Array& table) const {
  const Shape axes = picked_ + whole_;
  return transpose_back(reshape(table, extents_at(shape_, axes)), axes);
}

Array Windows::to_rows(const Array& contents) const {
  return reshape(transpose(contents, content_axes()), rows_.shape() + extents_at(shape_, whole_));
}

Shape Windows::content_axes() const {
  Shape axes = other_axes({}, batch_.rank());
  for (const std::int64_t axis : picked_ + whole_) axes.push_back(batch_.rank() + axis);
  return axes;
}

Array Windows::for_each_row(const Array& of_batch) const {
  return repeat(reshape(broadcast_to(of_batch, batch_), {batch_.elements()}),
                extents_at(sizes_, picked_).elements());
}

}  // namespace tracery::detail::inline exchange::jax
