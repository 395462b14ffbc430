#include <tracery/core/ops.h>

#include <bit>
#include <vector>

#include "core/interpreter.h"
#include "passes/passes.h"

namespace tracery::detail::inline compiler {
namespace {

// No value unless the matrix is sparse data.
Array sparse_product(const Array& matrix, const Array& x) {
  constexpr std::int64_t fewest_entries = 1024;
  if (!matrix.is_concrete() || matrix.size() < fewest_entries) return {};
  const ArrayNode& node = node_of(matrix);
  const std::int64_t count = matrix.shape()[0];
  std::vector<double> values;
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
  for (std::int64_t row = 0; row < count; ++row) {
    for (std::int64_t column = 0; column < matrix.shape()[1]; ++column) {
      const auto value =
          std::bit_cast<double>(node.data[row * node.strides[0] + column * node.strides[1]]);
      if (value == 0) continue;
      values.push_back(value);
      rows.push_back(row);
      columns.push_back(column);
    }
    if (std::ssize(values) * fewest_entries_a_nonzero > matrix.size()) return {};
  }
  const Array terms = expand_dims(array(values), 1) * x[array(columns)];
  const std::int64_t each = std::ssize(rows) / count;
  // Rows of one length, as of dummy variables or a spline basis, need no scatter.
  const bool is_even =
      each > 0 && all(array(rows) == floor_divide(arange(std::ssize(rows)), each)).item<bool>() &&
      each * count == std::ssize(rows);
  if (is_even) return sum(reshape(terms, {count, each, x.shape()[1]}), 1);
  return scatter_add(zeros({count, x.shape()[1]}), array(rows), terms);
}

class SparseMultiplier final : public Runner {
  Array on_op(const Call& call) const override {
    if (call.op != Op::matmul || call[0].rank() != 2 || call.attributes != attr::Product{} ||
        all_concrete(call.operands))
      return apply_op(call);
    if (Array product = sparse_product(call[0], call[1]); product.has_value()) return product;
    if (!call[1].is_concrete()) return apply_op(call);
    const Array mirrored = sparse_product(transpose(call[1]), transpose(call[0]));
    return mirrored.has_value() ? transpose(mirrored) : apply_op(call);
  }
};

}  // namespace

Closure sparse_products(const Closure& closure) {
  const bool has_product = contains_op(*closure.program, [](Op op) { return op == Op::matmul; });
  return has_product ? restage(closure, SparseMultiplier()) : closure;
}

}  // namespace tracery::detail::inline compiler
