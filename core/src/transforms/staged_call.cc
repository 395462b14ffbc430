#include "core/effects.h"

#include "core/interpreter.h"

namespace tracery::detail::inline core {

StagedCall::StagedCall(const FlatFunction& f, Arrays arguments) {
  std::vector<Type> types;
  for (const Array& argument : arguments) types.push_back(type_of(argument));
  closure_ = stage_function(types, [&](Arrays inputs) {
    frame_.emplace(Frame{.kind = FrameKind::call});
    const Flat result = f({inputs.begin(), inputs.end()});
    result_def_ = result.def;
    return joined(result.leaves, frame_->close());
  });
}

Flat StagedCall::finish(Leaves outputs) {
  frame_->restore(Arrays(outputs).subspan(result_def_.num_leaves()));
  frame_->deliver();
  outputs.resize(result_def_.num_leaves());
  return {std::move(outputs), result_def_};
}

}  // namespace tracery::detail::inline core
