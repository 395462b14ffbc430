// Which equations treat the rows of a long axis one by one. An axis counts as theirs by its extent.
#pragma once

#include <optional>

#include "core/program.h"

namespace tracery::detail::inline core {

enum class RowUse {
  none,      // no operand or result has the axis
  row_wise,  // each row of its results comes from that row of its operands
  total,     // it combines such rows into a result without the axis
  other,
};

// Nothing unless just one axis has that extent.
std::optional<int> row_axis(const Shape& shape, std::int64_t rows);
bool has_extent(const Shape& shape, std::int64_t rows);
RowUse row_use(const Program& program, const Equation& equation, std::int64_t rows);

}  // namespace tracery::detail::inline core
