// A program cut into parts, some of which run on one block of rows at a time. Blocks stay in the
// cache, need little memory, and can go to different threads.
#pragma once

#include <optional>

#include "compiler/executable.h"
#include "llvm/engine.h"

namespace tracery::detail::inline compiler {

// Parts pass values by their numbers in the whole program. One with rows has them on its first
// axis.
struct RowSplit {
  struct Part {
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;  // none for the last part, which gives the program's
    Executable executable;

    // For a part that runs by blocks. Its last outputs are totals, which these ops combine.
    std::int64_t block = 0;
    std::vector<Op> totals{};
    std::optional<Executable> for_the_rest{};  // of the rows, if they fill no block
  };

  Closure closure;
  std::int64_t rows = 0;
  Leaves data{};                          // by value: the captures that blocks read
  std::vector<std::int64_t> row_words{};  // by value: the size of a row, or 0 if it has no rows
  std::vector<Part> parts{};
};

// Null unless the program has enough work on the rows of an axis shorter than `longest`. The result
// does not depend on the threads that will run it.
std::shared_ptr<const RowSplit> split_rows(const Closure& closure, Switches switches,
                                           const Machine& machine, std::int64_t longest);

}  // namespace tracery::detail::inline compiler
