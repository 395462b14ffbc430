#include "ode/flow.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "transforms/forward.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

// Saved programs hold this order.
constexpr std::array stored_parts{
    &OdeParts::rate,         &OdeParts::own_rate,   &OdeParts::negligible,
    &OdeParts::longest_step, &OdeParts::resolution, &OdeParts::guards,
    &OdeParts::next_modes,   &OdeParts::jump,       &OdeParts::order};

std::size_t position_of(OdePart part) {
  return std::ranges::find(stored_parts, part) - stored_parts.begin();
}

Leaves outputs_of(const OdeParts& parts) {
  Leaves outputs;
  for (std::size_t i = 0; i < stored_parts.size(); ++i) {
    if (!(parts.*stored_parts[i]).has_value()) continue;
    outputs.resize(i, Array(false));
    outputs.push_back(parts.*stored_parts[i]);
  }
  return outputs;
}

OdeParts parts_of(Arrays outputs) {
  OdeParts parts;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].dtype() == DType::f64) parts.*stored_parts[i] = outputs[i];
  }
  return parts;
}

Array clock_of(const OdePoint& at) {
  return at.modes.has_value() ? concatenate({stack({at.s, at.guard}), at.modes}) : at.s;
}

OdePoint point_of(const Array& clock, const Array& y) {
  if (clock.rank() == 0) return {clock, y};
  const Array discrete = stop_gradient(clock);
  return {clock[0], y, discrete.slice(2, clock.size()), discrete[1]};
}

bool fit_together(Arrays outputs, const Array& y, std::int64_t modes) {
  if (outputs.size() > stored_parts.size()) return false;
  const OdeParts parts = parts_of(outputs);
  const auto is = [](const Array& part, bool present, const Shape& shape) {
    return present ? part.has_value() && part.shape() == shape : !part.has_value();
  };
  const bool has_rows = parts.own_rate.has_value();
  const std::int64_t own = has_rows ? parts.own_rate.size() : y.size();
  return own > 0 && y.size() % own == 0 && (own < y.size()) == has_rows &&
         is(parts.rate, true, y.shape()) && is(parts.own_rate, has_rows, {own}) &&
         is(parts.order, has_rows, {}) && is(parts.negligible, has_rows, {y.size() / own - 1}) &&
         is(parts.longest_step, parts.longest_step.has_value(), {}) &&
         is(parts.resolution, modes > 0, {}) && is(parts.guards, modes > 0, {2 * modes}) &&
         is(parts.next_modes, modes > 0, {modes}) &&
         is(parts.jump, modes > 0 && parts.jump.has_value(), y.shape());
}

}  // namespace

OdeMemory OdeMemory::unpack(const Array& packed) {
  if (packed.rank() == 0) return {packed};
  return {packed[0], packed.slice(1, packed.size())};
}

Array OdeMemory::pack() const {
  return modes.has_value() ? concatenate({expand_dims(step, 0), modes}) : step;
}

Type clock_type(const Array& memory) {
  return {DType::f64, memory.rank() > 0 ? Shape{1 + memory.size()} : Shape()};
}

void verify_flow(const Call& call, Arrays outputs) {
  const Array& y = call[0];
  const Array& memory = call[1];
  const std::int64_t modes = memory.size() - 1;
  if (y.dtype() != DType::f64 || y.rank() != 1 || y.size() == 0 || memory.dtype() != DType::f64 ||
      memory.size() == 0 || memory.rank() != (modes > 0 ? 1 : 0)) {
    fail("it needs a real vector and a step size");
  }
  const OdeOptions options = ode_options(call.attributes);
  if (!(options.rtol >= 0 && options.atol >= 0 && options.max_steps > 0)) {
    fail("it needs tolerances and a number of steps");
  }
  if (!fit_together(outputs, y, modes)) fail("the state and its rate do not agree in type");
}

Leaves ode_flow(const OdeBody& body, const Array& y, const Array& memory,
                const OdeOptions& options) {
  const Closure staged = stage_function(std::vector{clock_type(memory), type_of(y)},
                                        [&](Arrays in) { return body(in[0], in[1]); });
  return apply_control({Op::ode_flow, joined(Leaves{y, memory}, staged.captures),
                        attr::Flow{options.rtol, options.atol, options.max_steps, staged.program}});
}

Leaves solve_system(const OdeSystem& system, const Array& y, const Array& memory,
                    const OdeOptions& options) {
  const auto body = [&](const Array& clock, const Array& state) {
    return outputs_of(system(point_of(clock, state)));
  };
  return ode_flow(body, y, memory, options);
}

OdeOptions ode_options(const Attributes& attributes) {
  const auto flow = attributes.as<attr::Flow>();
  return {flow.rtol, flow.atol, flow.max_steps};
}

OdeFlow::OdeFlow(const Call& call)
    : program_(*call.attributes.programs()[0]),
      constants_(call.operands.subspan(first_constant)),
      options_(ode_options(call.attributes)) {}

bool OdeFlow::has(OdePart part) const {
  const std::size_t position = position_of(part);
  return position < program_.outputs.size() &&
         program_.types[program_.outputs[position]].dtype == DType::f64;
}

std::int64_t OdeFlow::own_size() const {
  const OdePart rate = has(&OdeParts::own_rate) ? &OdeParts::own_rate : &OdeParts::rate;
  return program_.types[program_.outputs[position_of(rate)]].shape.elements();
}

int OdeFlow::order(const OdePoint& at) const {
  constexpr double highest = 8;
  if (!has(&OdeParts::order)) return 0;
  const Array given = (*this)(&OdeParts::order, at);
  return given.is_concrete() && given.item() >= 1
             ? static_cast<int>(std::min(given.item(), highest))
             : 1;
}

Array OdeFlow::evaluate(OdePart part, const OdePoint& at, Arrays constants) const {
  Flags wanted(program_.outputs.size());
  wanted[position_of(part)] = true;
  const Leaves inputs = joined(Leaves{clock_of(at), at.y}, constants);
  return Runner().run(program_, inputs, wanted)[position_of(part)];
}

Array OdeFlow::operator()(OdePart part, const OdePoint& at) const {
  return evaluate(part, at, constants_);
}

OdeParts OdeFlow::all_parts(const OdePoint& at) const {
  return parts_of(run(program_, joined(Leaves{clock_of(at), at.y}, constants_)));
}

Array OdeFlow::change(OdePart part, const OdePoint& at, Arrays tangents) const {
  const auto of_inputs = [&](Arrays in) {
    return Leaves{evaluate(part, {in[0], in[1], at.modes, at.guard}, in.subspan(first_constant))};
  };
  return directional_derivative(of_inputs, joined(Leaves{at.s, at.y}, constants_), tangents)[0];
}

Leaves directional_derivative(const std::function<Leaves(Arrays)>& f, Arrays at, Arrays tangents) {
  std::vector<Type> types;
  for (const Array& argument : at) types.push_back(type_of(argument));
  const Closure staged = stage_function(types, f);
  auto [values, changes] = run_jvp(*staged.program, joined(at, staged.captures), tangents);
  for (std::size_t i = 0; i < values.size(); ++i) {
    changes[i] = or_zeros(changes[i], values[i].shape());
  }
  return changes;
}

std::pair<Array, Array> slope_and_curvature(const std::function<Array(const Array&)>& f) {
  const Leaves zero{0.0};
  const Leaves one{1.0};
  const auto slope = [&](Arrays at) {
    return directional_derivative([&](Arrays in) { return Leaves{f(in[0])}; }, at, one);
  };
  return {slope(zero)[0], directional_derivative(slope, zero, one)[0]};
}

Array time_to_zero(const Array& room, const Array& slope, const Array& curvature) {
  const Array root = sqrt(square(slope) - 2.0 * room * curvature);
  // Each form is free of cancellation where it is used.
  return where(slope < 0.0, 2.0 * room / (root - slope),
               (root + slope) / where(curvature < 0.0, -curvature, 0.0));
}

Array element_at(const Array& vector, const Array& position) {
  return sum(where(arange(vector.size()) == position, vector, 0.0));
}

}  // namespace tracery::detail::inline core
