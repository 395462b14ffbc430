// Single nodes: making and comparing them, and the static data of users' structs.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <tracery/pytree/dataclass.h>

#include <algorithm>
#include <charconv>

#include "dict_keys.h"
#include "entry.h"
#include "text.h"

namespace tracery::tree {
namespace detail {
namespace {

std::vector<std::string> split_fields(std::string_view list) {
  return absl::StrSplit(absl::string_view(list.data(), list.size()), absl::ByAnyChar("(), "),
                        absl::SkipEmpty());
}

bool parse(std::string_view text, auto& number) {
  const char* begin = text.data();
  const char* end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, number);
  return error == std::errc() && stop == end;
}

}  // namespace

std::string encode_number(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

std::string encode_number(std::int64_t number) { return std::to_string(number); }

bool decode_number(std::string_view text, double& number) { return parse(text, number); }

bool decode_number(std::string_view text, std::int64_t& number) { return parse(text, number); }

std::vector<Key> StructDataBase::child_keys(std::size_t /*arity*/) const {
  std::vector<Key> keys;
  for (std::string& name : split_fields(info_->data_fields))
    keys.push_back(Key::attribute(std::move(name)));
  return keys;
}

bool StructDataBase::can_have(std::size_t arity) const {
  const std::string_view list = info_->data_fields;
  const std::size_t commas = std::count(list.begin(), list.end(), ',');
  return arity == (list.find_first_not_of("( )") == list.npos ? 0 : commas + 1);
}

std::string StructDataBase::field_names(const StructInfo& info) {
  return absl::StrCat(absl::StrJoin(split_fields(info.data_fields), ","), ";",
                      absl::StrJoin(split_fields(info.static_fields), ","));
}

void StructDataBase::print_label(std::ostream& out, std::size_t field) const {
  out << (field > 0 ? ", " : "") << split_fields(info_->static_fields)[field] << '=';
}

NodeData TreeDefAccess::make_node(NodeKind kind, std::shared_ptr<const StaticData> data) {
  NodeData node(NodeKind::leaf);
  node.kind_ = kind;
  node.data_ = std::move(data);
  return node;
}

NodeData dict_node(NodeKind kind, std::vector<Key> keys) {
  auto data = std::make_shared<DictKeys>();
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Key& key = keys[i];
    bool repeated = false;
    if (kind == NodeKind::frozen_dict) {
      if (!key.has_name()) throw Error("the keys of a FrozenDict are strings, not " + literal(key));
      repeated = !data->positions.emplace(key.name(), i).second;
    } else if (i > 0) {
      if (key.has_name() != keys[0].has_name())
        throw Error("the keys of a dict mix strings and integers");
      if (key < keys[i - 1]) throw Error("the keys of a dict are not sorted");
      repeated = key == keys[i - 1];
    }
    if (repeated) throw Error("the key " + shorten(literal(key)) + " is given twice");
  }
  data->keys = std::move(keys);
  return TreeDefAccess::make_node(kind, std::move(data));
}

std::size_t find_child(const TreeDef& def, const Key& key) {
  const std::vector<Key> keys = def.child_keys();
  const auto found = std::find(keys.begin(), keys.end(), key);
  if (found == keys.end()) {
    throw Error(
        absl::StrCat("there is no child ", to_string(key), " in ", shorten(to_string(def))));
  }
  return found - keys.begin();
}

}  // namespace detail

NodeData::NodeData(NodeKind kind) : kind_(kind) {
  if (detail::is_dict(kind) || detail::is_named(kind)) {
    throw Error(detail::describe(kind) + " has static data, so take it from TreeDef::node_data");
  }
}

std::string_view NodeData::name() const { return data_ != nullptr ? data_->name() : ""; }

const void* NodeData::find_aux(const std::type_info& type) const {
  return data_ != nullptr ? data_->find_aux(type) : nullptr;
}

bool NodeData::operator==(const NodeData& other) const {
  return detail::same_node({.kind = kind_, .data = data_},
                           {.kind = other.kind_, .data = other.data_});
}

}  // namespace tracery::tree
