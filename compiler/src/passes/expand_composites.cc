#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>

#include "core/control.h"
#include "core/internal_ops.h"
#include "core/staging.h"
#include "passes/passes.h"
#include "passes/pieces.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

// Fusion never stores the products, which only the sum uses.
Array expand_matmul(const Call& call) {
  // An outer product keeps its shape, and so fuses with what uses it.
  const bool is_outer = call[0].shape().back() == 1;
  const Array left = is_outer ? call[0] : expand_dims(call[0], -1);
  const Array right = is_outer ? call[1] : expand_dims(call[1], -3);
  const auto total = [&](const Array& products) { return is_outer ? products : sum(products, -2); };
  switch (call.get<attr::Product>().guard) {
    case MatmulGuard::left:
      return total(guarded_multiply(left, right));
    case MatmulGuard::right:
      return total(guarded_multiply(right, left));
    case MatmulGuard::both:
      return total(where(right == 0.0, 0.0, guarded_multiply(left, right)));
    default:
      return total(left * right);
  }
}

// Fused loops win until there is enough work to repay a call and its packing.
bool is_small_product(const Call& call) {
  const std::int64_t rows = call[0].shape().last(2)[0];
  const std::int64_t inner = call[0].shape().back();
  const std::int64_t columns = call[1].shape().back();
  // With two short sides it joins the loop along the third, which then reads the data once.
  std::array sides{rows, inner, columns};
  std::ranges::sort(sides);
  const bool narrow =
      sides[1] <= longest_unrolled_axis && sides[0] * sides[1] <= 2 * longest_unrolled_axis;
  // A fused loop would add each row to a sum in memory, and wait for the last.
  const bool sums_rows = rows == 1 && columns > longest_unrolled_axis && inner >= 16;
  return inner < 8 || narrow || (rows * inner * columns < 1024 && !sums_rows);
}

// A' v as (v' A)', which reads A where it is. A transpose would be copied on every call.
std::optional<Array> product_without_transpose(const Call& call) {
  if (call[0].rank() != 2 || call[1].shape().back() != 1) return std::nullopt;
  std::optional<Leaves> matrix = operands_of(call[0], Op::transpose);
  // A tall data matrix that fits in the cache is read by columns, as its gradient reads it. One
  // copy serves both.
  constexpr std::int64_t longest_short_row = 24;  // up to which a row is one strip in registers
  constexpr std::int64_t most_cached = std::int64_t{1} << 15;
  const Shape& sides = call[0].shape();
  if (call[0].is_concrete() && sides[0] >= 8 * sides[1] && sides[1] > longest_short_row &&
      call[0].size() <= most_cached)
    matrix = Leaves{transpose(call[0])};
  if (!matrix) return std::nullopt;
  constexpr std::array mirrored{MatmulGuard::none, MatmulGuard::right, MatmulGuard::left,
                                MatmulGuard::both};
  const Array row = reshape(call[1], {1, call[1].size()});
  return reshape(guarded_matmul(row, matrix->front(),
                                mirrored[static_cast<int>(call.get<attr::Product>().guard)]),
                 {-1, 1});
}

// Row by row.
Array expand_solve_lower(const Array& a, const Array& b) {
  Leaves rows;
  for (std::int64_t i = 0; i < a.shape().back(); ++i) {
    Array rest = entry(b, -2, i);
    for (std::int64_t j = 0; j < i; ++j) rest -= entry(entry(a, -2, i), -1, j) * rows[j];
    rows.push_back(rest / entry(entry(a, -2, i), -1, i));
  }
  return concatenate(rows, -2);
}

// Column by column. As in the routine, failure anywhere makes the whole factor NaN.
Array expand_cholesky(const Array& a) {
  Leaves columns;
  Array definite = true;
  for (std::int64_t j = 0; j < a.shape().back(); ++j) {
    Array rest = entry(a, -1, j);
    for (std::int64_t k = 0; k < j; ++k) rest -= columns[k] * entry(columns[k], -2, j);
    definite = definite && entry(rest, -2, j) > 0.0;
    columns.push_back(rest / sqrt(entry(rest, -2, j)));
  }
  return tril(where(definite, concatenate(columns, -1), NAN));
}

Array expand_cumsum(const Array& x) {
  Leaves totals{entry(x, -1, 0)};
  for (std::int64_t i = 1; i < x.shape().back(); ++i)
    totals.push_back(totals.back() + entry(x, -1, i));
  return concatenate(totals, -1);
}

class Expander final : public Runner {
  Array on_op(const Call& call) const override {
    if (all_concrete(call.operands)) return apply_op(call);
    if (call.op == Op::stop_gradient) return call[0];  // it would hide a logarithm from its sum
    if (call.op == Op::matmul) {
      if (is_small_product(call)) return expand_matmul(call);
      if (const auto product = product_without_transpose(call)) return *product;
    }
    if (call[0].rank() > 0 && call[0].shape().back() <= largest_inlined_matrix) {
      if (call.op == Op::cholesky) return expand_cholesky(call[0]);
      if (call.op == Op::solve_lower) return expand_solve_lower(call[0], call[1]);
      if (call.op == Op::cumsum) return expand_cumsum(call[0]);
    }
    if (call.op != Op::sigmoid && call.op != Op::softplus) return apply_op(call);
    // Both, of x and of -x, share this one exponential.
    const Array& x = call[0];
    const Array small = exp(-abs(x));
    return call.op == Op::sigmoid ? where(x >= 0.0, 1.0, small) * (1.0 / (1.0 + small))
                                  : where(x > 0.0, x, 0.0) + log1p(small);
  }

  Leaves on_control(const Call& call, const Flags& wanted) const override {
    if (call.op == Op::custom_derivative) return {call[0]};
    return call.op == Op::ode_flow ? solve_flow(call, *this) : Runner::on_control(call, wanted);
  }
};

}  // namespace

Closure expand_composites(const Closure& closure) { return restage(closure, Expander()); }

}  // namespace tracery::detail::inline compiler
