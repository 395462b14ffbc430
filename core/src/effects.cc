#include "core/effects.h"

#include <tracery/core/elementwise.h>

namespace tracery::detail::inline core {
namespace {

thread_local OpenRegion effects_hook = nullptr;
thread_local std::vector<Frame*> frames;

}  // namespace

void set_effects_hook(OpenRegion hook) { effects_hook = hook; }
bool has_effects_hook() { return effects_hook != nullptr; }
std::span<Frame* const> open_frames() { return frames; }

Array branches_taken() {
  Array taken;
  for (const Frame* frame : frames) {
    if (frame->kind != FrameKind::branch) continue;
    taken = taken.has_value() ? taken && frame->predicate : frame->predicate;
  }
  return taken;
}

FrameScope::FrameScope(Frame frame) : frame_(std::move(frame)) {
  frame_.stage = Stage::innermost();
  frames.push_back(&frame_);
  if (effects_hook != nullptr) region_ = effects_hook(frame_);
}

FrameScope::~FrameScope() { pop(); }

void FrameScope::pop() {
  if (!frames.empty() && frames.back() == &frame_) frames.pop_back();
}

Leaves FrameScope::close() {
  Leaves leaves = region_ ? region_->close() : Leaves();
  pop();
  return leaves;
}

void FrameScope::restore(Arrays leaves) {
  if (region_) region_->restore(leaves);
}

void FrameScope::merge(const Array& predicate, FrameScope& if_false) {
  if (region_) region_->merge(predicate, *if_false.region_);
}

void FrameScope::deliver() {
  if (region_) region_->deliver();
}

}  // namespace tracery::detail::inline core
