// Sums, maxima and minima over axes, and what is built from them.
#include "core/op_traits.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <limits>

#include "core/staging.h"
#include "numerics/along_axes.h"
#include "ops/elementwise.h"
#include "ops/views.h"
#include "transforms/reverse.h"

namespace tracery {
namespace detail::inline core {
namespace {

class ReductionRules : public Primitive {
  Type type(const Call& call) const override {
    Type type = type_of(call[0]);
    for (const std::int64_t axis : call.get<attr::Reduction>().axes) type.shape[axis] = 1;
    return type;
  }
  Array evaluate(const Call& call, const Type&) const override {
    return reduce_along(call.op, call[0], call.get<attr::Reduction>().axes);
  }
};

class Sum final : public ReductionRules {
  // Repeats are counted, not added.
  Array simplify(const Call& call, const Type& type) const override {
    const auto source = operands_of(call[0], Op::broadcast);
    if (!source) return {};
    const Array distinct = reshape((*source)[0], (*source)[0].shape().padded(call[0].rank()));
    std::int64_t repeats = 1;
    for (const std::int64_t axis : call.get<attr::Reduction>().axes) {
      repeats *= call[0].shape()[axis] / distinct.shape()[axis];
    }
    return broadcast_to(sum(distinct, call.get<attr::Reduction>().axes, true) * repeats,
                        type.shape);
  }
  Array jvp(const Call& call, const Array&, Arrays tangents) const override {
    return apply_op({call.op, tangents, call.attributes});
  }
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    into.add(0, cotangent.with(broadcast_to(cotangent.value, call[0].shape())));
  }
};

// Ties share the derivative equally.
class Extreme final : public ReductionRules {
  static Array total(const Call& call, const Array& x) {
    return sum(x, call.get<attr::Reduction>().axes, /*keepdims=*/true);
  }
  Array jvp(const Call& call, const Array& result, Arrays tangents) const override {
    const Array chosen = call[0] == result;
    return total(call, where(chosen, tangents[0], 0.0)) / total(call, chosen);
  }
  void vjp(const Call& call, const Array& result, const Cotangent& cotangent,
           Adjoints& into) const override {
    const Array chosen = call[0] == result;
    into.add(0, {where(chosen, cotangent.value / total(call, chosen), 0.0), Guard::always});
  }
};

Flags chosen_axes(const char* name, const Array& x, const Axes& axes) {
  Flags chosen(x.rank(), !axes.list());
  for (const std::int64_t given : axes.list().value_or(Shape())) {
    const int axis = normalise_axis(name, given, x.rank());
    if (chosen[axis]) fail(name, ": axis ", given, " is given twice");
    chosen[axis] = true;
  }
  return chosen;
}

Array reduce(Op op, const char* name, const Array& x, const Axes& axes, bool keepdims) {
  const Flags chosen = chosen_axes(name, x, axes);
  attr::Reduction reduced;
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t extent = x.shape()[axis];
    if (chosen[axis] && extent == 0 && op != Op::reduce_sum) {
      fail(name, ": axis ", axis, " of ", x.shape(), " is empty");
    }
    if (chosen[axis] && extent != 1) reduced.axes.push_back(axis);
    if (!chosen[axis] || keepdims) shape.push_back(chosen[axis] ? 1 : extent);
  }
  if (x.size() == 0) return zeros(shape, x.dtype());
  return reshape(reduced.axes.empty() ? x : apply_op(op, {x}, reduced), shape);
}

}  // namespace

Op combining_op(Op reduction) {
  if (reduction == Op::reduce_sum) return Op::add;
  return reduction == Op::reduce_max ? Op::maximum : Op::minimum;
}

std::int64_t identity_bits(Op combine, DType dtype) {
  if (combine == Op::add) return 0;
  const bool lowest = combine == Op::maximum;
  if (dtype == DType::f64) {
    return std::bit_cast<std::int64_t>((lowest ? -1 : 1) * std::numeric_limits<double>::infinity());
  }
  if (dtype == DType::boolean) return lowest ? 0 : 1;
  return lowest ? std::numeric_limits<std::int64_t>::min()
                : std::numeric_limits<std::int64_t>::max();
}

const Primitive* reduction_rules(Op op) {
  static const Sum sum;
  static const Extreme extreme;
  return op == Op::reduce_sum ? static_cast<const Primitive*>(&sum) : &extreme;
}

}  // namespace detail::inline core

using detail::Op;
using detail::reduce;

Axes::Axes(std::initializer_list<int> axes) : list_(Shape()) {
  for (const int axis : axes) list_->push_back(axis);
}

Axes Axes::last(int count) {
  Shape axes;
  for (int axis = -count; axis < 0; ++axis) axes.push_back(axis);
  return axes;
}

Array sum(const Operand& x, const Axes& axes, bool keepdims) {
  return reduce(Op::reduce_sum, "sum", astype(x, std::max(x.dtype(), DType::i64)), axes, keepdims);
}

Array mean(const Operand& x, const Axes& axes, bool keepdims) {
  const Array total = reduce(Op::reduce_sum, "mean", detail::as_real(x), axes, keepdims);
  return total / (x.size() / std::max<std::int64_t>(total.size(), 1));
}

Array max(const Operand& x, const Axes& axes, bool keepdims) {
  return reduce(Op::reduce_max, "max", x, axes, keepdims);
}

Array min(const Operand& x, const Axes& axes, bool keepdims) {
  return reduce(Op::reduce_min, "min", x, axes, keepdims);
}

Array all(const Operand& x, const Axes& axes, bool keepdims) {
  if (x.size() == 0) return sum(x, axes, keepdims) == 0;
  return reduce(Op::reduce_min, "all", astype(x, DType::boolean), axes, keepdims);
}

Array any(const Operand& x, const Axes& axes, bool keepdims) {
  if (x.size() == 0) return sum(x, axes, keepdims) != 0;
  return reduce(Op::reduce_max, "any", astype(x, DType::boolean), axes, keepdims);
}

Array logsumexp(const Operand& x, const Axes& axes, bool keepdims) {
  if (x.size() == 0) return log(sum(x, axes, keepdims));
  const Array peak =
      stop_gradient(reduce(Op::reduce_max, "logsumexp", detail::as_real(x), axes, true));
  const Array shift = where(isfinite(peak), peak, 0.0);
  // A term of minus infinity is not selected, so its own derivative, which may be NaN, adds
  // nothing.
  constexpr double impossible = -std::numeric_limits<double>::infinity();
  const Array terms = where(x == impossible, impossible, x - shift);
  const Array total = log(sum(exp(terms), axes, keepdims));
  return total + reshape(shift, total.shape());
}

}  // namespace tracery
