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

struct AttributeStruct {
  std::string name{};                                         // empty for an op without attributes
  std::vector<std::pair<std::string, std::string>> fields{};  // their names and types
};

// The C++ type of a field. Throws for a type that ops.yaml does not have.
std::string cpp_type_of(const std::string& type);

struct OpEntry {
  std::string name{};
  std::string family{};
  Names operands{};
  AttributeStruct structure{};
  Names attributes{};  // the names of its fields
  Names runtime_attributes{};
  std::vector<Spelling> spellings{};  // its own among them
};

// Throws a std::exception that names the op and the fault.
std::vector<OpEntry> read_op_table(const std::string& path);

}  // namespace tracery::tools
