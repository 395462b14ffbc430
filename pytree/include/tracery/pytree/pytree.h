// Pytrees: nested C++ values, split into a flat list of leaves and a structure, and rebuilt.
//
// The nodes are None, std::tuple, std::pair, std::vector, std::array, std::optional, std::map,
// hash maps, FrozenDict, Tree, the structs of dataclass.h and the types that specialise Node. Any
// other value is a leaf.
#pragma once

#include <tracery/pytree/dataclass.h>
#include <tracery/pytree/detail/leaf_type.h>
#include <tracery/pytree/detail/structure.h>
#include <tracery/pytree/detail/traits.h>
#include <tracery/pytree/frozen_dict.h>
#include <tracery/pytree/key.h>
#include <tracery/pytree/node.h>
#include <tracery/pytree/none.h>
#include <tracery/pytree/tree_def.h>
#include <tracery/support/error.h>

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery::tree {

template <class Leaf>
class Tree;

template <class Leaf>
struct Flat {
  std::vector<Leaf> leaves;
  TreeDef def;
};

// The type of T's leaves or, if they have several, the one of them that holds all the others.
template <class T>
using LeafOf = typename decltype(detail::widest(detail::LeafTypes<std::decay_t<T>>(),
                                                detail::LeafTypes<std::decay_t<T>>()))::type;

// T with leaves of another type: WithLeaf<std::pair<int, None>, Array> is std::pair<Array, None>.
// Custom nodes keep their type.
template <class T, class Leaf>
using WithLeaf = typename detail::Rebinder<Leaf>::template Map<T>;

namespace detail {

struct Deduced;

template <class T>
inline constexpr bool is_tree = false;
template <class Leaf>
inline constexpr bool is_tree<Tree<Leaf>> = true;

template <class Leaf>
struct Flattener : Builder {
  template <class T>
  void add(const T& value) {
    if constexpr (IsNode<T> && !std::is_same_v<T, Leaf>) {
      Traits<T>::flatten(value, *this);
    } else {
      static_assert(std::is_convertible_v<const T&, Leaf>,
                    "a value in this pytree is not a node and does not convert to the leaf type");
      leaves.emplace_back(value);
      add_leaf();
    }
  }

  std::vector<Leaf> leaves;
};

// Iterator yields rvalues if the leaves may be moved from.
template <class Leaf, class Iterator>
struct Unflattener : Reader {
  template <class T>
  T read() {
    if constexpr (!IsNode<T> || (std::is_same_v<T, Leaf> && HasLeaves<T>)) {
      return read_leaf<T>();
    } else {
      // Where the leaves are such as None, only the structure tells them from nodes.
      if constexpr (std::is_same_v<T, Leaf>) {
        if (next_kind() == NodeKind::leaf) return read_leaf<T>();
      }
      return Traits<T>::unflatten(*this);
    }
  }

  template <class T>
  T read_leaf() {
    static_assert(std::is_convertible_v<Leaf, T>,
                  "the leaves do not convert to those of the type to rebuild: see tree::WithLeaf");
    take_leaf();
    return static_cast<T>(*next++);
  }

  Iterator next;
};

template <class T>
inline constexpr bool owns_leaves = false;
template <class Leaf>
inline constexpr bool owns_leaves<std::vector<Leaf>> = !std::is_same_v<Leaf, bool>;

template <class T, class Leaves>
T rebuild(const TreeDef& def, Leaves&& leaves) {
  const auto first = [&] {
    if constexpr (detail::owns_leaves<Leaves>) {
      return std::make_move_iterator(leaves.begin());
    } else {
      return leaves.begin();
    }
  };
  using Leaf = typename std::remove_cvref_t<Leaves>::value_type;
  detail::Unflattener<Leaf, decltype(first())> in{{def, leaves.size()}, first()};
  return in.template read<std::remove_cv_t<T>>();
}

}  // namespace detail

// The leaves of `value`, depth first, and its structure. If Leaf is given, leaves are converted to
// it, and a value of that very type is a leaf even if it is a container.
template <class Leaf = detail::Deduced, class T>
auto flatten(const T& value) {
  if constexpr (std::is_same_v<Leaf, detail::Deduced>) {
    return tree::flatten<LeafOf<const T>>(value);
  } else {
    detail::Flattener<Leaf> out;
    out.add(value);
    return Flat<Leaf>{std::move(out.leaves), std::move(out).finish()};
  }
}

// The inverse of flatten. `leaves` is a vector or a span. It is an Error if their number, or the
// structure that T allows, does not agree with `def`. Leaves that are Trees become subtrees.
template <class T, class Leaves>
T unflatten(const TreeDef& def, Leaves&& leaves) {
  using Leaf = typename std::remove_cvref_t<Leaves>::value_type;
  if constexpr (detail::is_tree<Leaf> && !std::is_same_v<T, Tree<Leaf>>) {
    return Leaf::graft(def, {leaves.begin(), leaves.end()}).template as<T>();
  } else {
    return detail::rebuild<T>(def, std::forward<Leaves>(leaves));
  }
}

template <class T>
auto leaves(const T& value) {
  return tree::flatten(value).leaves;
}

template <class T>
TreeDef structure(const T& value) {
  return tree::flatten(value).def;
}

template <class Leaf>
struct FlatWithPath {
  std::vector<std::pair<KeyPath, Leaf>> leaves;
  TreeDef def;
};

// Each leaf with its key path. A second argument is the `is_leaf` of subtrees.h.
template <class T, class... IsLeaf>
auto flatten_with_path(const T& value, IsLeaf&&... is_leaf) {
  auto flat = [&] {
    if constexpr (sizeof...(IsLeaf) == 0) {
      return tree::flatten(value);
    } else {
      // Unqualified, so that the overload in subtrees.h is found.
      return flatten(Tree<LeafOf<T>>::of(value), is_leaf...);
    }
  }();
  FlatWithPath<typename decltype(flat.leaves)::value_type> result{{}, flat.def};
  result.leaves.reserve(flat.leaves.size());
  for (KeyPath& path : flat.def.paths()) {
    result.leaves.emplace_back(std::move(path), std::move(flat.leaves[result.leaves.size()]));
  }
  return result;
}

// A pytree like `value` whose leaves are f(leaf, the other trees' leaves at the same place...).
// All the trees must have the same structure.
template <class F, class T, class... Others>
auto map(F&& f, const T& value, const Others&... others) {
  const auto flat = tree::flatten(value);
  return [&](const auto&... other) {
    (detail::require_same_structure("tree::map", flat.def, other.def), ...);
    if constexpr (!(detail::HasLeaves<T> && ... && detail::HasLeaves<Others>)) {
      return value;
    } else {
      std::vector<std::decay_t<decltype(f(flat.leaves[0], other.leaves[0]...))>> results;
      results.reserve(flat.leaves.size());
      for (std::size_t i = 0; i < flat.leaves.size(); ++i) {
        results.push_back(f(flat.leaves[i], other.leaves[i]...));
      }
      using Result = WithLeaf<T, typename decltype(results)::value_type>;
      return detail::rebuild<Result>(flat.def, std::move(results));
    }
  }(tree::flatten(others)...);
}

// Like map, with each leaf's KeyPath as the first argument of f.
template <class F, class T, class... Others>
auto map_with_path(F&& f, const T& value, const Others&... others) {
  const std::vector<KeyPath> paths = tree::structure(value).paths();
  auto path = paths.begin();
  return tree::map([&](const auto&... leaf) { return f(*path++, leaf...); }, value, others...);
}

// f(... f(f(initial, leaf 0), leaf 1) ...), in the type that f returns.
template <class F, class T, class Initial>
auto reduce(F&& f, const T& value, Initial initial) {
  if constexpr (!detail::HasLeaves<T>) {
    return initial;
  } else {
    const auto all = tree::leaves(value);
    std::decay_t<decltype(f(std::move(initial), all[0]))> result = std::move(initial);
    for (const auto& leaf : all) result = f(std::move(result), leaf);
    return result;
  }
}

// Starts from the first leaf. A tree without leaves is an Error.
template <class F, class T>
auto reduce(F&& f, const T& value) {
  const auto all = tree::leaves(value);
  if (all.empty()) throw Error("tree::reduce: the tree has no leaves, so give an initial value");
  std::decay_t<decltype(f(all[0], all[0]))> result = all[0];
  for (std::size_t i = 1; i < all.size(); ++i) result = f(std::move(result), all[i]);
  return result;
}

// Folds `def` from the leaves up: on_leaf(leaf) at each of `leaves`, and at every other node
// on_node(std::vector of its children's results, NodeData).
template <class OnNode, class OnLeaf, class Leaves>
auto walk(const TreeDef& def, OnNode&& on_node, OnLeaf&& on_leaf, const Leaves& leaves) {
  detail::require_num_leaves("tree::walk", def, leaves.size());
  auto next = leaves.begin();
  using Result = std::decay_t<decltype(on_leaf(*next))>;
  std::vector<Result> results;
  for (std::size_t i = 0; i < def.num_nodes(); ++i) {
    const TreeDef node = def.subtree(i);
    if (node.kind() == NodeKind::leaf) {
      results.push_back(on_leaf(*next++));
      continue;
    }
    const auto first = results.end() - static_cast<std::ptrdiff_t>(node.num_children());
    std::vector<Result> children(std::make_move_iterator(first),
                                 std::make_move_iterator(results.end()));
    results.erase(first, results.end());
    results.push_back(on_node(std::move(children), node.node_data()));
  }
  return Result(std::move(results.back()));
}

}  // namespace tracery::tree
#pragma GCC visibility pop
