#include "io/src/codes.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <span>

namespace tracery::detail {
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
  if (!entry.labels.empty() || !values.has_value()) return entry;
  if (values.dtype() == DType::f64) return categories_of(values.reals(), values.shape());
  return categories_of(values.integers(), values.shape());
}

}  // namespace tracery::detail
