// A scan of one number that follows h = slope * h + offset, with a slope that no step changes,
// jumps several steps at a time. The steps between do not hold up the next jump. If the slope
// changes, a longer chain of ops still shrinks to one multiply-add a step.
#include <tracery/core/ops.h>

#include <algorithm>

#include "core/control.h"
#include "core/interpreter.h"
#include "core/program.h"
#include "passes/passes.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

// A multiply-add takes as long as starting those of four steps.
constexpr std::int64_t block = 4;

struct Recurrence {
  Array slope;  // one, or one for each step
  Array offsets;
  bool guarded = false;
  bool reverse = false;

  std::int64_t length() const { return offsets.shape()[0]; }
};

// Like the two below, it gives the last value, and the value that each step receives.
Leaves step_by_step(const Recurrence& rule, const Array& init) {
  Loop loop(rule.length(), rule.reverse);
  const Array h = loop.carry(init);
  const Array slope = rule.slope.rank() == 0 ? rule.slope : loop.element(rule.slope);
  const Array kept = rule.guarded ? guarded_multiply(h, slope) : h * slope;
  return loop.finish_scan(Leaves{kept + loop.element(rule.offsets)}, Leaves{h});
}

Leaves in_whole_blocks(const Recurrence& rule, const Array& init) {
  Loop loop(rule.length() / block, rule.reverse);
  const Array offsets = loop.element(reshape(rule.offsets, {-1, block}));
  const Array first = loop.carry(init);
  Leaves received(block);
  Array from_offsets = 0.0;
  Array h = first;
  Array power = 1.0;
  for (std::int64_t step = 0; step < block; ++step) {
    const std::int64_t i = rule.reverse ? block - 1 - step : step;
    received[i] = h;
    from_offsets = step == 0 ? offsets[i] : rule.slope * from_offsets + offsets[i];
    power *= rule.slope;
    h = power * first + from_offsets;
  }
  const Leaves results = loop.finish_scan(Leaves{h}, Leaves{stack(received)});
  return {results[0], reshape(results[1], {-1})};
}

Leaves in_blocks(const Recurrence& rule, const Array& init) {
  const std::int64_t rest = rule.length() % block;
  if (rest == 0) return in_whole_blocks(rule, init);
  const std::int64_t cut = rule.reverse ? rest : rule.length() - rest;
  Recurrence front = rule;
  Recurrence back = rule;
  front.offsets = rule.offsets.slice(0, cut);
  back.offsets = rule.offsets.slice(cut, rule.length());
  const Leaves blocks = in_whole_blocks(rule.reverse ? back : front, init);
  const Leaves steps = step_by_step(rule.reverse ? front : back, blocks[0]);
  return {steps[0],
          rule.reverse ? concatenate({steps[1], blocks[1]}) : concatenate({blocks[1], steps[1]})};
}

class LinearScan {
 public:
  explicit LinearScan(const Call& call)
      : call_(call), layout_(call.op, call.attributes), body_(layout_.body) {
    Flags marked(body_.inputs.size());
    marked[1] = true;
    on_carry_ = dependent_values(body_, marked, Dependence::value);
    std::fill_n(marked.begin(), 1 + layout_.first_constant(), true);
    on_step_ = dependent_values(body_, marked, Dependence::value);
    const Flags needed = needed_values(body_, part(body_.outputs, 0, 1));
    for (const Equation& equation : body_.equations) {
      if (any_of(pick(needed, equation.results)) && any_of(pick(on_carry_, equation.results))) {
        serial_.push_back(&equation);
      }
    }
  }

  // What else the body gives is computed for all steps at once, so it must be small and bounded.
  bool applies() const {
    return on_carry_[body_.outputs[0]] && widest_value(body_) <= 1 &&
           !contains_op(body_, is_control) &&
           std::ranges::all_of(serial_, [&](const Equation* step) { return is_linear(*step); }) &&
           (!has_changing_slope() || std::ssize(serial_) >= least_ops_for_changing_slope);
  }

  Leaves run(const Flags& wanted) const {
    const Recurrence rule = recurrence();
    const Leaves solved = has_changing_slope() ? step_by_step(rule, call_[0]) : jump(rule);
    Loop steps(layout_.length);
    Leaves values = enter(steps);
    values[body_.inputs[1]] = steps.element(solved[1]);
    const Flags stacked = part(wanted, 1, wanted.size());
    const Leaves computed = steps.finish_map(
        Runner().complete(body_, values, selected(part(body_.outputs, 1, wanted.size()), stacked)));
    Leaves results{solved[0]};
    auto next = computed.begin();
    for (const bool is_wanted : stacked) results.push_back(is_wanted ? *next++ : Array());
    return results;
  }

 private:
  struct Affine {
    Array slope;
    Array offset;  // no value for zero, whose products would not be simplified
  };

  bool is_linear(const Equation& equation) const {
    const std::vector<ValueId>& in = equation.operands;
    switch (equation.op) {
      case Op::add:
      case Op::subtract:
      case Op::negative:
        return true;
      case Op::multiply:
        return !on_carry_[in[0]] || !on_carry_[in[1]];
      case Op::guarded_multiply:
      case Op::divide:
        return !on_carry_[in[1]];
      default:
        return false;
    }
  }

  bool has_changing_slope() const {
    return std::ranges::any_of(serial_, [&](const Equation* step) {
      const bool scales =
          step->op != Op::add && step->op != Op::subtract && step->op != Op::negative;
      return scales && on_step_[step->operands[0]] && on_step_[step->operands[1]];
    });
  }

  Leaves jump(const Recurrence& rule) const {
    // Past these sizes a power of the slope leaves the range of a double before h does.
    const Array size = abs(rule.slope);
    return choose_branch(size > 1e-60 && size < 1e60, [&](bool moderate) {
      return moderate ? in_blocks(rule, call_[0]) : step_by_step(rule, call_[0]);
    });
  }

  Leaves enter(Loop& steps) const {
    Leaves inputs{steps.position(), {}};
    for (std::size_t i = 1; i < call_.operands.size(); ++i) {
      const bool is_series = i < layout_.first_constant() && call_[i].has_value();
      inputs.push_back(is_series ? steps.element(call_[i]) : call_[i]);
    }
    return environment<Array>(body_, inputs);
  }

  static Affine apply(Op op, const Affine& x, const Affine& y) {
    const auto or_zero = [](const Array& term) { return term.has_value() ? term : Array(0.0); };
    if (op == Op::negative) return {-x.slope, x.offset.has_value() ? -x.offset : Array()};
    if (op == Op::add || op == Op::subtract) {
      const bool any_offset = x.offset.has_value() || y.offset.has_value();
      return {apply_op(op, {or_zero(x.slope), or_zero(y.slope)}),
              any_offset ? apply_op(op, {or_zero(x.offset), or_zero(y.offset)}) : Array()};
    }
    if (!x.slope.has_value()) return apply(op, y, x);
    return {apply_op(op, {x.slope, y.offset}),
            x.offset.has_value() ? apply_op(op, {x.offset, y.offset}) : Array()};
  }

  Recurrence recurrence() const {
    Loop steps(layout_.length);
    Leaves values = enter(steps);
    std::vector<Affine> forms(values.size());
    forms[body_.inputs[1]] = {1.0, {}};
    const auto form = [&](ValueId id) {
      return on_carry_[id] ? forms[id] : Affine{{}, Runner().complete(body_, values, {&id, 1})[0]};
    };
    bool guarded = false;
    for (const Equation* equation : serial_) {
      guarded = guarded || equation->op == Op::guarded_multiply;
      forms[equation->results[0]] =
          apply(equation->op, form(equation->operands[0]), form(equation->operands.back()));
    }
    const auto& [slope, offset] = forms[body_.outputs[0]];
    Leaves parts{offset.has_value() ? offset : Array(0.0)};
    if (has_changing_slope()) parts.push_back(slope);
    const Leaves stacked = steps.finish_map(parts);
    return {has_changing_slope() ? stacked[1] : slope, stacked[0], guarded, layout_.reverse};
  }

  const Call& call_;
  LoopLayout layout_;
  const Program& body_;
  Flags on_carry_;
  Flags on_step_;
  std::vector<const Equation*> serial_;
};

class Blocker final : public Runner {
  Leaves on_control(const Call& call, const Flags& wanted) const override {
    if (call.op != Op::scan) return Runner::on_control(call, wanted);
    const LoopLayout layout(call.op, call.attributes);
    if (layout.carries == 1 && layout.length >= shortest_blocked_scan && call[0].has_value() &&
        needed_operands(call.op, call.attributes, wanted)[0] && type_of(call[0]) == Type{}) {
      if (const LinearScan scan(call); scan.applies()) return scan.run(wanted);
    }
    return Runner::on_control(call, wanted);
  }
};

}  // namespace

Closure block_recurrences(const Closure& closure) { return restage(closure, Blocker()); }

}  // namespace tracery::detail::inline compiler
