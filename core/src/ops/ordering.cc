// Ops along the last axis whose results depend on order: running sums and sorting.
#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/along_axes.h"
#include "ops/elementwise.h"
#include "ops/routine.h"
#include "transforms/reverse.h"

namespace tracery {
namespace detail::inline core {
namespace {

RoutineSizes rows_of(const Type& x) {
  return {x.shape.drop_last(1).elements(), 1, 1, x.shape.back()};
}

// These two are for compiled code, which may not allocate as xtensor does.
template <class T>
void running_sums(const RoutineSizes* sizes, const double* const* in, double* out) {
  for (std::int64_t row = 0; row < sizes->batch; ++row) {
    const T* terms = reinterpret_cast<const T*>(in[0]) + row * sizes->columns;
    std::partial_sum(terms, terms + sizes->columns,
                     reinterpret_cast<T*>(out) + row * sizes->columns);
  }
}

// Stable, with NaN last.
template <class T>
void sorting_order(const RoutineSizes* sizes, const double* const* in, double* out) {
  for (std::int64_t row = 0; row < sizes->batch; ++row) {
    const T* keys = reinterpret_cast<const T*>(in[0]) + row * sizes->columns;
    auto* order = reinterpret_cast<std::int64_t*>(out) + row * sizes->columns;
    const auto rank = [&](std::int64_t i) {
      return std::tuple{std::isnan(keys[i]), std::isnan(keys[i]) ? T() : keys[i], i};
    };
    std::iota(order, order + sizes->columns, 0);
    std::sort(order, order + sizes->columns, [&](auto i, auto j) { return rank(i) < rank(j); });
  }
}

class Cumsum final : public Routine {
  Type type(const Call& call) const override { return type_of(call[0]); }
  Array evaluate(const Call& call, const Type&) const override {
    return cumsum_along_rows(call[0]);
  }
  RoutinePlan plan(const Attributes&, std::span<const Type> in) const override {
    return {in[0].dtype == DType::f64 ? running_sums<double> : running_sums<std::uint64_t>,
            rows_of(in[0])};
  }
  Array jvp(const Call&, const Array&, Arrays tangents) const override {
    return cumsum(tangents[0], -1);
  }
  void vjp(const Call&, const Array&, const Cotangent& cotangent, Adjoints& into) const override {
    into.add(0, cotangent.with(flip(cumsum(flip(cotangent.value, -1), -1), -1)));
  }
};

class Argsort final : public Routine {
  Type type(const Call& call) const override { return {DType::i64, call[0].shape()}; }
  Array evaluate(const Call& call, const Type&) const override {
    return argsort_along_rows(call[0]);
  }
  RoutinePlan plan(const Attributes&, std::span<const Type> in) const override {
    return {in[0].dtype == DType::f64 ? sorting_order<double> : sorting_order<std::int64_t>,
            rows_of(in[0])};
  }
  Array jvp(const Call&, const Array&, Arrays) const override { return {}; }
  void vjp(const Call&, const Array&, const Cotangent&, Adjoints&) const override {}
};

Array along(Op op, const Array& x, int axis) {
  if (x.rank() == 0) fail(info(op).name, ": a scalar has no axis to run along");
  return moveaxis(apply_op(op, {moveaxis(x, axis, -1)}), -1, axis);
}

// The first position at which x is `best`, or NaN.
Array first_at(const Array& x, const Array& best, int axis) {
  const Array found = moveaxis(x == best || isnan(x), axis, -1);
  return min(where(found, arange(found.shape().back()), found.shape().back()), -1);
}

}  // namespace

const Primitive* ordering_rules(Op op) {
  static const Cumsum cumsum;
  static const Argsort argsort;
  return op == Op::cumsum ? static_cast<const Primitive*>(&cumsum) : &argsort;
}

}  // namespace detail::inline core

Array cumsum(const Operand& x, int axis) {
  return detail::along(detail::Op::cumsum, astype(x, std::max(x.dtype(), DType::i64)), axis);
}

Array argsort(const Operand& x, int axis) { return detail::along(detail::Op::argsort, x, axis); }
Array sort(const Operand& x, int axis) { return take_along_axis(x, argsort(x, axis), axis); }

Array argmax(const Operand& x, int axis) { return detail::first_at(x, max(x, axis, true), axis); }
Array argmin(const Operand& x, int axis) { return detail::first_at(x, min(x, axis, true), axis); }

Array searchsorted(const Operand& sorted, const Operand& values) {
  if (sorted.rank() != 1) detail::fail("searchsorted: needs a vector, not shape ", sorted.shape());
  // A binary search, with all values in step.
  Array below = zeros(values.shape(), DType::i64);
  for (auto stride = std::bit_floor(static_cast<std::uint64_t>(sorted.size())); stride > 0;
       stride /= 2) {
    const Array further = minimum(below + stride, sorted.size());
    const Array entry = sorted[further - 1];
    // As in `sort`, NaN comes last.
    below = where(!(entry >= values || isnan(entry)), further, below);
  }
  return below;
}

}  // namespace tracery
