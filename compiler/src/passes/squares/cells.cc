#include "passes/squares/cells.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <numeric>

namespace tracery::detail::inline compiler {

Rows counted_rows(const Addend& addend) {
  Rows rows;
  rows.reserve(addend.rows);
  for (Row row = 0; row < addend.rows; ++row) {
    if (addend.weight.counts(row)) rows.push_back(row);
  }
  return rows;
}

std::vector<Element> varying_tables(const Elements& elements, const Term& term, const Rows& rows) {
  std::vector<Element> tables;
  for (const TermFactor& factor : term.factors) elements.add_tables(factor.parameter, tables);
  std::erase_if(tables, [&](const Element& table) {
    const std::int64_t first = table.position(rows[0]);
    return std::ranges::all_of(rows, [&](Row row) { return table.position(row) == first; });
  });
  return tables;
}

void sort_rows(const Elements& elements, std::span<const Element> tables, Rows& rows) {
  Rows sorted;
  for (auto table = tables.rbegin(); table != tables.rend(); ++table) {
    std::vector<std::size_t> next(elements.value(*table).size() + 1);
    for (const Row row : rows) ++next[table->position(row) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    sorted.resize(rows.size());
    for (const Row row : rows) sorted[next[table->position(row)]++] = row;
    rows.swap(sorted);
  }
}

Cells::Cells(std::span<const Element> tables, const Rows& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto agrees = [&](const Element& table) {
      return table.position(rows[i]) == table.position(rows[i - 1]);
    };
    if (i > 0 && std::ranges::all_of(tables, agrees)) continue;
    starts.push_back(i);
    firsts.push_back(rows[i]);
  }
  starts.push_back(rows.size());
}

Array parameters_at(const Elements& elements, const Term& term, const Rows& rows) {
  Array product = 1.0;
  for (const TermFactor& factor : term.factors) {
    Array value = elements.at(factor.parameter, rows);
    if (factor.origin != 0) value -= datum(factor.origin);
    product = factor.divides ? product / value : product * value;
  }
  return product;
}

Array datum(long double number) {
  if (number == 1 || number == -1) return static_cast<double>(number);
  return {std::vector{static_cast<double>(number)}, {}};
}

Array weighted_sum(const Elements& elements, const Term& weight, const Rows& rows,
                   const Array& values) {
  const Array parameters = parameters_at(elements, weight, rows);
  return parameters.rank() == 0 ? parameters * sum(values) : sum(parameters * values);
}

}  // namespace tracery::detail::inline compiler
