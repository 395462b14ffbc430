// Conditional autoregressions: effects on a map, in which each area is like its neighbours.
#pragma once

#include <tracery/distributions/distribution.h>

#pragma GCC visibility push(default)
namespace tracery {

namespace detail::inline distributions {
class AreaGraph;
}

// Which areas are neighbours.
class Adjacency {
 public:
  // Edge k joins from[k] and to[k], which count from 0. It may be listed in either direction, or in
  // both. An area without an edge is an island.
  Adjacency(std::int64_t areas, const Operand& from, const Operand& to);

  std::int64_t areas() const;
  const std::shared_ptr<const detail::AreaGraph>& graph() const { return graph_; }

 private:
  std::shared_ptr<const detail::AreaGraph> graph_;
};

// The intrinsic model, with the density exp(-sum of squared differences between neighbours / (2
// scale^2)). Each connected part of the map sums to zero, and an island is Normal(0, scale).
struct ICAR : Distribution {
  using Distribution::Distribution;
  explicit ICAR(const Adjacency& map, const Operand& scale = 1.0);
  // Each part is rescaled so that `scale` is the geometric mean of its areas' standard deviations.
  static ICAR scaled(const Adjacency& map, const Operand& scale = 1.0);
};

// The proper model: normal, with the precision conditional_precision (D - correlation W), where W
// marks the neighbours and D counts them. An island counts one. The correlation is between -1
// and 1.
struct CAR : Distribution {
  using Distribution::Distribution;
  CAR(const Operand& loc, const Operand& correlation, const Operand& conditional_precision,
      const Adjacency& map);
};

}  // namespace tracery
#pragma GCC visibility pop
