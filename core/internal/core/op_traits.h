// What other folders may know of an op. Its rules of evaluation and differentiation are private.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/program.h"

namespace tracery::detail::inline core {

inline bool is_control(Op op) { return info(op).family == OpFamily::control; }
bool is_elementwise(Op op);
inline bool is_reduction(Op op) { return info(op).family == OpFamily::reduction; }

// Of an op without nested programs.
Type result_type(const Call& call);

// The elementwise op that a reduction repeats, and the bits of the value that it starts from.
Op combining_op(Op reduction);
std::int64_t identity_bits(Op combine, DType dtype);

struct Addressing {
  Shape strides;
  std::int64_t offset = 0;
};

// Whether the op only changes how memory is addressed.
bool is_view(Op op);

// How to read the result of a view op from its operand's memory. Nothing if a reshape needs the
// operand in row-major order first.
std::optional<Addressing> address_view(Op op, const Attributes& attributes, const Shape& shape,
                                       const Shape& strides);

// Computes `count` results from operands that advance by the given strides. Compiled code calls
// these too, for ops that have no machine instruction.
using RowKernel = void (*)(std::int64_t count, Word* out, const Word* const* operands,
                           const std::int64_t* strides);

// Null if the elementwise op is not defined for a last operand of that type.
RowKernel row_kernel(Op op, DType last_operand);

// The extents that a routine needs; `batch` is the product of the leading ones.
struct RoutineSizes {
  std::int64_t batch, rows, inner, columns;
};

// A routine works on whole rows or matrices. The interpreter and compiled code call the same
// function for it, on row-major memory.
struct RoutinePlan {
  void (*function)(const RoutineSizes* sizes, const double* const* operands, double* out);
  RoutineSizes sizes;
};

// Nothing for an op that is no routine.
std::optional<RoutinePlan> plan_routine(Op op, const Attributes& attributes,
                                        std::span<const Type> operands);

}  // namespace tracery::detail::inline core
