// A command, and a program as a list of them, from its arguments to its exit status.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "console.h"
#include "flags.h"

namespace tracery::cli {

// The flags write to what `run` owns.
struct Command {
  std::string name{};
  std::string help{};
  Flags flags{};
  std::function<void(const Console&)> run{};
  bool on_all_ranks = false;  // or else on rank 0 alone
};

struct Menu {
  std::string name{};
  std::string description{};
  std::vector<Command> commands{};
  bool first_is_default = false;
};

// `words` are those after the program's path. Throws nothing.
int run_command(const Menu& menu, std::vector<std::string> words, const Console& given);

}  // namespace tracery::cli
