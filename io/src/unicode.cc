#include "io/src/unicode.h"

#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

namespace tracery::detail {

std::optional<std::string> normalized(std::string_view text, Form form) {
  // utf8proc takes quadratic time over a run of accents.
  constexpr std::size_t longest = 1000;
  if (text.size() > longest || std::ranges::all_of(text, absl::ascii_isascii)) {
    std::string same(text);
    if (form == Form::caseless) absl::AsciiStrToLower(&same);
    return same;
  }
  const int options = UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                      (form >= Form::compatible ? UTF8PROC_COMPAT : 0) |
                      (form == Form::caseless ? UTF8PROC_CASEFOLD : 0);
  utf8proc_uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                 std::ssize(text), &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  if (size < 0) return std::nullopt;
  return std::string(bytes, bytes + size);
}

}  // namespace tracery::detail
