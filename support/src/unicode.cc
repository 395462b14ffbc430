#include "support/unicode.h"

#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

namespace tracery::detail::inline support {
namespace {

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

}  // namespace

std::string_view trimmed(std::string_view cell) {
  const auto is_visible = [](signed char c) { return c > ' '; };
  if (cell.empty() || (is_visible(cell.front()) && is_visible(cell.back()))) return cell;
  while (!cell.empty()) {
    if (is_space(cell.front())) {
      cell.remove_prefix(1);
    } else if (is_space(cell.back())) {
      cell.remove_suffix(1);
    } else if (cell.ends_with(no_break_space)) {
      cell.remove_suffix(no_break_space.size());
    } else if (!consume(cell, no_break_space)) {
      break;
    }
  }
  return cell;
}

std::string folded(std::string_view name) {
  std::string fold;
  name = trimmed(name);
  const auto caseless = normalized(name, Form::caseless);
  for (const char c : caseless ? *caseless : name) {
    if (!is_space(c) && c != '_' && c != '-' && c != '.') {
      fold += c;
    } else if (!fold.ends_with('_')) {
      fold += '_';
    }
  }
  return fold;
}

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

}  // namespace tracery::detail::inline support
