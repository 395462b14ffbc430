// What a TreeDef holds: its nodes in one array, in post-order, so that every subtree is a run of
// entries that ends with its root. Code that walks it keeps its own stack and never recurses.
#pragma once

#include <tracery/pytree/detail/structure.h>
#include <tracery/pytree/tree_def.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tracery::tree::detail {

struct Entry {
  NodeKind kind = NodeKind::leaf;
  std::uint32_t arity = 0;
  // Of the subtree that ends here.
  std::uint32_t num_nodes = 1;
  std::uint32_t num_leaves = 1;
  std::shared_ptr<const StaticData> data;
};

using Entries = std::span<const Entry>;

struct TreeDefAccess {
  static Entries entries(const TreeDef& def);
  static TreeDef make(const std::shared_ptr<const std::vector<Entry>>& entries);
  static NodeData make_node(NodeKind kind, std::shared_ptr<const StaticData> data);
  static const std::shared_ptr<const StaticData>& data(const NodeData& node) { return node.data_; }
};

inline bool is_dict(NodeKind kind) {
  return kind == NodeKind::dict || kind == NodeKind::frozen_dict;
}

// The kinds that stand for users' types.
inline bool is_named(NodeKind kind) {
  return kind == NodeKind::custom || kind == NodeKind::named_tuple || kind == NodeKind::dataclass;
}

// "a tuple"
std::string describe(NodeKind kind);

// Throws an Error for a structure past the limits.
void check_limits(std::size_t depth, std::size_t num_nodes);

// Compares two nodes without their children.
bool same_node(const Entry& a, const Entry& b);

// One key for each child.
std::vector<Key> child_keys(const Entry& node);

inline Entries subtree(Entries entries, std::size_t root) {
  return entries.first(root + 1).last(entries[root].num_nodes);
}

// Pushes the positions of a node's children, last to first, so that they are popped in order.
inline void push_children(const Entry* entries, std::uint32_t parent,
                          std::vector<std::uint32_t>& stack) {
  std::uint32_t child = parent - 1;
  for (std::uint32_t left = entries[parent].arity; left > 0; --left) {
    stack.push_back(child);
    child -= entries[child].num_nodes;
  }
}

KeyPath path_to(Entries entries, std::size_t position);

// The structure as text, without the "PyTreeDef()" around it.
std::string format(Entries entries);

}  // namespace tracery::tree::detail
