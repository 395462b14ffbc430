// Runs a program that is split by rows.
#pragma once

#include "rows/row_split.h"

namespace tracery::detail::inline compiler {

// The blocks form a fixed number of runs. Each run adds up its own blocks in order, and the runs'
// totals are added in order, so it does not matter which thread takes which.
class RowSplitCall {
 public:
  explicit RowSplitCall(const RowSplit& split);
  ~RowSplitCall();

  void use_threads(int count);
  // Stands in for machine code, with `self` for its scratch memory. It throws for a bad index.
  static std::int64_t run(const void* const* arguments, void* const* results, void* self);

 private:
  class Blocks;
  struct Step;

  const RowSplit& split_;
  std::vector<std::unique_ptr<Word[]>> memory_;  // by value, as is the next
  std::vector<const Word*> values_;
  std::vector<Step> steps_;
};

}  // namespace tracery::detail::inline compiler
