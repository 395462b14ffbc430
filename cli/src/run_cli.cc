// Joins a model's command line to the compiler and to the process's own streams.
#include <tracery/cli/run_cli.h>
#include <tracery/infer/compile_model.h>

#include "cli/src/program.h"

namespace tracery::detail {

int run_model_cli(const std::function<void(const Data&)>& model, bool takes_data, int argc,
                  const char* const* argv, const CliOptions& options) {
  const cli::Program program{
      .compile = [&](const Data& data) { return compile_model([&] { model(data); }); },
      .takes_data = takes_data,
      .options = options,
      .model = model};
  return cli::run(program, {argv, argv + argc}, cli::process_console());
}

}  // namespace tracery::detail
