#include <numeric>

#include "csv/columns.h"
#include "support/text.h"
#include "support/unicode.h"

namespace tracery::detail::inline data {

DataEntry column_of_text(std::span<const char* const> cells) {
  const auto column = std::make_shared<csv::Column>();
  for (const char* cell : cells) column->add(trimmed(cell != nullptr ? cell : ""));
  const auto lines = std::make_shared<std::vector<std::int64_t>>(cells.size());
  std::iota(lines->begin(), lines->end(), 1);
  const csv::SharedColumn shared = column;
  return std::move(csv::read_columns({&shared, 1}, lines, ',')[0]);
}

}  // namespace tracery::detail::inline data
