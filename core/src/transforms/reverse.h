// Reverse-mode differentiation of a program.
#pragma once

#include <unordered_map>

#include "primitive.h"
#include "transforms/hazards.h"

namespace tracery::detail::inline core {

// Whether zeros of a cotangent mean "not selected", and so must annihilate NaN and infinity.
enum class Guard {
  none,
  // Only because nothing uses a loop's last carry. A factor that is the same at every step needs
  // no guard, which keeps guards off the serial path of a recurrence.
  last_step,
  always,
};

// The guard for a cotangent that enters or leaves a nested program.
inline Guard without_last_step(Guard guard) { return guard == Guard::none ? guard : Guard::always; }

struct Cotangent {
  Array value{};
  Guard guard = Guard::none;
  // It has passed a slope that may be infinite, which a factor of zero must annihilate: what does
  // not move changes nothing, however steep the function of it.
  bool steep = false;

  Cotangent with(const Array& other) const { return {other, guard, steep}; }
  Cotangent times(const Array& factor) const;
  // Without the marks that a product with this factor is known not to need.
  Cotangent against(const Array& factor) const;
};

class Tape;

// What the way back has found so far.
struct Sweep {
  std::vector<Cotangent> totals;  // by value
  // The cotangents that came from the outputs, and from each eigendecomposition.
  std::vector<std::pair<ValueId, Cotangent>> sources{};
};

// The running cotangents of one equation's operands.
class Adjoints {
 public:
  Adjoints(const Tape& tape, const Equation& equation, Sweep& sweep)
      : tape_(tape), equation_(equation), sweep_(sweep) {}

  bool wants(std::size_t operand) const;
  Flags wanted() const;
  std::vector<Hazards> hazards() const;
  // Sums over the axes along which the operand was broadcast. Ignored unless it is wanted.
  void add(std::size_t operand, const Cotangent& term);
  // For rules that update a few elements of the total in place.
  Array total(std::size_t operand) const;
  void set_total(std::size_t operand, const Cotangent& total);
  // The derivative of the result's cotangent, as the result moves in the given direction.
  Array cotangent_change(const Array& direction) const;

 private:
  // With the marks that it earns on the way to the operand.
  Cotangent marked(std::size_t operand, Cotangent term) const;

  const Tape& tape_;
  const Equation& equation_;
  Sweep& sweep_;
};

// Runs a program forwards, keeping what the way back needs.
class Tape {
 public:
  // What equations with nested programs have recorded.
  using Records = std::unordered_map<const Equation*, Leaves>;

  // Of a whole function.
  Tape(const Program& program, Arrays inputs, const Flags& active_inputs);
  // Of a part of one, such as the body of a loop. `known` has, by value, those that need no
  // computing.
  Tape(const Program& program, Arrays inputs, const Flags& active_inputs,
       std::span<const Hazards> input_hazards, bool finite_outputs = false, Leaves known = {},
       Records records = {});

  Leaves outputs() const { return pick(values_, program_.outputs); }
  const Records& records() const { return recorded_; }
  // The cotangents of the inputs, added to `totals` where these are given.
  std::vector<Cotangent> pull_back(std::span<const Cotangent> outputs,
                                   std::span<const Cotangent> totals = {}) const;

 private:
  friend class Adjoints;

  const Program& program_;
  Flags active_;
  HazardMap hazards_;
  Leaves values_;
  Records recorded_;
};

// Sums over the axes by which `x` is larger than `shape`.
Array sum_to(const Array& x, const Shape& shape);
// The tangent or cotangent `x`, written out if it is an implicit zero.
Array or_zeros(const Array& x, const Shape& shape);

}  // namespace tracery::detail::inline core
