// The rules of ode_flow. A derivative is another flow, of the state and its sensitivities, so its
// error is controlled too and it has derivatives itself. The solver's memory has none.
#include <tracery/core/ops.h>

#include "control/loop_rules.h"
#include "core/control.h"
#include "core/program.h"
#include "ode/adjoint.h"
#include "ode/flow.h"
#include "ode/sensitivities.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

constexpr std::size_t memory_operand = 1;

class OdeRules final : public ControlPrimitive {
  std::vector<Type> types(const Call& call) const override {
    return {type_of(call[0]), type_of(call[1])};
  }
  Leaves evaluate(const Call& call) const override { return solve_flow(call, Runner()); }

  Flags needed_operands(const Attributes& attributes, Flags) const override {
    return Flags(attributes.programs()[0]->inputs.size(), true);
  }
  Flags dependent_results(const Attributes&, Flags marked, Dependence dependence) const override {
    return {any_of(marked), any_of(marked) && dependence == Dependence::value};
  }
  Leaves restage(const Call& call, const Flags&, const Runner& runner) const override {
    const Program& program = *call.attributes.programs()[0];
    const auto body = [&](const Array& clock, const Array& y) {
      const Arrays constants = call.operands.subspan(OdeFlow::first_constant);
      return runner.run(program, joined(Leaves{clock, y}, constants),
                        Flags(program.outputs.size(), true));
    };
    return ode_flow(body, call[0], call[1], ode_options(call.attributes));
  }

  std::pair<Leaves, Leaves> jvp(const Call& call, Arrays tangents) const override {
    Leaves direction;
    for (const Array& tangent : tangents) {
      direction.push_back(tangent.has_value() ? expand_dims(tangent, 0) : tangent);
    }
    const Leaves end = flow_with_sensitivities(call, direction, 1);
    return {{end[0], end[1]}, {end[2][0], {}}};
  }

  // One direction for each number that is wanted, unless they are many.
  void vjp(const Call& call, Arrays, std::span<const Cotangent> cotangents,
           Adjoints& into) const override {
    Flags active = into.wanted();
    active[memory_operand] = false;
    const auto [directions, count] = unit_directions(call, active);
    const Array& seed = cotangents[0].value;
    if (count == 0 || !seed.has_value()) return;
    const auto forwards = [&, &directions = directions, count = count] {
      return slopes_from_directions(call, active,
                                    flow_with_sensitivities(call, directions, count)[2], seed);
    };
    if (!adjoint_pays(call.attributes, type_of(call[memory_operand]), count))
      return add_slopes(active, forwards(), cotangents[0], into);
    const Leaves backwards = pull_back_by_adjoint(call, active, seed);
    const auto slopes = [&](bool has_succeeded) {
      return has_succeeded ? part(backwards, 1, backwards.size()) : forwards();
    };
    add_slopes(active, choose_branch(backwards[0], slopes), cotangents[0], into);
  }

  std::vector<Batched> batch(const Call& call, const Flags& batched,
                             std::int64_t size) const override {
    return one_member_at_a_time(call, batched, size);
  }
};

}  // namespace

const ControlPrimitive& ode_rules() {
  static const OdeRules rules;
  return rules;
}

}  // namespace tracery::detail::inline core
