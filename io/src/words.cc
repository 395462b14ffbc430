#include "words.h"

#include <algorithm>
#include <array>

#include "core/origin.h"
#include "data/delimited.h"
#include "data/entries.h"
#include "support/unicode.h"

namespace tracery::detail::inline io {
namespace {

// Readers trim a value, so what is `plain` is encoded too at its ends.
std::string encoded(std::string_view text, std::string_view plain) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  std::string word = text.empty() ? "%" : "";
  for (std::size_t i = 0; i < text.size(); ++i) {
    const unsigned char c = text[i];
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '-' && c <= '9') || c == '_' ||
        (i > 0 && i + 1 < text.size() && plain.find(text[i]) != plain.npos)) {
      word += text[i];
    } else {
      word += {'%', hex[c / 16], hex[c % 16]};
    }
  }
  return word;
}

}  // namespace

std::string as_word(std::string_view text) { return encoded(text, ""); }
std::string as_phrase(std::string_view text) { return encoded(text, " :'()[]"); }

std::string from_word(std::string_view word) {
  std::string text;
  while (!word.empty()) {
    unsigned char byte = word[0];
    word.remove_prefix(1);
    if (byte == '%') {
      if (word.size() < 2) break;
      std::from_chars(word.begin(), word.begin() + 2, byte, 16);
      word.remove_prefix(2);
    }
    text += static_cast<char>(byte);
  }
  return text;
}

std::string as_real(double number) {
  std::array<char, 24> digits{};  // -2.2250738585072014e-308
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

std::string_view take_word(std::string_view& rest, std::string_view gap) {
  const std::string_view first = rest.substr(0, rest.find(gap));
  rest.remove_prefix(std::min(first.size() + gap.size(), rest.size()));
  return first;
}

void fail_on_word(std::string_view word, std::string_view wanted) {
  throw Error(text("the comment has \"", shortened(word), "\" in place of ", wanted));
}

double real_in(std::string_view word) {
  const std::optional<double> number = csv::number_in(trimmed(word));
  if (!number) fail_on_word(word, "a number");
  return *number;
}

}  // namespace tracery::detail::inline io
