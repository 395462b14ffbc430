// Reads the cells of a column as the labels of categories.
#pragma once

#include <tracery/data/data.h>

#include <cstdint>
#include <vector>

#include "core/table_column.h"
#include "csv/column.h"

namespace tracery::detail::inline data::csv {

class Categories {
 public:
  // The column and the lines must outlive it.
  Categories(const Column& column, Lines lines);

  bool are_mostly_numbers() const;
  bool are_times() const;

  enum class Order { bytes, leading_number };
  // The codes and the labels, or a fault. Dates and times go by the calendar, whatever the order.
  DataEntry entry(Order order) const;
  // The same for a column that reads as numbers. They go by value, and 01 is not 1.
  DataEntry entry_of_numbers(char decimal_mark) const;

 private:
  struct Spelling {
    Column::Place first;
    std::size_t count = 0;
  };

  struct Label;

  std::string cited(const Label& label) const;
  DataEntry in_calendar_order(std::vector<Label> labels) const;
  DataEntry coded(std::vector<Label> labels) const;

  Lines lines_;
  std::vector<Spelling> spellings_;
  std::vector<std::int64_t> rows_;  // the spelling of each, or `no_code`
};

// As TableColumn::merge_labels.
MergedLabels merge_labels(const TableColumn& column, const Labels& known);

}  // namespace tracery::detail::inline data::csv
