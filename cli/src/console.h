// Where a command prints.
#pragma once

#include <iosfwd>
#include <optional>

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

}  // namespace tracery::cli
