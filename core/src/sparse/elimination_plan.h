// All that the pattern of a matrix tells of its factorisation: which entry is updated from which,
// and when.
#pragma once

#include <tracery/core/sparse.h>

namespace tracery::detail::inline core {

// Updates `x[target] -= y[left] * x[right] / y[pivot]`, as four integer arrays of shape [round,
// update]. No update of a round reads what another of that round writes, so a round is array code.
// Rounds are filled up with updates of a spare last entry of x by a spare last entry of y, which is
// zero.
struct Updates {
  Array targets, lefts, rights, pivots;
};

// The entries of the factor are its diagonal, then those below it column by column, then the spare
// one.
struct EliminationPlan {
  // Throws if the factorisation takes too many multiplications.
  explicit EliminationPlan(const SparseMatrix& pattern);

  std::int64_t entries = 0;
  Array order;            // the matrix's row for each row of the factor
  Array positions;        // the reverse
  Array places;           // the entry to which each value of the matrix adds
  Updates factorisation;  // with the entries as both x and y
  Updates substitution;   // forwards, with a right-hand side as x
};

}  // namespace tracery::detail::inline core
