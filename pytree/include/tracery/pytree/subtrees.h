// The functions that take a pytree apart above its leaves, or rearrange it. They accept any pytree
// and give subtrees as Trees, since those need not have one C++ type.
#pragma once

#include <tracery/pytree/tree.h>

#pragma GCC visibility push(default)
namespace tracery::tree {

namespace detail {

// The recursion is as deep as the tree, so at most max_depth.
template <class Leaf>
void cut(const Tree<Leaf>& node, auto& is_leaf, Flattener<Tree<Leaf>>& out) {
  if (node.is_leaf() || is_leaf(node)) return out.add(node);
  const Builder::Mark start = out.open();
  for (const Tree<Leaf>& child : node.children()) detail::cut(child, is_leaf, out);
  out.close_like(start, node.def());
}

template <class T>
auto as_tree(const T& value) {
  if constexpr (is_tree<T>) {
    return value;
  } else {
    return Tree<LeafOf<T>>::of(value);
  }
}

}  // namespace detail

// Does not open the nodes for which `is_leaf(Tree)` holds. The result is a Flat<Tree<Leaf>>, which
// unflatten puts together again.
template <class T, class IsLeaf>
auto flatten(const T& value, IsLeaf&& is_leaf) {
  auto whole = detail::as_tree(value);
  detail::Flattener<decltype(whole)> out;
  detail::cut(whole, is_leaf, out);
  return Flat<decltype(whole)>{std::move(out.leaves), std::move(out).finish()};
}

template <class Subtree>
struct OneLevel {
  std::vector<Subtree> children;
  std::vector<Key> keys;
  NodeData node;
};

// Opens the root alone; Tree::from_node_data is the inverse. A leaf is an Error.
template <class T>
auto flatten_one_level(const T& value) {
  auto whole = detail::as_tree(value);
  if (whole.is_leaf()) throw Error("tree::flatten_one_level: the value is a leaf");
  return OneLevel<decltype(whole)>{whole.children(), whole.def().child_keys(),
                                   whole.def().node_data()};
}

// The subtrees of `value` at the leaves of `prefix`. Above them, the structures must be the same.
template <class T>
auto flatten_up_to(const TreeDef& prefix, const T& value) {
  return detail::as_tree(value).subtrees_at(prefix);
}

// Whether every child of the container is a leaf. It is an Error to give a leaf itself.
template <class T>
bool all_leaves(const T& container) {
  const TreeDef def = tree::structure(container);
  if (def.kind() == NodeKind::leaf) throw Error("tree::all_leaves: the value is not a container");
  return def.num_leaves() == def.num_children() && def.num_nodes() == def.num_leaves() + 1;
}

// A Tree with the nodes of `def` and the contents of `nested`, whose containers may be of any kind
// but have as many children.
template <class T>
auto from_iterable_tree(const TreeDef& def, const T& nested) {
  const auto whole = detail::as_tree(nested);
  return whole.graft(def, whole.split(detail::iterables_at(def, whole.def())));
}

// Turns a pytree of the structure outer.compose(inner) into a Tree of inner.compose(outer).
template <class T>
auto transpose(const TreeDef& outer, const TreeDef& inner, const T& value) {
  auto flat = tree::flatten(value);
  detail::require_same_structure("tree::transpose", outer.compose(inner), flat.def);
  decltype(flat.leaves) swapped;
  swapped.reserve(flat.leaves.size());
  const std::size_t columns = inner.num_leaves();
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t i = column; i < flat.leaves.size(); i += columns) {
      swapped.push_back(std::move(flat.leaves[i]));
    }
  }
  return Tree<LeafOf<T>>(inner.compose(outer), std::move(swapped));
}

}  // namespace tracery::tree
#pragma GCC visibility pop
