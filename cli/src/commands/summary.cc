// The `summary` command: reports on a stored fit, and converts it.
#include <tracery/fit/warnings.h>

#include <ostream>

#include "commands/commands.h"
#include "findings.h"
#include "io/stored_fit.h"
#include "outputs.h"

namespace tracery::cli {
namespace {

struct SummaryArguments {
  std::vector<std::string> fits;
  OutputFlags outputs;
};

void run_summary(const SummaryArguments& arguments, std::ostream& out) {
  if (arguments.fits.empty()) throw UsageError("summary needs a folder or file with a fit");
  const auto [fit, name] = detail::read_stored_fit(arguments.fits);
  const Summary summary = printable_summary(fit, arguments.outputs.keep);
  Paths paths;
  paths.reads_fit("the fit", arguments.fits);
  Outputs outputs(arguments.outputs, {.name = name, .seed = fit.settings().seed.value_or(0)},
                  paths);

  out << printable(name) << ": " << size_of(fit);
  if (fit.stop_reason() != StopReason::completed) {
    out << ", stopped early (" << name_of(fit.stop_reason()) << ')';
  }
  out << '\n';
  print_summary(out, fit, summary);
  const std::vector<std::string> found = warnings(fit.select(arguments.outputs.keep), summary);
  outputs.finish(fit, found, out);
  print_warnings(out, found);
  outputs.throw_failures();
}

}  // namespace

Command summary_command() {
  const auto arguments = std::make_shared<SummaryArguments>();
  Flags flags{paths_flag("DIR_OR_FILE", "", "A netCDF file, or Stan CSV files or their folder",
                         arguments->fits)};
  arguments->outputs.add_to(flags);
  return {"summary", "Summarise a stored fit, and convert it", flags,
          [arguments](const Console& console) { run_summary(*arguments, console.out); }};
}

}  // namespace tracery::cli
