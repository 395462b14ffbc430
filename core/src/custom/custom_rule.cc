// custom_jvp and custom_vjp on flattened arguments.
#include <tracery/core/custom.h>
#include <tracery/core/ops.h>
#include <tracery/core/ravel.h>

#include "core/control.h"
#include "core/effects.h"
#include "core/internal_ops.h"
#include "custom/unused_slopes.h"

namespace tracery::detail::inline core {
namespace {

// The leaves of a result as the one value that the op has. A single leaf keeps its shape.
class PackedResult {
 public:
  explicit PackedResult(const Leaves& leaves) : raveler_(leaves), is_single_(leaves.size() == 1) {}

  Array join(const Leaves& leaves) const { return is_single_ ? leaves[0] : raveler_.join(leaves); }
  Leaves split(const Array& value) const {
    return is_single_ ? Leaves{value} : raveler_.split(value);
  }

 private:
  tree::Raveler<Array> raveler_;
  bool is_single_;
};

Leaves conforming(const char* op, const char* what, const Flat& found, const Flat& expected) {
  if (found.def != expected.def) {
    fail(op, ": the rule must give the structure of the ", what, ": ",
         tree::describe_mismatch(expected.def, found.def));
  }
  Leaves leaves;
  for (const Array& leaf : found.leaves) {
    const Shape& shape = expected.leaves[leaves.size()].shape();
    if (leaf.shape() != shape && leaf.rank() > 0) {
      fail(op, ": the rule gives shape ", leaf.shape(), " for ", what,
           to_string(found.def.paths()[leaves.size()]), ", which has shape ", shape);
    }
    leaves.push_back(broadcast_to(as_real(leaf), shape));
  }
  return leaves;
}

}  // namespace

Flat with_custom_rule(const FlatFunction& f, const Flat& x, const FlatRule& rule,
                      bool is_pullback) {
  const char* op = is_pullback ? "custom_vjp" : "custom_jvp";
  const Origin origin = current_origin();
  const StagedCall call(f, x.leaves);
  const OriginScope at_the_call(origin);
  if (call.has_effects()) fail(op, ": the function cannot have sites");
  Array others = 0.0;
  for (const Array& capture : call.closure().captures) {
    if (!capture.is_concrete() && capture.dtype() == DType::f64) others += sum(capture);
  }

  std::vector<ValueId> reals;
  Leaves fixed;
  for (const Array& leaf : x.leaves) {
    if (leaf.dtype() == DType::f64) reals.push_back(static_cast<ValueId>(fixed.size()));
    fixed.push_back(stop_gradient(leaf));
  }
  Flat y{run(*call.closure().program, joined(fixed, call.closure().captures)), call.result_def()};
  if (y.leaves.empty()) fail(op, ": the function returns no array");
  for (Array& leaf : y.leaves) leaf = as_real(leaf);
  const PackedResult packed(y.leaves);

  const auto with_reals = [&](Leaves leaves, Arrays given) {
    assign(leaves, reals, Leaves(given.begin(), given.end()));
    return Flat{std::move(leaves), x.def};
  };
  const auto apply = [&](Arrays arguments, const Array& value, Arrays seeds) {
    const Flat at = with_reals(x.leaves, arguments);
    const Flat result{packed.split(value), y.def};
    if (is_pullback) {
      Leaves slopes = pick(
          conforming(op, "argument", rule(at, result, {packed.split(seeds[0]), y.def}), x), reals);
      for (Array& slope : slopes) slope = unless_unused(slope, seeds[0]);
      return slopes;
    }
    Leaves still;
    for (const Array& leaf : x.leaves) still.push_back(zeros(leaf.shape()));
    return Leaves{
        packed.join(conforming(op, "result", rule(at, result, with_reals(still, seeds)), y))};
  };
  const Array value =
      with_derivative(packed.join(y.leaves), pick(x.leaves, reals), {is_pullback, apply}, others);
  return {packed.split(value), y.def};
}

}  // namespace tracery::detail::inline core
