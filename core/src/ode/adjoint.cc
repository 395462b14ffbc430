// Solving the state backwards over a whole interval would be unstable. Over one explicit step it is
// not, so each step starts again from the state of the way forward, which the loop's own reverse
// mode brings back.
#include "ode/adjoint.h"

#include <tracery/core/ops.h>
#include <tracery/core/ravel.h>

#include <cmath>

#include "ode/dormand_prince.h"
#include "ode/integrate.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

constexpr std::int64_t fewest_directions = 32;

// The state, its cotangent and those of the active constants, as one vector.
class AdjointSystem {
 public:
  // `operands` are the flow's, and `active` has a flag for each.
  AdjointSystem(const Attributes& attributes, Leaves operands, Flags active)
      : attributes_(attributes), operands_(std::move(operands)), active_(std::move(active)) {}

  // The cotangents of the state at `from`, and of the active constants.
  Leaves pull_back(const Array& from, const Array& to, const Array& y,
                   const Array& cotangent) const {
    Leaves parts{y, cotangent};
    for (std::size_t k = OdeFlow::first_constant; k < active_.size(); ++k) {
      if (active_[k]) parts.push_back(zeros(operands_[k].shape()));
    }
    const tree::Raveler<Array> packed(parts);
    const StepProblem problem{
        [&](const Array& s, const Array& z) { return packed.join(rates(s, packed.split(z))); },
        std::identity(), /*is_large=*/true, y.size()};
    const OdeOptions options = ode_options(attributes_);
    const double rtol = options.rtol > 0 ? options.rtol : OdeOptions().rtol;

    Loop loop(0);
    loop.carry(from < to);
    const Array s = loop.carry(to);
    const Array z = loop.carry(packed.join(parts));
    const Array proposed = loop.carry(to - from);
    const Array size = minimum(proposed, s - from);
    const TrialStep trial = dormand_prince(problem, s, z, problem.rate(s, z), -size);
    // The step suits the state, but the cotangent may move where the state is at rest.
    const auto largest_cotangent = [&](const Array& x) { return max(abs(packed.split(x)[1])); };
    const Array error =
        stop_gradient(largest_cotangent(trial.error) / (rtol * largest_cotangent(z) + 1e-280));
    const Array next_s = where(error <= 1.0, where(size >= s - from, from, s - size), s);
    const Leaves last = loop.finish_while(
        Leaves{next_s > from && isfinite(error) && loop.position() < options.max_steps, next_s,
               where(error <= 1.0, trial.next, z), resized_step(size, error)});
    const Leaves found = packed.split(where(last[1] == from, last[2], NAN));
    return part(found, 1, found.size());
  }

 private:
  Leaves rates(const Array& s, const Leaves& parts) const {
    const Program& system = *attributes_.programs()[0];
    Flags varies = active_;
    varies[0] = false;
    varies[1] = true;
    const Tape tape(system,
                    joined(Leaves{s, parts[0]}, Arrays(operands_).subspan(OdeFlow::first_constant)),
                    varies);
    std::vector<Cotangent> seeds(system.outputs.size());
    seeds[0] = {-parts[1]};
    const std::vector<Cotangent> pulled = tape.pull_back(seeds);
    Leaves found{tape.outputs()[0]};
    for (std::size_t k = 1; k < varies.size(); ++k) {
      if (varies[k]) found.push_back(or_zeros(pulled[k].value, parts[found.size()].shape()));
    }
    return found;
  }

  const Attributes& attributes_;
  Leaves operands_;
  Flags active_;
};

}  // namespace

bool adjoint_pays(const Attributes& flow, const Type& memory, std::int64_t directions) {
  const bool has_switches = !memory.shape.empty();
  return directions >= fewest_directions && !has_switches &&
         !contains_op(*flow.programs()[0], may_be_singular);
}

Leaves pull_back_by_adjoint(const Call& call, const Flags& active, const Array& cotangent) {
  std::vector<Type> types;
  std::vector<ValueId> constants;
  for (const Array& operand : call.operands) {
    if (types.size() >= OdeFlow::first_constant && active[types.size()])
      constants.push_back(static_cast<ValueId>(types.size()));
    types.push_back(type_of(operand));
  }
  const Closure solver = stage_function(types, [&](Arrays in) {
    const Leaves operands(in.begin(), in.end());
    const auto slopes = [&](const OdePoint& from, const OdePoint& to) {
      const auto rule = [&](Arrays arguments, const Array& value, Arrays seeds) {
        Leaves given = operands;
        assign(given, constants, Leaves(arguments.begin() + 1, arguments.end()));
        return AdjointSystem(call.attributes, given, active)
            .pull_back(from.s, to.s, value, seeds[0]);
      };
      return with_derivative(to.y, joined(Leaves{from.y}, pick(operands, constants)), {true, rule});
    };
    return Leaves{solve_by_steps({call.op, in, call.attributes}, slopes)};
  });
  const Tape tape(*solver.program, joined(call.operands, solver.captures),
                  joined(active, Flags(solver.captures.size())));
  const std::vector<Cotangent> pulled = tape.pull_back(std::vector{Cotangent{cotangent}});
  Leaves found{all(isfinite(tape.outputs()[0]))};
  for (std::size_t k = 0; k < active.size(); ++k) {
    if (!active[k]) continue;
    found.push_back(or_zeros(pulled[k].value, call[k].shape()));
    found[0] = found[0] && all(isfinite(found.back()));
  }
  return found;
}

}  // namespace tracery::detail::inline core
