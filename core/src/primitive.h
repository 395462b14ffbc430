// The rules of a primitive op, and how one is applied.
#pragma once

#include <initializer_list>

#include "core/src/program.h"

namespace tracery::detail {

class Adjoints;
class Runner;
struct Cotangent;

// An array that either has a leading batch axis or is the same for the whole batch.
struct Batched {
  Array value;
  bool has_axis = false;

  Array with_axis(std::int64_t size) const;
};

// Derivative and batching rules call public ops, so that transforms compose. In lists of tangents
// and cotangents, an Array without a value stands for zero.
class Primitive {
 public:
  virtual ~Primitive() = default;

  virtual Type type(const Call& call) const = 0;
  virtual Array evaluate(const Call& call, const Type& type) const = 0;
  // A cheaper equal of a staged call, or no value.
  virtual Array simplify(const Call& /*call*/, const Type& /*type*/) const { return {}; }
  virtual Array jvp(const Call& call, const Array& result, Arrays tangents) const = 0;
  virtual void vjp(const Call& call, const Array& result, const Cotangent& cotangent,
                   Adjoints& operands) const = 0;
  // `batched` says which operands have a leading axis of `size`; the result has one.
  virtual Array batch(const Call& call, const Flags& batched, std::int64_t size) const = 0;
};

// What is followed from inputs to outputs.
enum class Dependence { value, derivative };

// An op with nested programs and any number of results.
class ControlPrimitive {
 public:
  virtual ~ControlPrimitive() = default;

  virtual std::vector<Type> types(const Call& call) const = 0;
  virtual Leaves evaluate(const Call& call) const = 0;
  virtual Flags needed_operands(const Attributes& attributes, Flags wanted_results) const = 0;
  virtual Flags dependent_results(const Attributes& attributes, Flags marked_operands,
                                  Dependence dependence) const = 0;
  // Applies the op anew for just the wanted results, its programs going through `runner`.
  virtual Leaves restage(const Call& call, const Flags& wanted, const Runner& runner) const = 0;

  virtual std::pair<Leaves, Leaves> jvp(const Call& call, Arrays tangents) const = 0;
  // The results, followed by whatever else `vjp` wants kept.
  virtual Leaves record(const Call& call) const;
  virtual void vjp(const Call& call, Arrays recorded, std::span<const Cotangent> cotangents,
                   Adjoints& operands) const = 0;
  virtual std::vector<Batched> batch(const Call& call, const Flags& batched,
                                     std::int64_t size) const = 0;
};

inline bool is_control(Op op) { return info(op).rules == nullptr; }
const Primitive& rules(Op op);
const ControlPrimitive& control_rules(Op op);
const ControlPrimitive& scan_rules();
const ControlPrimitive& while_rules();
const ControlPrimitive& cond_rules();
const ControlPrimitive& ode_rules();

// Evaluates the op if every operand is concrete, and stages it otherwise.
Array apply_op(const Call& call);
Leaves apply_control(const Call& call);
inline Array apply_op(Op op, std::initializer_list<Array> operands,
                      const Attributes& attributes = {}) {
  return apply_op({op, {operands.begin(), operands.size()}, attributes});
}

bool all_concrete(Arrays arrays);

}  // namespace tracery::detail
