// Reads a TreeDef for unflatten, and checks each node against the C++ type being rebuilt.
#include <absl/strings/str_cat.h>
#include <tracery/pytree/detail/structure.h>
#include <tracery/support/error.h>

#include "dict_keys.h"
#include "entry.h"
#include "text.h"

namespace tracery::tree::detail {

std::string describe(NodeKind kind) {
  switch (kind) {
    case NodeKind::leaf:
      return "a leaf";
    case NodeKind::none:
      return "None";
    case NodeKind::tuple:
      return "a tuple";
    case NodeKind::list:
      return "a list";
    case NodeKind::optional:
      return "an optional";
    case NodeKind::dict:
      return "a dict";
    case NodeKind::frozen_dict:
      return "a FrozenDict";
    case NodeKind::named_tuple:
      return "a named tuple";
    case NodeKind::dataclass:
      return "a dataclass";
    case NodeKind::custom:
      break;
  }
  return "a custom node";
}

namespace {

std::string of_length(std::size_t arity) {
  return arity == Reader::any_arity || arity == 0 ? "" : absl::StrCat(" of length ", arity);
}

bool has(const Entry& node, NodeKind kind, std::size_t arity) {
  return node.kind == kind && (arity == Reader::any_arity || arity == node.arity);
}

}  // namespace

Reader::Reader(const TreeDef& def, std::size_t num_leaves)
    : def_(&def), entries_(TreeDefAccess::entries(def).data()) {
  require_num_leaves("tree::unflatten", def, num_leaves);
  pending_.reserve(def.num_nodes());
  pending_.push_back(static_cast<std::uint32_t>(def.num_nodes() - 1));
}

NodeKind Reader::next_kind() const { return entries_[pending_.back()].kind; }

inline const Entry& Reader::advance() {
  current_ = pending_.back();
  pending_.pop_back();
  return entries_[current_];
}

void Reader::take_leaf() {
  if (advance().kind != NodeKind::leaf) refuse("a leaf");
}

TreeDef Reader::take_subtree() {
  advance();
  return def_->subtree(current_);
}

std::size_t Reader::take(NodeKind kind, std::size_t arity) {
  const Entry& node = advance();
  if (!has(node, kind, arity)) refuse(describe(kind) + of_length(arity));
  push_children(entries_, current_, pending_);
  return node.arity;
}

std::span<const Key> Reader::take_dict() {
  take(NodeKind::dict);
  return static_cast<const DictKeys&>(data()).keys;
}

std::span<const Key> Reader::take_frozen_dict(KeyIndex& index) {
  take(NodeKind::frozen_dict);
  index.keys_ = std::static_pointer_cast<const DictKeys>(entries_[current_].data);
  return index.keys_->keys;
}

std::size_t Reader::take_custom(NodeKind kind, std::string_view name,
                                const std::type_info& data_type, std::size_t arity) {
  const Entry& node = advance();
  const StaticData* found = node.data.get();
  if (!has(node, kind, arity) || typeid(*found) != data_type || found->name() != name) {
    refuse(absl::StrCat("the node ", std::string(name), of_length(arity)));
  }
  push_children(entries_, current_, pending_);
  return node.arity;
}

const StaticData& Reader::data() const { return *entries_[current_].data; }

void Reader::refuse(std::string_view wanted) const {
  const Entries entries = TreeDefAccess::entries(*def_);
  throw Error(absl::StrCat("tree::unflatten: ", describe_place(path_to(entries, current_)),
                           " the type to rebuild has ", std::string(wanted),
                           " but the structure has ", shorten(format(subtree(entries, current_)))));
}

}  // namespace tracery::tree::detail
