#include "findings.h"

#include <tracery/fit/warnings.h>

#include <ostream>

#include "console.h"
#include "summary_table.h"
#include "support/text.h"

namespace tracery::cli {

Summary printable_summary(const Fit& fit, const std::vector<std::string>& sites) {
  Summary summary = summarize(fit.select(sites));
  for (VariableSummary& site : summary.variables) {
    site.variable.name = printable(site.variable.name);
    for (Dim& dim : site.variable.dims) {
      for (std::string& label : dim.labels) label = printable(label);
    }
  }
  return summary;
}

void print_summary(std::ostream& out, const Fit& fit, const Summary& summary) {
  const std::map<std::string, std::string> options = fit.settings().options;
  const std::string geometry =
      options.contains("geometry") ? "Geometry: " + printable(options.at("geometry")) + ".\n" : "";
  if (const std::optional<Approximation>& approximation = fit.approximation()) {
    out << printable(describe(*approximation)) << '\n'
        << geometry << '\n'
        << summary_table(summary, fit.draws_per_chain() == 1 ? Columns::value : Columns::spread);
    return;
  }
  out << '\n' << summary_table(summary) << '\n' << worst_diagnostics(summary) << '\n' << geometry;
}

void print_warnings(std::ostream& out, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) out << '\n' << printable_lines(warning) << '\n';
}

std::string size_of(const Fit& fit) {
  return detail::counted(std::ssize(fit.chains()), "chain") + " of " +
         detail::counted(fit.draws_per_chain(), "draw");
}

}  // namespace tracery::cli
