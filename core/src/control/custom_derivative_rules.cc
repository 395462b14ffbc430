// The rules of custom_derivative. Its rule is given the op's own result, and not the plain value,
// so derivatives of higher order go through the rule again.
#include <tracery/core/ops.h>

#include <algorithm>

#include "core/control.h"
#include "core/interpreter.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

class CustomDerivativeRules final : public ControlPrimitive {
  std::vector<Type> types(const Call& call) const override { return {type_of(call[0])}; }
  Leaves evaluate(const Call& call) const override { return {call[0]}; }

  Flags needed_operands(const Attributes& attributes, Flags /*wanted*/) const override {
    const auto [arguments, is_pullback, rule] = attributes.as<attr::Rule>();
    const std::size_t seeds = is_pullback ? 1 : arguments;
    return Flags(RuleLayout::first_argument + rule->inputs.size() - 1 - seeds, true);
  }
  Flags dependent_results(const Attributes& attributes, Flags marked,
                          Dependence dependence) const override {
    if (dependence == Dependence::derivative)
      marked.resize(RuleLayout::first_argument + attributes.as<attr::Rule>().arguments);
    return {any_of(marked)};
  }
  Leaves restage(const Call& call, const Flags& /*wanted*/,
                 const Runner& /*runner*/) const override {
    return apply_control(call);
  }

  std::pair<Leaves, Leaves> jvp(const Call& call, Arrays tangents) const override {
    if (tangents[1].has_value()) refuse_others();
    const RuleLayout layout(call);
    const Leaves result = apply_control(call);
    std::vector<Cotangent> seeds;
    for (std::size_t k = RuleLayout::first_argument;
         k < RuleLayout::first_argument + layout.arguments; ++k)
      seeds.push_back({tangents[k], Guard::always});
    return {result, apply_rule(call, result[0], seeds, !layout.is_pullback)};
  }

  void vjp(const Call& call, Arrays recorded, std::span<const Cotangent> cotangents,
           Adjoints& into) const override {
    if (into.wants(1)) refuse_others();
    const Cotangent seed{cotangents[0].value, without_last_step(cotangents[0].guard),
                         cotangents[0].steep};
    const Leaves pulled = apply_rule(call, recorded[0], {seed}, RuleLayout(call).is_pullback);
    for (std::size_t k = 0; k < pulled.size(); ++k)
      into.add(RuleLayout::first_argument + k, {pulled[k], Guard::always, seed.steep});
  }

  std::vector<Batched> batch(const Call& call, const Flags& batched,
                             std::int64_t size) const override {
    const RuleLayout layout(call);
    const std::size_t constants = RuleLayout::first_argument + layout.arguments;
    Leaves operands(call.operands.begin(), call.operands.end());
    Flags has_axis = batched;
    for (std::size_t k = 0; k < constants; ++k) {
      operands[k] = Batched{call[k], batched[k]}.with_axis(size);
      has_axis[k] = true;
    }
    const auto rule = [&](Arrays arguments, const Array& value, Arrays seeds) {
      Leaves given = operands;
      std::ranges::copy(arguments, given.begin() + RuleLayout::first_argument);
      Leaves changes;
      for (const Batched& change :
           run_batched(layout.rule, layout.inputs(given, value, Leaves(seeds.begin(), seeds.end())),
                       layout.inputs(has_axis, true, Flags(seeds.size(), true)), size))
        changes.push_back(change.with_axis(size));
      return changes;
    };
    return {{with_derivative(operands[0],
                             Arrays(operands).subspan(RuleLayout::first_argument, layout.arguments),
                             {layout.is_pullback, rule}, sum(operands[1])),
             true}};
  }

  [[noreturn]] static void refuse_others() {
    fail(
        "a function with a custom derivative uses a value that varies, such as a latent, and is "
        "not its ",
        "argument. Pass that value in the argument, so that the rule can cover it");
  }

  // Runs the rule as it is, or else its transpose, which is its gradient in the seeds.
  static Leaves apply_rule(const Call& call, const Array& result,
                           const std::vector<Cotangent>& given, bool as_it_is) {
    const RuleLayout layout(call);
    const Leaves operands(call.operands.begin(), call.operands.end());
    Leaves seeds = layout.side(operands, true);
    for (std::size_t k = 0; k < seeds.size(); ++k)
      seeds[k] = or_zeros(as_it_is ? given[k].value : Array(), seeds[k].shape());
    const Leaves inputs = layout.inputs(operands, result, seeds);
    if (as_it_is) return run(layout.rule, inputs);

    const Flags is_seed = layout.inputs(Flags(operands.size()), false, Flags(seeds.size(), true));
    const std::vector<Cotangent> pulled =
        Tape(layout.rule, inputs, is_seed, hazards_of(inputs, is_seed)).pull_back(given);
    for (std::size_t k = 0; k < seeds.size(); ++k)
      seeds[k] = pulled[layout.arguments + 1 + k].value;
    return seeds;
  }
};

}  // namespace

const ControlPrimitive& custom_derivative_rules() {
  static const CustomDerivativeRules rules;
  return rules;
}

RuleLayout::RuleLayout(const Call& call)
    : rule(*call.attributes.programs()[0]),
      arguments(call.get<attr::Rule>().arguments),
      is_pullback(call.get<attr::Rule>().is_pullback) {}

Array with_derivative(const Array& value, Arrays arguments, const DerivativeRule& rule,
                      const Array& others) {
  if (all_concrete(arguments) && others.is_concrete()) return value;
  std::vector<Type> types;
  for (const Array& argument : arguments) types.push_back(type_of(argument));
  const std::vector<Type> own{type_of(value)};
  const Closure staged =
      stage_function(joined(joined(types, own), rule.is_pullback ? own : types), [&](Arrays in) {
        return rule.apply(in.first(arguments.size()), in[arguments.size()],
                          in.subspan(arguments.size() + 1));
      });
  return apply_control(
      {Op::custom_derivative,
       joined(joined(Leaves{stop_gradient(value), others}, arguments), staged.captures),
       attr::Rule{std::ssize(arguments), rule.is_pullback, staged.program}})[0];
}

}  // namespace tracery::detail::inline core
