// Cholesky factors, solves, determinants and symmetric eigendecompositions.
#include <tracery/core/ops.h>

#include <array>

#include "core/control.h"
#include "numerics/dense.h"
#include "ops/eigh_derivatives.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/routine.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"

namespace tracery {
namespace detail::inline core {
namespace {

using Size = std::int64_t;

Array flipped(const Array& x) { return matrix_transpose(x); }
Array symmetric(const Array& x) { return 0.5 * (x + flipped(x)); }

// The lower triangle, with the diagonal halved.
Array half_lower(const Array& x) {
  const Size n = x.shape().back();
  return x * (tril(ones({n, n})) - 0.5 * eye(n));
}

// A matrix that a mask has dropped may be singular, and must still pass back zeros.
Cotangent passed_back(const Cotangent& cotangent, const Array& value, int event_rank = 2) {
  if (cotangent.guard == Guard::none) return cotangent.with(value);
  const Array used = any(cotangent.value != 0.0, Axes::last(event_rank));
  return {where(reshape(used, used.shape() + Shape{1, 1}), value, 0.0), Guard::always,
          cotangent.steep};
}

// One matrix against a batch of right-hand sides is factored once, with the batch as more columns.
Array apply_solve(Op op, const Array& a, const Array& b) {
  const Shape batch = broadcast_shapes(a.shape().drop_last(2), b.shape().drop_last(2));
  if (a.shape().drop_last(2).elements() != 1 || batch.empty()) {
    return apply_op(op, {broadcast_to(a, batch + a.shape().last(2)),
                         broadcast_to(b, batch + b.shape().last(2))});
  }
  const Array rows_first = moveaxis(broadcast_to(b, batch + b.shape().last(2)), -2, 0);
  const Shape columns{a.shape().back(), rows_first.shape().drop_first(1).elements()};
  const Array solved = apply_op(op, {reshape(a, a.shape().last(2)), reshape(rows_first, columns)});
  return moveaxis(reshape(solved, rows_first.shape()), 0, -2);
}

// A routine of one square matrix, whose result has `sizes.columns` elements.
template <auto Kernel>
class OfMatrix : public Routine {
  RoutinePlan plan(const Attributes&, std::span<const Type> in) const override {
    const Size n = in[0].shape.back();
    return {[](const RoutineSizes* sizes, const double* const* a, double* out) {
              for (Size i = 0; i < sizes->batch; ++i) {
                (dense_kernels().*Kernel)(sizes->rows, a[0] + i * sizes->rows * sizes->rows,
                                          out + i * sizes->columns);
              }
            },
            {in[0].shape.drop_last(2).elements(), n, n, result_shape(n).elements()}};
  }
  Type type(const Call& call) const override {
    return {DType::f64, call[0].shape().drop_last(2) + result_shape(call[0].shape().back())};
  }
  virtual Shape result_shape(Size n) const = 0;
};

// Its operand, and so its tangent, has been made symmetric.
// A matrix whose symmetric part is the cotangent of what was factored. Halving a large one skips
// the zeros of the triangles, and twice leaves a quarter of the work. More would only take longer
// to compile.
Array cholesky_cotangent(const Array& lower, const Array& cotangent, int halvings = 2) {
  constexpr Size largest_whole = 96;
  const auto undo = [](const Array& factor, const Array& x) {
    return solve_triangular(factor, x, {.transpose = true});
  };
  const Size n = lower.shape().back();
  if (n <= largest_whole || halvings == 0)
    return undo(lower, flipped(undo(lower, half_lower(matmul(flipped(lower), cotangent)))));
  const std::array<Size, 3> cuts{0, n / 2, n};
  const auto block = [&](const Array& x, int row, int column) {
    return slice(slice(x, {.start = cuts[row], .stop = cuts[row + 1], .axis = -2}),
                 {.start = cuts[column], .stop = cuts[column + 1], .axis = -1});
  };
  const Array first = block(lower, 0, 0);
  const Array below = block(lower, 1, 0);
  const Array of_last =
      cholesky_cotangent(block(lower, 1, 1), block(cotangent, 1, 1), halvings - 1);
  const Array of_right =
      undo(first, flipped(block(cotangent, 1, 0) - matmul(of_last + flipped(of_last), below)));
  const Array of_first =
      cholesky_cotangent(first, block(cotangent, 0, 0) - matmul(of_right, below), halvings - 1);
  return concatenate(
      {concatenate({of_first, of_right}, -1), concatenate({zeros(below.shape()), of_last}, -1)},
      -2);
}

class Cholesky final : public OfMatrix<&DenseKernels::cholesky> {
  Shape result_shape(Size n) const override { return {n, n}; }
  Array jvp(const Call&, const Array& lower, Arrays tangents) const override {
    return matmul(
        lower, half_lower(solve_triangular(lower, flipped(solve_triangular(lower, tangents[0])))));
  }
  void vjp(const Call&, const Array& lower, const Cotangent& cotangent,
           Adjoints& into) const override {
    into.add(0, passed_back(cotangent, cholesky_cotangent(lower, cotangent.value)));
  }
};

class Slogdet final : public OfMatrix<&DenseKernels::slogdet> {
  Shape result_shape(Size) const override { return {2}; }
  Array jvp(const Call& call, const Array&, Arrays tangents) const override {
    return expand_dims(sum(diagonal(solve(call[0], tangents[0])), -1), -1) * array({0.0, 1.0});
  }
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    const Array of_size = expand_dims(slice(cotangent.value, {.start = 1, .axis = -1}), -1);
    into.add(0, passed_back(cotangent, of_size * flipped(inv(call[0])), 1));
  }
};

class EighRules final : public OfMatrix<&DenseKernels::eigh> {
  Shape result_shape(Size n) const override { return {n + 1, n}; }
  Array jvp(const Call&, const Array& packed, Arrays tangents) const override {
    return eigh_tangent(packed, tangents[0]);
  }
  void vjp(const Call&, const Array& packed, const Cotangent& cotangent,
           Adjoints& into) const override {
    into.add(0, passed_back(cotangent, eigh_cotangent(packed, cotangent.value, into)));
  }
};

template <bool Triangular>
class Solve final : public Routine {
  // The entries of a matrix that the op reads.
  static Array read(const Array& a) { return Triangular ? tril(a) : a; }

  Type type(const Call& call) const override { return type_of(call[1]); }
  RoutinePlan plan(const Attributes&, std::span<const Type> in) const override {
    const Size n = in[0].shape.back();
    return {[](const RoutineSizes* sizes, const double* const* ab, double* x) {
              const auto [batch, rows, inner, columns] = *sizes;
              const auto kernel = Triangular ? dense_kernels().solve_lower : dense_kernels().solve;
              for (Size i = 0; i < batch; ++i) {
                kernel(rows, columns, ab[0] + i * rows * rows, ab[1] + i * rows * columns,
                       x + i * rows * columns);
              }
            },
            {in[0].shape.drop_last(2).elements(), n, n, in[1].shape.back()}};
  }
  Array jvp(const Call& call, const Array& x, Arrays tangents) const override {
    const Array through_a = tangents[0].has_value() ? -matmul(read(tangents[0]), x) : Array();
    return apply_solve(call.op, call[0], add_tangents(tangents[1], through_a));
  }
  void vjp(const Call& call, const Array& x, const Cotangent& cotangent,
           Adjoints& into) const override {
    const Cotangent of_b = passed_back(
        cotangent, Triangular ? solve_triangular(call[0], cotangent.value, {.transpose = true})
                              : solve(flipped(call[0]), cotangent.value));
    into.add(1, of_b);
    if (!into.wants(0)) return;
    const MatmulGuard guard = guard_for(of_b, MatmulGuard::left);
    into.add(0, of_b.with(-read(guarded_matmul(of_b.value, flipped(x), guard))));
  }
  Array batch(const Call& call, const Flags&, std::int64_t) const override {
    return apply_solve(call.op, call[0], call[1]);
  }
};

// Calls `solver` with a right-hand side of matrices, also if `b` is a vector.
template <class Solver>
Array solve_with(const char* op, const Array& a, const Array& b, const Solver& solver) {
  const Array matrix = square_matrix(op, a);
  const Array sides = as_real(b.rank() == 1 ? expand_dims(b, 1) : b);
  if (sides.rank() < 2 || sides.shape().last(2)[0] != a.shape().back() ||
      !broadcastable(a.shape().drop_last(2), sides.shape().drop_last(2))) {
    fail(op, ": shapes ", a.shape(), " and ", b.shape(), " do not fit");
  }
  const Array solved = solver(matrix, sides);
  return b.rank() == 1 ? squeeze(solved, -1) : solved;
}

// Zero, without a derivative, at a singular matrix.
Array det_of_regular(const Array& a) {
  const auto [sign, size] = slogdet(a);
  return where(sign == 0.0, 0.0, stop_gradient(sign) * exp(size));
}

// A determinant is linear along a matrix of rank one, so it is the mean of those on both sides. If
// its derivative is not zero, they are regular for all but a few such matrices.
Array det_between_neighbours(const Array& a) {
  const auto sizes = [](const Array& x, int axis) {
    const Array largest = max(abs(x), axis, true);
    return where(largest > 0.0, largest, 1.0);
  };
  const Array uneven = 2.0 + sin(square(arange(1, a.shape().back() + 1)));
  const Array rows = sizes(a, -1);
  const Array step = stop_gradient(rows * sizes(a / rows, -2) * outer(uneven, uneven));
  return 0.5 * (det_of_regular(a + step) + det_of_regular(a - step));
}

}  // namespace

Array square_matrix(const char* op, const Array& a) {
  if (a.rank() < 2 || a.shape().last(2)[0] != a.shape().back()) {
    fail(op, ": needs a square matrix, not shape ", a.shape());
  }
  return as_real(a);
}

const Primitive* factorisation_rules(Op op) {
  static const Cholesky cholesky;
  static const Solve<true> solve_lower;
  static const Solve<false> solve;
  static const Slogdet slogdet;
  static const EighRules eigh;
  switch (op) {
    case Op::cholesky:
      return &cholesky;
    case Op::solve_lower:
      return &solve_lower;
    case Op::solve:
      return &solve;
    case Op::slogdet:
      return &slogdet;
    case Op::eigh:
      return &eigh;
    default:
      return nullptr;
  }
}

}  // namespace detail::inline core

using detail::apply_op;
using detail::Op;
using detail::square_matrix;

Array cholesky(const Operand& a) {
  return apply_op(Op::cholesky, {detail::symmetric(square_matrix("cholesky", a))});
}

Array solve_triangular(const Operand& a, const Operand& b, const TriangularOptions& options) {
  return detail::solve_with("solve_triangular", a, b, [&](Array matrix, const Array& sides) {
    if (options.transpose) matrix = matrix_transpose(matrix);
    if (options.lower != options.transpose)
      return detail::apply_solve(Op::solve_lower, matrix, sides);
    // With its rows and columns reversed, an upper triangle is a lower one.
    return flip(detail::apply_solve(Op::solve_lower, flip(flip(matrix, -1), -2), flip(sides, -2)),
                -2);
  });
}

Array cho_solve(const Operand& lower, const Operand& b) {
  return detail::solve_with("cho_solve", lower, b, [](const Array& factor, const Array& sides) {
    return solve_triangular(factor, solve_triangular(factor, sides), {.transpose = true});
  });
}

Array solve(const Operand& a, const Operand& b) {
  return detail::solve_with("solve", a, b, [](const Array& matrix, const Array& sides) {
    return detail::apply_solve(Op::solve, matrix, sides);
  });
}

Array inv(const Operand& a) { return solve(a, eye(square_matrix("inv", a).shape().back())); }

Slogdet slogdet(const Operand& a) {
  const Array both = moveaxis(apply_op(Op::slogdet, {square_matrix("slogdet", a)}), -1, 0);
  return {both[0], both[1]};
}

Array det(const Operand& a) {
  const Array matrix = square_matrix("det", a);
  if (matrix.is_concrete() || matrix.size() == 0) return detail::det_of_regular(matrix);
  const Array singular = slogdet(matrix).sign == 0.0;
  const Array harmless =
      where(reshape(singular, singular.shape() + Shape{1, 1}), eye(matrix.shape().back()), matrix);
  const Array regular = where(singular, 0.0, detail::det_of_regular(harmless));
  return regular + detail::choose_branch(any(singular), [&](bool some_are_singular) {
           if (!some_are_singular) return detail::Leaves{zeros_like(regular)};
           const Array nearly_zero = where(singular, detail::det_between_neighbours(matrix), 0.0);
           return detail::Leaves{detail::patch(false, nearly_zero, 0)};
         })[0];
}

Eigh eigh(const Operand& a) {
  return detail::unpack_eigh(apply_op(Op::eigh, {detail::symmetric(square_matrix("eigh", a))}));
}

}  // namespace tracery
