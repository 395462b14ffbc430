// The values that a declaration allows, and Stan's unconstrained coordinates for them.
#pragma once

#include <tracery/distributions/bijections.h>

#include "syntax/types.h"

namespace tracery::detail::inline stan {

struct Domain {
  std::string name{};  // of the variable
  std::string type{};  // "real", "simplex"
  StanType element{};  // of the array
  Shape shape{};       // of the whole
  Array lower{};
  Array upper{};
  Array offset{};
  Array multiplier{};

  void check_sizes() const;
  // The nearest of Tracery's sets.
  Constraint constraint() const;
  // Whether the value lies in it. For a known one that does not, throws an Error that says where.
  Array contains(const Array& value) const;

  Transform transform() const;
  // The same from coordinates in Stan's order, which goes down the columns of a matrix.
  Transform coordinates() const;
};

// "y[2, 1]", from 1, for a position in row-major order.
std::string entry_name(const std::string& name, const Shape& shape, std::int64_t position);

}  // namespace tracery::detail::inline stan
