// Reverse-mode differentiation of a program.
#pragma once

#include <unordered_map>

#include "core/src/primitive.h"

namespace tracery::detail {

// Whether zeros of a cotangent mean "not selected", and so must annihilate NaN and infinity.
enum class Guard {
  none,
  // Only because nothing uses a loop's last carry. A factor that is the same at every step needs
  // no guard, which keeps guards off the serial path of a recurrence.
  last_step,
  always,
};

struct Cotangent {
  Array value{};
  Guard guard = Guard::none;

  Cotangent with(const Array& other) const { return {other, guard}; }
  Cotangent times(const Array& factor) const;
};

// The running cotangents of one equation's operands.
class Adjoints {
 public:
  Adjoints(const Program& program, const Equation& equation, const Flags& active,
           std::vector<Cotangent>& totals)
      : program_(program), equation_(equation), active_(active), totals_(totals) {}

  bool wants(std::size_t operand) const { return active_[equation_.operands[operand]]; }
  Flags wanted() const { return pick(active_, equation_.operands); }
  // Sums over the axes along which the operand was broadcast. Ignored unless it is wanted.
  void add(std::size_t operand, const Cotangent& term);
  // For rules that update a few elements of the total in place.
  Array total(std::size_t operand) const;
  void set_total(std::size_t operand, const Cotangent& total);

 private:
  const Program& program_;
  const Equation& equation_;
  const Flags& active_;
  std::vector<Cotangent>& totals_;
};

// Runs a program forwards, keeping what the way back needs.
class Tape {
 public:
  Tape(const Program& program, Arrays inputs, const Flags& active_inputs);

  Leaves outputs() const { return pick(values_, program_.outputs); }
  // The cotangents of the inputs, added to `totals` where these are given.
  std::vector<Cotangent> pull_back(std::span<const Cotangent> outputs,
                                   std::span<const Cotangent> totals = {}) const;

 private:
  const Program& program_;
  Flags active_;
  Leaves values_;
  std::unordered_map<const Equation*, Leaves> recorded_;
};

// Sums over the axes by which `x` is larger than `shape`.
Array sum_to(const Array& x, const Shape& shape);
// The tangent or cotangent `x`, written out if it is an implicit zero.
Array or_zeros(const Array& x, const Shape& shape);

}  // namespace tracery::detail
