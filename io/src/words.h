// The values in the "key = value" lines of a fit's files.
#pragma once

#include <charconv>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace tracery::detail::inline io {

// A name or label, percent-encoded so that no reader or spreadsheet finds a meaning in it. The
// empty one is a lone %.
std::string as_word(std::string_view text);
// Likewise, but with its spaces and brackets, for people to read.
std::string as_phrase(std::string_view text);
std::string from_word(std::string_view word);

// The shortest digits that read back as the same double.
std::string as_real(double number);

// Removes and returns what comes before the next gap.
std::string_view take_word(std::string_view& rest, std::string_view gap = " ");

// These throw an Error with just the cause.
[[noreturn]] void fail_on_word(std::string_view word, std::string_view wanted);
double real_in(std::string_view word);

template <class T>
T whole_in(std::string_view word, T least = 0) {
  T number{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  if (error != std::errc() || end != word.end() || number < least) {
    fail_on_word(word, "a whole number from " + std::to_string(least) + " to " +
                           std::to_string(std::numeric_limits<T>::max()));
  }
  return number;
}

}  // namespace tracery::detail::inline io
