#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace tracery::cli::cmdstan {

using Json = nlohmann::ordered_json;

// A path need not be UTF-8, but JSON must.
inline std::string text_of_json(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tracery::cli::cmdstan
