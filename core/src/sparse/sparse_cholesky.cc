// The factorisation and its solves are scans of array ops, so they compile, batch and save like any
// other. An update reads only entries that are final, so their derivatives need the result and no
// step on the way.
#include <tracery/core/ops.h>
#include <tracery/core/sparse.h>

#include <cmath>

#include "core/control.h"
#include "core/internal_ops.h"
#include "solvers/staged_solver.h"
#include "sparse/elimination_plan.h"

namespace tracery {
namespace detail::inline core {
namespace {

// Passes x through the rounds. `round` takes x and the indices of one round.
template <class Round>
Array through_rounds(const Updates& updates, bool reverse, const Array& x, const Round& round) {
  if (updates.targets.size() == 0) return x;
  Loop loop(updates.targets.shape()[0], reverse);
  const Array before = loop.carry(x);
  const Updates own{loop.element(updates.targets), loop.element(updates.lefts),
                    loop.element(updates.rights), loop.element(updates.pivots)};
  return loop.finish_scan(Leaves{round(before, own)}, {})[0];
}

Array eliminate(const Updates& updates, const Array& entries) {
  const Array factor =
      through_rounds(updates, false, stop_gradient(entries), [](const Array& x, const Updates& at) {
        return scatter_add(x, at.targets, -x[at.lefts] * x[at.rights] / x[at.pivots]);
      });
  const auto pull_back = [&](Arrays /*arguments*/, const Array& x, Arrays seeds) {
    return Leaves{
        through_rounds(updates, true, seeds[0], [&](const Array& slopes, const Updates& at) {
          const Array seed = slopes[at.targets];
          const Array left = x[at.lefts] / x[at.pivots];
          const Array right = x[at.rights] / x[at.pivots];
          return scatter_add(
              scatter_add(scatter_add(slopes, at.lefts, -seed * right), at.rights, -seed * left),
              at.pivots, seed * left * right);
        })};
  };
  return with_derivative(factor, Leaves{entries}, {true, pull_back});
}

// Solves with L, or with its transpose, for the columns of b, which has the spare row.
Array sweep(const Updates& updates, const Array& entries, const Array& b, bool backwards) {
  return through_rounds(updates, backwards, b, [&](const Array& x, const Updates& at) {
    const Array factors = expand_dims(-entries[at.lefts] / entries[at.pivots], 1);
    return backwards ? scatter_add(x, at.rights, factors * x[at.targets])
                     : scatter_add(x, at.targets, factors * x[at.rights]);
  });
}

Array sweep_with_slopes(const Updates& updates, const Array& entries, const Array& b,
                        bool backwards) {
  const Array solution = sweep(updates, stop_gradient(entries), stop_gradient(b), backwards);
  const auto pull_back = [&](Arrays arguments, const Array& x, Arrays seeds) {
    const Array& known = arguments[0];
    const Array weights = sweep(updates, known, seeds[0], !backwards);
    const Array of_factors =
        -sum((backwards ? x : weights)[updates.targets] * (backwards ? weights : x)[updates.rights],
             -1) /
        known[updates.pivots];
    const Array slopes = segment_sum(of_factors, updates.lefts, known.size());
    return Leaves{scatter_add(slopes, updates.pivots,
                              -of_factors * known[updates.lefts] / known[updates.pivots]),
                  weights};
  };
  return with_derivative(solution, Leaves{entries, b}, {true, pull_back});
}

Array as_columns(const char* op, const Array& b, std::int64_t size) {
  if (b.rank() < 1 || b.rank() > 2 || b.shape()[0] != size)
    fail(op, ": needs a vector or a matrix of ", size, " rows, not shape ", b.shape());
  return as_real(b.rank() == 1 ? expand_dims(b, 1) : b);
}

}  // namespace
}  // namespace detail::inline core

SparseCholesky::SparseCholesky(const SparseMatrix& a, Location where) {
  detail::note_location(where);
  if (a.shape()[0] != a.shape()[1] || a.shape()[0] == 0)
    detail::fail("cholesky: needs a square matrix, not shape ", a.shape());
  plan_ = std::make_shared<const detail::EliminationPlan>(a);
  const Array halves = tracery::where(a.rows() == a.columns(), 1.0, 0.5) * a.values();
  entries_ =
      detail::eliminate(plan_->factorisation, segment_sum(halves, plan_->places, plan_->entries));
  if (detail::has_failed_outright(pivots()))
    detail::fail("cholesky: the sparse matrix is not positive definite");
}

Array SparseCholesky::pivots() const {
  const Array diagonal = entries_.slice(0, plan_->order.size());
  return where(all(diagonal > 0.0), diagonal, NAN);
}

Array SparseCholesky::substitute(const Array& b, bool backwards) const {
  const Array padded = concatenate({b, zeros({1, b.shape()[1]})});
  return detail::sweep_with_slopes(plan_->substitution, entries_, padded, backwards).slice(0, -1);
}

Array SparseCholesky::log_det() const { return sum(log(pivots())); }

Array SparseCholesky::solve(const Operand& b) const {
  const Array columns = detail::as_columns("SparseCholesky::solve", b, plan_->order.size());
  const Array halfway = substitute(columns[plan_->order], false) / expand_dims(pivots(), 1);
  return reshape(substitute(halfway, true)[plan_->positions], b.shape());
}

Array SparseCholesky::color(const Operand& z) const {
  const Array columns = detail::as_columns("SparseCholesky::color", z, plan_->order.size());
  return reshape(substitute(columns / expand_dims(sqrt(pivots()), 1), true)[plan_->positions],
                 z.shape());
}

}  // namespace tracery
