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
  // To be called for each equation once it is lowered.
  void note_done(const Equation& equation);
  // The memory of a value, if it may be written over because just one read of it is left.
  std::optional<View> reusable(ValueId id) const;

  LoopBuilder& builder;
  const Program& program;
  std::vector<View> views;
  std::vector<std::optional<View>> destinations;
  std::vector<int> uses;        // as an operand or an output
  std::vector<ValueId> owners;  // by value: itself, or what it is a view of
  std::vector<int> reads_left;  // by owner, through its views too
};

void lower_kernel(LoweringScope& scope, const Step& kernel);

}  // namespace tracery::detail::inline compiler
