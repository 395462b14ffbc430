// Works out from the names of a Stan CSV file's columns where each variable's elements are.
#pragma once

#include <tracery/infer/target.h>

#include <cstddef>
#include <string>
#include <vector>

namespace tracery::detail::inline io {

struct StoredVariable {
  Variable variable{};
  std::vector<std::size_t> columns{};  // of its elements, in row-major order
};

// The `sites` that the comments describe, less those whose columns were deleted, and then what the
// other columns' names say. Passes over unnamed columns and the sampler's own. Throws an Error with
// just the cause.
std::vector<StoredVariable> variables_in(const std::vector<std::string>& header,
                                         std::vector<Variable> sites, int version);

}  // namespace tracery::detail::inline io
