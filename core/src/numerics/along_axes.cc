// The one source that includes xtensor's algorithms. Fixed ranks keep it quick to build and to run.
#include "numerics/along_axes.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

// GCC warns of a pointer that xt::svector::insert forms only on a branch that is not taken.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
#if __has_include(<xtensor/core/xexpression.hpp>)  // from version 0.26
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/misc/xsort.hpp>
#include <xtensor/reducers/xaccumulator.hpp>
#include <xtensor/reducers/xreducer.hpp>
#else
#include <xtensor/xaccumulator.hpp>
#include <xtensor/xadapt.hpp>
#include <xtensor/xreducer.hpp>
#include <xtensor/xsort.hpp>
#include <xtensor/xtensor.hpp>
#endif
#pragma GCC diagnostic pop

#include "core/op_traits.h"

namespace tracery::detail::inline core {
namespace {

template <class T, std::size_t Rank>
auto as_tensor(const Array& x, const std::array<std::size_t, Rank>& shape) {
  return xt::adapt(reinterpret_cast<const T*>(packed_words(x)), static_cast<std::size_t>(x.size()),
                   xt::no_ownership(), shape);
}

template <class Tensor>
Array as_array(const Tensor& tensor, const Type& type) {
  const NewArray result(type);
  std::copy_n(reinterpret_cast<const Word*>(tensor.data()), tensor.size(), result.words);
  return result.array;
}

std::array<std::size_t, 2> as_rows(const Shape& shape) {
  return {static_cast<std::size_t>(shape.drop_last(1).elements()),
          static_cast<std::size_t>(shape.back())};
}

// One functor serves the three reductions, since each new one takes seconds to compile.
template <class T>
struct Combine {
  Op op;

  T operator()(T total, T next) const {
    if (op != Op::reduce_sum) {
      return (op == Op::reduce_max ? total > next : total < next) || std::isnan(total) ? total
                                                                                       : next;
    }
    if constexpr (std::is_integral_v<T>) return static_cast<std::uint64_t>(total) + next;  // wraps
    return total + next;
  }
};

// Over the adjacent axes from `first` up to `end`.
template <class T>
Array reduce_run(Op op, const Array& x, int first, int end) {
  const Shape& shape = x.shape();
  const auto size_of = [](const Shape& axes) { return static_cast<std::size_t>(axes.elements()); };
  const auto tensor =
      as_tensor<T, 3>(x, {size_of(shape.first(first)), size_of(shape.first(end).drop_first(first)),
                          size_of(shape.drop_first(end))});
  const auto start = std::bit_cast<T>(identity_bits(combining_op(op), x.dtype()));
  const auto reduced =
      xt::reduce(xt::make_xreducer_functor(Combine<T>{op}, xt::const_value<T>(start)), tensor,
                 std::array<std::size_t, 1>{1}, xt::evaluation_strategy::immediate);
  const Shape kept = shape.first(first) + Shape().padded(end - first) + shape.drop_first(end);
  return as_array(reduced, {x.dtype(), kept});
}

template <class T>
Array running_totals(const Array& x) {
  return as_array(xt::cumsum<T>(as_tensor<T, 2>(x, as_rows(x.shape())), 1), type_of(x));
}

// An integer that sorts as the number does, with NaN last and one zero.
std::int64_t sort_key(double number) {
  if (std::isnan(number)) return std::numeric_limits<std::int64_t>::max();
  const auto size = std::bit_cast<std::int64_t>(std::abs(number));
  return number < 0 ? -size : size;
}

}  // namespace

Array reduce_along(Op reduction, const Array& x, const Shape& axes) {
  Shape shape = x.shape();
  Flags is_reduced(x.rank());
  for (const std::int64_t axis : axes) {
    shape[axis] = 1;
    is_reduced[axis] = true;
  }
  // The repeats of a broadcast are counted, so that they take no memory.
  Array total = without_repeats(x);
  std::int64_t repeats = 1;
  for (const std::int64_t axis : axes) repeats *= x.shape()[axis] / total.shape()[axis];

  for (int end = x.rank(), first = 0; end > 0; end = first - 1) {
    for (first = end; first > 0 && is_reduced[first - 1];) --first;
    if (total.shape().first(end).drop_first(first).elements() == 1) continue;
    total = x.dtype() == DType::f64 ? reduce_run<double>(reduction, total, first, end)
                                    : reduce_run<std::int64_t>(reduction, total, first, end);
  }
  return broadcast_to(reduction == Op::reduce_sum && repeats != 1 ? total * repeats : total, shape);
}

Array cumsum_along_rows(const Array& x) {
  if (x.size() == 0) return x;
  return x.dtype() == DType::f64 ? running_totals<double>(x) : running_totals<std::uint64_t>(x);
}

Array argsort_along_rows(const Array& x) {
  const NewArray order({DType::i64, x.shape()});
  if (x.size() == 0) return order.array;
  // With its position beside each key, no two entries tie.
  xt::xtensor<std::pair<std::int64_t, std::int64_t>, 2> entries(as_rows(x.shape()));
  const Word* words = packed_words(x);
  for (std::int64_t i = 0; i < x.size(); ++i) {
    entries.flat(i) = {
        x.dtype() == DType::f64 ? sort_key(std::bit_cast<double>(words[i])) : words[i],
        i % x.shape().back()};
  }
  std::ranges::transform(xt::sort(entries, 1).storage(), order.words,
                         [](const auto& entry) { return entry.second; });
  return order.array;
}

}  // namespace tracery::detail::inline core
