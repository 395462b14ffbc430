// A staged function: a flat list of equations in SSA form, with nested programs for control flow.
// Also which of its values depend on which, looking through those.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/op.h"
#include "core/origin.h"
#include "core/storage.h"

namespace tracery::detail::inline core {

using Arrays = std::span<const Array>;
using Leaves = std::vector<Array>;
using Flags = std::vector<bool>;

struct Equation {
  Op op{};
  std::vector<ValueId> operands;
  Attributes attributes;
  std::vector<ValueId> results;
  Origin origin;
};

struct Program {
  std::vector<Type> types;  // of each value
  std::vector<ValueId> inputs;
  std::vector<Equation> equations;
  std::vector<ValueId> outputs;
};

// A program whose last inputs are arrays that it captured while it was staged.
struct Closure {
  std::shared_ptr<const Program> program;
  Leaves captures;
};

// An op about to be applied.
struct Call {
  Op op;
  Arrays operands;
  const Attributes& attributes;

  const Array& operator[](std::size_t index) const { return operands[index]; }
  template <class Struct>
  Struct get() const {
    return attributes.as<Struct>();
  }
};

// The verifier. Each throws an Error that says what is wrong.
// Of one op: the number and types of its operands, its attributes, and the inputs and outputs of
// its nested programs. Returns the types of its results. It reads no element.
std::vector<Type> verify(const Call& call);
// Of every equation, nested ones included, and that each value is defined once, before its uses.
void verify(const Program& program);

// For each value, how often it is an operand or an output.
std::vector<int> count_uses(const Program& program);
// Nested programs included.
std::size_t count_equations(const Program& program);
bool contains_op(const Program& program, bool (*matches)(Op));
// The most elements that any value computed by the program has.
std::int64_t widest_value(const Program& program);

// What is followed from inputs to outputs.
enum class Dependence { value, derivative };

// For each value, whether a target needs it. The search stops at values flagged in `given`.
Flags needed_values(const Program& program, std::span<const ValueId> targets,
                    const Flags& given = {});
Flags needed_inputs(const Program& program, const Flags& wanted_outputs);

// For each value, whether it depends on a marked input.
Flags dependent_values(const Program& program, const Flags& marked_inputs, Dependence dependence);
Flags dependent_outputs(const Program& program, const Flags& marked_inputs, Dependence dependence);

bool any_of(const Flags& flags);
Flags having_values(Arrays arrays);
std::vector<ValueId> selected(const std::vector<ValueId>& ids, const Flags& flags);

// The same two questions of one op with nested programs.
Flags needed_operands(Op op, const Attributes& attributes, const Flags& wanted_results);
Flags dependent_results(Op op, const Attributes& attributes, const Flags& marked_operands,
                        Dependence dependence);

template <class T>
std::vector<T> pick(const std::vector<T>& by_value, std::span<const ValueId> ids) {
  std::vector<T> picked;
  picked.reserve(ids.size());
  for (const ValueId id : ids) picked.push_back(by_value[id]);
  return picked;
}

template <class Front, class Back>
std::vector<typename Front::value_type> joined(const Front& front, const Back& back) {
  std::vector<typename Front::value_type> both(front.begin(), front.end());
  both.insert(both.end(), back.begin(), back.end());
  return both;
}

template <class List>
std::vector<typename List::value_type> part(const List& list, std::size_t begin, std::size_t end) {
  return {list.begin() + begin, list.begin() + end};
}

}  // namespace tracery::detail::inline core
