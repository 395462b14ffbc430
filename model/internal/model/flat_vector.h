// Between the arrays of a model's latents and the one vector that holds them all.
#pragma once

#include <tracery/core/ops.h>

#include <cstdint>
#include <span>

#include "core/program.h"

namespace tracery::detail::inline model {

// There must be at least one array.
inline Array flattened(Arrays arrays) {
  Leaves parts;
  for (const Array& array : arrays) parts.push_back(reshape(array, {array.size()}));
  return concatenate(parts);
}

// Cuts the arrays of some types from a vector, one after another.
inline Leaves cut(const Array& vector, std::span<const Type> types, std::int64_t start = 0) {
  Leaves arrays;
  for (const Type& type : types) {
    arrays.push_back(reshape(vector.slice(start, start + type.shape.elements()), type.shape));
    start += type.shape.elements();
  }
  return arrays;
}

}  // namespace tracery::detail::inline model
