// TreeDef: the structure of a pytree without its leaves. Immutable, and as cheap to copy as a
// shared pointer.
#pragma once

#include <tracery/pytree/key.h>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

namespace tracery::tree {

// The most containers that may stand one inside another. Deeper nesting is an Error.
inline constexpr int max_depth = 1000;

enum class NodeKind : std::uint8_t {
  leaf,
  none,
  tuple,        // std::tuple, std::pair
  list,         // std::vector, std::array
  optional,     // std::optional, with one child or none
  dict,         // std::map; children in the order of the sorted keys
  frozen_dict,  // FrozenDict; children in their own order, which is part of the structure
  custom,       // a type that specialises Node
};

namespace detail {
struct Entry;
struct TreeDefAccess;
}  // namespace detail

class TreeDef {
 public:
  // The structure of `none`.
  TreeDef() = default;

  // Of the root.
  NodeKind kind() const;
  std::size_t num_leaves() const;
  // Counts leaves as well as containers.
  std::size_t num_nodes() const;
  // The path to each leaf, in the order of the leaves.
  std::vector<KeyPath> paths() const;

  bool operator==(const TreeDef& other) const;
  std::size_t hash() const;

 private:
  friend struct detail::TreeDefAccess;

  std::shared_ptr<const std::vector<detail::Entry>> entries_;
};

// As JAX prints it: "PyTreeDef({'a': *, 'b': [*, None]})".
std::string to_string(const TreeDef& def);
std::ostream& operator<<(std::ostream& out, const TreeDef& def);

// For an error message: the key path of the first difference, what differs there, and both
// structures, shortened when long. Empty when the two are equal.
std::string describe_mismatch(const TreeDef& expected, const TreeDef& found);

}  // namespace tracery::tree

template <>
struct std::hash<tracery::tree::TreeDef> {
  std::size_t operator()(const tracery::tree::TreeDef& def) const { return def.hash(); }
};
