// A model program, from its arguments to its exit status.
#pragma once

#include <tracery/cli/run_cli.h>
#include <tracery/infer/target.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/src/console.h"

namespace tracery::cli {

struct Program {
  std::function<std::unique_ptr<Target>(const Data&)> compile{};
  bool takes_data = true;
  CliOptions options{};
  std::function<void(const Data&)> model{};  // what `compile` compiles; --init runs it
};

// `words` starts with the program's path. Throws nothing.
int run(const Program& program, const std::vector<std::string>& words, const Console& console);

}  // namespace tracery::cli
