// Turns ops.yaml into a header with the Op enum and its table. Usage: generate_ops IN OUT
#include <yaml-cpp/yaml.h>

#include <fstream>
#include <iostream>
#include <set>
#include <stdexcept>
#include <string>

namespace {

std::string joined(const YAML::Node& names) {
  std::string list;
  for (const YAML::Node& name : names) list += (list.empty() ? "" : " ") + name.as<std::string>();
  return list;
}

void check_keys(const std::string& op, const YAML::Node& entry) {
  const std::set<std::string> known{"family", "operands", "attributes"};
  for (const auto& field : entry) {
    if (!known.contains(field.first.as<std::string>())) {
      throw std::runtime_error(op + " has the unknown key " + field.first.as<std::string>());
    }
  }
  if (!entry["family"] || !entry["operands"]) {
    throw std::runtime_error(op + " needs a family and operands");
  }
}

void write_header(const YAML::Node& table, std::ostream& out) {
  std::set<std::string> names;
  std::set<std::string> families;
  std::string enumerators;
  std::string rows;
  for (const auto& entry : table) {
    const auto name = entry.first.as<std::string>();
    if (!names.insert(name).second) throw std::runtime_error(name + " is listed twice");
    check_keys(name, entry.second);
    const auto family = entry.second["family"].as<std::string>();
    families.insert(family);
    enumerators += "  " + name + ",\n";
    rows += "    {\"" + name + "\", \"" + joined(entry.second["operands"]) + "\", \"";
    rows += joined(entry.second["attributes"]) + "\", ";
    rows += family == "control" ? "nullptr},\n" : family + "_rules},\n";
  }
  families.erase("control");

  out << "// Generated from ops.yaml.\n#pragma once\n\n#include <array>\n#include <cstdint>\n"
      << "#include <string_view>\n\nnamespace tracery::detail {\n\n"
      << "enum class Op : std::uint8_t {\n"
      << enumerators << "};\n\nclass Primitive;\n";
  for (const std::string& family : families) {
    out << "const Primitive* " << family << "_rules(Op op);\n";
  }
  out << "\nstruct OpInfo {\n  std::string_view name, operands, attributes;\n"
      << "  const Primitive* (*rules)(Op);  // null for control flow\n};\n\n"
      << "inline constexpr std::array<OpInfo, " << names.size() << "> op_table{{\n"
      << rows << "}};\n\n"
      << "constexpr const OpInfo& info(Op op) { return op_table[static_cast<int>(op)]; }\n\n"
      << "}  // namespace tracery::detail\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: generate_ops IN OUT");
  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  const YAML::Node table = YAML::LoadFile(argv[1]);
  out.open(argv[2]);
  write_header(table, out);
  out.close();
} catch (const std::exception& error) {
  std::cerr << "ops.yaml: " << error.what() << '\n';
  return 1;
}
