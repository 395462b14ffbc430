#include "support/text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iomanip>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>

namespace tracery::detail::inline support {

TextPart::TextPart(const char* words)
    : value_(words),
      print_([](std::ostream& out, const void* part) { out << static_cast<const char*>(part); }) {}

std::string text_of(std::initializer_list<TextPart> parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());  // a host may have set one with a decimal comma
  for (const TextPart& part : parts) part.print(out);
  return out.str();
}

std::string fixed(double number, int decimals) {
  if (std::isnan(number)) return "-";
  const std::string digits = text(&std::fixed, std::setprecision(decimals), number);
  const bool is_minus_zero = digits[0] == '-' && digits.find_first_not_of("-0.") == digits.npos;
  return digits.substr(is_minus_zero ? 1 : 0);
}

std::string scientific(double number, int decimals) {
  if (std::isnan(number)) return "-";
  return text(&std::scientific, std::setprecision(decimals), number);
}

std::string counted(std::int64_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

std::string shortened(std::string_view words, std::size_t limit) {
  if (words.size() <= limit) return std::string(words);
  while (limit > 0 && (words[limit] & 0xC0) == 0x80) --limit;
  return std::string(words.substr(0, limit)) + "...";
}

std::string quote(std::string_view words) {
  const bool doubled = words.find('\'') != words.npos && words.find('"') == words.npos;
  const std::string escaped = absl::Utf8SafeCHexEscape({words.data(), words.size()});
  return doubled ? '"' + absl::StrReplaceAll(escaped, {{"\\'", "'"}}) + '"'
                 : '\'' + absl::StrReplaceAll(escaped, {{"\\\"", "\""}}) + '\'';
}

}  // namespace tracery::detail::inline support
