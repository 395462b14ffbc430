// Matches the groups of a model's data with those of a fit, by their labels.
//
// The model is given the codes that it would have if the two tables were one. That keeps the
// meaning of a code however the model uses it. If the model cannot run with those, because a size
// or a covariate is tied to its own table, it keeps its codes and the fit's draws are rearranged.
#pragma once

#include "predict/survey.h"

namespace tracery::detail::inline model {

class GroupMatch {
 public:
  // How an axis of a latent is filled from the fit.
  struct Source {
    int axis;
    std::vector<std::int64_t> positions;  // in the fit's axis; -1 for a new group
  };

  // Throws if some group could get another's effect. The plan has a fit.
  GroupMatch(const std::function<void()>& model, const ForwardPlan& plan);

  // For a ColumnScope around the model.
  const Codings& codings() const { return codings_; }
  // None for a latent whose groups are those of the fit.
  std::span<const Source> sources_of(const std::string& latent) const;
  bool rearranges() const { return !sources_.empty(); }
  // Whether the fit lacks the latent, and another site's distribution depends on it.
  bool is_parent(const std::string& latent) const;
  // A site's value with just the groups of the model's own table, in that table's order.
  std::pair<Variable, Array> in_own_order(Variable variable, Array value) const;

 private:
  Codings codings_;
  Survey survey_;
  std::map<std::string, std::vector<Source>> sources_;
};

}  // namespace tracery::detail::inline model
