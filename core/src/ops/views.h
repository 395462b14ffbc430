// Ops that only change how memory is addressed, shared by the interpreter and the compiler.
#pragma once

#include <optional>

#include "primitive.h"

namespace tracery::detail::inline core {

// The rules of an op that is linear in its one operand and evaluates to a view.
class ViewPrimitive : public Primitive {
 public:
  Array evaluate(const Call& call, const Type& type) const override;
  Array jvp(const Call& call, const Array& /*result*/, Arrays tangents) const override {
    return apply_op({call.op, tangents, call.attributes});
  }
};

// An axis from 0, given one that may count from the end.
int normalise_axis(const char* op, std::int64_t axis, int rank);

// Copies a concrete array into memory with the given strides.
void copy_elements(const Array& from, Word* to, const Shape& strides);

}  // namespace tracery::detail::inline core
