#include "console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iomanip>
#include <iostream>

#include "core/origin.h"

namespace tracery::cli {
namespace {

std::optional<TerminalSize> terminal_on_stderr() {
  const char* kind = std::getenv("TERM");
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  if (kind != nullptr && std::string_view(kind) == "dumb") return std::nullopt;
  if (size.ws_col == 0 || size.ws_row == 0) return TerminalSize{};
  return TerminalSize{.columns = size.ws_col, .rows = size.ws_row};
}

std::string escaped(std::string_view words, bool keeps_lines) {
  std::string shown;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto byte_at = [&](std::size_t place) {
      return static_cast<unsigned char>(words[place]);
    };
    // U+0080 to U+009F are controls too.
    const bool is_wide = byte_at(i) == 0xC2 && i + 1 < words.size() && byte_at(i + 1) / 32 == 4;
    const int code = byte_at(is_wide ? ++i : i);
    if (is_wide || code == 0x7F || (code < ' ' && !(keeps_lines && code == '\n'))) {
      shown += detail::text("\\x", &std::hex, std::setfill('0'), std::setw(2), code);
    } else {
      shown += words[i];
    }
  }
  return shown;
}

}  // namespace

Console process_console() { return {std::cout, std::cerr, terminal_on_stderr()}; }

std::string printable(std::string_view words) { return escaped(words, false); }
std::string printable_lines(std::string_view words) { return escaped(words, true); }

}  // namespace tracery::cli
