// Reductions, over all axes unless some are given.
#pragma once

#include <tracery/core/array.h>

#include <optional>

namespace tracery {

// One axis, a list of them, or by default all. A negative axis counts from the end.
class Axes {
 public:
  Axes() = default;
  Axes(int axis) : list_(Shape{axis}) {}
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

}  // namespace tracery
