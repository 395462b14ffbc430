// ops.yaml, read and checked. Its head says what the keys mean.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace tracery::tools {

using Names = std::vector<std::string>;
using Renames = std::vector<std::pair<std::string, std::string>>;  // from their name to ours

struct Spelling {
  std::string dialect{};
  std::string name{};
  Renames operands{};  // in their order
  Renames attributes{};
  Names ignored{};
  std::vector<std::pair<std::string, std::int64_t>> constants{};
};

struct OpEntry {
  std::string name{};
  std::string family{};
  Names operands{};
  Names attributes{};
  Names runtime_attributes{};
  std::vector<Spelling> spellings{};  // its own among them
};

// Throws a std::exception that names the op and the fault.
std::vector<OpEntry> read_op_table(const std::string& path);

}  // namespace tracery::tools
