// Tree: a pytree whose structure is known only at run time. It is a TreeDef and a run of leaves,
// both shared and immutable, so copying or destroying one never recurses and a child copies
// nothing.
#pragma once

#include <tracery/pytree/pytree.h>

#pragma GCC visibility push(default)
namespace tracery::tree {

// The key of a dict in a Tree: a string or an integer.
struct DictKey {
  DictKey(const char* name) : key(Key::dict(name)) {}
  DictKey(std::string name) : key(Key::dict(std::move(name))) {}
  template <std::integral Number>
  DictKey(Number number) : key(Key::dict(static_cast<std::int64_t>(number))) {}
  Key key;
};

template <class Leaf>
class Tree {
 public:
  using Items = std::vector<std::pair<DictKey, Tree>>;

  // These two are `none`.
  Tree() = default;
  Tree(None /*none*/) {}
  template <class T>
    requires(!detail::is_tree<T> && std::is_convertible_v<const T&, Leaf>)
  Tree(const T& leaf) : Tree(TreeDef::leaf(), std::vector<Leaf>(1, leaf)) {}
  Tree(TreeDef def, std::vector<Leaf> leaves)
      : def_(std::move(def)), leaves_(std::make_shared<std::vector<Leaf>>(std::move(leaves))) {
    detail::require_num_leaves("Tree", def_, leaves_->size());
  }

  // Any pytree, with its leaves converted to Leaf. `as` is the inverse.
  template <class T>
  static Tree of(const T& value) {
    if constexpr (std::is_same_v<T, Tree>) {
      return value;
    } else {
      Flat<Leaf> flat = tree::flatten<Leaf>(value);
      return Tree(std::move(flat.def), std::move(flat.leaves));
    }
  }
  template <class T>
  T as() const {
    return detail::rebuild<T>(def_, leaves());
  }

  // Each of these copies its children's nodes and leaves. Nesting past max_depth is an Error.
  static Tree tuple(const std::vector<Tree>& children) {
    return from_node_data(NodeKind::tuple, children);
  }
  static Tree list(const std::vector<Tree>& children) {
    return from_node_data(NodeKind::list, children);
  }
  static Tree dict(const Items& items) { return from_items(NodeKind::dict, items); }
  static Tree frozen_dict(const Items& items) { return from_items(NodeKind::frozen_dict, items); }
  static Tree from_node_data(const NodeData& node, const std::vector<Tree>& children) {
    return Tree(TreeDef::from_node_data(node, defs_of(children)), leaves_of(children));
  }
  // `def` with one of `subtrees` in the place of each leaf.
  static Tree graft(const TreeDef& def, const std::vector<Tree>& subtrees) {
    return Tree(detail::graft(def, defs_of(subtrees)), leaves_of(subtrees));
  }

  const TreeDef& def() const { return def_; }
  NodeKind kind() const { return def_.kind(); }
  bool is_leaf() const { return kind() == NodeKind::leaf; }
  // An Error if this is no leaf.
  decltype(auto) leaf() const {
    if (!is_leaf()) detail::refuse_as_leaf(def_);
    return (*leaves_)[first_];
  }
  std::vector<Leaf> leaves() const {
    std::vector<Leaf> copy;
    append_leaves(copy);
    return copy;
  }

  std::vector<Tree> children() const { return split(def_.children()); }
  // The subtrees at the leaves of `prefix`.
  std::vector<Tree> subtrees_at(const TreeDef& prefix) const {
    return split(detail::subtrees_at(prefix, def_));
  }
  // These search all the children; to visit each, use `children`. An absent key is an Error.
  Tree at(const Key& key) const { return children()[detail::find_child(def_, key)]; }
  Tree operator[](const DictKey& key) const {
    const bool by_position = !key.key.has_name() && key.key.number() >= 0 &&
                             (kind() == NodeKind::tuple || kind() == NodeKind::list);
    return at(by_position ? Key::index(key.key.number()) : key.key);
  }

  bool operator==(const Tree& other) const {
    return def_ == other.def_ && leaves() == other.leaves();
  }

 private:
  friend struct detail::Traits<Tree>;
  template <class T>
  friend auto from_iterable_tree(const TreeDef& def, const T& nested);

  // `parts` cover the leaves, in order.
  std::vector<Tree> split(std::vector<TreeDef> parts) const {
    std::vector<Tree> trees(parts.size(), *this);
    std::size_t first = first_;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      trees[i].first_ = std::exchange(first, first + parts[i].num_leaves());
      trees[i].def_ = std::move(parts[i]);
    }
    return trees;
  }

  void append_leaves(std::vector<Leaf>& out) const {
    if (def_.num_leaves() == 0) return;
    const auto first = leaves_->begin() + first_;
    out.insert(out.end(), first, first + def_.num_leaves());
  }

  static std::vector<TreeDef> defs_of(const std::vector<Tree>& trees) {
    std::vector<TreeDef> defs;
    defs.reserve(trees.size());
    for (const Tree& one : trees) defs.push_back(one.def_);
    return defs;
  }

  static std::vector<Leaf> leaves_of(const std::vector<Tree>& trees) {
    std::vector<Leaf> all;
    for (const Tree& one : trees) one.append_leaves(all);
    return all;
  }

  static Tree from_items(NodeKind kind, const Items& items) {
    std::vector<Key> keys;
    std::vector<Tree> children;
    for (const auto& [key, child] : items) {
      keys.push_back(key.key);
      if (kind == NodeKind::frozen_dict) children.push_back(child);
    }
    if (kind == NodeKind::dict) {
      for (const std::size_t i : detail::sort_keys(keys)) children.push_back(items[i].second);
    }
    return from_node_data(detail::dict_node(kind, std::move(keys)), children);
  }

  TreeDef def_;
  std::shared_ptr<const std::vector<Leaf>> leaves_;
  std::size_t first_ = 0;
};

template <class Leaf>
struct detail::Traits<Tree<Leaf>> {
  using ChildTypes = Types<Leaf>;
  template <template <class> class Map>
  using Rebind = Tree<Map<Leaf>>;

  static void flatten(const Tree<Leaf>& value, auto& out) {
    if constexpr (std::is_same_v<decltype(out.leaves), std::vector<Leaf>>) {
      out.add_subtree(value.def());
      value.append_leaves(out.leaves);
    } else if (value.is_leaf()) {
      out.add(value.leaf());
    } else {
      const Builder::Mark start = out.open();
      for (const Tree<Leaf>& child : value.children()) flatten(child, out);
      out.close_like(start, value.def());
    }
  }

  static Tree<Leaf> unflatten(auto& in) {
    static_assert(std::is_convertible_v<decltype(*in.next), Leaf>,
                  "the leaves do not convert to those of the Tree to rebuild");
    TreeDef def = in.take_subtree();
    const auto first = in.next;
    in.next += def.num_leaves();
    return Tree<Leaf>(std::move(def), std::vector<Leaf>(first, in.next));
  }
};

}  // namespace tracery::tree
#pragma GCC visibility pop
