#include "options.h"

#include <absl/strings/str_join.h>
#include <tracery/data/data.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "support/text.h"
#include "support/unicode.h"

namespace tracery::detail::inline capi {
namespace {

using nlohmann::json;

// Messages and initial values are written out again, by recursion.
bool refuse_depth(int depth, json::parse_event_t /*event*/, json& /*parsed*/) {
  constexpr int deepest = 64;
  if (depth > deepest) throw BadArgument(text("the options nest more than ", deepest, " deep"));
  return true;
}

}  // namespace

OptionReader::OptionReader(std::string caller, const char* json) : caller_(std::move(caller)) {
  const bool is_empty = json == nullptr || *json == '\0';
  options_ =
      nlohmann::json::parse(is_empty ? "{}" : json, refuse_depth, /*allow_exceptions=*/false);
  if (!options_.is_object()) throw BadArgument(caller_ + ": the options are not a JSON object");
}

const json* OptionReader::find(const char* name) {
  if (std::ranges::count(known_, name) == 0) known_.emplace_back(name);
  const auto found = options_.find(name);
  return found == options_.end() || found->is_null() ? nullptr : &*found;
}

void OptionReader::finish() const {
  for (const auto& option : options_.items()) {
    if (std::ranges::count(known_, option.key()) > 0) continue;
    throw BadArgument(
        text(caller_, " has no option '", option.key(), "'. It has ", absl::StrJoin(known_, ", ")));
  }
}

std::optional<std::size_t> OptionReader::choose(const char* name,
                                                const std::vector<std::string>& words) {
  const json* value = find(name);
  if (value == nullptr) return std::nullopt;
  std::string word = value->is_string() ? value->get<std::string>() : "";
  std::ranges::replace(word, '_', '-');
  const auto found = std::ranges::find(words, word);
  require(found != words.end(), name, *value, "one of " + absl::StrJoin(words, ", "));
  return found - words.begin();
}

void OptionReader::require(bool holds, const char* name, const json& value,
                           const std::string& kind) const {
  if (!holds)
    throw BadArgument(
        text(caller_, ": ", name, " must be ", kind, ", not ", shortened(value.dump())));
}

void OptionReader::convert(const char* name, const json& value, bool& field) const {
  require(value.is_boolean(), name, value, "true or false");
  field = value.get<bool>();
}

void OptionReader::convert(const char* name, const json& value, int& field) const {
  const double number = value.is_number() ? value.get<double>() : 0.5;
  require(std::abs(number) <= INT_MAX && number == std::floor(number), name, value,
          "a whole number of up to 2^31");
  field = static_cast<int>(number);
}

void OptionReader::convert(const char* name, const json& value, std::uint64_t& field) const {
  require(value.is_number_unsigned(), name, value, "a whole number from 0 and below 2^64");
  field = value.get<std::uint64_t>();
}

void OptionReader::convert(const char* name, const json& value, double& field) const {
  require(value.is_number(), name, value, "a number");
  field = value.get<double>();
}

void OptionReader::convert(const char* name, const json& value, std::string& field) const {
  require(value.is_string(), name, value, "text");
  field = value.get<std::string>();
}

void OptionReader::convert(const char* name, const json& value,
                           std::vector<std::string>& field) const {
  const json list = value.is_string() ? json::array({value}) : value;
  require(list.is_array() && std::ranges::all_of(list, &json::is_string), name, value,
          "a list of texts");
  field = list.get<std::vector<std::string>>();
}

void OptionReader::convert(const char* name, const json& value, Values& field) const {
  require(value.is_object(), name, value, "numbers or arrays by name");
  const Data given = Data::from_json(value.dump(), name);
  for (const std::string& site : given.keys()) field.set(site, given[site]);
}

}  // namespace tracery::detail::inline capi
