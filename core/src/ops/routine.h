// Ops that work on whole rows or matrices, by one function that the interpreter and compiled code
// both call on row-major memory.
#pragma once

#include "primitive.h"

namespace tracery::detail::inline core {

class Routine : public Primitive {
 public:
  virtual RoutinePlan plan(const Attributes& attributes, std::span<const Type> operands) const = 0;

  Array evaluate(const Call& call, const Type& type) const override;
};

}  // namespace tracery::detail::inline core
