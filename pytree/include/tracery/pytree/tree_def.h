// TreeDef: the structure of a pytree without its leaves. Immutable, and as cheap to copy as a
// shared pointer.
#pragma once

#include <tracery/pytree/key.h>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery::tree {

// The most containers that may stand one inside another. Deeper nesting is an Error.
inline constexpr int max_depth = 1000;

enum class NodeKind : std::uint8_t {
  leaf,
  none,
  tuple,        // std::tuple, std::pair
  list,         // std::vector, std::array
  optional,     // std::optional, with one child or none
  dict,         // std::map, hash maps; children in the order of the sorted keys
  frozen_dict,  // FrozenDict; children in their own order, which is part of the structure
  custom,       // a type that specialises Node, or is in a Registry
  named_tuple,  // a struct with TRACERY_NAMED_TUPLE
  dataclass,    // a struct with TRACERY_DATACLASS
};

namespace detail {
struct Entry;
struct TreeDefAccess;
class StaticData;
}  // namespace detail

// One node without its children: its kind, and its keys or its name and static data.
class NodeData {
 public:
  // A leaf, none, a tuple, a list or an optional. Other kinds come from TreeDef::node_data.
  NodeData(NodeKind kind);

  NodeKind kind() const { return kind_; }
  // Of a custom node, named tuple or dataclass; otherwise empty.
  std::string_view name() const;
  // The Aux of a custom node, or the std::tuple of a dataclass's static fields. Null if the node
  // has none of this type.
  template <class Aux>
  const Aux* aux() const {
    return static_cast<const Aux*>(find_aux(typeid(Aux)));
  }

  bool operator==(const NodeData& other) const;

 private:
  friend struct detail::TreeDefAccess;

  const void* find_aux(const std::type_info& type) const;

  NodeKind kind_;
  std::shared_ptr<const detail::StaticData> data_;
};

class TreeDef {
 public:
  // The structure of `none`.
  TreeDef() = default;

  static TreeDef leaf();
  static TreeDef tuple(const std::vector<TreeDef>& children);
  // The inverse of `node_data` and `children`. A number of children that the node cannot have is
  // an Error.
  static TreeDef from_node_data(const NodeData& node, const std::vector<TreeDef>& children);

  // These five are about the root.
  NodeKind kind() const;
  NodeData node_data() const;
  std::size_t num_children() const;
  std::vector<TreeDef> children() const;
  std::vector<Key> child_keys() const;

  std::size_t num_leaves() const;
  // Counts leaves as well as containers.
  std::size_t num_nodes() const;
  // The path to each leaf, in the order of the leaves.
  std::vector<KeyPath> paths() const;

  // The subtree of the node at `position` in post-order. Like `children`, it copies no node.
  TreeDef subtree(std::size_t position) const;
  // This structure with `inner` in the place of every leaf.
  TreeDef compose(const TreeDef& inner) const;

  bool operator==(const TreeDef& other) const;
  std::size_t hash() const;

 private:
  friend struct detail::TreeDefAccess;

  // The last entry of a run in a shared array. Null for `none`.
  std::shared_ptr<const detail::Entry> root_;
};

// As JAX prints it: "PyTreeDef({'a': *, 'b': [*, None]})".
std::string to_string(const TreeDef& def);
std::ostream& operator<<(std::ostream& out, const TreeDef& def);

// For an error message: the key path of the first difference, what differs there, and both
// structures, shortened when long. Empty when the two are equal.
std::string describe_mismatch(const TreeDef& expected, const TreeDef& found);

}  // namespace tracery::tree
#pragma GCC visibility pop

template <>
struct std::hash<tracery::tree::TreeDef> {
  std::size_t operator()(const tracery::tree::TreeDef& def) const { return def.hash(); }
};
