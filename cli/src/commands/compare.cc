// The `compare` command: ranks stored fits by how well they would predict new data.
#include <tracery/fit/comparison.h>
#include <tracery/io/read_fit.h>
#include <tracery/report/report.h>

#include <algorithm>
#include <filesystem>
#include <ostream>

#include "commands/commands.h"
#include "outputs.h"

namespace tracery::cli {
namespace {

struct CompareArguments {
  std::vector<std::string> fits;
  bool uses_waic = false;
  std::string report;
  std::vector<std::string> notes;
};

// Their files' names, or their whole paths where those are the same.
std::vector<std::string> names_of_fits(const std::vector<std::string>& paths) {
  const auto stem = [](const std::string& path) {
    return std::filesystem::path(path).stem().string();
  };
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    if (std::ranges::count(paths, path) > 1)
      throw UsageError("compare was given '" + path + "' twice");
    names.push_back(!stem(path).empty() && std::ranges::count(paths, stem(path), stem) == 1
                        ? stem(path)
                        : path);
  }
  return names;
}

void run_compare(const CompareArguments& arguments, std::ostream& out) {
  if (arguments.fits.empty()) throw UsageError("compare needs the files or folders of some fits");
  const std::vector<std::string> names = names_of_fits(arguments.fits);
  Paths paths;
  paths.reads_fit("a fit", arguments.fits);
  paths.writes("--report", arguments.report);
  paths.check();
  FrozenDict<Elpd> estimates;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Values pointwise = read_log_likelihood(arguments.fits[i]);
    estimates.set(names[i], arguments.uses_waic ? waic(pointwise) : loo(pointwise));
  }
  const Comparison comparison = compare(estimates);
  out << printable_lines(detail::text(comparison));
  if (arguments.report.empty()) return;
  const ComparedModel& best = comparison.models[0];
  write_report(arguments.report,
               read_fit(arguments.fits[std::ranges::find(names, best.name) - names.begin()]),
               {.title = best.name,
                .notes = arguments.notes,
                .elpd = best.estimate,
                .comparison = comparison});
  out << "Wrote " << arguments.report << '\n';
}

}  // namespace

Command compare_command() {
  const auto arguments = std::make_shared<CompareArguments>();
  const Flags flags{
      paths_flag("FIT", "", "A netCDF file, or a folder of Stan CSV files, for each model",
                 arguments->fits),
      switch_flag("--waic", "Use WAIC, and not leave-one-out cross-validation",
                  arguments->uses_waic),
      path_flag("--report", "FILE", "Write the best model's report, with the comparison",
                arguments->report),
      notes_flag(arguments->notes)};
  return {"compare", "Rank stored fits by how well they predict", flags,
          [arguments](const Console& console) { run_compare(*arguments, console.out); }};
}

}  // namespace tracery::cli
