// Prints a trace as a table of sites and shapes.
#include <tracery/handlers/trace.h>

#include <array>
#include <ostream>

#include "core/origin.h"
#include "core/storage.h"

namespace tracery {
namespace {

using Row = std::array<std::string, 7>;

Row describe(const Site& site) {
  Row row{site.name, site.observed ? "observed" : to_string(site.kind),
          detail::text(detail::type_of(site.value))};
  if (site.kind == SiteKind::sample) {
    row[3] = site.distribution.name();
    row[4] = to_string(site.distribution.batch_shape());
    row[5] = to_string(site.distribution.event_shape());
  }
  for (auto plate = site.plates.rbegin(); plate != site.plates.rend(); ++plate) {
    if (plate->name != site.name) row[6] += (row[6].empty() ? "" : ", ") + plate->name;
  }
  return row;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Trace& trace) {
  std::vector<Row> rows{{"site", "kind", "value", "distribution", "batch", "event", "plates"}};
  for (const Site& site : trace) rows.push_back(describe(site));
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(widths[i] - row[i].size() + 2, ' ');
    }
    out << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
  return out;
}

std::string to_string(const Trace& trace) { return detail::text(trace); }

}  // namespace tracery
