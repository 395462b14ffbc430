#include <tracery/core/solvers.h>
#include <tracery/core/transforms.h>

#include <cmath>

#include "core/control.h"
#include "custom/unused_slopes.h"
#include "solvers/staged_solver.h"
#include "transforms/reverse.h"

namespace tracery {
namespace detail::inline core {
namespace {

// The equations as a function from a vector to a vector.
struct System {
  Array operator()(const Array& x) const {
    return reshape(run(program, joined(Leaves{reshape(x, shape)}, constants))[0], {x.size()});
  }

  const Program& program;
  Shape shape;
  Leaves constants;
};

Array divided(const Array& y, const Array& slopes) {
  return y.size() == 1 ? y / slopes[0] : solve(slopes, y);
}

// Each turn tries one point. It halves the step if the residual has not shrunk there. Where the
// function is flat or vertical, Newton's method has no step, so a nudge is tried on either side.
Array newton(const System& f, const Array& guess, const RootOptions& options) {
  constexpr double least_share = 1e-18;
  // Where the root is zero, rounding in f may keep the steps from getting small beside x.
  constexpr double stalled_step = 1e-13;
  Loop loop(0);
  loop.carry(all(isfinite(guess)));
  const Array x = loop.carry(guess);
  const Array step = loop.carry(zeros(guess.shape()));
  const Array residual = loop.carry(INFINITY);
  const Array share = loop.carry(1.0);
  loop.carry(false);
  const Array was_nudge = loop.carry(false);

  const Array trial = x - share * step;
  const Array values = f(trial);
  const Array size = sum(abs(values));
  const Array better = size < residual;
  const Array slopes = tracery::jacobian(f)(trial);
  const Array full = divided(values, slopes);
  const Array is_nudge =
      where(better, size != 0.0 && !(all(isfinite(slopes)) && all(isfinite(full))), was_nudge);
  const Array nudge = -0.1 * maximum(abs(trial), 1.0) / (1.0 + arange(guess.size()));
  const Array next_x = where(better, trial, x);
  const Array next_step =
      where(better, where(size == 0.0, 0.0, where(is_nudge, nudge, full)), step);
  const Array next_share = where(better, 1.0, where(is_nudge, -0.5, 0.5) * share);
  const Array floor = where(better, 0.0, stalled_step * maximum(max(abs(next_x)), 1.0));
  // Steps are short beside a pole too, but there they grow.
  const Array found = all(abs(next_step) <= options.rtol * abs(next_x) + floor) && !is_nudge &&
                      max(abs(next_step)) <= max(abs(step)) && (better || isfinite(residual));
  const Array goes_on = !found && abs(next_share) > least_share && (better || isfinite(residual)) &&
                        loop.position() + 1 < options.max_steps;
  const Leaves last = loop.finish_while(Leaves{
      goes_on, next_x, next_step, where(better, size, residual), next_share, found, is_nudge});
  return where(last[5], last[1] - last[2], NAN);
}

}  // namespace
}  // namespace detail::inline core

Array find_root(const std::function<Array(Array)>& f, const Operand& guess,
                const RootOptions& options) {
  using namespace detail;
  if (!(options.rtol > 0 && options.max_steps > 0))
    fail("find_root: rtol and max_steps must be positive");
  if (guess.size() == 0) fail("find_root: the guess is empty");
  const Origin origin = current_origin();
  const Closure staged = stage_for_solver("find_root", f, guess.shape());
  const OriginScope at_the_call(origin);
  const Program& program = *staged.program;
  if (const std::int64_t count = program.types[program.outputs[0]].shape.elements();
      count != guess.size())
    fail("find_root: there are ", guess.size(), " unknowns, but the function gives ", count,
         " numbers");

  System fixed{program, guess.shape(), {}};
  std::vector<ValueId> varying;
  for (const Array& capture : staged.captures) {
    if (!capture.is_concrete() && capture.dtype() == DType::f64)
      varying.push_back(static_cast<ValueId>(fixed.constants.size()));
    fixed.constants.push_back(stop_gradient(capture));
  }
  const Array root = newton(fixed, stop_gradient(reshape(as_real(guess), {guess.size()})), options);
  if (has_failed_outright(root)) {
    fail(
        "find_root: no root was found from this guess. There may be none, or the function is not "
        "finite or has a singular Jacobian on the way");
  }

  // f(x, c) stays zero as c changes, so dx = -J^-1 df/dc dc.
  const auto pull_back = [&](Arrays arguments, const Array& x, Arrays seeds) {
    System at{program, guess.shape(), staged.captures};
    assign(at.constants, varying, Leaves(arguments.begin(), arguments.end()));
    const Array weights = reshape(-divided(seeds[0], transpose(tracery::jacobian(at)(x))),
                                  program.types[program.outputs[0]].shape);
    const Leaves inputs = joined(Leaves{reshape(x, guess.shape())}, at.constants);
    Flags active(inputs.size());
    for (const ValueId k : varying) active[1 + k] = true;
    const std::vector<Cotangent> pulled =
        Tape(program, inputs, active).pull_back(std::vector{Cotangent{weights, Guard::always}});
    Leaves slopes;
    for (const ValueId k : varying)
      slopes.push_back(
          unless_unused(or_zeros(pulled[1 + k].value, inputs[1 + k].shape()), seeds[0]));
    return slopes;
  };
  return reshape(with_derivative(root, pick(staged.captures, varying), {true, pull_back}),
                 guess.shape());
}

}  // namespace tracery
