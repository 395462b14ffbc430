// Matrix products.
#include "ops/matmul.h"

#include <tracery/core/ops.h>

#include <cmath>

#include "numerics/dense.h"
#include "ops/elementwise.h"
#include "ops/routine.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"

namespace tracery {
namespace detail::inline core {
namespace {

MatmulGuard operator|(MatmulGuard a, MatmulGuard b) {
  if (a == MatmulGuard::none) return b;
  return b == MatmulGuard::none || a == b ? a : MatmulGuard::both;
}

template <MatmulGuard Side>
void multiply(const RoutineSizes* sizes, const double* const* operands, double* out) {
  const auto [batch, rows, inner, columns] = *sizes;
  for (std::int64_t member = 0; member < batch; ++member, out += rows * columns) {
    const double* x = operands[0] + member * rows * inner;
    const double* y = operands[1] + member * inner * columns;
    dense_kernels().multiply(rows, inner, columns, x, y, out);
    // Only where the plain product is NaN can a guard have mattered.
    for (std::int64_t at = 0; at < rows * columns && Side != MatmulGuard::none; ++at) {
      if (!std::isnan(out[at])) continue;
      out[at] = 0;
      for (std::int64_t k = 0; k < inner; ++k) {
        const double left = x[at / columns * inner + k];
        const double right = y[k * columns + at % columns];
        if (left == 0 && Side != MatmulGuard::right) continue;
        if (right != 0 || Side == MatmulGuard::left) out[at] += left * right;
      }
    }
  }
}

class Matmul final : public Routine {
  static MatmulGuard guard_of(const Call& call) { return call.get<attr::Product>().guard; }
  Type type(const Call& call) const override {
    return {DType::f64, call[0].shape().drop_last(1) + call[1].shape().last(1)};
  }
  RoutinePlan plan(const Attributes& attributes, std::span<const Type> in) const override {
    constexpr std::array by_guard{multiply<MatmulGuard::none>, multiply<MatmulGuard::left>,
                                  multiply<MatmulGuard::right>, multiply<MatmulGuard::both>};
    const Shape& left = in[0].shape;
    return {by_guard[static_cast<int>(attributes.as<attr::Product>().guard)],
            {left.drop_last(2).elements(), left.last(2)[0], left.back(), in[1].shape.back()}};
  }
  Array jvp(const Call& call, const Array&, Arrays tangents) const override {
    const MatmulGuard own = guard_of(call);
    Array total;
    if (tangents[0].has_value()) {
      total =
          guarded_matmul(tangents[0], call[1], own == MatmulGuard::none ? MatmulGuard::left : own);
    }
    if (!tangents[1].has_value()) return total;
    return add_tangents(total, guarded_matmul(call[0], tangents[1],
                                              own == MatmulGuard::none ? MatmulGuard::right : own));
  }
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    // The cotangent stands on the side of the operand that it is for. A guarded operand keeps
    // annihilating from the other side.
    const MatmulGuard own = guard_of(call);
    const Guard passed = own == MatmulGuard::none ? cotangent.guard : Guard::always;
    if (into.wants(0)) {
      const MatmulGuard guard = own | guard_for(cotangent.against(call[1]), MatmulGuard::left);
      into.add(0, {guarded_matmul(cotangent.value, matrix_transpose(call[1]), guard), passed});
    }
    if (into.wants(1)) {
      const MatmulGuard guard = own | guard_for(cotangent.against(call[0]), MatmulGuard::right);
      into.add(1, {guarded_matmul(matrix_transpose(call[0]), cotangent.value, guard), passed});
    }
  }
  Array batch(const Call& call, const Flags& batched, std::int64_t size) const override {
    // One shared matrix multiplies all members at once, without being copied for each.
    if (!batched[1] && call[1].rank() == 2) {
      const Shape rows = call[0].shape().drop_last(1);
      const Array all = reshape(call[0], {rows.elements(), call[0].shape().back()});
      return reshape(guarded_matmul(all, call[1], guard_of(call)), rows + call[1].shape().last(1));
    }
    if (!batched[0] && call[0].rank() == 2) {
      const std::int64_t columns = call[1].shape().back();
      const Array all = reshape(swapaxes(call[1], 0, 1), {call[0].shape()[1], size * columns});
      const Array product = guarded_matmul(call[0], all, guard_of(call));
      return swapaxes(reshape(product, {call[0].shape()[0], size, columns}), 0, 1);
    }
    return guarded_matmul(Batched{call[0], batched[0]}.with_axis(size),
                          Batched{call[1], batched[1]}.with_axis(size), guard_of(call));
  }
};

}  // namespace

const Primitive* matmul_rules(Op /*op*/) {
  static const Matmul matmul;
  return &matmul;
}

MatmulGuard guard_for(const Cotangent& cotangent, MatmulGuard side) {
  const MatmulGuard opposite = side == MatmulGuard::left ? MatmulGuard::right : MatmulGuard::left;
  return (cotangent.guard == Guard::none ? MatmulGuard::none : side) |
         (cotangent.steep ? opposite : MatmulGuard::none);
}

Array guarded_matmul(const Array& x, const Array& y, MatmulGuard guard) {
  return apply_op(Op::matmul, {x, y}, attr::Product{guard});
}

}  // namespace detail::inline core

Array matmul(const Operand& x, const Operand& y) {
  if (x.rank() == 0 || y.rank() == 0) detail::fail("matmul: a scalar has no axes; multiply with *");
  const Array left = detail::as_real(x.rank() == 1 ? expand_dims(x, 0) : Array(x));
  const Array right = detail::as_real(y.rank() == 1 ? expand_dims(y, 1) : Array(y));
  if (left.shape().back() != right.shape().last(2)[0] ||
      !broadcastable(left.shape().drop_last(2), right.shape().drop_last(2))) {
    detail::fail("matmul: shapes ", x.shape(), " and ", y.shape(), " do not fit");
  }
  const Shape batch = broadcast_shapes(left.shape().drop_last(2), right.shape().drop_last(2));
  const Array product =
      detail::guarded_matmul(broadcast_to(left, batch + left.shape().last(2)),
                             broadcast_to(right, batch + right.shape().last(2)), {});
  Shape shape = batch;
  if (x.rank() > 1) shape.push_back(left.shape().last(2)[0]);
  if (y.rank() > 1) shape.push_back(right.shape().back());
  return reshape(product, shape);
}

Array dot(const Operand& x, const Operand& y) {
  if (x.rank() == 0 || y.rank() == 0) return x * y;
  if (x.rank() > 2 || y.rank() > 2) detail::fail("dot: takes at most two axes; use matmul");
  if (x.shape().back() != y.shape()[0]) {
    detail::fail("dot: shapes ", x.shape(), " and ", y.shape(), " do not fit");
  }
  return x.rank() == 1 && y.rank() == 1 ? sum(x * y) : matmul(x, y);
}

}  // namespace tracery
