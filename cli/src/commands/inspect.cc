// The `inspect` command: a model's sites, and what its program consists of.
#include <tracery/report/inspect_files.h>

#include <ostream>

#include "commands/commands.h"
#include "inputs.h"
#include "model/model_program.h"
#include "path_uses.h"

namespace tracery::cli {
namespace {

struct InspectArguments {
  Inputs inputs;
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

void check_paths(const Program& program, const InspectArguments& arguments) {
  Paths paths;
  paths.reads("--data", arguments.inputs.data_files);
  paths.reads("--program", {program.file});
  paths.writes("--html", arguments.html_file);
  paths.writes("--pprof", arguments.pprof_file);
  paths.check();
}

void show(const Program& program, const std::string& sites, const Inspection& inspection,
          const InspectArguments& arguments, std::ostream& out) {
  const std::string title =
      program.name + ": the log density" + (arguments.options.gradient ? " and its gradient" : "");
  out << printable(title) << "\n\n";
  if (!sites.empty()) out << printable_lines(sites) << '\n';
  if (arguments.prints_program) out << printable_lines(inspection.program()) << '\n';
  out << printable_lines(inspection.statistics(arguments.rows));
  if (!arguments.html_file.empty()) {
    write_html(arguments.html_file, inspection, {.title = title, .quotes_source = !program.saved});
    out << "Wrote the page to " << arguments.html_file << '\n';
  }
  if (!arguments.pprof_file.empty()) {
    write_pprof(arguments.pprof_file, inspection);
    out << "Wrote the profile to " << arguments.pprof_file << '\n';
  }
}

void run_inspect(const Program& program, const InspectArguments& arguments, std::ostream& out) {
  check_paths(program, arguments);
  const Data data = arguments.inputs.load(program, out);
  if (program.saved)
    return show(program, "", inspect_program(*program.saved, arguments.options), arguments, out);
  const auto [sites, inspection] =
      detail::inspect_with_sites(program.model_on(data), arguments.options);
  show(program, sites, inspection, arguments, out);
}

}  // namespace

Command inspect_command(const Program& program) {
  const auto arguments = std::make_shared<InspectArguments>();
  return {"inspect", "Show the model's sites and its program",
          flags_of(*arguments, arguments->inputs.flags()),
          [&program, arguments](const Console& console) {
            run_inspect(program, *arguments, console.out);
          }};
}

}  // namespace tracery::cli
