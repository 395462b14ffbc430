// Structures made from other structures.
#include "assembler.h"

#include <absl/strings/str_cat.h>
#include <tracery/support/error.h>

#include <algorithm>

namespace tracery::tree {
namespace detail {
namespace {

bool can_have(NodeKind kind, std::size_t arity, const StaticData* data) {
  if (kind == NodeKind::leaf || kind == NodeKind::none) return arity == 0;
  if (kind == NodeKind::optional) return arity <= 1;
  return data == nullptr || data->can_have(arity);
}

template <class SubtreeAt>
TreeDef replace_leaves(const TreeDef& def, std::size_t added_nodes, SubtreeAt subtree_at) {
  check_limits(0, def.num_nodes() - def.num_leaves() + added_nodes);
  Assembler out;
  std::size_t leaf = 0;
  for (const Entry& entry : TreeDefAccess::entries(def)) {
    if (entry.kind == NodeKind::leaf) {
      out.add(subtree_at(leaf++));
    } else {
      out.add(entry.kind, entry.arity, entry.data);
    }
  }
  return std::move(out).finish();
}

}  // namespace

void Assembler::add(NodeKind kind, std::size_t arity, std::shared_ptr<const StaticData> data) {
  if (arity > orphans_.size() || !can_have(kind, arity, data.get())) {
    throw Error(
        absl::StrCat(is_named(kind) ? "the node " + std::string(data->name()) : describe(kind),
                     " cannot have ", arity, arity == 1 ? " child" : " children", " here"));
  }
  const std::uint32_t is_leaf = kind == NodeKind::leaf ? 1 : 0;
  Entry entry{kind, static_cast<std::uint32_t>(arity), 1, is_leaf, std::move(data)};
  std::uint32_t depth = 1 - is_leaf;
  for (; arity > 0; --arity, orphans_.pop_back()) {
    const Orphan child = orphans_.back();
    entry.num_nodes += entries_[child.position].num_nodes;
    entry.num_leaves += entries_[child.position].num_leaves;
    depth = std::max(depth, child.depth + 1);
  }
  check_limits(depth, entries_.size() + 1);
  orphans_.push_back({static_cast<std::uint32_t>(entries_.size()), depth});
  entries_.push_back(std::move(entry));
}

void Assembler::add(const TreeDef& subtree) {
  for (const Entry& entry : TreeDefAccess::entries(subtree))
    add(entry.kind, entry.arity, entry.data);
}

TreeDef Assembler::finish() && {
  if (orphans_.size() != 1)
    throw Error(absl::StrCat("the nodes form ", orphans_.size(), " trees, not one"));
  return TreeDefAccess::make(std::make_shared<std::vector<Entry>>(std::move(entries_)));
}

TreeDef graft(const TreeDef& def, const std::vector<TreeDef>& subtrees) {
  require_num_leaves("tree::unflatten", def, subtrees.size());
  std::size_t added_nodes = 0;
  for (const TreeDef& one : subtrees) added_nodes += one.num_nodes();
  return replace_leaves(def, added_nodes, [&](std::size_t i) { return subtrees[i]; });
}

}  // namespace detail

TreeDef TreeDef::leaf() {
  static const detail::Entry entry;
  TreeDef def;
  def.root_ = {std::shared_ptr<void>(), &entry};
  return def;
}

TreeDef TreeDef::tuple(const std::vector<TreeDef>& children) {
  return from_node_data(NodeKind::tuple, children);
}

TreeDef TreeDef::from_node_data(const NodeData& node, const std::vector<TreeDef>& children) {
  detail::Assembler out;
  for (const TreeDef& child : children) out.add(child);
  out.add(node.kind(), children.size(), detail::TreeDefAccess::data(node));
  return std::move(out).finish();
}

TreeDef TreeDef::compose(const TreeDef& inner) const {
  return detail::replace_leaves(*this, num_leaves() * inner.num_nodes(),
                                [&](std::size_t /*leaf*/) { return inner; });
}

}  // namespace tracery::tree
