#include "cli/src/new_data.h"

#include <tracery/core/ops.h>

#include <cmath>
#include <map>
#include <set>

#include "core/src/origin.h"
#include "infer/src/variables.h"
#include "io/src/data_entries.h"

namespace tracery::cli {
namespace {

using detail::text;
using Labels = std::vector<std::string>;

// Which column each of the names stands for, by the rule that gives plates their labels.
Coords by_column(const Coords& named, const Coords& columns) {
  Coords own_names;
  for (const auto& column : columns) own_names[column.first] = {column.first};
  Coords found;
  for (const auto& [name, labels] : named) {
    std::vector<Variable> probe{{.shape = {1}, .dims = {{name}}}};
    detail::attach_labels(probe, own_names);
    for (const std::string& column : probe[0].dims[0].labels) found.emplace(column, labels);
  }
  return found;
}

Coords labels_in(const Fit& fit) {
  Coords coords;
  for (const Variable& variable : fit.variables()) {
    for (const Dim& dim : variable.dims) {
      if (!dim.labels.empty()) coords.try_emplace(dim.name, dim.labels);
    }
  }
  return coords;
}

// Returns why it cannot be done, if so.
std::string recode(detail::DataEntry& column, const Labels& fitted, bool allows_new) {
  std::map<std::string_view, double> code_of;
  for (std::size_t code = 0; code < fitted.size(); ++code) code_of.emplace(fitted[code], code);
  Labels all = fitted;
  std::vector<double> new_codes;
  for (const std::string& label : column.labels) {
    const auto [place, is_new] = code_of.emplace(label, all.size());
    if (is_new && !allows_new) {
      return text("holds \"", detail::shortened(label),
                  "\", which is not among the fit's labels; correct or remove those rows, or name "
                  "the groups' latents in --redraw to draw them afresh");
    }
    if (is_new) all.push_back(label);
    new_codes.push_back(place->second);
  }
  std::vector<double> codes = column.value.to_vector();
  for (double& code : codes) {
    if (!std::isnan(code)) code = new_codes[static_cast<std::size_t>(code)];
  }
  column.value = astype(array(codes), column.value.dtype());
  column.labels = std::move(all);
  return "";
}

}  // namespace

void align_labels(Data& data, const Fit& fit, const Coords& fitted, bool allows_new) {
  const Coords columns = data.coords();
  Coords known = by_column(labels_in(fit), columns);
  known.merge(by_column(fitted, columns));
  for (auto& [key, entry] : detail::DataAccess::entries(data)) {
    if (entry.labels.empty()) continue;
    const auto labels = known.find(key);
    const std::string fault =
        labels != known.end()
            ? recode(entry, labels->second, allows_new)
            : "is text, whose codes have to be those of the fit, but the fit has no plate with its "
              "labels; name the table that was fitted in --fit-data FILE";
    if (!fault.empty()) entry = {.file = entry.file, .fault = fault};
  }
}

std::optional<std::int64_t> rows_of(Data data) {
  std::set<std::int64_t> lengths;
  for (const auto& [key, entry] : detail::DataAccess::entries(data)) {
    if (entry.value.has_value() && entry.value.rank() > 0) lengths.insert(entry.value.shape()[0]);
  }
  if (lengths.size() != 1) return std::nullopt;
  return *lengths.begin();
}

}  // namespace tracery::cli
