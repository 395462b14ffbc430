// Where a derivative may meet zero times infinity. Both modes guard their products there and
// nowhere else, so a program that cannot meet it pays nothing.
#pragma once

#include <optional>

#include "primitive.h"

namespace tracery::detail::inline core {

// What some element of a value may be. Zeros and infinities count if data or the form of the
// program put them there, and not if only a parameter at one exact point would.
struct Hazards {
  bool zero = false;
  bool minus_infinity = false;
  bool plus_infinity = false;
  bool exponential = false;  // made from one, and so taken to be positive
  bool overflows = false;    // made from a sum with an exponential, such as 1 + exp(-x)
  bool steep = false;        // finite with an infinite derivative, as sqrt(x) is at 0

  bool infinite() const { return minus_infinity || plus_infinity; }
  Hazards operator|(const Hazards& other) const;
  friend bool operator==(const Hazards&, const Hazards&) = default;
};

inline constexpr Hazards any_hazard{.zero = true, .minus_infinity = true, .plus_infinity = true};

// Those of the numbers in a concrete array; any, for a symbolic one.
Hazards hazards_of(const Array& input);
// Of the arguments of a whole function. Those that it is differentiated in have none.
std::vector<Hazards> hazards_of(Arrays inputs, const Flags& active);
// Those of the inputs of a loop's body, at any step.
std::vector<Hazards> hazards_in_loop(Op op, const Attributes& attributes,
                                     std::span<const Hazards> operands);

class HazardMap {
 public:
  // If `finite_outputs`, the derivative is of no interest where an output is not finite. That
  // clears most of a log density: a scale of zero, say, has no density to differentiate.
  HazardMap(const Program& program, std::span<const Hazards> inputs, bool finite_outputs);

  const Hazards& operator[](ValueId id) const { return hazards_[id]; }
  const std::vector<Hazards>& all() const { return hazards_; }

  // Whether the value may be infinite and the outputs finite, as with log(0) inside an exp.
  bool is_absorbed(ValueId id) const { return hazards_[id].infinite() && !needs_[id].finite; }
  // Whether the operand is a divisor that may overflow, and then give zero.
  bool overflows(const Equation& equation, std::size_t operand) const;
  // Whether the partial derivative in the operand may be infinite where the result is finite.
  bool is_steep(const Equation& equation, std::size_t operand) const;
  // Whether it may be infinite where the result is too, and the outputs are not.
  bool has_pole(const Equation& equation) const;
  // Whether the operand is steep, and the other factor is not and may be zero. Such a zero decides
  // the derivative of the product. In sqrt(x) * sqrt(x) neither does.
  bool is_flattened(const Equation& equation, std::size_t operand, bool other_varies) const;

 private:
  // What every element must be for the outputs to be finite.
  struct Needs {
    bool finite = false;
    bool nonzero = false;
  };

  void pass_needs_back(const Equation& equation);
  Hazards of_result(const Equation& equation) const;
  std::vector<Hazards> of_control(const Equation& equation) const;

  std::vector<Hazards> hazards_;
  std::vector<Needs> needs_;
  std::vector<std::optional<double>> literals_;
};

}  // namespace tracery::detail::inline core
