// Staging loops, branches and differential equations, for rules and passes.
#pragma once

#include <tracery/core/odeint.h>

#include <cstddef>
#include <cstdint>
#include <functional>

#include "core/interpreter.h"

namespace tracery::detail::inline core {

// Stages the body of a scan, a while loop or a vmap. Whatever the body uses from outside is
// captured, so a loop is written as ordinary code between construction and `finish_*`.
class Loop {
 public:
  explicit Loop(std::int64_t length, bool reverse = false);

  const Array& position() const { return position_; }
  // The state as a step receives it.
  Array carry(const Array& init);
  // This step's row. A series that is too short is padded with zeros.
  Array element(const Array& series);

  // The last carries, then the stacked outputs.
  Leaves finish_scan(Arrays next_carries, Arrays outputs);
  // Repeats while the first carry is true.
  Leaves finish_while(Arrays next_carries);
  // Computes all steps at once. There must be no carries.
  Leaves finish_map(Arrays outputs);

 private:
  Closure close(Arrays outputs);
  // The stacked form of an output that takes no loop to know, or no value.
  Array stacked_outright(const Array& output) const;

  std::int64_t length_;
  bool reverse_;
  StageScope stage_;
  Array position_;
  Leaves inits_, carries_, series_, elements_;
};

// Whether an op takes a number of steps that only running it tells.
inline bool is_unbounded(Op op) { return op == Op::while_loop || op == Op::ode_flow; }

// The operands of a scan or while loop are its carries, series and constants. Its body takes the
// position before these, and gives the next carries and then the outputs.
struct LoopLayout {
  LoopLayout(Op op, const Attributes& attributes);

  std::size_t first_constant() const { return carries + series; }

  const Program& body;
  std::size_t carries = 0;
  std::size_t series = 0;
  std::int64_t length = 0;
  bool reverse = false;
};

// Stages a cond on `branch(true)` and `branch(false)`, whose results must have equal types.
Leaves choose_branch(const Array& predicate, const std::function<Leaves(bool side)>& branch);

// ode_flow is the solution at s = 1 of dy/ds = rate(s, y), for a vector y given at s = 0. Its
// operands are y, the solver's memory and constants; its results, y and the memory for the next
// interval.

// The op's program without its constants. OdeFlow says what the clock and the outputs hold.
using OdeBody = std::function<Leaves(const Array& clock, const Array& y)>;

Leaves ode_flow(const OdeBody& body, const Array& y, const Array& memory,
                const OdeOptions& options);
OdeOptions ode_options(const Attributes& attributes);

// The op as a while loop, which goes through the runner.
Leaves solve_flow(const Call& call, const Runner& runner);

// A rule takes the arguments, the value and then seeds. A pushforward's seeds are the tangents of
// the arguments, and it gives that of the value. A pullback's is the cotangent of the value, and it
// gives those of the arguments. Either must be linear in its seeds, and the other kind follows from
// it.
struct DerivativeRule {
  bool is_pullback = false;
  std::function<Leaves(Arrays arguments, const Array& value, Arrays seeds)> apply;
};

// `value`, with the rule's derivative in the real `arguments`. It is an error to ask for one in
// `others`, a scalar made of whatever else the value depends on.
Array with_derivative(const Array& value, Arrays arguments, const DerivativeRule& rule,
                      const Array& others = 0.0);

// The operands of custom_derivative, and the inputs of its rule.
struct RuleLayout {
  static constexpr std::size_t first_argument = 2;

  explicit RuleLayout(const Call& call);

  // With one entry for each input of the rule.
  template <class T>
  std::vector<T> inputs(const std::vector<T>& operands, const T& value,
                        const std::vector<T>& seeds) const {
    const std::size_t constants = first_argument + arguments;
    return joined(
        joined(part(operands, first_argument, constants), joined(std::vector<T>{value}, seeds)),
        part(operands, constants, operands.size()));
  }
  // Of the operands, those whose types the seeds have, and those whose types the rule gives.
  template <class T>
  std::vector<T> side(const std::vector<T>& operands, bool of_seeds) const {
    return of_seeds == is_pullback ? part(operands, 0, 1)
                                   : part(operands, first_argument, first_argument + arguments);
  }

  const Program& rule;
  std::size_t arguments;
  bool is_pullback;
};

}  // namespace tracery::detail::inline core
