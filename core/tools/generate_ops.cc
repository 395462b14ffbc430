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

// A struct lists its fields twice: for the code that packs it, and for what works on any op.
std::string struct_of(const AttributeStruct& structure) {
  std::string members;
  std::string names;
  std::string fields;
  for (const auto& [name, type] : structure.fields) {
    const char* comma = names.empty() ? "" : ", ";
    members.append("  ").append(cpp_type_of(type)).append(" ").append(name).append("{};\n");
    names.append(comma).append("self.").append(name);
    fields.append(comma).append("{").append(code(name)).append(", AttributeType::");
    fields.append(type).append("}");
  }
  std::ostringstream out;
  out << "struct " << structure.name << " {\n"
      << members << "  static constexpr AttributeField fields[] = {" << fields << "};\n"
      << "  static void visit(auto& self, auto&& visitor) { visitor(" << names << "); }\n};\n\n";
  return out.str();
}

std::string header_of(const std::vector<OpEntry>& table) {
  std::set<std::string> families;
  std::set<std::string> struct_names{""};
  std::string enumerators;
  std::string structs;
  std::string rows;
  for (const OpEntry& op : table) {
    const std::string& name = op.structure.name;
    families.insert(op.family);
    if (struct_names.insert(name).second) structs += struct_of(op.structure);
    enumerators += "  " + op.name + ",\n";
    rows += "    {" + code(op.name) + ", OpFamily::" + op.family + ", " + code(joined(op.operands));
    rows += name.empty() ? ", {}},\n" : ", attr::" + name + "::fields},\n";
  }

  std::ostringstream out;
  out << "// Generated from ops.yaml.\n#pragma once\n\n#include <array>\n\n"
      << "#include \"core/attributes.h\"\n\nnamespace tracery::detail::inline core {\n\n"
      << "enum class Op : std::uint8_t {\n"
      << enumerators << "};\n\nenum class OpFamily : std::uint8_t {\n";
  for (const std::string& family : families) out << "  " << family << ",\n";
  out << "};\n\nnamespace attr {\n\n"
      << structs << "}  // namespace attr\n\n"
      << "struct OpInfo {\n  std::string_view name;\n  OpFamily family;\n"
      << "  std::string_view operands;\n  std::span<const AttributeField> attributes;\n};\n\n"
      << "inline constexpr std::array<OpInfo, " << table.size() << "> op_table{{\n"
      << rows << "}};\n\n"
      << "constexpr const OpInfo& info(Op op) { return op_table[static_cast<int>(op)]; }\n\n"
      << "}  // namespace tracery::detail::inline core\n";
  return out.str();
}

// Each is a Spelling of exchange/src/program/normaliser.h.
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
