// The loop IR: structured loops over scalar registers and flat buffers, for printers to turn into
// code. A register is assigned once, and is seen by the rest of its block.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/op_traits.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {

using Register = std::int32_t;
using BufferId = std::int32_t;

inline constexpr std::int64_t cache_line_words = 8;

// An element's position: offset + the sum of register * factor.
struct Index {
  std::int64_t offset = 0;
  std::vector<std::pair<Register, std::int64_t>> terms{};

  Index plus(const Index& other, std::int64_t factor) const {
    Index sum{offset + other.offset * factor, terms};
    for (const auto& [reg, scale] : other.terms) {
      if (factor != 0) sum.terms.emplace_back(reg, scale * factor);
    }
    return sum;
  }
  friend bool operator==(const Index&, const Index&) = default;
};

struct Buffer {
  // A local buffer is small enough to live in registers.
  enum class Kind { input, output, local, scratch };

  Kind kind = Kind::scratch;
  DType dtype = DType::f64;
  std::int64_t size = 0;
  std::int64_t slot = 0;  // which input or output it is, or where in scratch memory it starts

  // Its size may follow that of the data.
  bool is_large() const { return size >= shortest_long_loop; }
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  enum class Kind {
    declare,        // `buffer` begins its life
    constant,       // result = the bits `number`
    apply,          // result = op(operands)
    load,           // result = buffer[index]
    store,          // buffer[index] = operands[0]
    accumulate,     // buffer[index] = op(buffer[index], operands[0]); += op(operands[0]) for a
                    // logarithm
    loop,           // for result in [0, number): body
    parallel_loop,  // a loop without inner blocks whose steps meet only in `accumulate`
    outer_loop,     // likewise, but it ends in another of its kind or in a parallel loop
    leave_unless,   // leaves the loop whose body this is unless operands[0]
    call,           // the routine of `op` with the guard `number`; its operands, then its
                    // result, are `arrays`
    branch,         // if operands[0] then body, else otherwise
  };

  Kind kind = Kind::constant;
  Register result = -1;
  Op op{};
  std::vector<Register> operands{};
  std::int64_t number = 0;
  BufferId buffer = -1;
  Index index{};
  std::vector<std::pair<BufferId, Index>> arrays{};  // where each starts
  RoutinePlan plan{};
  Block body{};
  Block otherwise{};
  const std::string* site = nullptr;  // points into the program that was lowered
};

// Whether the C library has a function of the op's name.
inline bool is_library_function(Op op) {
  constexpr std::array functions{Op::pow, Op::exp, Op::expm1, Op::log,  Op::log1p, Op::sin,
                                 Op::cos, Op::tan, Op::atan,  Op::tanh, Op::erf,   Op::erfc};
  return std::ranges::find(functions, op) != functions.end();
}
inline bool is_logarithm(Op op) { return op == Op::log || op == Op::log1p; }
// The op by which an `accumulate` combines its terms.
inline Op combining(Op op) { return is_logarithm(op) ? Op::add : op; }

struct LoopProgram {
  std::vector<DType> registers;
  std::vector<Buffer> buffers;
  Block body;
  std::int64_t scratch_words = 0;
};

// Places the scratch buffers so that those alive together do not overlap. The small ones come
// first, so that their places do not depend on the sizes of the large ones.
void plan_scratch(LoopProgram& program);

}  // namespace tracery::detail::inline compiler
