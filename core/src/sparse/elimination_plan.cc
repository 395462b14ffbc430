#include "sparse/elimination_plan.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <array>

#include "core/known_sparse.h"
#include "core/origin.h"

namespace tracery::detail::inline core {
namespace {

using Indices = std::vector<std::int64_t>;

// The pattern of the factor below its diagonal.
struct FactorPattern {
  // `own` has the rows below the diagonal of each column of the matrix.
  explicit FactorPattern(std::vector<Indices> own)
      : rows(std::move(own)), starts{std::ssize(rows)} {
    Indices level_of(rows.size());
    std::int64_t multiplications = 0;
    for (std::int64_t column = 0; column < std::ssize(rows); ++column) {
      Indices& below = rows[column];
      std::ranges::sort(below);
      below.erase(std::unique(below.begin(), below.end()), below.end());
      starts.push_back(starts.back() + std::ssize(below));
      multiplications += std::ssize(below) * (std::ssize(below) + 1) / 2;
      if (multiplications > SparseCholesky::max_multiplications)
        fail("cholesky: the sparse factor takes more than the limit of ",
             SparseCholesky::max_multiplications, " multiplications");
      if (below.empty()) continue;
      const std::int64_t parent = below[0];
      rows[parent].insert(rows[parent].end(), below.begin() + 1, below.end());
      level_of[parent] = std::max(level_of[parent], level_of[column] + 1);
      if (level_of[column] == std::ssize(levels)) levels.emplace_back();
      levels[level_of[column]].push_back(column);
    }
  }

  std::int64_t entry(std::int64_t row, std::int64_t column) const {
    return row == column ? row
                         : starts[column] +
                               (std::ranges::lower_bound(rows[column], row) - rows[column].begin());
  }

  std::vector<Indices> rows;
  Indices starts;
  // A column is final once those of the earlier levels of the elimination tree have been applied.
  std::vector<Indices> levels;
};

using Update = std::array<std::int64_t, 4>;

// `add_updates(column, updates)` appends those of one column.
template <class Add>
Updates in_rounds(const FactorPattern& pattern, const Update& idle, const Add& add_updates) {
  std::vector<std::vector<Update>> by_level;
  std::size_t total = 0;
  for (const Indices& columns : pattern.levels) {
    std::vector<Update>& updates = by_level.emplace_back();
    for (const std::int64_t column : columns) add_updates(column, updates);
    total += updates.size();
  }
  // This width wastes at most a quarter.
  const std::size_t width = total / (4 * by_level.size() + 1) + 1;
  std::array<Indices, 4> fields;
  for (std::vector<Update>& level : by_level) {
    std::vector<Update> updates = std::move(level);
    updates.resize((updates.size() + width - 1) / width * width, idle);
    for (const Update& update : updates) {
      for (std::size_t k = 0; k < fields.size(); ++k) fields[k].push_back(update[k]);
    }
  }
  const Shape shape{fields[0].size() / width, width};
  const auto field = [&](std::size_t k) { return Array(std::move(fields[k]), shape); };
  return {field(0), field(1), field(2), field(3)};
}

}  // namespace

EliminationPlan::EliminationPlan(const SparseMatrix& pattern) {
  const std::int64_t size = pattern.shape()[0];
  order = array(fill_reducing_order(pattern + SparseMatrix::diagonal(ones({size}))));
  positions = argsort(order);
  const Array rows = maximum(positions[pattern.rows()], positions[pattern.columns()]);
  const Array columns = minimum(positions[pattern.rows()], positions[pattern.columns()]);
  std::vector<Indices> below(size);
  for (std::int64_t k = 0; k < rows.size(); ++k) {
    if (rows.integers()[k] != columns.integers()[k])
      below[columns.integers()[k]].push_back(rows.integers()[k]);
  }
  const FactorPattern factor(std::move(below));
  const std::int64_t spare = factor.starts.back();
  entries = spare + 1;
  Indices found(rows.size());
  for (std::int64_t k = 0; k < rows.size(); ++k)
    found[k] = factor.entry(rows.integers()[k], columns.integers()[k]);
  places = array(found);

  factorisation = in_rounds(
      factor, {spare, spare, spare, 0}, [&](std::int64_t column, std::vector<Update>& updates) {
        const Indices& own = factor.rows[column];
        const std::int64_t start = factor.starts[column];
        for (std::int64_t right = 0; right < std::ssize(own); ++right) {
          for (std::int64_t left = right; left < std::ssize(own); ++left)
            updates.push_back(
                {factor.entry(own[left], own[right]), start + left, start + right, column});
        }
      });
  substitution = in_rounds(factor, {size, spare, size, 0},
                           [&](std::int64_t column, std::vector<Update>& updates) {
                             for (std::int64_t entry = factor.starts[column];
                                  const std::int64_t row : factor.rows[column])
                               updates.push_back({row, entry++, column, column});
                           });
}

}  // namespace tracery::detail::inline core
