#include "ops/indices.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/effects.h"
#include "core/staging.h"
#include "core/table_column.h"
#include "primitive.h"

namespace tracery::detail::inline core {
namespace {

// Stan, R and spreadsheets count from 1.
bool look_one_based(const Array& indices, std::int64_t size) {
  if (!indices.is_concrete() || indices.size() == 0) return false;
  const auto [smallest, largest] = std::ranges::minmax(indices.integers());
  return smallest == 1 && largest == size;
}

}  // namespace

std::int64_t count_rows(const char* op, const Array& x) {
  if (x.rank() == 0) fail(op, ": a scalar cannot be indexed");
  return x.shape()[0];
}

Array checked_indices(const char* op, const Array& given, std::int64_t size) {
  // Data files often spell whole numbers as 3.0.
  const bool fractional = given.dtype() == DType::f64 &&
                          !(given.is_concrete() && all(floor(given) == given).item<bool>());
  if (fractional && given.is_concrete() && any(isnan(given)).item<bool>()) {
    fail(op, ": an index is missing (NaN)", cite_gaps(given),
         "; replace it with where, and mask those elements");
  }
  if (fractional || given.dtype() == DType::boolean) {
    fail(op, ": indices must be integers, not ", given.dtype(),
         given.dtype() == DType::f64 ? "; convert them with astype" : "; select with where");
  }
  Array indices = astype(given, DType::i64);
  // A branch that is not taken may hold any index.
  if (const Array taken = branches_taken(); taken.has_value()) {
    if (!indices.is_concrete() || !all(indices >= 0 && indices < size).item<bool>()) {
      indices = where(taken, indices, 0);
    }
  }
  if (size == 0 && indices.size() > 0) fail(op, ": an empty axis cannot be indexed");
  if (look_one_based(indices, size)) {
    fail(op, ": index ", size, " is out of range for size ", size, "; the indices run from 1 to ",
         size, ", so the data looks 1-based: subtract 1, since indices start at 0");
  }
  return with_categories_of(given, apply_op(Op::check_index, {indices, size}));
}

std::optional<Leaves> parts_of(const Array& x, int axis) {
  std::optional<Producer> producer = producer_of(x, parts_of_a_tree);
  if (!producer || producer->op != Op::concatenate || producer->attributes != attr::Join{axis})
    return std::nullopt;
  return std::move(producer->operands);
}

std::int64_t checked_position(std::int64_t index, std::int64_t size) {
  if (index < -size || index >= size) {
    fail("index ", index, " is out of range for size ", size, "; indices start at 0");
  }
  return index < 0 ? index + size : index;
}

}  // namespace tracery::detail::inline core
