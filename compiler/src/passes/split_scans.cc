#include <tracery/core/ops.h>

#include "core/control.h"
#include "core/interpreter.h"
#include "core/program.h"
#include "passes/passes.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

// What leaves a loop is stored for every step, and branches that leave it always run.
bool worth_splitting(const LoopLayout& layout) {
  constexpr std::int64_t most_elements = std::int64_t{1} << 25;
  const std::int64_t widest = widest_value(layout.body);
  return layout.length > 1 && widest <= widest_split_step &&
         layout.length <= most_elements / widest &&
         !contains_op(layout.body, [](Op op) { return is_unbounded(op) || op == Op::cond; });
}

class ScanSplit {
 public:
  ScanSplit(const Call& call, const Flags& wanted, const Runner& runner)
      : call_(call),
        layout_(call.op, call.attributes),
        body_(layout_.body),
        runner_(runner),
        looped_(part(needed_operands(call.op, call.attributes, wanted), 0, layout_.carries)),
        constant_(body_.types.size()),
        stacked_(body_.types.size()),
        results_(wanted.size()) {
    for (std::size_t i = layout_.carries; i < call.operands.size(); ++i) {
      (i < layout_.first_constant() ? stacked_ : constant_)[input(i)] = call[i];
    }
    for (std::size_t i = layout_.carries; i < wanted.size(); ++i) {
      if (wanted[i]) outputs_.push_back(i);
    }
  }

  Leaves run() {
    drop_constant_carries();
    std::vector<ValueId> targets;
    targets.reserve(outputs_.size());
    for (const std::size_t i : outputs_) targets.push_back(body_.outputs[i]);
    if (worth_splitting(layout_)) {
      while (shift_a_carry()) {
      }
      const std::vector<Total> totals = take_out_totals(targets);
      split_recurrence(targets);
      stack_at_once(targets);
      for (const auto& [carry, terms] : totals) {
        Array& total = results_[carry] = call_[carry];
        for (const auto& [op, id] : terms) total = apply_op(op, {total, sum(stacked_[id], 0)});
      }
    } else {
      stack_in_loop(targets);
    }
    for (const std::size_t i : outputs_) results_[i] = stacked_[body_.outputs[i]];
    return results_;
  }

 private:
  struct Total {
    std::size_t carry;
    std::vector<std::pair<Op, ValueId>> terms;  // added or subtracted
  };

  ValueId input(std::size_t operand) const { return body_.inputs[1 + operand]; }
  std::vector<ValueId> next_carries(const Flags& carries) const {
    return selected(part(body_.outputs, 0, layout_.carries), carries);
  }
  Flags on_looped_carries() const {
    Flags marked = joined(Flags{false}, looped_);
    marked.resize(body_.inputs.size());
    return dependent_values(body_, marked, Dependence::value);
  }

  // What is known of the body's values, as a step of `loop` sees it.
  Leaves enter(Loop& loop) const {
    Leaves values = constant_;
    values[body_.inputs[0]] = loop.position();
    for (std::size_t id = 0; id < values.size(); ++id) {
      if (stacked_[id].has_value()) values[id] = loop.element(stacked_[id]);
    }
    return values;
  }

  // Supposes that no carry ever changes, and drops the supposition for those that then do.
  void drop_constant_carries() {
    Flags fixed = looped_;
    for (bool settled = false; !settled && any_of(fixed);) {
      Loop trial(layout_.length);
      Leaves values = enter(trial);
      for (std::size_t i = 0; i < layout_.carries; ++i) {
        if (looped_[i]) values[input(i)] = fixed[i] ? call_[i] : trial.carry(call_[i]);
      }
      Runner().complete(body_, values, next_carries(fixed));
      settled = true;
      for (std::size_t i = 0; i < layout_.carries; ++i) {
        if (!fixed[i] || identical(values[body_.outputs[i]], call_[i])) continue;
        fixed[i] = settled = false;
      }
    }
    for (std::size_t i = 0; i < layout_.carries; ++i) {
      if (!fixed[i]) continue;
      results_[i] = constant_[input(i)] = call_[i];
      looped_[i] = false;
    }
  }

  // A carry that does not depend on the loop's state is its next values, one step late.
  bool shift_a_carry() {
    const Flags recurrent = on_looped_carries();
    for (std::size_t i = 0; i < layout_.carries; ++i) {
      if (!looped_[i] || recurrent[body_.outputs[i]]) continue;
      stack_at_once({body_.outputs[i]});
      const Array next = stacked_[body_.outputs[i]];
      const Array first = expand_dims(call_[i], 0);
      stacked_[input(i)] = layout_.reverse ? concatenate({next.slice(1, layout_.length), first})
                                           : concatenate({first, next.slice(0, -1)});
      results_[i] = next[layout_.reverse ? 0 : -1];
      looped_[i] = false;
      return true;
    }
    return false;
  }

  // A carry that is only added to is the sum of its terms, which become targets.
  std::vector<Total> take_out_totals(std::vector<ValueId>& targets) {
    const std::vector<int> uses = count_uses(body_);
    std::vector<Total> totals;
    for (std::size_t i = 0; i < layout_.carries; ++i) {
      if (!looped_[i] || call_[i].dtype() != DType::f64) continue;
      Total total{i, {}};
      ValueId running = input(i);
      for (const Equation& equation : body_.equations) {
        const auto& in = equation.operands;
        if (uses[running] != 1 || (equation.op != Op::add && equation.op != Op::subtract)) continue;
        if (in[0] != running && (in[1] != running || equation.op != Op::add)) continue;
        total.terms.emplace_back(equation.op, in[in[0] == running ? 1 : 0]);
        running = equation.results[0];
      }
      if (running != body_.outputs[i] || uses[running] != 1) continue;
      looped_[i] = false;
      for (const auto& term : total.terms) targets.push_back(term.second);
      totals.push_back(std::move(total));
    }
    return totals;
  }

  // Computes what the recurrence reads beforehand, then runs it, keeping what the targets need.
  void split_recurrence(const std::vector<ValueId>& targets) {
    const std::vector<ValueId> next = next_carries(looped_);
    const Flags recurrent = on_looped_carries();
    Flags serial = needed_values(body_, next);
    for (std::size_t id = 0; id < serial.size(); ++id) serial[id] = serial[id] && recurrent[id];
    for (std::size_t i = 0; i < layout_.carries; ++i) serial[input(i)] = looped_[i];

    Flags parallel = recurrent;
    parallel.flip();
    stack_at_once(boundary(next, parallel));
    stack_in_loop(boundary(targets, serial));
  }

  // The flagged values at which the way back from the targets stops.
  std::vector<ValueId> boundary(const std::vector<ValueId>& targets, const Flags& stops) const {
    const Flags reached = needed_values(body_, targets, stops);
    std::vector<ValueId> found;
    for (ValueId id = 0; id < std::ssize(reached); ++id) {
      if (reached[id] && stops[id] && id != body_.inputs[0] && !constant_[id].has_value()) {
        found.push_back(id);
      }
    }
    return found;
  }

  void stack_at_once(const std::vector<ValueId>& targets) {
    Loop steps(layout_.length);
    Leaves values = enter(steps);
    assign(stacked_, targets, steps.finish_map(runner_.complete(body_, values, targets)));
  }

  void stack_in_loop(const std::vector<ValueId>& targets) {
    Loop loop(layout_.length, layout_.reverse);
    Leaves values = enter(loop);
    for (std::size_t i = 0; i < layout_.carries; ++i) {
      if (looped_[i]) values[input(i)] = loop.carry(call_[i]);
    }
    const std::vector<ValueId> next = next_carries(looped_);
    runner_.complete(body_, values, joined(next, targets));
    const Leaves results = loop.finish_scan(pick(values, next), pick(values, targets));
    auto result = results.begin();
    for (std::size_t i = 0; i < layout_.carries; ++i) {
      if (looped_[i]) results_[i] = *result++;
    }
    for (const ValueId id : targets) stacked_[id] = *result++;
  }

  const Call& call_;
  LoopLayout layout_;
  const Program& body_;
  const Runner& runner_;
  Flags looped_;                      // the carries that still need the loop
  std::vector<std::size_t> outputs_;  // the wanted results that are stacked
  Leaves constant_;                   // by value of the body: the same at every step
  Leaves stacked_;                    // by value of the body: known for all steps
  Leaves results_;
};

class Splitter final : public Runner {
  Leaves on_control(const Call& call, const Flags& wanted) const override {
    return call.op == Op::scan ? ScanSplit(call, wanted, *this).run()
                               : Runner::on_control(call, wanted);
  }
};

}  // namespace

Closure split_scans(const Closure& closure) { return restage(closure, Splitter()); }

}  // namespace tracery::detail::inline compiler
