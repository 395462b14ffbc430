#include "groups/group_axes.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "fit/draws.h"
#include "groups/axis_flow.h"
#include "model/sites.h"

namespace tracery::detail::inline model {
namespace {

bool has_categories(const Array& array) {
  const ColumnPointer column = column_of(array);
  return column && !column->labels.empty();
}

// Whether the indices are a column's codes, with anything where those are missing.
bool are_codes(const std::vector<double>& indices, const std::vector<double>& codes) {
  return std::ranges::equal(
      indices, codes, [](double index, double code) { return std::isnan(code) || index == code; });
}

// Whether they give the outer code of each inner group, as the region of each farm.
bool nest(const std::vector<double>& indices, const TableColumn& inner,
          const std::vector<double>& outer) {
  return indices.size() == inner.labels.size() &&
         std::ranges::equal(inner.values.to_vector(), outer, [&](double group, double code) {
           return std::isnan(group + code) || indices[static_cast<std::size_t>(group)] == code;
         });
}

}  // namespace

GroupAxes::GroupAxes(const Trace& sites, Arrays leaves, const Closure& closure,
                     const ColumnScope& scope) {
  if (scope.reads().empty() && std::ranges::none_of(closure.captures, has_categories)) return;
  for (const ColumnScope::Read& read : scope.reads()) uses_.push_back({read});

  std::unordered_map<const ArrayNode*, std::size_t> leaf_of;
  for (std::size_t i = 0; i < leaves.size(); ++i) leaf_of.emplace(&node_of(leaves[i]), i);
  std::vector<const Site*> named;
  std::vector<std::size_t> outputs;
  for (const Site& site : sites) {
    if (site.kind == SiteKind::plate || !site.value.has_value()) continue;
    named.push_back(&site);
    outputs.push_back(leaf_of.at(&node_of(site.value)));
  }

  const AxisFlow flow(closure, outputs);
  std::set<std::pair<int, std::size_t>> indexed;  // a class of axes, and a use
  for (const AxisFlow::Pick& pick : flow.picks()) {
    const std::optional<std::size_t> found = use_of(pick.indices);
    if (!found) continue;
    Use& use = uses_[*found];
    if (pick.extent != std::ssize(use.read.given->labels)) {
      use.has_misfit = true;
    } else if (pick.axis_class != AxisFlow::no_class) {
      use.is_ordered = use.is_ordered || pick.is_ordered;
      use.is_pooled = use.is_pooled || pick.is_pooled;
      indexed.emplace(pick.axis_class, *found);
    }
  }

  for (std::size_t i = 0; i < named.size(); ++i) {
    const Variable variable = variable_of(*named[i]);
    for (int axis = 0; axis < variable.shape.rank(); ++axis) {
      bool is_indexed = false;
      for (const auto& [axis_class, use] : indexed) {
        if (axis_class != flow.class_of(outputs[i], axis)) continue;
        axes_[variable.name].push_back({axis, use});
        is_indexed = true;
      }
      for (std::size_t use = 0; use < uses_.size() && !is_indexed && !variable.dims.empty();
           ++use) {
        const auto& [own, given, has_codes] = uses_[use].read;
        if (variable.shape[axis] == std::ssize(given->labels) &&
            is_named_after(variable.dims[axis].name, own->name) && !own->has_two_orders()) {
          axes_[variable.name].push_back({axis, use});
        }
      }
    }
  }
}

std::optional<std::size_t> GroupAxes::use_of(const Array& indices) {
  if (has_categories(indices)) {
    const ColumnPointer column = column_of(indices);
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      if (uses_[i].read.given == column) return i;
    }
    uses_.push_back({.read = {column, column, true}, .is_read = false});
    return uses_.size() - 1;
  }
  // Ops on the codes have made a new array, so only its values can tell.
  if (!indices.is_concrete()) return std::nullopt;
  const std::vector<double> values = indices.to_vector();
  std::vector<std::size_t> same;
  std::vector<std::size_t> nested;
  for (std::size_t i = 0; i < uses_.size(); ++i) {
    if (!uses_[i].read.has_codes) continue;
    const std::vector<double> codes = uses_[i].read.given->values.to_vector();
    if (are_codes(values, codes)) same.push_back(i);
    const auto holds = [&](const Use& inner) {
      return &inner != &uses_[i] && nest(values, *inner.read.given, codes);
    };
    if (std::ranges::any_of(uses_, holds)) nested.push_back(i);
  }
  const std::vector<std::size_t>& found = same.empty() ? nested : same;
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

std::span<const GroupAxes::Axis> GroupAxes::axes_of(const std::string& site) const {
  const auto found = axes_.find(site);
  return found == axes_.end() ? std::span<const Axis>() : found->second;
}

Variable GroupAxes::labelled(Variable variable) const {
  const std::span<const Axis> axes = axes_of(variable.name);
  for (const Axis& axis : axes) {
    const Labels& labels = uses_[axis.use].read.given->labels;
    const auto disagrees = [&](const Axis& other) {
      return other.axis == axis.axis && uses_[other.use].read.given->labels != labels;
    };
    if (std::ranges::any_of(axes, disagrees)) continue;
    variable.dims.resize(variable.shape.rank());
    variable.dims[axis.axis].labels = labels;
  }
  return variable;
}

}  // namespace tracery::detail::inline model
