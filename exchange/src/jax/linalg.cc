// JAX's products and factorisations.
#include <tracery/core/ops.h>

#include "core/control.h"
#include "jax/rules.h"

namespace tracery::detail::inline exchange::jax {
namespace {

// The axes of one factor of a product, by their part in it.
struct Factor {
  Factor(const NamedCall& call, int side)
      : array(call[side]),
        summed(axes_in(call, text("dimension_numbers.0.", side), array.rank())),
        batch(axes_in(call, text("dimension_numbers.1.", side), array.rank())),
        free(other_axes(summed + batch, array.rank())) {
    require((summed + batch + free).rank() == array.rank(), "an axis is both summed and batched");
  }

  Shape extents(const Shape& axes) const { return extents_at(array.shape(), axes); }
  Array matrices(const Shape& rows, const Shape& columns) const {
    return reshape(transpose(array, batch + rows + columns),
                   extents(batch) + Shape{extents(rows).elements(), extents(columns).elements()});
  }

  Array array;
  Shape summed;
  Shape batch;
  Shape free;
};

Array dot_general(const NamedCall& call) {
  const Factor x(call, 0);
  const Factor y(call, 1);
  require(x.extents(x.summed) == y.extents(y.summed) && x.extents(x.batch) == y.extents(y.batch),
          "shapes ", call[0].shape(), " and ", call[1].shape(), " do not fit");
  const Shape shape = x.extents(x.batch + x.free) + y.extents(y.free);
  expect_result(call, shape);
  const Array left = x.matrices(x.free, x.summed);
  if (x.free.empty() && y.free.empty()) {
    return reshape(sum(left * y.matrices(y.free, y.summed), -1), shape);
  }
  return reshape(matmul(left, y.matrices(y.summed, y.free)), shape);
}

Array triangular_solve(const NamedCall& call) {
  Array a = call[0];
  const Array& b = call[1];
  require(a.rank() >= 2 && a.rank() == b.rank() &&
              a.shape().drop_last(2) == b.shape().drop_last(2) &&
              a.shape().last(2)[0] == a.shape().back(),
          "shapes ", a.shape(), " and ", b.shape(), " do not fit");
  expect_result(call, b.shape());
  if (flag(call, "unit_diagonal")) a = where(eye(a.shape().back()), 1.0, a);
  const bool lower = flag(call, "lower");
  const bool transposed = flag(call, "transpose_a");
  if (flag(call, "left_side")) return solve_triangular(a, b, {lower, transposed});
  return matrix_transpose(solve_triangular(a, matrix_transpose(b), {lower, !transposed}));
}

// JAX's factorisations read one triangle, and ours the symmetric part.
Array mirrored(const Array& lower) {
  require(lower.rank() >= 2 && lower.shape().last(2)[0] == lower.shape().back(),
          "it needs a square matrix, not shape ", lower.shape());
  return tril(lower) + matrix_transpose(tril(lower, -1));
}

Leaves eigh_of_triangle(const NamedCall& call) {
  require(!has(call, "subset_by_index"), "subset_by_index is not supported");
  const auto [values, vectors] =
      eigh(mirrored(flag(call, "lower") ? call[0] : matrix_transpose(call[0])));
  return {vectors, values};
}

// Gaussian elimination with partial pivoting. It gives both factors in one matrix, the row that
// each step swapped in, and the order of the rows.
Leaves lu(const NamedCall& call) {
  const Shape& shape = call[0].shape();
  require(shape.rank() >= 2 && call[0].dtype() == DType::f64 && call[0].size() > 0,
          "it needs real matrices, not ", type_of(call[0]));
  const Array rows = arange(shape.last(2)[0]);
  const Array columns = arange(shape.back());

  Loop loop(std::min(rows.size(), columns.size()));
  const Array& step = loop.position();
  const Array before = loop.carry(call[0]);
  const Array order = loop.carry(broadcast_to(rows, shape.drop_last(1)));
  const Array pivot = argmax(where(rows >= step, abs(take(before, step, -1)), -1.0));
  const Array chosen = expand_dims(pivot, -1);
  const Array swap = where(rows == step, chosen, where(rows == chosen, step, rows));
  const Array a = take_along_axis(before, expand_dims(swap, -1), -2);

  const Array top = expand_dims(take(a, step, -2), -2);
  const Array head = expand_dims(take(top, step, -1), -1);
  const Array factors = expand_dims(take(a, step, -1), -1) / where(head == 0, 1.0, head);
  const Array after = where(expand_dims(rows > step, -1) && columns >= step,
                            where(columns == step, factors, a - factors * top), a);
  const Leaves last = loop.finish_scan(Leaves{after, take_along_axis(order, swap)}, Leaves{pivot});
  return {last[0], moveaxis(last[2], 0, -1), last[1]};
}

}  // namespace

Lowered lower_linalg(const NamedCall& call) {
  if (call.op == "eigh") return eigh_of_triangle(call);
  if (call.op == "lu") return lu(call);
  static const Rules<Array> rules{
      {"cholesky", [](const NamedCall& c) { return cholesky(mirrored(c[0])); }},
      {"dot_general", dot_general},
      {"triangular_solve", triangular_solve},
  };
  return apply_rule(rules, call.op, call);
}

}  // namespace tracery::detail::inline exchange::jax
