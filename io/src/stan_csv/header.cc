#include "stan_csv/header.h"

#include <absl/container/flat_hash_map.h>
#include <tracery/core/array.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

#include "core/origin.h"
#include "data/entries.h"
#include "stan_csv/format.h"

namespace tracery::detail::inline io {
namespace {

// The columns that no variable has taken yet.
using Unclaimed = absl::flat_hash_map<std::string_view, std::size_t>;

// As if no axis were empty, and without overflow.
double room_of(const Shape& shape) {
  double product = 1;
  for (const std::int64_t extent : shape) product *= std::max<std::int64_t>(extent, 1);
  return product;
}

// Takes the variable's columns, or returns the name of the first that is not there.
std::optional<std::string> claim(StoredVariable& stored, const std::string& stem,
                                 Unclaimed& unclaimed) {
  std::vector<std::pair<std::size_t, Unclaimed::iterator>> found;
  for (std::int64_t i = 0; i < stored.variable.shape.elements(); ++i) {
    const auto [name, element] = column_of(stem, stored.variable.shape, i);
    found.emplace_back(element, unclaimed.find(std::string_view(name)));
    if (found.back().second == unclaimed.end()) return name;
  }
  stored.columns.resize(found.size());
  for (const auto& [element, place] : found) {
    stored.columns[element] = place->second;
    unclaimed.erase(place);
  }
  return std::nullopt;
}

// "m.2.1" is "m" and [2, 1].
std::pair<std::string_view, Shape> split_indices(std::string_view name) {
  std::vector<std::int64_t> indices;
  while (indices.size() + 2 < Shape::max_rank) {  // a fit adds the axes of chains and draws
    const std::size_t dot = name.rfind('.');
    if (dot == name.npos || dot == 0) break;
    int index = 0;
    const char* last = name.data() + name.size();
    if (std::from_chars(name.data() + dot + 1, last, index).ptr != last || index < 1) break;
    indices.insert(indices.begin(), index);
    name = name.substr(0, dot);
  }
  return {name, indices};
}

// Columns with one name before their indices. The shape spans those indices.
std::vector<StoredVariable> groups_in(const std::vector<std::string>& header,
                                      const Unclaimed& unclaimed) {
  std::vector<StoredVariable> groups;
  absl::flat_hash_map<std::string_view, std::size_t> group_of;
  for (std::size_t column = 0; column < header.size(); ++column) {
    if (header[column].ends_with("__") || !unclaimed.contains(header[column])) continue;
    const auto [name, indices] = split_indices(header[column]);
    const auto [place, is_new] = group_of.try_emplace(name, groups.size());
    if (is_new) groups.push_back({{std::string(name), indices}});
    StoredVariable& group = groups[place->second];
    group.columns.push_back(column);
    Shape& shape = group.variable.shape;
    for (std::size_t axis = 0; axis < std::min(shape.size(), indices.size()); ++axis) {
      shape[axis] = std::max(shape[axis], indices[axis]);
    }
  }
  return groups;
}

}  // namespace

std::vector<StoredVariable> variables_in(const std::vector<std::string>& header,
                                         std::vector<Variable> sites, int version) {
  Unclaimed unclaimed;
  for (std::size_t column = 0; column < header.size(); ++column) {
    const std::string& name = header[column];
    if (!name.empty() && !unclaimed.try_emplace(name, column).second) {
      throw Error(text("two columns are named '", shortened(name), "'"));
    }
  }

  std::vector<StoredVariable> variables;
  for (Variable& site : sites) {
    if (room_of(site.shape) > Array::max_size) {
      throw Error(text("the site '", shortened(site.name), "' is said to have shape ", site.shape,
                       ", which is over the limit of ", Array::max_size, " elements"));
    }
    StoredVariable stored{std::move(site)};
    const std::string stem = column_stem(stored.variable.name, stored.variable.shape, version);
    const std::optional<std::string> missing = claim(stored, stem, unclaimed);
    if (!missing) {
      variables.push_back(std::move(stored));
      continue;
    }
    const auto has_column = [&](std::int64_t column) {
      return unclaimed.contains(column_of(stem, stored.variable.shape, column).name);
    };
    if (has_column(0) || has_column(stored.variable.shape.elements() - 1)) {
      throw Error(text("the column '", shortened(*missing), "' is missing; keep all of the site '",
                       shortened(stored.variable.name), "', or none"));
    }
  }

  for (const char* name : {".chain", "chain__"}) {
    if (!unclaimed.contains(name)) continue;
    throw Error(text("the column '", name, "' shows pooled chains; give one file a chain"));
  }
  for (StoredVariable& group : groups_in(header, unclaimed)) {
    if (room_of(group.variable.shape) == group.columns.size() &&
        !claim(group, group.variable.name, unclaimed)) {
      variables.push_back(std::move(group));
      continue;
    }
    // They do not fill an array.
    for (const std::size_t column : group.columns)
      variables.push_back({{header[column]}, {column}});
  }
  return variables;
}

}  // namespace tracery::detail::inline io
