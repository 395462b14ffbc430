#include "json_dialect.h"

#include <algorithm>
#include <limits>

namespace tracery::detail::inline data {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

inline bool is_delimiter(char c) {
  return c <= ' ' || c == ',' || c == ':' || c == '[' || c == ']' || c == '{' || c == '}' ||
         c == '"' || c == '/';
}

bool is_comment(std::string_view text) { return text.starts_with("//") || text.starts_with("/*"); }

// The string, comment, bare word or single character that the text starts with.
std::string_view first_token(std::string_view text) {
  std::size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    ++end;
  } else if (text.starts_with("//")) {
    end = text.find_first_of("\r\n");
  } else if (text.starts_with("/*")) {
    end = std::min(text.find("*/", 2), text.size()) + 2;
  } else if (!is_delimiter(text[0])) {
    while (end < text.size() && !is_delimiter(text[end])) ++end;
  }
  return text.substr(0, end);
}

}  // namespace

std::optional<double> non_finite_number(std::string_view word) {
  const double sign = word.starts_with('-') ? -1 : 1;
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  const auto spells = [&](std::string_view lower_case) {
    return std::ranges::equal(word, lower_case, [](char a, char b) { return (a | 0x20) == b; });
  };
  if (spells("nan") || spells("na") || spells("n/a"))
    return std::numeric_limits<double>::quiet_NaN();
  if (spells("inf") || spells("infinity")) return sign * std::numeric_limits<double>::infinity();
  return std::nullopt;
}

std::string to_standard_json(std::string_view text) {
  std::string standard;
  standard.reserve(text.size());
  std::size_t copied = 0;  // nearly all text is standard, so it is copied in long stretches
  const auto replace = [&](std::size_t place, std::size_t length, char with) {
    standard.append(text.substr(copied, place - copied)).push_back(with);
    copied = place + length;
  };
  bool after_value = false;
  std::size_t open_comma = std::string::npos;  // follows a value, and nothing follows it yet
  for (std::size_t place = 0, end = 0; place < text.size(); place = end) {
    const std::string_view token = first_token(text.substr(place));
    end = place + token.size();
    const char first = token[0];
    if (is_blank(first) || is_comment(token)) continue;
    if ((first == ']' || first == '}') && open_comma != std::string::npos) {
      replace(open_comma, 1, ' ');
    }
    open_comma = first == ',' && after_value ? place : std::string::npos;
    after_value = first != ',' && first != '[' && first != '{' && first != ':';
    if (token.back() > '9' && non_finite_number(token)) {  // such a word ends in a letter
      replace(place, 0, '"');
      replace(end, 0, '"');
    }
  }
  standard.append(text.substr(copied));
  return standard;
}

}  // namespace tracery::detail::inline data
