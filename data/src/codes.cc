#include "codes.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <mutex>
#include <span>

#include "core/table_column.h"
#include "csv/categories.h"

namespace tracery::detail::inline data {
namespace {

std::string label_of(std::int64_t number) { return std::to_string(number); }

// A missing value turns integers into reals, which must not change their labels.
std::string label_of(double number) {
  if (number == std::trunc(number) && std::abs(number) < 0x1p63) {
    return label_of(static_cast<std::int64_t>(number));
  }
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

template <class Number>
DataEntry categories_of(std::span<const Number> values, const Shape& shape) {
  std::vector<Number> levels(values.begin(), values.end());
  std::erase_if(levels, [](Number value) { return std::isnan(value); });
  std::ranges::sort(levels);
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());

  std::vector<std::int64_t> codes(values.size());
  std::ranges::transform(values, codes.begin(), [&](Number value) {
    return std::isnan(value) ? no_code : std::ranges::lower_bound(levels, value) - levels.begin();
  });
  DataEntry entry{.value = array_of_codes(std::move(codes), shape)};
  for (const Number level : levels) entry.labels.push_back(label_of(level));
  return entry;
}

// Only categories and gaps are ever traced back to their column.
DataEntry marked(const std::string& name, DataEntry entry) {
  const Array& values = entry.value;
  if (!values.has_value()) return entry;
  const auto is_nan = [](double value) { return std::isnan(value); };
  if (entry.labels.empty() &&
      (values.dtype() != DType::f64 || std::ranges::none_of(values.reals(), is_nan))) {
    return entry;
  }
  entry.value = with_column(
      values, std::make_shared<TableColumn>(TableColumn{name, entry.file, values, entry.lines,
                                                        entry.labels, &csv::merge_labels}));
  return entry;
}

}  // namespace

Array array_of_codes(std::vector<std::int64_t> codes, const Shape& shape) {
  if (std::ranges::count(codes, no_code) == 0) return {std::move(codes), shape, DType::i64};
  std::vector<double> reals(codes.begin(), codes.end());
  std::ranges::replace(reals, no_code, std::numeric_limits<double>::quiet_NaN());
  return {std::move(reals), shape};
}

DataEntry categories_of(const DataEntry& entry) {
  if (entry.as_categories) return entry.as_categories();
  const Array& values = entry.value;
  if (!entry.labels.empty() || !values.has_value()) return {.value = values, .fault = entry.fault};
  if (values.dtype() == DType::f64) return categories_of(values.reals(), values.shape());
  return categories_of(values.integers(), values.shape());
}

DataEntry as_column(const std::string& name, DataEntry entry) {
  const Array values = entry.value;
  if (!entry.labels.empty()) return marked(name, std::move(entry));
  if (!values.has_value() && !entry.as_categories) return entry;
  if (values.has_value() && !values.is_concrete()) return entry;
  // Codes that the program took from other data keep their labels.
  if (const ColumnPointer source = values.has_value() ? column_of(values) : nullptr;
      source && !source->labels.empty()) {
    entry.as_categories = [values] { return DataEntry{values}; };
    return entry;
  }

  struct Cache {
    std::once_flag once;
    DataEntry coded;
  };
  entry.as_categories = [name, source = entry, cache = std::make_shared<Cache>()] {
    std::call_once(cache->once, [&] {
      DataEntry coded = categories_of(source);
      coded.file = source.file;
      coded.lines = source.lines;
      const DataEntry whole = marked(name, std::move(coded));
      cache->coded = {.value = whole.value, .fault = whole.fault};
    });
    return cache->coded;
  };
  return marked(name, std::move(entry));
}

}  // namespace tracery::detail::inline data
