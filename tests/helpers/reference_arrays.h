#pragma once

#include <tracery/core/ops.h>

#include "helpers/reference.h"

namespace tracery::testing {

// Nested lists as an array: of booleans or integers if all numbers are written so.
inline Array reference_array(const nlohmann::json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (!value.is_array()) return reference_number(value);
  if (value.empty()) return zeros({0});
  std::vector<Array> rows;
  for (const auto& row : value) rows.push_back(reference_array(row));
  return stack(rows);
}

}  // namespace tracery::testing
