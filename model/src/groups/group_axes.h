// Which axes of a model's sites run over the categories of a column: those that its codes index,
// and those of a plate that is named after it.
#pragma once

#include <tracery/handlers/trace.h>
#include <tracery/infer/target.h>

#include "core/program.h"
#include "data/column_scope.h"

namespace tracery::detail::inline model {

class GroupAxes {
 public:
  struct Use {
    ColumnScope::Read read;
    bool is_read = true;      // by the model itself, which otherwise was handed the codes
    bool is_ordered = false;  // a group's effect depends on the groups before it
    bool is_pooled = false;   // or on all the others
    bool has_misfit = false;  // it indexes an axis that has not one position for each label
  };
  struct Axis {
    int axis;
    std::size_t use;
  };

  GroupAxes() = default;
  // The closure leads from the latents to `leaves`, those of the trace. The scope saw it staged.
  GroupAxes(const Trace& sites, Arrays leaves, const Closure& closure, const ColumnScope& scope);

  const std::vector<Use>& uses() const { return uses_; }
  // Two columns may index one axis, as those of home and away teams do.
  std::span<const Axis> axes_of(const std::string& site) const;
  // The variable of a site, with the labels of its groups.
  Variable labelled(Variable variable) const;

 private:
  std::optional<std::size_t> use_of(const Array& indices);

  std::vector<Use> uses_;
  std::map<std::string, std::vector<Axis>> axes_;
};

}  // namespace tracery::detail::inline model
