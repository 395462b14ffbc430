#include "passes/squares/short_square.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>

#include "passes/squares/cells.h"
#include "passes/squares/triangles.h"

namespace tracery::detail::inline compiler {
namespace {

// Terms with the same data, whose parameters are added first.
using Column = std::vector<const Term*>;

// Up to this many columns are separate ops, which fuse into one loop.
constexpr std::int64_t most_unrolled = 6;

// The sum over the leading axis of `columns`, each times an entry of `weights`.
Array combine(const Array& columns, const Array& weights) {
  const std::int64_t count = weights.size();
  if (count > most_unrolled) {
    return sum(columns * reshape(weights, Shape{count} + Shape().padded(columns.rank() - 1)), 0);
  }
  Array total = 0.0;
  for (std::int64_t k = 0; k < count; ++k) total += columns[k] * weights[k];
  return total;
}

// combine(columns + roundoff, parameters - centre), with some 20 more bits. Over all rows, rounding
// errors would average out; here, each counts for many rows. The leading bits of both factors lie
// on a grid, so that their products and the sum of those are exact.
Array combine_closely(const Array& columns, const Array& roundoff, const Array& parameters,
                      const Array& centre) {
  const Array largest = max(abs(columns), Axes::last(columns.rank() - 1), /*keepdims=*/true);
  const Array unit = pow(2.0, ceil(log2(where(largest > 0.0, largest, 1.0))));
  const Array coarse = round(columns / unit * 0x1p22) * 0x1p-22;
  const Array fine = (columns / unit - coarse) + roundoff / unit;

  const Array offsets = parameters - centre;
  const Array taken = offsets - parameters;
  const Array lost = (parameters - (offsets - taken)) - (centre + taken);  // Knuth's two-sum
  const Array units = reshape(unit, offsets.shape());
  const Array weights = offsets * units;
  const Array shifter = 0x1p28 * sum(abs(weights));
  const Array leading = stop_gradient((weights + shifter) - shifter);
  const Array trailing = (weights - leading) + stop_gradient(lost * units);
  return combine(coarse, leading) + (combine(coarse, trailing) + combine(fine, weights));
}

class ShortSquare {
 public:
  ShortSquare(const Elements& elements, const Addend& square, Rows rows)
      : elements_(elements), square_(square), weight_(square.weight), rows_(std::move(rows)) {}

  Array run() {
    const std::vector<Element> pool_tables = varying_tables(elements_, weight_, rows_);
    tables_ = pool_tables;
    if (!find_columns()) return {};
    sort_rows(elements_, tables_, rows_);
    const Cells cells(tables_, rows_);
    const Cells pools(pool_tables, rows_);
    if (!pays(cells.firsts.size(), pools.firsts.size())) return {};

    // Weights of both signs have no real roots, and so are turned down as not finite.
    const auto negative = [&](Row row) { return weight_.coefficient(row) < 0; };
    sign_ = std::ranges::any_of(rows_, negative) ? -1 : 1;
    const auto triangles =
        triangulate({local_.size(), shared_.size(), cells.starts, pools.starts,
                     [&](std::size_t i, std::span<long double> out) { read(rows_[i], out); }});
    if (!triangles) return {};
    const std::size_t products = triangles->pool_roundoff.has_value() ? 3 : 1;
    if (!pays(cells.firsts.size(), products * pools.firsts.size())) return {};
    const Array shared = shared_parameters();
    return datum(sign_ * weight_.number) *
           (sum_cells(*triangles, shared - triangles->centre, cells.firsts) +
            sum_pools(*triangles, shared, pools.firsts));
  }

 private:
  bool find_columns() {
    std::vector<Column> columns;
    Flags varies;
    for (const Term& term : square_.terms) {
      if (std::ranges::none_of(rows_, [&](Row row) { return term.counts(row); })) continue;
      if (term.factors.empty()) {
        constants_.push_back(&term);
        continue;
      }
      const std::vector<Element> tables = varying_tables(elements_, term, rows_);
      // A cell's parameter would be read even if all its rows were masked, and it may be NaN.
      if (!tables.empty() && !term.masks.empty()) return false;
      tables_ = joined(tables_, tables);
      const auto same_data = [&](const Column& column) {
        return column[0]->data == term.data && column[0]->masks == term.masks;
      };
      const std::size_t k = std::ranges::find_if(columns, same_data) - columns.begin();
      columns.resize(std::max(columns.size(), k + 1));
      varies.resize(columns.size());
      columns[k].push_back(&term);
      if (!tables.empty()) varies[k] = true;
    }
    for (std::size_t k = 0; k < columns.size(); ++k) {
      (varies[k] ? local_ : shared_).push_back(columns[k]);
    }
    return true;
  }

  // Counts multiply-adds, and asks for half of them to go.
  bool pays(std::size_t cells, std::size_t pools) const {
    constexpr std::size_t per_lookup = 4;  // a gather, and a scatter in the gradient
    constexpr std::size_t per_square = 3;
    constexpr std::size_t overhead = 100;  // of more and shorter loops
    const std::size_t lookups = per_lookup * tables_.size();
    const std::size_t per_residual = local_.size() + shared_.size() + per_square;
    const std::size_t before = square_.rows * (per_residual + lookups);
    const std::size_t after = cells * (local_.size() * per_residual + lookups) +
                              pools * shared_.size() * (shared_.size() + per_square) + overhead;
    return 2 * after <= before;
  }

  void read(Row row, std::span<long double> out) const {
    const long double root = weight_.data.empty() ? 1 : std::sqrt(sign_ * weight_.coefficient(row));
    const auto entry = [&](const Term& term) {
      return term.counts(row) ? term.coefficient(row) : 0;
    };
    auto next = out.begin();
    for (const Column& column : local_) *next++ = root * entry(*column[0]);
    for (const Column& column : shared_) *next++ = root * entry(*column[0]);
    long double constant = 0;
    for (const Term* term : constants_) {
      if (term->counts(row)) constant += term->number * term->coefficient(row);
    }
    *next = root * constant;
  }

  Array column_at(const Column& column, const Rows& rows) const {
    Array total = 0.0;
    for (const Term* term : column)
      total += datum(term->number) * parameters_at(elements_, *term, rows);
    return total;
  }

  // Whether column k differs from the one before only in reading the next entry of a table.
  bool continues(std::size_t k) const {
    if (shared_[k - 1].size() != 1 || shared_[k].size() != 1) return false;
    const Term& before = *shared_[k - 1][0];
    const Term& term = *shared_[k][0];
    if (before.number != term.number || before.factors.size() != term.factors.size()) return false;
    for (std::size_t i = 0; i < term.factors.size(); ++i) {
      const TermFactor& a = before.factors[i];
      const TermFactor& b = term.factors[i];
      const bool last = i + 1 == term.factors.size();
      if (a.parameter.id != b.parameter.id || a.divides != b.divides || a.origin != b.origin) {
        return false;
      }
      if (last ? !elements_.is_table(b.parameter) || elements_.value(b.parameter).size() == 1 ||
                     b.parameter.position(rows_[0]) != a.parameter.position(rows_[0]) + 1
               : elements_.value(b.parameter).size() != 1) {
        return false;
      }
    }
    return true;
  }

  // The coefficients of a matrix stay one vector.
  Array shared_parameters() const {
    Leaves runs;
    for (std::size_t begin = 0, end = 1; begin < shared_.size(); begin = end++) {
      while (end < shared_.size() && continues(end)) ++end;
      if (end == begin + 1) {
        runs.push_back(reshape(column_at(shared_[begin], {rows_[0]}), {1}));
        continue;
      }
      // Here a row is the number of an entry.
      Term run = *shared_[begin][0];
      Element& table = run.factors.back().parameter;
      Rows entries{table.position(rows_[0])};
      while (entries.size() < end - begin) entries.push_back(entries.back() + 1);
      table.positions = nullptr;
      runs.push_back(column_at({&run}, entries));
    }
    return runs.empty() ? zeros({0}) : concatenate(runs);
  }

  Array sum_cells(const Triangles& triangles, const Array& offsets, const Rows& firsts) const {
    const std::int64_t local = std::ssize(local_);
    if (local == 0) return 0.0;
    const Array columns = transpose(triangles.cells);  // [width, local, cells]
    const Array centres = transpose(triangles.cell_centres);
    Leaves own;
    for (std::int64_t k = 0; k < local; ++k)
      own.push_back(column_at(local_[k], firsts) - centres[k]);
    const auto with_shared = [&](const Array& of) {
      return of[-1] + combine(of.slice(local, -1), offsets);
    };
    if (local > most_unrolled) {
      const Array products = columns.slice(0, local) * expand_dims(stack(own), 1);
      return weighted_sum(elements_, weight_, firsts,
                          square(with_shared(columns) + sum(products, 0)));
    }
    Array squares = 0.0;
    for (std::int64_t i = 0; i < local; ++i) {
      const Array row = swapaxes(columns, 0, 1)[i];
      Array residual = with_shared(row);
      for (std::int64_t k = i; k < local; ++k) residual += row[k] * own[k];
      squares += square(residual);
    }
    return weighted_sum(elements_, weight_, firsts, squares);
  }

  // The last row of a triangle holds no parameter.
  Array sum_pools(const Triangles& triangles, const Array& parameters, const Rows& firsts) const {
    const Array corners = transpose(triangles.pools)[-1][-1];
    const Array unexplained = weighted_sum(elements_, weight_, firsts, square(corners));
    if (shared_.empty()) return unexplained;
    const auto by_column = [&](const Array& pools) {  // [shared + 1, shared, pools]
      const Array columns = slice(transpose(pools), {.stop = -1, .axis = 1});
      return firsts.size() == 1 ? squeeze(columns, -1) : columns;
    };
    const Array columns = by_column(triangles.pools);
    const Array fitted =
        triangles.pool_roundoff.has_value()
            ? combine_closely(columns.slice(0, -1), by_column(triangles.pool_roundoff).slice(0, -1),
                              parameters, triangles.centre)
            : combine(columns.slice(0, -1), parameters - triangles.centre);
    return unexplained + weighted_sum(elements_, weight_, firsts, square(columns[-1] + fitted));
  }

  const Elements& elements_;
  const Addend& square_;
  const Term& weight_;
  Rows rows_;
  std::vector<Element> tables_;  // that tell cells apart
  std::vector<Column> local_;
  std::vector<Column> shared_;
  Column constants_;
  int sign_ = 1;  // of the weight's data
};

}  // namespace

Array short_square(const Elements& elements, const Addend& square, Rows rows) {
  return ShortSquare(elements, square, std::move(rows)).run();
}

}  // namespace tracery::detail::inline compiler
