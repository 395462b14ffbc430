#include "op_table.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

namespace tracery::tools {
namespace {

void require(bool holds, const std::string& fault) {
  if (!holds) throw std::runtime_error(fault);
}

bool has(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

void require_distinct(const Names& names) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    require(seen.insert(name).second, "the name " + name + " is used twice");
  }
}

void check_keys(const YAML::Node& entry, const Names& known) {
  Names keys;
  for (const auto& field : entry) {
    keys.push_back(field.first.as<std::string>());
    require(has(known, keys.back()), "the key " + keys.back() + " is unknown");
  }
  require_distinct(keys);
}

Names names_in(const YAML::Node& list) { return list ? list.as<Names>() : Names(); }

// Without the "..." of a list.
Names stems_of(Names names, const Names& more = {}) {
  names.insert(names.end(), more.begin(), more.end());
  for (std::string& name : names) name = name.substr(0, name.find("..."));
  return names;
}

void add_renames(const YAML::Node& map, Renames& renames) {
  for (const auto& pair : map) {
    renames.emplace_back(pair.first.as<std::string>(), pair.second.as<std::string>());
  }
}

Spelling plain_spelling(const OpEntry& op, const std::string& dialect, const std::string& name) {
  Spelling spelling{dialect, name};
  for (const std::string& own : stems_of(op.operands)) spelling.operands.emplace_back(own, own);
  return spelling;
}

Spelling read_spelling(const OpEntry& op, const std::string& dialect, const YAML::Node& entry) {
  if (entry.IsScalar()) return plain_spelling(op, dialect, entry.as<std::string>());
  check_keys(entry, {"name", "operands", "attributes", "ignored", "constants"});
  Spelling spelling = plain_spelling(op, dialect, entry["name"].as<std::string>(op.name));
  if (entry["operands"]) spelling.operands.clear();
  for (const YAML::Node& operand : entry["operands"]) {
    if (operand.IsMap()) {
      add_renames(operand, spelling.operands);
    } else {
      spelling.operands.emplace_back(operand.as<std::string>(), operand.as<std::string>());
    }
  }
  add_renames(entry["attributes"], spelling.attributes);
  spelling.ignored = names_in(entry["ignored"]);
  for (const auto& constant : entry["constants"]) {
    spelling.constants.emplace_back(constant.first.as<std::string>(),
                                    constant.second.as<std::int64_t>());
  }
  return spelling;
}

// A derivative op has the attributes of its forward op, under the same other names.
void inherit(OpEntry& op, const OpEntry& forward) {
  op.runtime_attributes = forward.runtime_attributes;
  for (Spelling& spelling : op.spellings) {
    for (const Spelling& other : forward.spellings) {
      if (other.dialect != spelling.dialect) continue;
      for (const auto& rename : other.attributes) {
        const auto clashes = [&](const auto& own) { return own.first == rename.first; };
        if (has(op.attributes, rename.second) &&
            std::ranges::none_of(spelling.attributes, clashes)) {
          spelling.attributes.push_back(rename);
        }
      }
    }
  }
}

void check_spelling(const OpEntry& op, const Spelling& spelling) {
  Names theirs = spelling.ignored;
  Names ours;
  for (const auto& [their, our] : spelling.operands) {
    require(has(stems_of(op.operands, op.runtime_attributes), our),
            our + " is no operand or run-time attribute");
    theirs.push_back(their);
    ours.push_back(our);
  }
  for (const auto& constant : spelling.constants) ours.push_back(constant.first);
  require_distinct(ours);
  for (const auto& [their, our] : spelling.attributes) {
    theirs.push_back(their);
    ours.push_back(our);
  }
  require_distinct(theirs);
  for (const std::string& our : ours) {
    require(has(stems_of(op.operands, op.attributes), our), our + " is no operand or attribute");
  }
}

AttributeStruct read_struct(const YAML::Node& given, const std::vector<OpEntry>& earlier) {
  if (!given) return {};
  require(given.IsScalar() || (given.IsMap() && given.size() == 1), "attributes needs one struct");
  AttributeStruct read{given.IsScalar() ? given.as<std::string>()
                                        : given.begin()->first.as<std::string>()};
  const auto known =
      std::ranges::find(earlier, read.name, [](const OpEntry& op) { return op.structure.name; });
  if (given.IsScalar()) {
    require(known != earlier.end(), "no op above has the struct " + read.name);
    return known->structure;
  }
  require(known == earlier.end(), "the name " + read.name + " is used twice");
  add_renames(given.begin()->second, read.fields);
  for (const auto& [name, type] : read.fields) {
    require(cpp_type_of(type) != "Shape" || name == read.fields.back().first,
            "the list " + name + " must come last");
  }
  return read;
}

OpEntry read_op(const std::string& name, const YAML::Node& entry,
                const std::vector<OpEntry>& earlier) {
  check_keys(entry, {"family", "operands", "attributes", "runtime_attributes", "derivative_of",
                     "formerly", "jax"});
  require(entry["family"] && entry["operands"], "it needs a family and operands");
  OpEntry op{name, entry["family"].as<std::string>(), names_in(entry["operands"]),
             read_struct(entry["attributes"], earlier)};
  for (const auto& field : op.structure.fields) op.attributes.push_back(field.first);
  op.runtime_attributes = names_in(entry["runtime_attributes"]);
  require_distinct(stems_of(op.operands, op.attributes));

  for (const auto& [key, dialect] : {std::pair{"formerly", "tracery"}, {"jax", "jax"}}) {
    const YAML::Node given = entry[key];
    if (!given) continue;
    for (const YAML::Node& one :
         given.IsSequence() ? given.as<std::vector<YAML::Node>>() : std::vector{given}) {
      op.spellings.push_back(read_spelling(op, dialect, one));
    }
  }
  const auto is_own = [&](const Spelling& s) { return s.dialect == "tracery" && s.name == name; };
  if (std::ranges::none_of(op.spellings, is_own)) {
    op.spellings.push_back(plain_spelling(op, "tracery", name));
  }
  if (const YAML::Node of = entry["derivative_of"]) {
    const auto forward = std::ranges::find(earlier, of.as<std::string>(), &OpEntry::name);
    require(forward != earlier.end(), "derivative_of must name an op above it");
    inherit(op, *forward);
  }
  for (const std::string& runtime : op.runtime_attributes) {
    require(has(op.attributes, runtime), runtime + " is no attribute");
  }
  for (const Spelling& spelling : op.spellings) check_spelling(op, spelling);
  return op;
}

}  // namespace

std::string cpp_type_of(const std::string& type) {
  static const std::map<std::string, std::string> types{
      {"integer", "std::int64_t"},
      {"real", "double"},
      {"flag", "bool"},
      {"dtype", "DType"},
      {"guard", "MatmulGuard"},
      {"axis", "int"},
      {"axes", "Shape"},
      {"permutation", "Shape"},
      {"shape", "Shape"},
      {"program", "std::shared_ptr<const Program>"}};
  require(types.contains(type), "there is no type " + type);
  return types.at(type);
}

std::vector<OpEntry> read_op_table(const std::string& path) {
  std::vector<OpEntry> table;
  Names spelled;
  for (const auto& entry : YAML::LoadFile(path)) {
    const auto name = entry.first.as<std::string>();
    try {
      table.push_back(read_op(name, entry.second, table));
      for (const Spelling& spelling : table.back().spellings) {
        spelled.push_back(spelling.name + " (in " + spelling.dialect + ")");
      }
      require_distinct(spelled);
    } catch (const std::exception& error) {
      throw std::runtime_error(name + ": " + error.what());
    }
  }
  return table;
}

}  // namespace tracery::tools
