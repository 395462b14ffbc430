// JAX's reductions, running totals and sorting.
#include <tracery/core/ops.h>

#include "jax/rules.h"

namespace tracery::detail::inline exchange::jax {
namespace {

// The operand with the reduced axes as one, which is the last.
Array reduced_last(const NamedCall& call) {
  const Shape& shape = call[0].shape();
  const Shape axes = axes_in(call, "axes", shape.rank());
  const Shape kept = other_axes(axes, shape.rank());
  expect_result(call, extents_at(shape, kept));
  return reshape(transpose(call[0], kept + axes),
                 extents_at(shape, kept) + Shape{extents_at(shape, axes).elements()});
}

Array product(const Operand& x, const Operand& y) { return x * y; }

// Each entry combined with all before it, in a number of steps that is logarithmic in the length.
template <Array (*combine)(const Operand&, const Operand&)>
Array doubling(const Operand& terms, int axis) {
  Array x = terms;
  for (std::int64_t lag = 1; lag < x.shape()[axis]; lag *= 2) {
    const Array later =
        combine(slice(x, {.stop = -lag, .axis = axis}), slice(x, {.start = lag, .axis = axis}));
    x = concatenate({slice(x, {.stop = lag, .axis = axis}), later}, axis);
  }
  return x;
}

template <Array (*accumulate)(const Operand&, int)>
Array cumulative(const NamedCall& call) {
  const int axis = axis_in(call, "axis", call[0].rank());
  return flag(call, "reverse") ? flip(accumulate(flip(call[0], axis), axis), axis)
                               : accumulate(call[0], axis);
}

// The leading operands are the keys. Stable sorts by each, the last first, order by all of them.
Leaves sort_by_keys(const NamedCall& call) {
  const int axis = axis_in(call, "dimension", call[0].rank());
  Leaves sorted = call.operands;
  for (const Array& operand : sorted) {
    require(operand.shape() == call[0].shape(), "the operands differ in shape");
  }
  Array order;
  for (std::int64_t key = count_in(call, "num_keys", std::ssize(sorted)); key-- > 0;) {
    order =
        order.has_value()
            ? take_along_axis(order, argsort(take_along_axis(call[key], order, axis), axis), axis)
            : argsort(call[key], axis);
  }
  require(order.has_value(), "there is no key");
  for (Array& operand : sorted) operand = take_along_axis(operand, order, axis);
  return sorted;
}

}  // namespace

Lowered lower_along_axes(const NamedCall& call) {
  if (call.op == "sort") return sort_by_keys(call);
  if (call.op == "reduce_and" || call.op == "reduce_or") {
    require(call[0].dtype() == DType::boolean, "it is supported for booleans only");
  }
  static const Rules<Array> rules{
      {"argmax", [](const NamedCall& c) { return argmax(reduced_last(c)); }},
      {"argmin", [](const NamedCall& c) { return argmin(reduced_last(c)); }},
      {"cumlogsumexp", cumulative<doubling<logaddexp>>},
      {"cummax", cumulative<doubling<maximum>>},
      {"cummin", cumulative<doubling<minimum>>},
      {"cumprod", cumulative<doubling<product>>},
      {"cumsum", cumulative<cumsum>},
      {"reduce_prod", [](const NamedCall& c) { return prod(reduced_last(c)); }},
  };
  return apply_rule(rules, call.op, call);
}

}  // namespace tracery::detail::inline exchange::jax
