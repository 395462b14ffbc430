// Joins the command line to the compiler and to the process's own streams.
#include <sys/ioctl.h>
#include <tracery/cli/run_cli.h>
#include <tracery/infer/compile_model.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "cli/src/program.h"

namespace tracery::detail {
namespace {

std::optional<cli::TerminalSize> terminal_on_stderr() {
  const char* kind = std::getenv("TERM");
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  if (kind != nullptr && std::string_view(kind) == "dumb") return std::nullopt;
  if (size.ws_col == 0 || size.ws_row == 0) return cli::TerminalSize{};
  return cli::TerminalSize{.columns = size.ws_col, .rows = size.ws_row};
}

}  // namespace

int run_model_cli(const std::function<void(const Data&)>& model, bool takes_data, int argc,
                  const char* const* argv, const CliOptions& options) {
  const cli::Program program{
      .compile = [&](const Data& data) { return compile_model([&] { model(data); }); },
      .takes_data = takes_data,
      .options = options,
      .model = model};
  return cli::run(program, {argv, argv + argc}, {std::cout, std::cerr, terminal_on_stderr()});
}

}  // namespace tracery::detail
