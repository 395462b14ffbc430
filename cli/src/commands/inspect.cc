// The `inspect` command: a model's sites, and what its program consists of.
#include <tracery/report/inspect_files.h>

#include <ostream>

#include "commands/commands.h"
#include "exchange/program_file.h"
#include "inputs.h"
#include "model/model_program.h"
#include "path_uses.h"

namespace tracery::cli {
namespace {

struct InspectArguments {
  Inputs inputs;
  std::string program_file;  // in the place of a model
  InspectOptions options;
  bool prints_program = false;
  std::size_t rows = 10;
  std::string html_file;
  std::string pprof_file;
};

Flags flags_of(InspectArguments& arguments, Flags flags) {
  flags.insert(
      flags.end(),
      {switch_flag("--gradient", "Look at the gradient's program", arguments.options.gradient),
       switch_flag("--print", "Print the program too", arguments.prints_program),
       {"--rows", "N", "Rows of each histogram, or 0 for all (default 10)",
        [&](const std::string& word) { arguments.rows = number_of<std::size_t>("--rows", word); }},
       path_flag("--html", "FILE", "Write a page to explore the program in", arguments.html_file),
       path_flag("--pprof", "FILE", "Write a profile for pprof", arguments.pprof_file)});
  return flags;
}

void check_paths(const InspectArguments& arguments) {
  Paths paths;
  paths.reads("--data", arguments.inputs.data_files);
  paths.reads("--program", {arguments.program_file});
  paths.writes("--html", arguments.html_file);
  paths.writes("--pprof", arguments.pprof_file);
  paths.check();
}

void show(const std::string& name, const std::string& sites, const Inspection& inspection,
          const InspectArguments& arguments, std::ostream& out) {
  const std::string title =
      name + ": the log density" + (arguments.options.gradient ? " and its gradient" : "");
  out << printable(title) << "\n\n";
  if (!sites.empty()) out << printable_lines(sites) << '\n';
  if (arguments.prints_program) out << printable_lines(inspection.program()) << '\n';
  out << printable_lines(inspection.statistics(arguments.rows));
  if (!arguments.html_file.empty()) {
    write_html(arguments.html_file, inspection,
               {.title = title, .quotes_source = arguments.program_file.empty()});
    out << "Wrote the page to " << arguments.html_file << '\n';
  }
  if (!arguments.pprof_file.empty()) {
    write_pprof(arguments.pprof_file, inspection);
    out << "Wrote the profile to " << arguments.pprof_file << '\n';
  }
}

void inspect_own_model(const Program& program, const InspectArguments& arguments,
                       std::ostream& out) {
  check_paths(arguments);
  const Data data = arguments.inputs.load(program, out);
  const auto [sites, inspection] =
      detail::inspect_with_sites(program.model_on(data), arguments.options);
  show(program.name, sites, inspection, arguments, out);
}

void inspect_saved(const InspectArguments& arguments, std::ostream& out) {
  if (arguments.program_file.empty()) throw UsageError("inspect needs --program FILE");
  check_paths(arguments);
  const detail::ModelProgram saved = detail::read_program_file(arguments.program_file);
  show(saved.name, "", inspect_program(saved, arguments.options), arguments, out);
}

}  // namespace

Command inspect_command(const Program& program) {
  const auto arguments = std::make_shared<InspectArguments>();
  return {"inspect", "Show the model's sites and its program",
          flags_of(*arguments, arguments->inputs.flags()),
          [&program, arguments](const Console& console) {
            inspect_own_model(program, *arguments, console.out);
          }};
}

Command inspect_saved_command() {
  const auto arguments = std::make_shared<InspectArguments>();
  return {"inspect", "Show what a saved program consists of",
          flags_of(*arguments, {saved_program_flag(arguments->program_file)}),
          [arguments](const Console& console) { inspect_saved(*arguments, console.out); }};
}

}  // namespace tracery::cli
