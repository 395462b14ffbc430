#include "ode/trajectory.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <utility>

#include "core/control.h"
#include "ode/adjoint.h"
#include "ode/flow.h"
#include "ode/sensitivities.h"
#include "primitive.h"

namespace tracery::detail::inline core {
namespace {

Flags active_values(const Attributes& scan, const Flags& active) {
  const LoopLayout layout(Op::scan, scan);
  Flags inputs = joined(Flags{false}, active);
  const Flags results = dependent_results(Op::scan, scan, active, Dependence::derivative);
  for (std::size_t i = 0; i < layout.carries; ++i) inputs[1 + i] = active[i] || results[i];
  return dependent_values(layout.body, inputs, Dependence::derivative);
}

// Applies an equation, and gives its results and then their changes in `count` directions.
std::pair<Leaves, Leaves> with_changes(const Call& call, const Leaves& directions,
                                       std::int64_t count) {
  if (call.op == Op::ode_flow) {
    const Leaves end = flow_with_sensitivities(call, directions, count);
    return {{end[0], end[1]}, {end[2], {}}};
  }
  const Array result = apply_op(call);
  Loop each(count);
  Leaves tangents;
  for (const Array& rows : directions)
    tangents.push_back(rows.has_value() ? each.element(rows) : rows);
  const Array change = rules(call.op).jvp(call, result, tangents);
  return {{result},
          change.has_value() ? each.finish_map(Leaves{broadcast_to(change, result.shape())})
                             : Leaves(1)};
}

}  // namespace

bool is_trajectory(const Attributes& scan, const Flags& active) {
  const LoopLayout layout(Op::scan, scan);
  const std::vector<Equation>& equations = layout.body.equations;
  const auto flow = std::ranges::find(equations, Op::ode_flow, &Equation::op);
  if (flow == equations.end() || std::ranges::count_if(equations, is_control, &Equation::op) > 1)
    return false;
  // Near a singular point, it is the sensitivity to the state that makes the steps short enough.
  if (contains_op(*flow->attributes.programs()[0], may_be_singular)) return false;
  const Flags varies = active_values(scan, active);
  const std::vector<Type>& types = layout.body.types;
  std::int64_t of_interval = 0;
  for (const ValueId id : flow->operands)
    of_interval += varies[id] ? types[id].shape.elements() : 0;
  std::int64_t of_scan = 0;
  for (std::size_t i = 0; i < active.size(); ++i) {
    const bool is_series = i >= layout.carries && i < layout.first_constant();
    if (active[i])
      of_scan +=
          types[layout.body.inputs[1 + i]].shape.elements() * (is_series ? layout.length : 1);
  }
  return of_scan <= of_interval &&
         !adjoint_pays(flow->attributes, types[flow->operands[1]], of_scan);
}

std::vector<const Equation*> trajectories_in(const Attributes& scan, const Flags& active) {
  const LoopLayout layout(Op::scan, scan);
  std::vector<const Equation*> found;
  if (layout.carries > 0 || !contains_op(layout.body, is_unbounded)) return found;
  const Flags varies = active_values(scan, active);
  for (const Equation& equation : layout.body.equations) {
    if (equation.op == Op::scan && any_of(pick(varies, equation.results)) &&
        is_trajectory(equation.attributes, pick(varies, equation.operands)))
      found.push_back(&equation);
  }
  return found;
}

Leaves record_trajectory(const Call& scan, const Flags& active) {
  const LoopLayout layout(scan.op, scan.attributes);
  const Program& body = layout.body;
  const Flags varies = active_values(scan.attributes, active);
  const auto [seeds, count] = unit_directions(scan, active);
  const auto or_none = [&, count = count](const Array& rows, ValueId id) {
    return or_zeros(rows, Shape{count} + body.types[id].shape);
  };

  Loop loop(layout.length, layout.reverse);
  Leaves values(body.types.size());
  Leaves changes(body.types.size());
  values[body.inputs[0]] = loop.position();
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const bool is_series = i >= layout.carries && i < layout.first_constant();
    values[body.inputs[1 + i]] = i < layout.carries ? loop.carry(scan[i])
                                 : is_series        ? loop.element(scan[i])
                                                    : scan[i];
    changes[body.inputs[1 + i]] =
        is_series && active[i] ? loop.element(swapaxes(seeds[i], 0, 1)) : seeds[i];
  }
  std::vector<ValueId> carried;
  for (std::size_t i = 0; i < layout.carries; ++i) {
    const ValueId id = body.inputs[1 + i];
    if (!varies[id]) continue;
    changes[id] = loop.carry(or_none(seeds[i], id));
    carried.push_back(body.outputs[i]);
  }
  for (const Equation& equation : body.equations) {
    const OriginScope origin(equation.origin);
    const Leaves operands = pick(values, equation.operands);
    const Call call{equation.op, operands, equation.attributes};
    const Leaves directions = pick(changes, equation.operands);
    if (varies[equation.results[0]] && any_of(having_values(directions))) {
      const auto [results, changed] = with_changes(call, directions, count);
      assign(values, equation.results, results);
      assign(changes, equation.results, changed);
    } else {
      assign(values, equation.results,
             is_control(call.op) ? apply_control(call) : Leaves{apply_op(call)});
    }
  }

  const std::vector<ValueId> stacked = part(body.outputs, layout.carries, body.outputs.size());
  Leaves next = pick(values, part(body.outputs, 0, layout.carries));
  Leaves outputs = pick(values, stacked);
  for (const ValueId id : carried) next.push_back(or_none(changes[id], id));
  for (const ValueId id : stacked) outputs.push_back(or_none(changes[id], id));
  const Leaves all = loop.finish_scan(next, outputs);
  Leaves recorded =
      joined(part(all, 0, layout.carries), part(all, next.size(), next.size() + stacked.size()));
  for (std::size_t i = 0, later = layout.carries; i < layout.carries; ++i)
    recorded.push_back(varies[body.inputs[1 + i]] ? all[later++] : Array());
  for (const Array& rows : Arrays(all).last(stacked.size()))
    recorded.push_back(swapaxes(rows, 0, 1));
  return recorded;
}

void pull_back_trajectory(const Call& scan, Arrays recorded, std::span<const Cotangent> cotangents,
                          Adjoints& into) {
  for (std::size_t i = 0; i < cotangents.size(); ++i) {
    const Array& rows = recorded[cotangents.size() + i];
    if (!rows.has_value() || !cotangents[i].value.has_value()) continue;
    const Flags active = into.wanted();
    add_slopes(active, slopes_from_directions(scan, active, rows, cotangents[i].value),
               cotangents[i], into);
  }
}

}  // namespace tracery::detail::inline core
