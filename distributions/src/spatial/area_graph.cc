#include "spatial/area_graph.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <deque>
#include <numbers>

#include "core/known_sparse.h"

namespace tracery::detail::inline distributions {
namespace {

// As a function of u = 2 atanh(correlation), each eigenvalue's term of the log determinant is
// analytic within pi of the real line. So Chebyshev series on these pieces are exact to rounding,
// and beyond them it is straight.
constexpr std::int64_t table_pieces = 10;
constexpr std::int64_t table_terms = 24;
constexpr double piece_width = 4;
constexpr double table_reach = table_pieces * piece_width / 2;

}  // namespace

std::shared_ptr<const AreaGraph> AreaGraph::of(std::int64_t areas, Edges edges) {
  constexpr std::size_t most_kept = 4;
  static std::mutex mutex;
  static std::deque<std::shared_ptr<const AreaGraph>> kept;
  for (auto& [from, to] : edges) {
    if (from > to) std::swap(from, to);
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  const std::scoped_lock lock(mutex);
  for (const auto& graph : kept) {
    if (graph->areas == areas && graph->edges == edges) return graph;
  }
  if (kept.size() == most_kept) kept.pop_front();
  return kept.emplace_back(std::make_shared<const AreaGraph>(areas, std::move(edges)));
}

AreaGraph::AreaGraph(std::int64_t area_count, Edges edge_list)
    : areas(area_count), edges(std::move(edge_list)) {
  boost::disjoint_sets_with_storage<> sets(areas);
  std::vector<std::int64_t> lower, upper;
  for (const auto& [a, b] : edges) {
    sets.union_set(a, b);
    lower.push_back(a);
    upper.push_back(b);
  }
  from = array(lower);
  to = array(upper);
  neighbours = segment_sum(ones({2 * from.size()}), concatenate({from, to}), areas);
  std::vector<std::int64_t> part_of(areas, -1), part_of_root(areas, -1), firsts(areas);
  for (std::int64_t area = 0; area < areas; ++area) {
    if (neighbours.reals()[area] == 0) continue;
    std::int64_t& part = part_of_root[sets.find_set(area)];
    firsts[area] = part < 0 ? 1 : 0;
    if (part < 0) part = part_count++;
    part_of[area] = part;
  }
  parts = array(part_of);
  is_first_ = array(firsts);
}

SparseMatrix AreaGraph::precision(const Array& correlation) const {
  return SparseMatrix::diagonal(maximum(neighbours, 1.0)) +
         SparseMatrix({areas, areas}, concatenate({from, to}), concatenate({to, from}),
                      -correlation);
}

SparseMatrix AreaGraph::pinned_precision() const {
  return precision(1.0) + SparseMatrix::diagonal(is_first_);
}

Array AreaGraph::part_means(const Array& x) const {
  const Shape column = Shape{areas} + Shape().padded(x.rank() - 1);
  const auto totals = [&](const Array& terms) {
    return segment_sum(terms, parts + 1, part_count + 1)[parts + 1];
  };
  return totals(x) * reshape(where(parts < 0, 0.0, 1.0 / totals(ones({areas}))), column);
}

Array AreaGraph::centred(const Array& x) const { return x - part_means(x); }

const AreaGraph::Intrinsic& AreaGraph::intrinsic() const {
  std::call_once(has_intrinsic_, [this] {
    const KnownCholesky factor(pinned_precision());
    const Array sizes = segment_sum(ones({areas}), parts + 1, part_count + 1);
    const Array with_mean = factor.solve(where(parts < 0, 0.0, 1.0 / sizes[parts + 1]));
    const Array variances = factor.inverse_diagonal() - 2.0 * with_mean + part_means(with_mean);
    // By the matrix-tree theorem, a part's nonzero eigenvalues multiply to its size times that
    // determinant.
    intrinsic_ = {variances, exp(part_means(log(variances))),
                  factor.log_det() + sum(log(sizes.slice(1, sizes.size()))).item()};
  });
  return intrinsic_;
}

// [piece, term]
Array AreaGraph::log_det_table() const {
  const Array angles = (arange(table_terms) + 0.5) * (std::numbers::pi / table_terms);
  const Array nodes =
      (expand_dims(arange(table_pieces), 1) + 0.5 + 0.5 * cos(angles)) * piece_width - table_reach;
  KnownCholesky factor(precision(0.5));
  std::vector<double> values = nodes.to_vector();
  for (double& value : values) {
    factor.refactor(precision(std::tanh(value / 2)));
    value = factor.log_det();
  }
  const Array orders = arange(table_terms);
  return matmul(Array(std::move(values), nodes.shape()), cos(outer(angles, orders))) *
         where(orders == 0, 1.0, 2.0) / table_terms;
}

Array AreaGraph::log_det(const Array& correlation) const {
  std::call_once(has_table_, [this] { table_ = log_det_table(); });
  const Array u = 2.0 * atanh(correlation);
  const Array within = where(abs(u) < table_reach, u, where(u < 0.0, -table_reach, table_reach));
  const Array piece = minimum(floor((within + table_reach) / piece_width), table_pieces - 1.0);
  const Array x = 2.0 * ((within + table_reach) / piece_width - piece) - 1.0;
  const Array terms = moveaxis(table_[astype(piece, DType::i64)], -1, 0);
  Array later = 0.0;
  Array latest = 0.0;
  for (std::int64_t k = table_terms - 1; k > 0; --k)
    latest = std::exchange(later, terms[k] + 2.0 * x * later - latest);
  // Each part has the eigenvalue 1, and -1 too if it can be coloured like a chessboard.
  const Array orders = arange(table_terms);
  const Array first_slope =
      round(sum(table_[0] * square(orders) * (2 * (orders % 2) - 1)) * 2 / piece_width);
  return terms[0] + x * later - latest +
         (u - within) * where(u < 0.0, first_slope, -static_cast<double>(part_count));
}

}  // namespace tracery::detail::inline distributions
