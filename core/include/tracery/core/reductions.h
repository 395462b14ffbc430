// Reductions, over all axes unless some are given, and other ops along an axis.
#pragma once

#include <tracery/core/array.h>

#include <optional>

#pragma GCC visibility push(default)
namespace tracery {

// One axis, a list of them, or by default all. A negative axis counts from the end.
class Axes {
 public:
  Axes() = default;
  Axes(int axis) : list_(Shape{axis}) {}
  template <std::floating_point T>
  Axes(T) = delete;  // not max(x, 0.0), which takes an axis, but maximum(x, 0.0) or minimum
  Axes(std::initializer_list<int> axes);
  Axes(const Shape& axes) : list_(axes) {}
  static Axes last(int count);

  const std::optional<Shape>& list() const { return list_; }

 private:
  std::optional<Shape> list_;
};

Array sum(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array mean(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array max(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array min(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array all(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array any(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array logsumexp(const Operand& x, const Axes& axes = {}, bool keepdims = false);

// With the number of elements as the divisor.
Array var(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array stddev(const Operand& x, const Axes& axes = {}, bool keepdims = false);

// Along one axis.
Array prod(const Operand& x, int axis = -1);
Array argmax(const Operand& x, int axis = -1);
Array argmin(const Operand& x, int axis = -1);
Array cumsum(const Operand& x, int axis = -1);
Array diff(const Operand& x, int axis = -1);
Array softmax(const Operand& x, int axis = -1);
Array log_softmax(const Operand& x, int axis = -1);
// Stable, with NaN last.
Array sort(const Operand& x, int axis = -1);
Array argsort(const Operand& x, int axis = -1);
// Linear between the order statistics, as NumPy's default is. The axes of q come first.
Array quantile(const Operand& x, const Operand& q, int axis = -1);
// For each value, how many entries of an ascending vector are less.
Array searchsorted(const Operand& sorted, const Operand& values);

}  // namespace tracery
#pragma GCC visibility pop
