// One spelling for texts that Unicode counts as the same.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tracery::detail {

// Each form makes more texts equal than the one before.
enum class Form {
  composed,    // NFC: an accent is part of its letter
  compatible,  // NFKC: full-width letters, ligatures and the like become plain ones
  caseless,    // NFKC with case folding
};

// Nothing if the text is not UTF-8. One of over 1,000 bytes is no name, and comes back as it is.
std::optional<std::string> normalized(std::string_view text, Form form);

}  // namespace tracery::detail
