// The `inspect` command: a model's sites, and what its program consists of.
#include <ostream>

#include "cli/src/commands/commands.h"
#include "cli/src/inputs.h"
#include "infer/src/model/model_inspection.h"

namespace tracery::cli {
namespace {

struct Arguments {
  Inputs inputs;
  InspectOptions options;
  bool prints_program = false;
  std::size_t rows = 10;
};

Flags flags_of(Arguments& arguments, const Flag& source) {
  return {
      source,
      switch_flag("--gradient", "Look at the gradient's program", arguments.options.gradient),
      switch_flag("--print", "Print the program too", arguments.prints_program),
      {"--rows", "N", "Rows of each histogram, or 0 for all (default 10)",
       [&](const std::string& word) { arguments.rows = number_of<std::size_t>("--rows", word); }}};
}

void show(const std::string& name, const std::string& sites, const Inspection& inspection,
          const Arguments& arguments, std::ostream& out) {
  out << printable(name) << ": the log density"
      << (arguments.options.gradient ? " and its gradient" : "") << "\n\n";
  if (!sites.empty()) out << printable_lines(sites) << '\n';
  if (arguments.prints_program) out << printable_lines(inspection.program()) << '\n';
  out << printable_lines(inspection.statistics(arguments.rows));
}

void inspect_own_model(const Program& program, const Arguments& arguments, std::ostream& out) {
  const Data data = arguments.inputs.load(program, out);
  const auto [sites, inspection] =
      detail::inspect_with_sites(program.model_on(data), arguments.options);
  show(program.name, sites, inspection, arguments, out);
}

}  // namespace

Command inspect_command(const Program& program) {
  const auto arguments = std::make_shared<Arguments>();
  return {"inspect", "Show the model's sites and its program",
          flags_of(*arguments, arguments->inputs.data_flag()),
          [&program, arguments](const Console& console) {
            inspect_own_model(program, *arguments, console.out);
          }};
}

}  // namespace tracery::cli
