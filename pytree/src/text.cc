#include "text.h"

#include <algorithm>

namespace tracery::tree::detail {

std::string literal(const Key& key) {
  return key.has_name() ? quote(key.name()) : std::to_string(key.number());
}

std::string describe_place(const KeyPath& path) {
  return path.empty() ? "at the root" : "at " + shorten(to_string(path));
}

std::string shorten(std::string_view text, std::size_t focus) {
  constexpr std::size_t most_bytes = 200;
  if (text.size() <= most_bytes) return std::string(text);
  const auto start_of_character = [&](std::size_t at) {
    while (at > 0 && at < text.size() && (text[at] & 0xC0) == 0x80) --at;
    return at;
  };
  const std::size_t begin = start_of_character(focus - std::min(focus, most_bytes / 2));
  const std::size_t end = start_of_character(std::min(begin + most_bytes, text.size()));
  std::string shortened = begin > 0 ? "..." : "";
  shortened += text.substr(begin, end - begin);
  if (end < text.size()) shortened += "...";
  return shortened;
}

}  // namespace tracery::tree::detail
