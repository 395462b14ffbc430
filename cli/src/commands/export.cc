// The `export` command: writes the model, with its data, to run elsewhere.
#include <tracery/io/program.h>

#include <ostream>

#include "cli/src/commands/commands.h"
#include "cli/src/inputs.h"
#include "cli/src/paths.h"

namespace tracery::cli {
namespace {

struct Arguments {
  Inputs inputs;
  std::string program_file;
};

Flags flags_of(Arguments& arguments) {
  Flags flags = arguments.inputs.flags();
  flags.push_back(path_flag("--program", "FILE", "Save for 'tracery sample --program'",
                            arguments.program_file));
  return flags;
}

void run_export(const Program& program, const Arguments& arguments, std::ostream& out) {
  if (arguments.program_file.empty()) throw UsageError("export needs --program FILE");
  Paths paths;
  paths.reads("--data", arguments.inputs.data_files);
  paths.writes("--program", arguments.program_file);
  paths.check();

  const Data data = arguments.inputs.load(program, out);
  save_program(arguments.program_file, program.model_on(data), {program.name, data.coords()});
  out << "Wrote the program and its data to " << arguments.program_file << '\n';
}

}  // namespace

Command export_command(const Program& program) {
  const auto arguments = std::make_shared<Arguments>();
  return {"export", "Write the model as a file that runs without it", flags_of(*arguments),
          [&program, arguments](const Console& console) {
            run_export(program, *arguments, console.out);
          }};
}

}  // namespace tracery::cli
