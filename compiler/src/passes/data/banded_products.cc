// A data matrix that is triangular or banded is cut into a few blocks of rows, each of which is
// multiplied by only the columns that it uses. The rows may be the steps of a scan, as with the
// weights of earlier days in a renewal equation.
#include <tracery/core/ops.h>

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "core/interpreter.h"
#include "passes/data/lookups.h"
#include "passes/known_steps.h"
#include "passes/passes.h"
#include "passes/scan_steps.h"

namespace tracery::detail::inline compiler {
namespace {

constexpr std::int64_t blocks = 4;
// The body of a scan is compiled once for each block.
constexpr std::size_t longest_copied_body = 64;

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
};

Range rows_of_block(std::int64_t rows, std::int64_t block) {
  return {rows * block / blocks, rows * (block + 1) / blocks};
}

// For each block along the first axis, the part of the last axis that is not all zero. Nothing
// unless that saves enough.
std::vector<Range> used_columns(const Array& matrix) {
  const std::int64_t rows = matrix.shape()[0];
  const std::int64_t columns = matrix.shape().back();
  if (std::min(rows, columns) < fewest_banded_rows) return {};
  // Two corners spare a full matrix from being read.
  const auto corner = [&](int row, int column) {
    return any(moveaxis(matrix[row], -1, 0)[column] != 0).item<bool>();
  };
  if (corner(0, -1) && corner(-1, 0)) return {};
  std::vector<Range> ranges;
  std::int64_t used = 0;
  for (std::int64_t block = 0; block < blocks; ++block) {
    const auto [begin, end] = rows_of_block(rows, block);
    const std::vector<std::int64_t> nonzero =
        true_positions(any(reshape(matrix.slice(begin, end) != 0, {-1, columns}), 0));
    ranges.push_back(nonzero.empty() ? Range{0, 1} : Range{nonzero.front(), nonzero.back() + 1});
    used += ranges.back().size();
  }
  return 10 * used <= 7 * blocks * columns ? ranges : std::vector<Range>();
}

bool is_plain_product(Op op, const Attributes& attributes, const Shape& left) {
  return op == Op::matmul && attributes == attr::Product{} && left.rank() == 2;
}

// With the axis that is summed over last.
Array data_first(const Array& data, std::size_t side) {
  return side == 0 ? data : matrix_transpose(data);
}

Array product_within(const Range& inner, const Array& x, const Array& y) {
  return matmul(slice(x, {inner.begin, inner.end, 1, 1}), y.slice(inner.begin, inner.end));
}

// No value unless the first operand is such a matrix.
Array banded_product(const Array& matrix, const Array& x) {
  if (!matrix.is_concrete()) return {};
  Leaves parts;
  for (std::int64_t block = 0; const Range& columns : used_columns(matrix)) {
    const auto [begin, end] = rows_of_block(matrix.shape()[0], block++);
    parts.push_back(product_within(columns, matrix.slice(begin, end), x));
  }
  return parts.empty() ? Array() : concatenate(parts);
}

using Bands = std::map<const Equation*, std::vector<Range>>;

Bands bands_in_body(const Call& scan) {
  const LoopLayout layout(scan.op, scan.attributes);
  if (layout.reverse || layout.body.equations.size() > longest_copied_body) return {};
  const KnownSteps known(scan);
  Bands bands;
  for (const Equation& equation : layout.body.equations) {
    if (equation.op != Op::matmul) continue;
    const std::vector<ValueId>& in = equation.operands;
    const std::size_t side = known.has(in[0]) ? 0 : 1;
    const Shape& shape = layout.body.types[in[side]].shape;
    if (!is_plain_product(equation.op, equation.attributes, shape) || !known.has(in[side]) ||
        shape[side] != 1)
      continue;
    std::vector<Range> ranges = used_columns(data_first(known.stacked(in[side]), side));
    if (!ranges.empty()) bands.emplace(&equation, std::move(ranges));
  }
  return bands;
}

Leaves run_block(const Call& scan, const Bands& bands, std::int64_t block, Arrays carries) {
  const LoopLayout layout(scan.op, scan.attributes);
  const Range steps = rows_of_block(layout.length, block);
  Leaves operands = joined(carries, scan.operands.subspan(layout.carries));
  for (Array& series : std::span(operands).subspan(layout.carries, layout.series))
    series = series.slice(steps.begin, steps.end);
  Loop loop(steps.size());
  return restage_steps(loop, {scan.op, operands, scan.attributes}, loop.position() + steps.begin,
                       [&](const Equation& equation, const Call& call) {
                         const auto band = bands.find(&equation);
                         return band == bands.end()
                                    ? apply_equation(call)
                                    : Leaves{product_within(band->second[block], call[0], call[1])};
                       });
}

Leaves in_blocks(const Call& scan, const Bands& bands) {
  const LoopLayout layout(scan.op, scan.attributes);
  Leaves results = part(scan.operands, 0, layout.carries);
  std::vector<Leaves> stacks(layout.body.outputs.size() - layout.carries);
  for (std::int64_t block = 0; block < blocks; ++block) {
    const Leaves made = run_block(scan, bands, block, results);
    results = part(made, 0, layout.carries);
    for (std::size_t k = 0; k < stacks.size(); ++k) stacks[k].push_back(made[layout.carries + k]);
  }
  for (const Leaves& parts : stacks) results.push_back(concatenate(parts));
  return results;
}

}  // namespace

Closure banded_products(const Closure& closure) {
  if (!contains_op(*closure.program, [](Op op) { return op == Op::matmul; })) return closure;
  return stage_equations(closure, *closure.program, [](std::size_t, const Call& call) -> Leaves {
    if (call.op == Op::scan) {
      if (const Bands bands = bands_in_body(call); !bands.empty()) return in_blocks(call, bands);
    }
    if (call.op != Op::matmul || !is_plain_product(call.op, call.attributes, call[0].shape()))
      return apply_equation(call);
    if (Array product = banded_product(call[0], call[1]); product.has_value()) return {product};
    if (!call[1].is_concrete()) return apply_equation(call);
    const Array mirrored = banded_product(transpose(call[1]), transpose(call[0]));
    return mirrored.has_value() ? Leaves{transpose(mirrored)} : apply_equation(call);
  });
}

}  // namespace tracery::detail::inline compiler
