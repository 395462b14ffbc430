// Users' text in UTF-8: its white space, and the spellings that count as the same.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tracery::detail::inline support {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

inline constexpr std::string_view no_break_space = "\u00A0";

// Removes `prefix` if the text starts with it.
inline bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Without white space at its ends, no-break spaces included.
std::string_view trimmed(std::string_view cell);

// The same for all spellings of a name: "Body Mass", "body_mass", "BODY.MASS", in any Unicode form.
std::string folded(std::string_view name);

// Each form makes more texts equal than the one before.
enum class Form {
  composed,    // NFC: an accent is part of its letter
  compatible,  // NFKC: full-width letters, ligatures and the like become plain ones
  caseless,    // NFKC with case folding
};

// Nothing if the text is not UTF-8. One of over 1,000 bytes is no name, and comes back as it is.
std::optional<std::string> normalized(std::string_view text, Form form);

}  // namespace tracery::detail::inline support
