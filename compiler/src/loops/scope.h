// The state of lowering one program: where each of its values is.
#pragma once

#include <optional>

#include "loops/builder.h"
#include "loops/fusion.h"

namespace tracery::detail::inline compiler {

struct LoweringScope {
  LoweringScope(LoopBuilder& builder, const Program& program);

  // Row-major memory for a value: where its consumer wants it, or new.
  View place(ValueId id);

  LoopBuilder& builder;
  const Program& program;
  std::vector<View> views;
  std::vector<std::optional<View>> destinations;
  std::vector<int> uses;  // as an operand or an output
};

void lower_kernel(LoweringScope& scope, const Step& kernel);

}  // namespace tracery::detail::inline compiler
