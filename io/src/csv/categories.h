// Reads the cells of a column as the labels of categories.
#pragma once

#include <tracery/io/data.h>

#include <cstdint>
#include <vector>

#include "io/src/csv/column.h"

namespace tracery::detail::csv {

class Categories {
 public:
  // The column and the lines must outlive it.
  Categories(const Column& column, Lines lines);

  bool are_mostly_numbers() const;

  enum class Order { bytes, leading_number };
  // The codes and the labels, or a fault.
  DataEntry entry(Order order) const;

 private:
  struct Spelling {
    Column::Place first;
    std::size_t count = 0;
  };

  Lines lines_;
  std::vector<Spelling> spellings_;
  std::vector<std::int64_t> rows_;  // the spelling of each, or `no_code`
};

}  // namespace tracery::detail::csv
