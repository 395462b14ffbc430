// Joins a model's command line to the compiler and to the process's own streams.
#include <tracery/cli/run_cli.h>
#include <tracery/model/compile_model.h>

#include "program.h"

namespace tracery::detail::inline cli {

int run_model_cli(const std::function<void(const Data&)>& model, bool takes_data, int argc,
                  const char* const* argv, const CliOptions& options) {
  const tracery::cli::Program program{
      .compile = [&](const Data& data) { return compile_model([&] { model(data); }); },
      .takes_data = takes_data,
      .options = options,
      .model = model};
  return tracery::cli::run(program, {argv, argv + argc}, tracery::cli::process_console());
}

int run_tool_cli(int argc, const char* const* argv) {
  return tracery::cli::run_tool({argv, argv + argc}, tracery::cli::process_console());
}

}  // namespace tracery::detail::inline cli
