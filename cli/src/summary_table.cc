#include "summary_table.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/origin.h"
#include "support/text.h"

namespace tracery::cli {
namespace {

using detail::counted;
using detail::fixed;
using detail::scientific;

using Row = std::vector<std::string>;  // a single cell stands for what is left out

// Lists longer than `whole` show only their `ends`.
struct Elision {
  std::size_t whole;
  std::size_t ends;
};
constexpr Elision of_elements{.whole = 12, .ends = 3};
constexpr Elision of_sites{.whole = 40, .ends = 15};

template <class AddItem>
void add_elided(std::vector<Row>& rows, std::size_t count, Elision elision, const std::string& noun,
                const AddItem& add_item) {
  for (std::size_t i = 0; i < count; ++i) {
    if (count > elision.whole && i == elision.ends) {
      rows.push_back({"... " + counted(count - 2 * elision.ends, "more " + noun)});
      i = count - elision.ends;
    }
    add_item(i);
  }
}

int exponent_of(double number) {
  return number == 0 || !std::isfinite(number) ? 0
                                               : static_cast<int>(std::floor(std::log10(number)));
}

// The decimal place of the third digit of the spread, to which a whole row is rounded.
int last_place(const ElementSummary& element) {
  if (std::isnan(element.sd)) return exponent_of(std::abs(element.mean)) - 4;  // a single draw
  double spread = element.sd > 0 ? element.sd : std::abs(element.mean);
  // A heavy tail makes the sd far larger than the differences between quantiles.
  if (!element.quantiles.empty()) {
    const double range = element.quantiles.back() - element.quantiles.front();
    if (range > 0) spread = std::min(spread, range);
  }
  return exponent_of(spread) - 2;
}

std::string rounded(double number, int place) {
  const int exponent = exponent_of(std::abs(number));
  const int digits_after_first = exponent - place;
  if (place >= -6 && exponent < 12 && place < 5) return fixed(number, std::max(-place, 0));
  return number == 0 ? "0" : scientific(number, std::clamp(digits_after_first, 1, 8));
}

Row header_of(const Summary& summary) {
  Row row{"", "mean", "sd"};
  for (const double probability : summary.probabilities) {
    row.push_back(detail::text(100 * probability, '%'));
  }
  row.insert(row.end(), {"mcse", "ess_bulk", "ess_tail", "r_hat"});
  return row;
}

Row row_of(const std::string& name, const ElementSummary& element) {
  const int place = last_place(element);
  Row row{name, rounded(element.mean, place), rounded(element.sd, place)};
  for (const double quantile : element.quantiles) row.push_back(rounded(quantile, place));
  row.insert(row.end(), {rounded(element.mcse_mean, place), fixed(element.ess_bulk, 0),
                         fixed(element.ess_tail, 0), fixed(element.rhat, 3)});
  return row;
}

// In characters rather than bytes, for names such as σ.
std::size_t width_of(const std::string& cell) {
  return std::ranges::count_if(cell, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string aligned(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    if (row.size() == 1) continue;
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string table;
  for (const Row& row : rows) {
    table += row[0];
    if (row.size() > 1) table.append(widths[0] - width_of(row[0]), ' ');
    for (std::size_t i = 1; i < row.size(); ++i) {
      table.append(2 + widths[i] - width_of(row[i]), ' ').append(row[i]);
    }
    table += '\n';
  }
  return table;
}

std::string summary_table(const Summary& summary, Columns columns) {
  std::vector<Row> rows{header_of(summary)};
  add_elided(rows, summary.variables.size(), of_sites, "site", [&](std::size_t site) {
    const VariableSummary& variable = summary.variables[site];
    add_elided(rows, variable.elements.size(), of_elements, "element", [&](std::size_t i) {
      rows.push_back(row_of(variable.element_name(i), variable.elements[i]));
    });
  });
  if (columns == Columns::value) rows[0][1] = "value";
  const std::size_t kept = columns == Columns::value    ? 2
                           : columns == Columns::spread ? 3 + summary.probabilities.size()
                                                        : rows[0].size();
  for (Row& row : rows) row.resize(std::min(row.size(), kept));
  return aligned(rows);
}

}  // namespace tracery::cli
