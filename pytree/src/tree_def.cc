// Counting, comparing and hashing structures, and the paths through them.
#include <absl/hash/hash.h>
#include <absl/strings/str_cat.h>
#include <tracery/pytree/tree_def.h>
#include <tracery/support/error.h>

#include <algorithm>

#include "entry.h"

namespace tracery::tree {
namespace detail {
namespace {

std::vector<Key> numbered_keys(std::size_t count, Key (*make)(std::size_t)) {
  std::vector<Key> keys;
  keys.reserve(count);
  for (std::size_t i = 0; i < count; ++i) keys.push_back(make(i));
  return keys;
}

}  // namespace

Entries TreeDefAccess::entries(const TreeDef& def) {
  static const Entry none_entry{NodeKind::none, 0, 1, 0, nullptr};
  const Entry* root = def.root_ != nullptr ? def.root_.get() : &none_entry;
  return {root + 1 - root->num_nodes, root->num_nodes};
}

TreeDef TreeDefAccess::make(const std::shared_ptr<const std::vector<Entry>>& entries) {
  TreeDef def;
  def.root_ = {entries, &entries->back()};
  return def;
}

bool same_node(const Entry& a, const Entry& b) {
  if (a.kind != b.kind || a.arity != b.arity) return false;
  if (a.data == b.data) return true;
  const StaticData& first = *a.data;
  const StaticData& second = *b.data;
  return typeid(first) == typeid(second) && first.name() == second.name() && first.equals(second);
}

std::vector<Key> StaticData::child_keys(std::size_t arity) const {
  return numbered_keys(arity, Key::flat_index);
}

std::vector<Key> child_keys(const Entry& node) {
  if (node.kind == NodeKind::optional) return std::vector<Key>(node.arity, Key::attribute("value"));
  if (node.data == nullptr) return numbered_keys(node.arity, Key::index);
  std::vector<Key> keys = node.data->child_keys(node.arity);
  if (keys.size() != node.arity) {
    throw Error(absl::StrCat("the pytree node ", std::string(node.data->name()), " gives ",
                             keys.size(), " keys for its ", node.arity, " children"));
  }
  return keys;
}

KeyPath path_to(Entries entries, std::size_t position) {
  KeyPath path;
  for (std::size_t parent = entries.size() - 1; parent != position;) {
    std::size_t child = parent - 1;
    std::size_t number = entries[parent].arity - 1;
    for (; position + entries[child].num_nodes <= child; --number) {
      child -= entries[child].num_nodes;
    }
    path.push_back(child_keys(entries[parent])[number]);
    parent = child;
  }
  return path;
}

}  // namespace detail

using detail::Entries;
using detail::Entry;
using detail::TreeDefAccess;

NodeKind TreeDef::kind() const { return TreeDefAccess::entries(*this).back().kind; }

std::size_t TreeDef::num_leaves() const { return TreeDefAccess::entries(*this).back().num_leaves; }

std::size_t TreeDef::num_nodes() const { return TreeDefAccess::entries(*this).size(); }

NodeData TreeDef::node_data() const {
  return TreeDefAccess::make_node(kind(), TreeDefAccess::entries(*this).back().data);
}

std::size_t TreeDef::num_children() const { return TreeDefAccess::entries(*this).back().arity; }

std::vector<TreeDef> TreeDef::children() const {
  std::vector<TreeDef> children(num_children());
  std::size_t end = num_nodes() - 1;
  for (std::size_t i = children.size(); i-- > 0;) {
    children[i] = subtree(end - 1);
    end -= children[i].num_nodes();
  }
  return children;
}

std::vector<Key> TreeDef::child_keys() const {
  return detail::child_keys(TreeDefAccess::entries(*this).back());
}

TreeDef TreeDef::subtree(std::size_t position) const {
  const Entries entries = TreeDefAccess::entries(*this);
  if (position >= entries.size()) {
    throw Error(
        absl::StrCat("TreeDef::subtree: there is no node ", position, " among ", entries.size()));
  }
  TreeDef part;
  part.root_ = {root_, &entries[position]};
  return part;
}

std::vector<KeyPath> TreeDef::paths() const {
  // Read backwards, the array has parents before their children, and the last child first.
  const Entries entries = TreeDefAccess::entries(*this);
  std::vector<KeyPath> paths(num_leaves());
  auto next_path = paths.rbegin();
  std::vector<std::vector<Key>> keys_left;  // of each open node; the last leads to the entry
  for (std::size_t i = entries.size(); i-- > 0;) {
    const Entry& entry = entries[i];
    if (entry.arity > 0) {
      keys_left.push_back(detail::child_keys(entry));
      continue;
    }
    if (entry.kind == NodeKind::leaf) {
      next_path->reserve(keys_left.size());
      for (const std::vector<Key>& keys : keys_left) next_path->push_back(keys.back());
      ++next_path;
    }
    while (!keys_left.empty() && keys_left.back().size() == 1) keys_left.pop_back();
    if (!keys_left.empty()) keys_left.back().pop_back();
  }
  return paths;
}

bool TreeDef::operator==(const TreeDef& other) const {
  if (root_ == other.root_) return true;
  const Entries a = TreeDefAccess::entries(*this);
  const Entries b = TreeDefAccess::entries(other);
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), detail::same_node);
}

std::size_t TreeDef::hash() const {
  std::size_t hash = 0;
  for (const Entry& entry : TreeDefAccess::entries(*this)) {
    hash = absl::HashOf(hash, entry.kind, entry.arity);
    if (entry.data != nullptr) hash = absl::HashOf(hash, entry.data->name(), entry.data->hash());
  }
  return hash;
}

}  // namespace tracery::tree
