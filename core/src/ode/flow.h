// The system of equations that an ode_flow solves, and how the op stores it.
//
// It is a hybrid system. Each switch of the rate has a mode, which says on which side of the switch
// the rate is taken. While the modes stay as they are, the rate is smooth. A mode holds as long as
// neither of its two guards is negative; where one turns negative, the modes change and the state
// may jump. The derivative of such a system is another one.
#pragma once

#include <tracery/core/ops.h>

#include "core/control.h"

namespace tracery::detail::inline core {

struct OdePoint {
  Array s;
  // The equation's own state, and after it any number of rows of sensitivities of the same length.
  Array y;
  // These two have no values in a system without switches.
  Array modes{};
  // At a switch, the position of the guard that is crossed. Within a step, -1.
  Array guard{};
};

// What a system gives at a point. Every part but the rate may be without a value.
struct OdeParts {
  Array rate;
  // With sensitivities: the rate of the own state, and for each row of sensitivities the relative
  // change of that state below which the row is negligible.
  Array own_rate{};
  Array negligible{};
  // A longer step might miss a feature of the rate.
  Array longest_step{};
  // With switches: the least change of s that the rate can tell.
  Array resolution{};
  // For each mode, its lower and its upper guard. Minus infinity ends a mode at once.
  Array guards{};
  // The modes and the state once the point's guard is crossed. By default the state stays.
  Array next_modes{};
  Array jump{};
  // With sensitivities: how many times the equation has been differentiated.
  Array order{};
};
using OdePart = Array OdeParts::*;
using OdeSystem = std::function<OdeParts(const OdePoint&)>;

// What one interval hands to the next. As an operand it is the step alone, or one vector of both.
struct OdeMemory {
  Array step;  // negative while the equation is stiff
  Array modes{};

  static OdeMemory unpack(const Array& packed);
  Array pack() const;
};

// For the verifier: the first input of the op's program, and the checks that are its own. `outputs`
// stand for those of that program.
Type clock_type(const Array& memory);
void verify_flow(const Call& call, Arrays outputs);

Leaves solve_system(const OdeSystem& system, const Array& y, const Array& memory,
                    const OdeOptions& options);

// The system of a call. The first input of its program, the clock, is s alone, or one vector of s,
// the guard and the modes. The outputs are the parts in order, with a flag for each that is absent.
class OdeFlow {
 public:
  static constexpr std::size_t first_constant = 2;

  explicit OdeFlow(const Call& call);

  const OdeOptions& options() const { return options_; }
  Arrays constants() const { return constants_; }
  bool has(OdePart part) const;
  // The length of the equation's own state.
  std::int64_t own_size() const;
  int order(const OdePoint& at) const;

  Array operator()(OdePart part, const OdePoint& at) const;
  OdeParts all_parts(const OdePoint& at) const;
  // The derivative of a part along tangents of s, y and the constants, of which any may be absent.
  Array change(OdePart part, const OdePoint& at, Arrays tangents) const;

 private:
  Array evaluate(OdePart part, const OdePoint& at, Arrays constants) const;

  const Program& program_;
  Arrays constants_;
  OdeOptions options_;
};

// The derivatives of the results of `f` along the tangents, written out where they are zero.
Leaves directional_derivative(const std::function<Leaves(Arrays)>& f, Arrays at, Arrays tangents);
// The first and second derivatives of `f`, a function of a scalar, at zero.
std::pair<Array, Array> slope_and_curvature(const std::function<Array(const Array&)>& f);
// The first h > 0 at which room + slope h + curvature h^2 / 2 is zero, or else infinity or NaN.
Array time_to_zero(const Array& room, const Array& slope, const Array& curvature);
// The element of a vector at a position that is held as a real number.
Array element_at(const Array& vector, const Array& position);

// Whether the op can have a finite value and an infinite slope.
inline bool may_be_singular(Op op) {
  return op == Op::sqrt || op == Op::pow || op == Op::log || op == Op::log1p ||
         info(op).family == OpFamily::special || info(op).family == OpFamily::incomplete;
}

}  // namespace tracery::detail::inline core
