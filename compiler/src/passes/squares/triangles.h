// Orthogonal reduction of the rows of a least-squares problem to a few, in one block of memory.
#pragma once

#include <tracery/core/array.h>

#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace tracery::detail::inline compiler {

// Row i stands for the square of a_i u + b_i v + c_i. The `local` parameters u differ between
// cells, and the `shared` ones v do not. Cells are runs of rows, and pools are runs of cells.
struct Design {
  std::size_t local = 0;
  std::size_t shared = 0;
  std::vector<std::size_t> cell_starts{};  // and the end
  std::vector<std::size_t> pool_starts{};  // in rows too
  // Several threads may call it at once.
  std::function<void(std::size_t row, std::span<long double> abc)> read{};
};

// Rows with the same sum of squares in each pool, as functions of u - cell_centres and v - centre.
// The centres are near the best fit, so that large means do not cancel.
struct Triangles {
  Array cells;          // [cells, local, local + shared + 1], upper triangular
  Array pools;          // [pools, shared + 1, shared + 1], upper triangular
  Array cell_centres;   // [cells, local]
  Array centre;         // [shared]
  Array pool_roundoff;  // what `pools` lacks of long double, only if its columns nearly cancel
};

// Nothing if an entry is not finite, or a column's squares would overflow or underflow.
std::optional<Triangles> triangulate(const Design& design);

}  // namespace tracery::detail::inline compiler
