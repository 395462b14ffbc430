// The rules of ode_flow. A derivative is another flow, of the state and its sensitivities, so its
// error is controlled too and it has derivatives itself. The step size has none.
#include <tracery/core/ops.h>

#include "core/src/analysis.h"
#include "core/src/control/loop.h"
#include "core/src/control/ode.h"
#include "core/src/ops/matmul.h"
#include "core/src/transforms/forward.h"
#include "core/src/transforms/reverse.h"

namespace tracery::detail {
namespace {

constexpr std::size_t first_constant = 2;

// Follows y and its changes in several directions: row k of each entry of `directions`, one for
// each operand. Returns y, the step size, and a row of changes for each direction.
Leaves flow_with_changes(const Call& call, const Leaves& directions, std::int64_t count) {
  const Program& program = *call.attributes.programs[0];
  const std::int64_t size = call[0].size();
  const Arrays constants = call.operands.subspan(first_constant);
  const auto rate = [&](const Array& s, const Array& state) {
    const Array y = state.slice(0, size);
    const Array changes = reshape(state.slice(size, state.size()), {count, size});
    Loop each(count);
    Leaves tangents{{}, each.element(changes)};
    for (const Array& direction : Arrays(directions).subspan(first_constant)) {
      tangents.push_back(direction.has_value() ? each.element(direction) : direction);
    }
    const auto [value, change] = run_jvp(program, joined(Leaves{s, y}, constants), tangents);
    const Array rates = each.finish_map(Leaves{or_zeros(change[0], {size})})[0];
    return concatenate({value[0], reshape(rates, {count * size})});
  };
  const Array start =
      concatenate({call[0], reshape(or_zeros(directions[0], {count, size}), {count * size})});
  const Leaves end = ode_flow(rate, start, call[1], ode_options(call.attributes));
  return {end[0].slice(0, size), end[1], reshape(end[0].slice(size, start.size()), {count, size})};
}

class OdeFlow final : public ControlPrimitive {
  std::vector<Type> types(const Call& call) const override {
    return {type_of(call[0]), type_of(call[1])};
  }
  Leaves evaluate(const Call& call) const override { return integrate(call, Runner()); }

  Flags needed_operands(const Attributes& attributes, Flags) const override {
    return Flags(attributes.programs[0]->inputs.size(), true);
  }
  Flags dependent_results(const Attributes&, Flags marked, Dependence dependence) const override {
    return {any_of(marked), any_of(marked) && dependence == Dependence::value};
  }
  Leaves restage(const Call& call, const Flags&, const Runner& runner) const override {
    return ode_flow(ode_rate(call, runner), call[0], call[1], ode_options(call.attributes));
  }

  std::pair<Leaves, Leaves> jvp(const Call& call, Arrays tangents) const override {
    Leaves direction;
    for (const Array& tangent : tangents) {
      direction.push_back(tangent.has_value() ? expand_dims(tangent, 0) : tangent);
    }
    const Leaves end = flow_with_changes(call, direction, 1);
    return {{end[0], end[1]}, {end[2][0], {}}};
  }

  // One direction for each number that is wanted, so the cost grows with their count.
  void vjp(const Call& call, Arrays, std::span<const Cotangent> cotangents,
           Adjoints& into) const override {
    std::vector<std::int64_t> starts{0};
    for (std::size_t k = 0; k < call.operands.size(); ++k) {
      starts.push_back(starts.back() + (into.wants(k) ? call[k].size() : 0));
    }
    const std::int64_t count = starts.back();
    const Array basis = eye(count);
    Leaves directions(call.operands.size());
    for (std::size_t k = 0; k < directions.size(); ++k) {
      if (!into.wants(k)) continue;
      directions[k] =
          reshape(slice(basis, {starts[k], starts[k + 1], 1, 1}), Shape{count} + call[k].shape());
    }
    const Cotangent& cotangent = cotangents[0];
    const MatmulGuard guard =
        cotangent.guard == Guard::none ? MatmulGuard::none : MatmulGuard::right;
    const Array slopes = guarded_matmul(flow_with_changes(call, directions, count)[2],
                                        expand_dims(cotangent.value, 1), guard);
    for (std::size_t k = 0; k < directions.size(); ++k) {
      if (!into.wants(k)) continue;
      into.add(k, cotangent.with(reshape(slopes.slice(starts[k], starts[k + 1]), call[k].shape())));
    }
  }

  std::vector<Batched> batch(const Call& call, const Flags& batched,
                             std::int64_t size) const override {
    return one_member_at_a_time(call, batched, size);
  }
};

}  // namespace

const ControlPrimitive& ode_rules() {
  static const OdeFlow rules;
  return rules;
}

Leaves ode_flow(const OdeRate& rate, const Array& y, const Array& step, const OdeOptions& options) {
  const Closure staged = stage_function(std::vector{Type{}, type_of(y)},
                                        [&](Arrays in) { return Leaves{rate(in[0], in[1])}; });
  const Attributes attributes{{std::bit_cast<std::int64_t>(options.rtol),
                               std::bit_cast<std::int64_t>(options.atol), options.max_steps},
                              {staged.program}};
  return apply_control({Op::ode_flow, joined(Leaves{y, step}, staged.captures), attributes});
}

OdeOptions ode_options(const Attributes& attributes) {
  const auto& ints = attributes.ints;
  return {std::bit_cast<double>(ints[0]), std::bit_cast<double>(ints[1]), ints[2]};
}

OdeRate ode_rate(const Call& call, const Runner& runner) {
  return [&call, &runner](const Array& s, const Array& y) {
    return runner.run(*call.attributes.programs[0],
                      joined(Leaves{s, y}, call.operands.subspan(first_constant)), {true})[0];
  };
}

}  // namespace tracery::detail
