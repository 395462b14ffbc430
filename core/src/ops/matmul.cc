// Matrix products.
#include "core/src/ops/matmul.h"

#include <tracery/core/ops.h>

#include <Eigen/Core>

#include "core/src/ops/elementwise.h"
#include "core/src/transforms/forward.h"
#include "core/src/transforms/reverse.h"

namespace tracery {
namespace detail {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using ConstMap = Eigen::Map<const Matrix>;

void multiply(const ConstMap& x, const ConstMap& y, MatmulGuard guard, Eigen::Map<Matrix> out) {
  if (guard == MatmulGuard::none || (guard == MatmulGuard::left ? y : x).allFinite()) {
    out.noalias() = x * y;
    return;
  }
  out.setZero();
  for (Eigen::Index i = 0; i < x.rows(); ++i) {
    for (Eigen::Index k = 0; k < x.cols(); ++k) {
      for (Eigen::Index j = 0; j < y.cols(); ++j) {
        if ((guard == MatmulGuard::left ? x(i, k) : y(k, j)) != 0) out(i, j) += x(i, k) * y(k, j);
      }
    }
  }
}

Array flipped(const Array& x) { return swapaxes(x, -1, -2); }

class Matmul final : public Primitive {
  static MatmulGuard guard_of(const Call& call) {
    return static_cast<MatmulGuard>(call.attribute(0));
  }
  Type type(const Call& call) const override {
    return {DType::f64, call[0].shape().drop_last(1) + call[1].shape().last(1)};
  }
  Array evaluate(const Call& call, const Type& type) const override {
    const std::int64_t rows = type.shape.last(2)[0];
    const std::int64_t columns = type.shape.back();
    const std::int64_t inner = call[0].shape().back();
    std::vector<double> out(type.shape.elements());
    for (std::int64_t i = 0; i < type.shape.drop_last(2).elements(); ++i) {
      multiply({call[0].reals().data() + i * rows * inner, rows, inner},
               {call[1].reals().data() + i * inner * columns, inner, columns}, guard_of(call),
               {out.data() + i * rows * columns, rows, columns});
    }
    return {std::move(out), type.shape};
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
    const auto guard = [&](MatmulGuard cotangent_side) {
      if (own != MatmulGuard::none) return own;
      return cotangent.guard == Guard::none ? MatmulGuard::none : cotangent_side;
    };
    if (into.wants(0)) {
      into.add(
          0, {guarded_matmul(cotangent.value, flipped(call[1]), guard(MatmulGuard::left)), passed});
    }
    if (into.wants(1)) {
      into.add(1, {guarded_matmul(flipped(call[0]), cotangent.value, guard(MatmulGuard::right)),
                   passed});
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

Array guarded_matmul(const Array& x, const Array& y, MatmulGuard guard) {
  return apply_op(Op::matmul, {x, y}, {{static_cast<std::int64_t>(guard)}});
}

}  // namespace detail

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
