// A user's function, staged once on symbolic stand-ins for its arguments.
#pragma once

#include <tracery/core/trees.h>

#include "core/src/effects.h"

namespace tracery::detail {

class StagedCall {
 public:
  StagedCall(const FlatFunction& f, Arrays arguments);

  // The outputs are the leaves of the result, then those of any sites.
  const Closure& closure() const { return closure_; }
  const tree::TreeDef& result_def() const { return result_def_; }
  bool has_effects() const { return frame_->has_effects(); }

  // Takes the program's outputs, delivers the sites, and returns the result.
  Flat finish(Leaves outputs);

 private:
  Closure closure_;
  tree::TreeDef result_def_;
  std::optional<FrameScope> frame_;
};

}  // namespace tracery::detail
