#include "ode/integrate.h"

#include <tracery/core/ops.h>

#include <cmath>
#include <optional>
#include <utility>

#include "core/control.h"
#include "ode/dormand_prince.h"
#include "ode/events.h"
#include "ode/rosenbrock.h"
#include "ode/tolerance.h"

namespace tracery::detail::inline core {
namespace {

// What the loop carries.
struct Progress {
  Array goes_on;
  Array s;
  Array y;
  Array rate;
  Array proposed;  // the step that the error allows
  Array is_stiff;
  Array evidence;  // for the other method, from 0 to 1
  // The rest has values only with switches.
  Array modes{};
  Array guard{};    // the one that must be crossed next, or -1
  Array retry{};    // a bound on the step after an overshoot
  Array crossed{};  // how many turns of the loop were switches

  OdePoint point() const { return {s, y, modes, guard}; }

  Leaves leaves() const {
    if (!modes.has_value()) return {goes_on, s, y, rate, proposed, is_stiff, evidence};
    return {goes_on, s, y, rate, proposed, is_stiff, evidence, modes, guard, retry, crossed};
  }
  static Progress from(Leaves in) {
    in.resize(11);
    return {in[0], in[1], in[2], in[3], in[4], in[5], in[6], in[7], in[8], in[9], in[10]};
  }
};

class Solver {
 public:
  explicit Solver(const Call& call, StepSlopes slopes = {})
      : flow_(call), own_size_(flow_.own_size()), slopes_(std::move(slopes)) {
    if (own_size_ < call[0].size() &&
        contains_op(*call.attributes.programs()[0], may_be_singular)) {
      singular_ = arange(call[0].size()) >= own_size_;
    }
  }

  Leaves solve(const Array& y, const OdeMemory& memory) const {
    const Array is_stiff = memory.step < 0.0;
    const Array goes_on =
        all(isfinite(y.slice(0, own_size_))) && !(slopes_ ? is_stiff : Array(false));
    Progress start{goes_on, 0.0, y, {}, abs(memory.step), is_stiff, 0.0, memory.modes};
    start.rate = flow_(&OdeParts::rate, {0.0, slopes_ ? stop_gradient(y) : y, memory.modes, 0.0});
    start.guard = -1.0;
    start.retry = INFINITY;
    start.crossed = 0;

    Loop loop(0);
    Leaves carries;
    for (const Array& first : start.leaves()) carries.push_back(loop.carry(first));
    const Progress last =
        Progress::from(loop.finish_while(turn(Progress::from(carries), loop.position())));
    const Array step = where(last.is_stiff, -last.proposed, last.proposed);
    return {where(last.s == 1.0, last.y, NAN), OdeMemory{step, last.modes}.pack()};
  }

 private:
  Leaves turn(const Progress& now, const Array& turns) const {
    if (slopes_) return step_with_slopes(now, turns).leaves();
    if (!now.modes.has_value()) return step(now, turns, std::nullopt).leaves();
    const std::optional<Outlook> outlook(std::in_place, flow_, now.point(), now.rate);
    return choose_branch(outlook->is_due(), [&](bool due) {
      return (due ? cross(now, *outlook) : step(now, turns - now.crossed, outlook)).leaves();
    });
  }

  Progress step_with_slopes(Progress now, const Array& steps) const {
    const Array y = std::exchange(now.y, stop_gradient(now.y));
    Progress next = step(now, steps, std::nullopt);
    next.y = slopes_({now.s, y}, {next.s, next.y});
    next.goes_on = next.goes_on && !next.is_stiff;
    return next;
  }

  Progress cross(const Progress& now, const Outlook& outlook) const {
    const OdePoint after = outlook.cross();
    return {.goes_on = now.crossed < flow_.options().max_steps,
            .s = after.s,
            .y = after.y,
            .rate = flow_(&OdeParts::rate, after),
            .proposed = now.proposed,
            .is_stiff = now.is_stiff,
            .evidence = now.evidence,
            .modes = after.modes,
            .guard = -1.0,
            .retry = INFINITY,
            .crossed = now.crossed + 1};
  }

  Progress step(const Progress& now, const Array& steps,
                const std::optional<Outlook>& outlook) const {
    const OdePoint from{now.s, now.y, now.modes, -1.0};
    const Array left = 1.0 - now.s;
    Array horizon = left;
    if (flow_.has(&OdeParts::longest_step)) {
      horizon = minimum(horizon, flow_(&OdeParts::longest_step, from));
    }
    if (outlook) horizon = minimum(horizon, minimum(outlook->clear_distance(), now.retry));
    const Array size = minimum(now.proposed, horizon);

    const auto point = [&](const Array& s, const Array& y) {
      return OdePoint{outlook ? minimum(s, outlook->last_time()) : s, y, now.modes, from.guard};
    };
    const StepProblem problem{
        [&](const Array& s, const Array& y) { return flow_(&OdeParts::rate, point(s, y)); },
        [&](const Array& rate) { return unless_singular(!isfinite(rate), 0.0, rate); },
        outlook.has_value(), own_size_, flow_.order(from)};
    const TrialStep trial = try_step(problem, now, size);
    const OdePoint to = point(now.s + size, trial.next);
    const Array ratios = unless_singular(
        !isfinite(now.y), 0.0,
        error_ratios(flow_, from, to, problem.counted(now.rate), trial, size, horizon));
    // Next to a singular point, s is too coarse for the sensitivities; the state alone decides.
    const Array shortest = 1e-15 * now.s + 1e-200;
    const Array error = max(unless_singular(size <= 8.0 * shortest, 0.0, ratios));

    Progress next = now;
    const Array accurate = error <= 1.0;
    Array accepted = accurate;
    if (outlook) {
      const Overshoot overshoot = outlook->overshoot(to, size);
      accepted = accurate && !overshoot.happened;
      next.retry = where(accurate && overshoot.happened, overshoot.shorter_step, INFINITY);
      next.guard = where(accurate, overshoot.guard, -1.0);
    }
    next.s = where(accepted, where(size >= left, 1.0, now.s + size), now.s);
    // A rate that is infinite at one point can be integrated, but not one that stays so.
    const Array lost = !isfinite(now.rate) && !isfinite(trial.last_rate);
    next.y = where(accepted, unless_singular(lost, NAN, trial.next), now.y);
    next.rate = where(accepted, trial.last_rate, now.rate);
    // A step that was cut short says little about the size that the next one can have.
    const Array resized = resized_step(size, error, where(now.is_stiff, 4.0, 5.0));
    next.proposed = where(accurate && size < now.proposed, maximum(resized, now.proposed), resized);
    next.goes_on = next.s < 1.0 && steps + 1 < flow_.options().max_steps &&
                   next.proposed > where(isfinite(error), shortest, 1e-16);
    if (own_size_ <= most_stiff_states) choose_method(next, trial.is_stiff);
    return next;
  }

  TrialStep try_step(const StepProblem& problem, const Progress& now, const Array& size) const {
    if (slopes_ || own_size_ > most_stiff_states)
      return dormand_prince(problem, now.s, now.y, now.rate, size);
    const Leaves found = choose_branch(now.is_stiff, [&](bool is_stiff) {
      const TrialStep trial = is_stiff ? rosenbrock(problem, now.s, now.y, size)
                                       : dormand_prince(problem, now.s, now.y, now.rate, size);
      return Leaves{trial.next, trial.error, trial.last_rate, trial.is_stiff};
    });
    return {found[0], found[1], found[2], found[3]};
  }

  // The implicit method gets a few steps to show that it gains. The explicit one works several
  // times as long before it gives way, so a trial that fails costs little.
  void choose_method(Progress& next, const Array& step_was_stiff) const {
    const Array weight = where(next.is_stiff, 1.0 / 4, 1 / (16 * rosenbrock_cost(own_size_)));
    // Under a tight tolerance, stiffness can keep the steps short of showing it. So any long run
    // gets a trial.
    const Array otherwise = slopes_ ? Array(-0.25) : where(next.is_stiff, -0.25, 1.0 / 32);
    const Array evidence =
        next.evidence + weight * where(step_was_stiff != next.is_stiff, 1.0, otherwise);
    next.is_stiff = next.is_stiff != (evidence >= 1.0);
    next.evidence = where(evidence > 0.0 && evidence < 1.0, evidence, 0.0);
  }

  // `x`, but `instead` for those sensitivities at a singular point for which the condition holds.
  Array unless_singular(const Array& condition, double instead, const Array& x) const {
    return singular_.has_value() ? where(singular_ && condition, instead, x) : x;
  }

  OdeFlow flow_;
  std::int64_t own_size_;
  StepSlopes slopes_;
  Array singular_;  // which elements may have an infinite rate; no value if none can
};

}  // namespace

Array solve_by_steps(const Call& call, const StepSlopes& slopes) {
  Leaves fixed;
  fixed.reserve(call.operands.size());
  for (const Array& operand : call.operands) fixed.push_back(stop_gradient(operand));
  return Solver({call.op, fixed, call.attributes}, slopes)
      .solve(call[0], OdeMemory::unpack(fixed[1]))[0];
}

Leaves solve_flow(const Call& call, const Runner& runner) {
  const auto solve = [&](Arrays operands) {
    return Solver({call.op, operands, call.attributes})
        .solve(operands[0], OdeMemory::unpack(operands[1]));
  };
  if (all_concrete(call.operands)) return solve(call.operands);
  // The solver takes derivatives of the program, so the runner gets it only afterwards.
  std::vector<Type> types;
  for (const Array& operand : call.operands) types.push_back(type_of(operand));
  const Closure loop = stage_function(types, solve);
  return runner.run(*loop.program, joined(call.operands, loop.captures), {true, true});
}

}  // namespace tracery::detail::inline core
