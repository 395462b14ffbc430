// Turns ops.yaml into a header with the Op enum and its table, and the rows of the normaliser.
// Usage: generate_ops IN HEADER ROWS
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>
#include <stdexcept>

#include "op_table.h"

namespace tracery::tools {
namespace {

std::string joined(const Names& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : " ") + name;
  return list;
}

std::string code(const std::string& name) { return '"' + name + '"'; }
std::string code(std::int64_t number) { return std::to_string(number); }

template <class Second>
std::string code(const std::pair<std::string, Second>& pair) {
  return '{' + code(pair.first) + ", " + code(pair.second) + '}';
}

template <class T>
std::string code(const std::vector<T>& list) {
  std::string items;
  for (const T& item : list) items += (items.empty() ? "" : ", ") + code(item);
  return '{' + items + '}';
}

std::string header_of(const std::vector<OpEntry>& table) {
  std::set<std::string> families;
  std::string enumerators;
  std::string rows;
  for (const OpEntry& op : table) {
    families.insert(op.family);
    enumerators += "  " + op.name + ",\n";
    rows += "    {" + code(op.name) + ", " + code(joined(op.operands)) + ", ";
    rows += code(joined(op.attributes)) + ", ";
    rows += "OpFamily::" + op.family + "},\n";
  }

  std::ostringstream out;
  out << "// Generated from ops.yaml.\n#pragma once\n\n#include <array>\n#include <cstdint>\n"
      << "#include <string_view>\n\nnamespace tracery::detail::inline core {\n\n"
      << "enum class Op : std::uint8_t {\n"
      << enumerators << "};\n\nenum class OpFamily : std::uint8_t {\n";
  for (const std::string& family : families) out << "  " << family << ",\n";
  out << "};\n\nstruct OpInfo {\n  std::string_view name, operands, attributes;\n"
      << "  OpFamily family;\n};\n\n"
      << "inline constexpr std::array<OpInfo, " << table.size() << "> op_table{{\n"
      << rows << "}};\n\n"
      << "constexpr const OpInfo& info(Op op) { return op_table[static_cast<int>(op)]; }\n\n"
      << "}  // namespace tracery::detail::inline core\n";
  return out.str();
}

// Each is a Spelling of io/src/program/normaliser.h.
std::string spellings_of(const std::vector<OpEntry>& table) {
  std::ostringstream out;
  out << "// Generated from ops.yaml.\n";
  for (const OpEntry& op : table) {
    for (const auto& [dialect, name, operands, attributes, ignored, constants] : op.spellings) {
      out << '{' << code(dialect) << ", " << code(name) << ", Op::" << op.name << ", "
          << code(operands) << ", " << code(attributes) << ", " << code(joined(ignored)) << ", "
          << code(constants) << ", " << code(joined(op.runtime_attributes)) << "},\n";
    }
  }
  return out.str();
}

// A file that stays as it was rebuilds nothing.
void update(const char* path, const std::string& contents) {
  std::ostringstream before;
  before << std::ifstream(path).rdbuf();
  if (before.str() == contents) return;
  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.open(path);
  out << contents;
  out.close();
}

}  // namespace
}  // namespace tracery::tools

int main(int argc, char** argv) try {
  using namespace tracery::tools;
  if (argc != 4) throw std::runtime_error("usage: generate_ops IN HEADER ROWS");
  const std::vector<OpEntry> table = read_op_table(argv[1]);
  update(argv[2], header_of(table));
  update(argv[3], spellings_of(table));
} catch (const std::exception& error) {
  std::cerr << "ops.yaml: " << error.what() << '\n';
  return 1;
}
