// A map's edges, and what its autoregressions need that depends on nothing else.
#pragma once

#include <tracery/core/sparse.h>

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace tracery::detail::inline distributions {

class AreaGraph {
 public:
  using Edges = std::vector<std::pair<std::int64_t, std::int64_t>>;

  struct Intrinsic {
    Array variances;  // of each area, at scale 1
    Array typical;    // for each area, the geometric mean of those of its part
    double log_det;   // of the precision, where the parts sum to zero
  };

  // A model makes its graph each time that it runs, so the last few are kept.
  static std::shared_ptr<const AreaGraph> of(std::int64_t areas, Edges edges);
  // The edges are distinct and sorted, and each has its lower area first.
  AreaGraph(std::int64_t areas, Edges edges);

  // D - correlation W, where an island counts one neighbour.
  SparseMatrix precision(const Array& correlation) const;
  // D - W, with one more on the diagonal for the first area of each part. That makes it definite,
  // and changes no difference between areas.
  SparseMatrix pinned_precision() const;
  // Takes from each area, along the first axis, the mean of its part. Islands stay as they are.
  Array centred(const Array& x) const;

  const Intrinsic& intrinsic() const;
  // log det precision(correlation), elementwise.
  Array log_det(const Array& correlation) const;

  const std::int64_t areas;
  const Edges edges;
  Array from, to;
  Array neighbours;  // their number, for each area
  Array parts;       // from 0, and -1 for an island
  std::int64_t part_count = 0;

 private:
  Array part_means(const Array& x) const;
  Array log_det_table() const;

  Array is_first_;  // of its part
  mutable std::once_flag has_intrinsic_, has_table_;
  mutable Intrinsic intrinsic_{};
  mutable Array table_;
};

}  // namespace tracery::detail::inline distributions
