// Pytrees: nested C++ values, split into a flat list of leaves and a structure, and rebuilt.
//
// The nodes are None, std::tuple, std::pair, std::vector, std::array, std::optional, std::map,
// FrozenDict and the types that specialise Node. Any other value is a leaf.
#pragma once

#include <tracery/pytree/detail/leaf_type.h>
#include <tracery/pytree/detail/structure.h>
#include <tracery/pytree/detail/traits.h>
#include <tracery/pytree/error.h>
#include <tracery/pytree/frozen_dict.h>
#include <tracery/pytree/key.h>
#include <tracery/pytree/node.h>
#include <tracery/pytree/none.h>
#include <tracery/pytree/tree_def.h>

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

namespace tracery::tree {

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
// structure that T allows, does not agree with `def`.
template <class T, class Leaves>
T unflatten(const TreeDef& def, Leaves&& leaves) {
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

// A pytree like `value` whose leaves are f(leaf, the other trees' leaves at the same place...).
// All the trees must have the same structure.
template <class F, class T, class... Others>
auto map(F&& f, const T& value, const Others&... others) {
  const auto flat = tree::flatten(value);
  return [&](const auto&... other) {
    (detail::require_same_structure(flat.def, other.def), ...);
    if constexpr (!(detail::HasLeaves<T> && ... && detail::HasLeaves<Others>)) {
      return value;
    } else {
      std::vector<std::decay_t<decltype(f(flat.leaves[0], other.leaves[0]...))>> results;
      results.reserve(flat.leaves.size());
      for (std::size_t i = 0; i < flat.leaves.size(); ++i) {
        results.push_back(f(flat.leaves[i], other.leaves[i]...));
      }
      using Result = WithLeaf<T, typename decltype(results)::value_type>;
      return tree::unflatten<Result>(flat.def, std::move(results));
    }
  }(tree::flatten(others)...);
}

}  // namespace tracery::tree
