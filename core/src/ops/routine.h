// Ops that work on whole rows or matrices, by one function that the interpreter and compiled code
// both call on row-major memory.
#pragma once

#include "core/src/primitive.h"

namespace tracery::detail {

// The extents that a routine needs; `batch` is the product of the leading ones.
struct RoutineSizes {
  std::int64_t batch, rows, inner, columns;
};

class Routine : public Primitive {
 public:
  using Function = void (*)(const RoutineSizes* sizes, const double* const* operands, double* out);
  struct Plan {
    Function function;
    RoutineSizes sizes;
  };

  virtual Plan plan(const Attributes& attributes, std::span<const Type> operands) const = 0;

  Array evaluate(const Call& call, const Type& type) const override;
  // Leading axes are batch axes already.
  Array batch(const Call& call, const Flags& batched, std::int64_t size) const override;
};

// Null for other ops.
const Routine* as_routine(Op op);

}  // namespace tracery::detail
