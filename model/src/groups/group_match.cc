#include "groups/group_match.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <typeinfo>

#include "fit/draws.h"

namespace tracery::detail::inline model {
namespace {

using Use = GroupAxes::Use;

ColumnKey key_of(const TableColumn& column) { return {column.name, column.labels}; }

bool starts_with(const Labels& all, const Labels& first) {
  return first.size() <= all.size() && std::equal(first.begin(), first.end(), all.begin());
}

// The latents that have an axis over a column's groups.
struct Effects {
  Effects(const Survey& survey, const TableColumn& column) {
    for (const auto& [name, latent] : survey.latents) {
      for (const auto& [axis, use] : survey.groups.axes_of(name)) {
        if (key_of(*survey.groups.uses()[use].read.own) != key_of(column)) continue;
        exist = true;
        if (latent.is_fitted) fitted.emplace_back(name, axis);
      }
    }
  }

  bool are_all_drawn() const { return exist && fitted.empty(); }

  bool exist = false;
  std::vector<std::pair<std::string, int>> fitted;  // with that axis
};

// Finds the labels that each column had in the fit.
class FittedColumns {
 public:
  explicit FittedColumns(const ForwardPlan& plan) : plan_(plan) {}

  void learn_from(const Survey& survey) {
    for (const ColumnScope::Read& read : survey.reads) learn(survey, read, true);
    for (const Use& use : survey.groups.uses()) learn(survey, use.read, use.is_read);
  }

  const Labels& labels_of(const TableColumn& column) const {
    return columns_.at(key_of(column)).fitted;
  }

  // Columns that had the same labels may index one latent, so they get the same again.
  Codings codings() const {
    std::map<Labels, Labels> merged;
    for (const auto& [key, known] : columns_) {
      if (known.fitted.empty() || !known.matters) continue;
      Labels& all = merged.try_emplace(known.fitted, known.fitted).first->second;
      if (all != key.second) all = known.column->merge_labels(*known.column, all).labels;
    }
    Codings codings;
    for (const auto& [key, known] : columns_) {
      const auto all = merged.find(known.fitted);
      if (!known.is_read || all == merged.end() || all->second == key.second) continue;
      if (std::ranges::count(positions_in(all->second, key.second), -1) == 0) {
        codings.emplace(key, all->second);
      }
    }
    return codings;
  }

  const char* advice() const {
    return plan_.fitted_labels
               ? "name the table that was fitted in --fit-data FILE"
               : "give the fit its table's labels, with fit.with_coords(fitted_data.coords())";
  }

 private:
  struct Known {
    ColumnPointer column{};
    Labels fitted{};
    bool is_read = false;
    bool matters = false;  // more is used of it than the number of its labels
  };

  void learn(const Survey& survey, const ColumnScope::Read& read, bool is_read) {
    const TableColumn& column = *read.own;
    const Effects effects(survey, column);
    Known& known = columns_[key_of(column)];
    known.column = read.own;
    known.is_read = known.is_read || is_read;
    known.matters = known.matters || read.has_codes || effects.exist;
    if (known.fitted.empty() && plan_.fitted_labels)
      known.fitted = plan_.fitted_labels(column.name);
    if (!known.fitted.empty()) return;
    known.fitted = labels_of_axes(survey, column);
    if (known.fitted.size() != column.labels.size() || !known.matters) return;
    // Coords may call the fitted groups by other names than their table did.
    if (std::ranges::count(positions_in(known.fitted, column.labels), -1) ==
            std::ssize(column.labels) &&
        !effects.are_all_drawn()) {
      throw Error(text(plan_.caller, ": ", column.described(), " has as many labels as the fit, ",
                       "but none in common, so they could be new groups or other names for the ",
                       "old. For new groups, name their latents in `redraw`. Otherwise ",
                       advice()));
    }
  }

  Labels labels_of_axes(const Survey& survey, const TableColumn& column) const {
    const Labels* of_plate = nullptr;
    for (const Variable& variable : plan_.fit->variables()) {
      for (const auto& [axis, use] : survey.groups.axes_of(variable.name)) {
        if (axis < std::ssize(variable.dims) && !variable.dims[axis].labels.empty() &&
            survey.groups.uses()[use].read.own.get() == &column) {
          return variable.dims[axis].labels;
        }
      }
      for (const Dim& dim : variable.dims) {
        if (!dim.labels.empty() && is_named_after(dim.name, column.name)) of_plate = &dim.labels;
      }
    }
    return of_plate != nullptr ? *of_plate : Labels();
  }

  const ForwardPlan& plan_;
  std::map<ColumnKey, Known> columns_;
};

// Throws unless each of a column's codes will mean the right group.
void check(const Use& use, const Survey& survey, const FittedColumns& columns,
           const ForwardPlan& plan) {
  const TableColumn& own = *use.read.own;
  const Labels& labels = use.read.given->labels;
  const Labels& fitted = columns.labels_of(own);
  const Effects effects(survey, own);
  const auto refuse = [&](const auto&... cause) {
    throw Error(text(plan.caller, ": ", own.described(), cause...));
  };
  if ((!use.read.has_codes && !effects.exist) || effects.are_all_drawn()) return;
  if (fitted.empty()) {
    const bool looks_new = use.has_misfit || (labels.size() == 1 && !effects.exist);
    if (!plan.fitted_labels && !looks_new) return;
    refuse(" holds categories, whose codes have to be those of the fit, but the fit lacks their ",
           "labels; ", columns.advice());
  }
  if (starts_with(fitted, labels) && (labels.size() == fitted.size() || !use.is_pooled)) return;

  const bool only_adds = starts_with(labels, fitted);
  const char* why = nullptr;
  if (!effects.exist || use.has_misfit) {
    if (!only_adds || !own.merge_labels(own, fitted).are_ordered)
      why = "the model has no latent with an axis over its labels";
  } else if (use.is_pooled) {
    why = "each group's effect depends on all the others";
  } else if (use.is_ordered && !only_adds) {
    why = "each group's effect depends on those before it, so groups can only follow the last";
  }
  for (const auto& [name, axis] : effects.fitted) {
    const Survey::Latent& latent = survey.latents.at(name);
    if (axis >= latent.first_event_axis || (axis < latent.first_member_axis && !only_adds)) {
      why = "the groups' effects are not independent of each other";
    }
  }
  if (why == nullptr) return;
  const std::vector<std::int64_t> positions = positions_in(fitted, own.labels);
  if (const auto unseen = std::ranges::find(positions, -1); unseen != positions.end()) {
    refuse(" holds ", own.cited(unseen - positions.begin()), ", which the fit has not seen, and ",
           why, "; correct or remove those rows, or fit them too");
  }
  if (use.read.given != use.read.own) return;  // the new labels are another column's
  refuse(" has other labels than it had in the fit, and ", why,
         ". Ask the data for the column and its labels inside the model, which then gets the codes "
         "of the fit");
}

// Says that it was the new labels that the model could not run with.
[[noreturn]] void fail_with(const Survey& survey, const FittedColumns& columns,
                            const ForwardPlan& plan) {
  for (const ColumnScope::Read& read : survey.reads) {
    if (read.given == read.own) continue;
    try {
      std::rethrow_exception(survey.failure);
    } catch (const Error& error) {
      if (typeid(error) != typeid(Error)) throw;
      throw Error(text(plan.caller, ": with the fit's labels, ", read.own->described(), " has ",
                       read.given->labels.size(), " groups, of which the fit has ",
                       columns.labels_of(*read.own).size(), ". Then: ", error.what()));
    }
  }
  std::rethrow_exception(survey.failure);
}

}  // namespace

GroupMatch::GroupMatch(const std::function<void()>& model, const ForwardPlan& plan)
    : survey_(model, plan, codings_) {
  const Survey with_own_codes = survey_;
  FittedColumns columns(plan);
  // A run that gets further may read more columns.
  constexpr int most_runs = 8;
  for (int run = 0; run < most_runs; ++run) {
    columns.learn_from(survey_);
    Codings wanted = columns.codings();
    if (wanted == codings_) break;
    codings_ = std::move(wanted);
    survey_ = Survey(model, plan, codings_);
  }
  if (survey_.failure && !with_own_codes.failure) {
    for (const ColumnScope::Read& read : with_own_codes.reads) {
      if (Effects(with_own_codes, *read.own).exist || !read.has_codes) {
        codings_.erase(key_of(*read.own));
      }
    }
    if (Survey other(model, plan, codings_); !other.failure) survey_ = std::move(other);
  }
  columns.learn_from(survey_);
  if (survey_.failure) fail_with(survey_, columns, plan);

  const std::vector<Use>& uses = survey_.groups.uses();
  for (const Use& use : uses) check(use, survey_, columns, plan);
  for (const auto& [name, latent] : survey_.latents) {
    if (!latent.is_fitted || !plan.fit->contains(name)) continue;
    const Shape shape = (*plan.fit)[name].shape().drop_first(2);
    std::map<int, std::vector<std::int64_t>> by_axis;
    for (const auto& [axis, use] : survey_.groups.axes_of(name)) {
      const ColumnScope::Read& read = uses[use].read;
      const Labels& fitted = columns.labels_of(*read.own);
      if (axis >= shape.rank() || shape[axis] != std::ssize(fitted)) continue;
      std::vector<std::int64_t> positions = positions_in(fitted, read.given->labels);
      const auto [entry, is_new] = by_axis.emplace(axis, positions);
      if (entry->second != positions) {
        throw Error(text(plan.caller, ": ", read.own->described(), " and another column index '",
                         name, "' with different labels. Ask the data for both inside the model"));
      }
      // A scan goes on past the fitted steps by itself.
      const bool goes_on = axis < latent.first_member_axis && positions.size() > fitted.size();
      if (is_new && read.given->labels != fitted && !goes_on) {
        sources_[name].push_back({axis, std::move(positions)});
      }
    }
  }
}

std::span<const GroupMatch::Source> GroupMatch::sources_of(const std::string& latent) const {
  const auto found = sources_.find(latent);
  return found == sources_.end() ? std::span<const Source>() : found->second;
}

bool GroupMatch::is_parent(const std::string& latent) const {
  const auto found = survey_.latents.find(latent);
  return found != survey_.latents.end() && found->second.is_parent;
}

std::pair<Variable, Array> GroupMatch::in_own_order(Variable variable, Array value) const {
  const std::span<const GroupAxes::Axis> axes = survey_.groups.axes_of(variable.name);
  const std::vector<Use>& uses = survey_.groups.uses();
  variable = survey_.groups.labelled(std::move(variable));
  for (const GroupAxes::Axis& axis : axes) {
    const Labels& own = uses[axis.use].read.own->labels;
    const auto disagrees = [&](const GroupAxes::Axis& other) {
      return other.axis == axis.axis && uses[other.use].read.own->labels != own;
    };
    if (std::ranges::any_of(axes, disagrees) || variable.dims.empty()) continue;
    Labels& labels = variable.dims[axis.axis].labels;
    if (labels == own || labels.empty()) continue;
    value = take(value, array(positions_in(labels, own)), axis.axis);
    labels = own;
  }
  variable.shape = value.shape();
  return {std::move(variable), std::move(value)};
}

}  // namespace tracery::detail::inline model
