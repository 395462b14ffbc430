// How an op maps the axes of its operands to those of its result, and what follows from that for
// the rows of a whole program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/program.h"

namespace tracery::detail::inline core {

// What an op does along an axis.
enum class AxisRole : std::uint8_t {
  parallel,  // each position of the result comes from that position of the operands
  reduced,   // the positions add up, or the like, in any order
  ordered,   // positions move along it, or depend on those before them
  indexed,   // an array of indices picks its positions
  mixed,     // any position may depend on any other
};

// As in einsum, each axis has an index, and those with one index are walked together.
struct AxisRule {
  static constexpr int no_index = -1;  // for an axis of length one that stands for no other

  std::vector<AxisRole> roles{};  // by index
  std::vector<Shape> operands{};  // the index of each axis
  Shape result{};
  bool updates_first = false;  // the result is the first operand with a part changed

  bool has_role(const Shape& indices, AxisRole role) const;
  // The axis of the result with that index, if any.
  std::optional<int> result_axis(std::int64_t index) const;
};

// Of an op without nested programs.
AxisRule axis_rule(const Program& program, const Equation& equation);

enum class RowUse : std::uint8_t {
  none,      // no operand or result has rows
  row_wise,  // each row of its results comes from that row of its operands
  total,     // it combines such rows into a result without them
  other,
};

// The axes of a program's values that run over the same rows. They are followed through the ops, so
// another axis of the same length is not taken for them. The program must outlive it.
class RowAxes {
 public:
  // Each way to choose rows whose number is at least `fewest` and below `beyond`, most rows first.
  static std::vector<RowAxes> choices(const Program& program, std::int64_t fewest,
                                      std::int64_t beyond);
  // For a program that was staged with a number of rows that nothing else in it has.
  static RowAxes marked_by(const Program& program, std::int64_t count);

  std::int64_t count() const { return count_; }
  bool has_rows(ValueId id) const { return !axes_[id].empty(); }
  // Nothing unless just one of the value's axes has the rows.
  std::optional<int> axis_of(ValueId id) const;
  RowUse use(std::size_t equation) const;
  // The program for another number of rows. Only its row-wise equations and totals make sense.
  Program resized(std::int64_t count) const;

 private:
  friend class AxisClasses;

  RowUse use_in_control(std::size_t equation) const;

  const Program* program_ = nullptr;
  std::int64_t count_ = 0;
  std::vector<std::vector<int>> axes_;        // by value
  std::vector<std::vector<RowAxes>> nested_;  // by equation
};

}  // namespace tracery::detail::inline core
