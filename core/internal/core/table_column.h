// The column of users' data that a concrete array holds. An array carries it along with its memory,
// so messages can cite the column's lines, and predictions can match its labels.
#pragma once

#include <tracery/core/array.h>

#include <memory>
#include <string>
#include <vector>

namespace tracery::detail::inline core {

using Labels = std::vector<std::string>;

struct MergedLabels {
  Labels labels;
  bool are_ordered;  // they are numbers or times, so one can be said to follow another
};

struct TableColumn {
  std::string name{};
  std::string file{};  // empty if the program made it
  Array values{};      // numbers or codes, with NaN where they are missing
  std::shared_ptr<const std::vector<std::int64_t>> lines{};  // of each row, in a table

  // The rest is for categories.
  Labels labels{};
  // The `known` labels, in their order, with the column's others sorted in. Throws if one of those
  // could be a known label in another spelling.
  MergedLabels (*merge_labels)(const TableColumn& column, const Labels& known) = nullptr;

  // With one unsorted row for each label, a plate of that size could follow the rows or the codes.
  bool has_two_orders() const;
  // "'farm' in 'plots.csv'"
  std::string described() const;
  // "\"ash\" in line 7", for the first row with that code.
  std::string cited(std::size_t code) const;
};
using ColumnPointer = std::shared_ptr<const TableColumn>;

// The same elements. Its views belong to the column too; the results of other ops do not.
Array with_column(const Array& concrete, ColumnPointer column);
// Null for an array that belongs to none.
ColumnPointer column_of(const Array& array);
// `indices`, as belonging to the categories that `given` belongs to, if any.
Array with_categories_of(const Array& given, const Array& indices);

// Tells `cite_gaps` of a column with missing values that a model has asked for.
void note_gaps(const ColumnPointer& column);
bool has_noted_gaps();
// Words such as "; 'x' in 'a.csv' is missing in line 5", for the columns that can have put a NaN at
// this position of the value's leading axes. Empty if there are none.
std::string cite_gaps(const Array& value, const Shape& position);
// The same for the value's first NaN.
std::string cite_gaps(const Array& value);

}  // namespace tracery::detail::inline core
