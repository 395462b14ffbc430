#include "cli/src/new_data.h"

#include <tracery/core/ops.h>

#include <cmath>
#include <map>
#include <set>

#include "core/src/origin.h"
#include "infer/src/variables.h"
#include "io/src/codes.h"
#include "io/src/data_entries.h"

namespace tracery::cli {
namespace {

using detail::text;
using Labels = std::vector<std::string>;

// What stands for each column, by the rule that gives plates their labels.
template <class Named>
Named by_column(const Named& named, const Data& data) {
  Coords own_names;
  for (const std::string& key : data.keys()) own_names[key] = {key};
  Named found;
  for (const auto& [name, thing] : named) {
    std::vector<Variable> probe{{.shape = {1}, .dims = {{name}}}};
    detail::attach_labels(probe, own_names);
    for (const std::string& column : probe[0].dims[0].labels) found.emplace(column, thing);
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

void align_labels(Data& data, const Fit& fit, Data fitted, bool allows_new) {
  Coords plates = by_column(labels_in(fit), data);
  auto columns = by_column(detail::DataAccess::entries(fitted), data);
  for (auto& [key, entry] : detail::DataAccess::entries(data)) {
    const auto aligned = [entry = entry, plate = plates[key], column = columns[key], allows_new] {
      detail::DataEntry coded = detail::categories_of(entry);
      if (!coded.value.has_value()) return coded;
      const Labels labels = plate.empty() ? detail::categories_of(column).labels : plate;
      const std::string fault =
          labels.empty() ? "holds categories, whose codes have to be those of the fit, but the fit "
                           "has no plate with its labels; name the table that was fitted in "
                           "--fit-data FILE"
                         : recode(coded, labels, allows_new);
      return fault.empty() ? coded : detail::DataEntry{.file = entry.file, .fault = fault};
    };
    // Numbers are categories only if the model asks for their codes.
    if (entry.labels.empty()) {
      entry.as_categories = aligned;
    } else {
      entry = aligned();
    }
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
