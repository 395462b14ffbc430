// Follows the axes of a program's arguments to the places where codes pick from them.
#pragma once

#include "core/program.h"

namespace tracery::detail::inline model {

// Axes whose positions mean the same, such as those of `z` and of `mu + sigma * z`, share a class.
class AxisFlow {
 public:
  static constexpr int no_class = -1;

  // A gather, with indices from the data, of something that depends on the arguments.
  struct Pick {
    Array indices;  // the captured array that they are, or are taken from
    int axis_class;
    std::int64_t extent;
    bool is_ordered;  // an entry depends on those before it, as in a random walk
    bool is_pooled;   // an entry depends on all the others, as after centring
  };

  // Every axis of the `named` outputs gets a class, if they depend on the arguments.
  AxisFlow(const Closure& closure, std::span<const std::size_t> named);

  const std::vector<Pick>& picks() const { return picks_; }
  int class_of(std::size_t output, int axis) const { return root(outputs_[output].axes[axis]); }

 private:
  struct Flow {
    std::vector<int> axes{};
    bool varies = false;  // with the arguments
    Array data{};         // the captured array that its elements are taken from
    std::vector<int> ordered{};
    std::vector<int> pooled{};
  };
  using Flows = std::vector<Flow>;

  Flows follow(const Program& program, const Flows& inputs, const Flags& named = {});
  Flow through_op(const Program& program, const Equation& equation, const Flows& in);
  Flows through_scan(const Equation& equation, const Flows& in);
  Flows through_cond(const Equation& equation, const Flows& in);
  void note_pick(const Flow& source, std::int64_t extent, const Array& indices);
  static Flow mixed(const Flows& in, int rank);
  void name_axes(Flow& flow);
  int root(int axis_class) const;
  void unite(int& into, int other);

  std::vector<int> parents_;
  std::vector<Pick> picks_;
  Flows sources_;  // of each pick
  Flows outputs_;
};

}  // namespace tracery::detail::inline model
