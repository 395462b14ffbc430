#include "ode/sensitivities.h"

#include <tracery/core/ops.h>

#include <cmath>

#include "core/control.h"
#include "core/interpreter.h"
#include "ode/flow.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

// A sensitivity is negligible once the state's relative change is this share of its cause's.
constexpr double negligible_share = 1e-3;

// For each direction, the least relative change that it makes to an operand, or else zero.
Array least_relative_change(const Call& call, const Leaves& directions, std::int64_t count) {
  Array least = full({count}, INFINITY);
  for (std::size_t k = 0; k < directions.size(); ++k) {
    if (!directions[k].has_value() || call[k].size() == 0) continue;
    const Array ratios = reshape(abs(directions[k] / call[k]), {count, call[k].size()});
    least = minimum(least, min(where(ratios > 0.0, ratios, INFINITY), 1));
  }
  return stop_gradient(where(isinf(least), 0.0, least));
}

// Sensitivities that are sensitivities already have the product of both bounds.
Array negligible_changes(const Array& inner, const Array& added) {
  if (!inner.has_value()) return added;
  const Array products = outer(added, concatenate({ones({1}), inner}));
  return concatenate({inner, reshape(products, {products.size()})});
}

Array finite_or_zero(const Array& x) { return where(isfinite(x), x, 0.0); }

// A tangent of zero annihilates a slope that is not finite. Without a singular point, such a slope
// comes with a value that is not finite. That either ends the step, or meets an op which levels off
// and drops its tangent. So plain products will do, and they fuse with the sums.
class Unguarded final : public Runner {
 public:
  static bool suits(const Program& rate) {
    return !contains_op(rate, [](Op op) {
      return may_be_singular(op) || op == Op::guarded_multiply || is_control(op) ||
             info(op).family == OpFamily::factorisation;
    });
  }

 private:
  Array on_op(const Call& call) const override {
    return call.op == Op::guarded_multiply ? call[0] * call[1] : apply_op(call);
  }
};

Array change_of_rate(const Call& call, const OdePoint& at, const Leaves& tangents) {
  const OdeFlow flow(call);
  if (at.modes.has_value() || !Unguarded::suits(*call.attributes.programs()[0]))
    return flow.change(&OdeParts::rate, at, tangents);
  const Closure change =
      stage_function(std::vector{type_of(at.y), type_of(tangents[1])}, [&](Arrays in) {
        Leaves given = tangents;
        given[1] = in[1];
        return Leaves{flow.change(&OdeParts::rate, {at.s, in[0]}, given)};
      });
  return Unguarded().run(*change.program, joined(Leaves{at.y, tangents[1]}, change.captures),
                         {true})[0];
}

// The saltation rule. A change moves the switch by a delay, during which the state has the rate
// from before the switch in the place of that from after it.
class Saltation {
 public:
  Saltation(const OdeFlow& flow, const OdePoint& at, const OdeParts& parts)
      : flow_(flow),
        at_(at),
        state_(parts.jump.has_value() ? parts.jump : at.y),
        before_(finite_or_zero(parts.rate)),
        after_(finite_or_zero(flow(&OdeParts::rate, {at.s, state_, parts.next_modes, at.guard}))),
        approach_(guard_change(Leaves{1.0, before_})) {}

  const Array& state() const { return state_; }

  // The tangent of the state after the switch, from those of s, y and the constants before it.
  Array change(Leaves tangents) const {
    const Array quotient = -guard_change(tangents) / approach_;
    const Array delay = where(approach_ != 0.0 && isfinite(quotient), quotient, 0.0);
    if (!flow_.has(&OdeParts::jump)) return tangents[1] + (before_ - after_) * delay;
    tangents[0] = delay;
    tangents[1] += before_ * delay;
    return flow_.change(&OdeParts::jump, at_, tangents) - after_ * delay;
  }

 private:
  Array guard_change(Arrays tangents) const {
    return element_at(flow_.change(&OdeParts::guards, at_, tangents), at_.guard);
  }

  const OdeFlow& flow_;
  const OdePoint& at_;
  Array state_, before_, after_, approach_;
};

}  // namespace

std::pair<Leaves, std::int64_t> unit_directions(const Call& call, const Flags& active) {
  std::int64_t count = 0;
  for (std::size_t k = 0; k < active.size(); ++k) count += active[k] ? call[k].size() : 0;
  const Array basis = eye(count);
  Leaves directions(active.size());
  for (std::int64_t k = 0, start = 0; k < std::ssize(active); ++k) {
    if (!active[k]) continue;
    directions[k] = reshape(slice(basis, {start, start + call[k].size(), 1, 1}),
                            Shape{count} + call[k].shape());
    start += call[k].size();
  }
  return {directions, count};
}

// A state that rests at a singular point has an infinite sensitivity to its own value. That must
// harm neither a result that ignores the state, nor a parameter that does not move it.
Leaves slopes_from_directions(const Call& call, const Flags& active, const Array& rows,
                              const Array& cotangent) {
  const Array counted = where(cotangent == 0.0 && !isfinite(rows), 0.0, rows);
  const Array slopes = sum(guarded_multiply(counted, cotangent), Axes::last(rows.rank() - 1));
  Leaves found;
  for (std::int64_t k = 0, start = 0; k < std::ssize(active); ++k) {
    if (!active[k]) continue;
    found.push_back(reshape(slopes.slice(start, start + call[k].size()), call[k].shape()));
    start += call[k].size();
  }
  return found;
}

void add_slopes(const Flags& active, Arrays slopes, const Cotangent& cotangent, Adjoints& into) {
  for (std::size_t k = 0, next = 0; k < active.size(); ++k) {
    if (active[k]) into.add(k, cotangent.with(slopes[next++]));
  }
}

Leaves flow_with_sensitivities(const Call& call, const Leaves& directions, std::int64_t count) {
  const OdeFlow flow(call);
  const std::int64_t size = call[0].size();
  const auto rows_of = [&](const Array& y) {
    return reshape(y.slice(size, y.size()), {count, size});
  };
  const auto with_rows = [&](const Array& y, const Array& rows) {
    return concatenate({y, reshape(rows, {count * size})});
  };
  const Array negligible = negligible_share * least_relative_change(call, directions, count);

  const auto system = [&](const OdePoint& whole) {
    const auto in_each_direction = [&](const std::function<Array(const Leaves&)>& change) {
      const Array rows = rows_of(whole.y);
      Loop each(count);
      Leaves tangents{{}, each.element(rows)};
      for (const Array& direction : Arrays(directions).subspan(OdeFlow::first_constant)) {
        tangents.push_back(direction.has_value() ? each.element(direction) : direction);
      }
      return each.finish_map(Leaves{change(tangents)})[0];
    };
    const OdePoint at{whole.s, whole.y.slice(0, size), whole.modes, whole.guard};
    OdeParts parts = flow.all_parts(at);
    if (at.modes.has_value()) {
      const Saltation saltation(flow, at, parts);
      parts.jump = with_rows(saltation.state(), in_each_direction([&](const Leaves& tangents) {
                               return saltation.change(tangents);
                             }));
    }
    if (!parts.own_rate.has_value()) parts.own_rate = parts.rate;
    parts.order = flow.order(at) + 1.0;
    parts.negligible = negligible_changes(parts.negligible, negligible);
    parts.rate = with_rows(parts.rate, in_each_direction([&](const Leaves& tangents) {
                             return change_of_rate(call, at, tangents);
                           }));
    return parts;
  };
  const Array start = with_rows(call[0], or_zeros(directions[0], {count, size}));
  const Leaves end = solve_system(system, start, call[1], flow.options());
  return {end[0].slice(0, size), end[1], rows_of(end[0])};
}

}  // namespace tracery::detail::inline core
