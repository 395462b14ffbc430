// Reads the expected values of tests/reference, or of the folder in TRACERY_REFERENCE_DIR.
#pragma once

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

namespace tracery::testing {

inline nlohmann::json read_reference(const std::string& file) {
  const char* chosen = std::getenv("TRACERY_REFERENCE_DIR");
  const std::string folder = chosen != nullptr ? chosen : TRACERY_TESTS_DIR "/reference";
  std::ifstream in(folder + "/" + file);
  if (!in) throw std::runtime_error("cannot open " + folder + "/" + file);
  return nlohmann::json::parse(in);
}

// A number, or one of the strings "NaN", "Inf" and "-Inf".
inline double reference_number(const nlohmann::json& value) {
  return value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>();
}

}  // namespace tracery::testing
