// run_cli: turns a model into a command-line program.
#pragma once

#include <tracery/data/data.h>

#include <concepts>
#include <functional>
#include <string>

#pragma GCC visibility push(default)
namespace tracery {

struct CliOptions {
  std::string description{};  // heads the --help text

  // Gives the data when there is no --data, and then the note is printed.
  std::function<Data()> default_data{};
  std::string default_data_note{};

  std::function<void(const Data&)> guide{};  // for `svi`, in the place of an automatic one
};

namespace detail::inline cli {
int run_model_cli(const std::function<void(const Data&)>& model, bool takes_data, int argc,
                  const char* const* argv, const CliOptions& options);
// The program `tracery`.
int run_tool_cli(int argc, const char* const* argv);
}  // namespace detail::inline cli

// Returns the exit status: 0 done, 1 a fault in the model, data or files, 2 wrong usage.
template <class Model>
  requires std::invocable<Model&, const Data&> || std::invocable<Model&>
int run_cli(Model&& model, int argc, const char* const* argv, const CliOptions& options = {}) {
  if constexpr (std::invocable<Model&, const Data&>) {
    return detail::run_model_cli([&](const Data& data) { model(data); }, true, argc, argv, options);
  } else {
    return detail::run_model_cli([&](const Data&) { model(); }, false, argc, argv, options);
  }
}

}  // namespace tracery
#pragma GCC visibility pop
