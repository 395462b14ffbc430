// The `export` command: writes the model, with its data, to run elsewhere.
#include <tracery/exchange/cpp_export.h>
#include <tracery/exchange/program.h>

#include <ostream>

#include "commands/commands.h"
#include "inputs.h"
#include "path_uses.h"

namespace tracery::cli {
namespace {

struct ExportArguments {
  Inputs inputs;
  std::string program_file;
  std::string cpp_file;
  CppOptions cpp;
};

Flag prefix_flag(CppOptions& options) {
  return {"--prefix", "NAME", "Starts the C functions' names (default " + options.prefix + ")",
          [&options](const std::string& word) {
            options.prefix = word;
            try {
              options.validate();
            } catch (const Error& error) {
              throw UsageError(error.what());
            }
          }};
}

Flags flags_of(ExportArguments& arguments) {
  Flags flags = arguments.inputs.flags();
  flags.insert(
      flags.end(),
      {path_flag("--program", "FILE", "Save for 'tracery sample --program'",
                 arguments.program_file),
       path_flag("--cpp", "FILE", "Write C++ that needs the standard library alone",
                 arguments.cpp_file),
       prefix_flag(arguments.cpp),
       names_flag("--pass-data", "Data that the C++ takes as arguments", arguments.cpp.pass_data)});
  return flags;
}

void check_usage(const Program& program, const ExportArguments& arguments) {
  if (program.saved) throw UsageError("export needs the model itself, and not a saved program");
  if (arguments.cpp_file.empty()) {
    if (arguments.program_file.empty())
      throw UsageError("export needs --cpp FILE or --program FILE");
    if (arguments.cpp.prefix != CppOptions().prefix || !arguments.cpp.pass_data.empty()) {
      throw UsageError("--prefix and --pass-data need --cpp FILE");
    }
  }
  Paths paths;
  paths.reads("--data", arguments.inputs.data_files);
  paths.reads("MODEL", {program.file});
  paths.writes("--program", arguments.program_file);
  paths.writes("--cpp", arguments.cpp_file);
  paths.check();
}

void run_export(const Program& program, const ExportArguments& arguments, std::ostream& out) {
  check_usage(program, arguments);
  const Data data = arguments.inputs.load(program, out);
  if (!arguments.program_file.empty()) {
    save_program(arguments.program_file, program.model_on(data), {program.name, data.coords()});
    out << "Wrote the program and its data to " << arguments.program_file << '\n';
  }
  if (!arguments.cpp_file.empty()) {
    write_cpp(arguments.cpp_file, program.model, data, arguments.cpp);
    out << "Wrote C++ to " << arguments.cpp_file << '\n';
  }
}

}  // namespace

Command export_command(const Program& program) {
  const auto arguments = std::make_shared<ExportArguments>();
  return {"export", "Write the model as a file that runs without it", flags_of(*arguments),
          [&program, arguments](const Console& console) {
            run_export(program, *arguments, console.out);
          }};
}

}  // namespace tracery::cli
