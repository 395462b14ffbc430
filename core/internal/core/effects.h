// The hook through which sites leave a staged body. Control flow and transforms open a Frame
// around the user's function; handlers/ collects the sites in a Region.
#pragma once

#include <tracery/core/trees.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/staging.h"

namespace tracery::detail::inline core {

enum class FrameKind { scan, vmap, while_loop, branch, call };

// The sites of one staged body.
class Region {
 public:
  virtual ~Region() = default;
  // Stops collecting, and returns the arrays that must leave the body with its results.
  virtual Leaves close() = 0;
  // Takes those arrays as they are outside: stacked, after a scan or vmap.
  virtual void restore(Arrays leaves) = 0;
  // Joins the restored sites of a cond's false branch to these, of its true one.
  virtual void merge(const Array& predicate, Region& if_false) = 0;
  // Hands the restored sites to the handlers outside.
  virtual void deliver() = 0;
};

struct Frame {
  FrameKind kind = FrameKind::call;
  const Stage* stage = nullptr;
  std::int64_t length = 0;
  Array position{};   // in a loop or vmap
  Array predicate{};  // of a branch: whether it is taken
  // This step's row of an array from outside a scan or vmap. A short array is padded.
  std::function<Array(const Array&)> element{};
  bool has_effects = false;  // a site has passed out of this frame

  bool stacks() const { return kind == FrameKind::scan || kind == FrameKind::vmap; }
};

// Set for as long as a thread has handlers.
using OpenRegion = std::unique_ptr<Region> (*)(const Frame& frame);
void set_effects_hook(OpenRegion hook);
bool has_effects_hook();

// This thread's frames, outermost first.
std::span<Frame* const> open_frames();
// Whether every enclosing branch is taken; no value outside branches.
Array branches_taken();

// Keeps a frame open around a call of the user's function, then forwards to its region, if any.
class FrameScope {
 public:
  explicit FrameScope(Frame frame);
  ~FrameScope();
  FrameScope(const FrameScope&) = delete;
  FrameScope& operator=(const FrameScope&) = delete;

  bool has_effects() const { return frame_.has_effects; }
  Leaves close();
  void restore(Arrays leaves);
  void merge(const Array& predicate, FrameScope& if_false);
  void deliver();

 private:
  void pop();

  Frame frame_;
  std::unique_ptr<Region> region_;
};

// A user's function, staged once on symbolic stand-ins for its arguments.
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

}  // namespace tracery::detail::inline core
