// Where a command prints.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace tracery::cli {

struct TerminalSize {
  int columns = 80;
  int rows = 24;
};

struct Console {
  std::ostream& out;
  std::ostream& err;
  std::optional<TerminalSize> terminal{};  // if `err` is one
};

Console process_console();

// With control characters spelled out as \x1b, so that a file's words cannot steer the terminal.
std::string printable(std::string_view words);
std::string printable_lines(std::string_view words);  // leaves the line ends

}  // namespace tracery::cli
