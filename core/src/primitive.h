// The rules of a primitive op, and how one is applied.
#pragma once

#include <initializer_list>

#include "core/interpreter.h"

namespace tracery::detail::inline core {

class Adjoints;
struct Cotangent;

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
  // `batched` says which operands have a leading axis of `size`; the result has one. By default
  // every operand gets that axis, and the attributes that count axes move up.
  virtual Array batch(const Call& call, const Flags& batched, std::int64_t size) const;
};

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
  virtual Leaves record(const Call& call, const Flags& active) const;
  virtual void vjp(const Call& call, Arrays recorded, std::span<const Cotangent> cotangents,
                   Adjoints& operands) const = 0;
  virtual std::vector<Batched> batch(const Call& call, const Flags& batched,
                                     std::int64_t size) const = 0;
};

// Each is in the file of its name, and gives null for an op that it lacks.
const Primitive* arithmetic_rules(Op op);
const Primitive* logic_rules(Op op);
const Primitive* math_rules(Op op);
const Primitive* special_rules(Op op);
const Primitive* incomplete_rules(Op op);
const Primitive* random_rules(Op op);
const Primitive* shaping_rules(Op op);
const Primitive* indexing_rules(Op op);
const Primitive* reduction_rules(Op op);
const Primitive* matmul_rules(Op op);
const Primitive* ordering_rules(Op op);
const Primitive* factorisation_rules(Op op);
const Primitive* external_rules(Op op);

const Primitive& rules(Op op);
const ControlPrimitive& control_rules(Op op);
const ControlPrimitive& scan_rules();
const ControlPrimitive& while_rules();
const ControlPrimitive& cond_rules();
const ControlPrimitive& ode_rules();
const ControlPrimitive& custom_derivative_rules();

}  // namespace tracery::detail::inline core
