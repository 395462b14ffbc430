// JAX's products and factorisations.
#include <tracery/core/ops.h>

#include "io/src/program/jax/rules.h"

namespace tracery::detail::jax {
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

// Ours takes the symmetric part, and JAX's reads one triangle.
Leaves eigh_of_triangle(const NamedCall& call) {
  require(!has(call, "subset_by_index"), "subset_by_index is not supported");
  const Array a = flag(call, "lower") ? call[0] : matrix_transpose(call[0]);
  require(a.rank() >= 2 && a.shape().last(2)[0] == a.shape().back(),
          "it needs a square matrix, not shape ", a.shape());
  const auto [values, vectors] = eigh(tril(a) + matrix_transpose(tril(a, -1)));
  return {vectors, values};
}

}  // namespace

Lowered lower_linalg(const NamedCall& call) {
  if (call.op == "eigh") return eigh_of_triangle(call);
  static const Rules<Array> rules{
      {"cholesky", [](const NamedCall& c) { return cholesky(c[0]); }},
      {"dot_general", dot_general},
      {"triangular_solve", triangular_solve},
  };
  return apply_rule(rules, call.op, call);
}

}  // namespace tracery::detail::jax
