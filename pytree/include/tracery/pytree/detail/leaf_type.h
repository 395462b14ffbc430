// Works out which types the leaves of a pytree type have, and replaces them.
#pragma once

#include <tracery/pytree/detail/traits.h>

#include <type_traits>

#pragma GCC visibility push(default)
namespace tracery::tree::detail {

// The leaf type of a pytree type that cannot hold leaves.
struct NoLeaf {};

// Moves each type of Pending to Leaves, or opens it. Seen ends the search in recursive types.
template <class Leaves, class Seen, class Pending, class More = Types<>>
struct FindLeaves;

template <class Leaves, class Seen>
struct FindLeaves<Leaves, Seen, Types<>, Types<>> {
  using Result = Leaves;
  using All = Seen;
};

template <class Leaves, class Seen, class... Pending, class Next, class... More>
struct FindLeaves<Leaves, Seen, Types<Pending...>, Types<Next, More...>>
    : FindLeaves<Leaves, Seen, Types<Next, More..., Pending...>> {};

template <class... Leaves, class... Seen, class T, class... Pending>
struct FindLeaves<Types<Leaves...>, Types<Seen...>, Types<T, Pending...>, Types<>> {
  static auto step() {
    if constexpr ((std::is_same_v<T, Seen> || ...)) {
      return FindLeaves<Types<Leaves...>, Types<Seen...>, Types<Pending...>>();
    } else if constexpr (IsNode<T>) {
      return FindLeaves<Types<Leaves...>, Types<Seen..., T>, Types<Pending...>,
                        typename Traits<T>::ChildTypes>();
    } else {
      return FindLeaves<Types<Leaves..., T>, Types<Seen..., T>, Types<Pending...>>();
    }
  }
  using Result = typename decltype(step())::Result;
  using All = typename decltype(step())::All;
};

template <class T>
using LeafTypes = typename FindLeaves<Types<>, Types<>, Types<T>>::Result;

template <class T>
concept HasLeaves = !std::is_same_v<LeafTypes<T>, Types<>>;

// A double holds every int, but not every 64-bit integer.
template <class To, class From>
concept HoldsEvery =
    std::is_convertible_v<const From&, To> && (!std::is_arithmetic_v<To> || requires(From value) {
      To{value};
    } || (std::is_floating_point_v<To> && sizeof(From) < sizeof(To)));

template <class... All>
auto widest(Types<All...>, Types<>) {
  static_assert(sizeof...(All) == 0,
                "no leaf type of this pytree holds all the others: say tree::flatten<Leaf>(x)");
  return std::type_identity<NoLeaf>();
}

template <class... All, class First, class... Rest>
auto widest(Types<All...> all, Types<First, Rest...>) {
  if constexpr ((HoldsEvery<First, All> && ...)) {
    return std::type_identity<First>();
  } else {
    return widest(all, Types<Rest...>());
  }
}

template <class Leaf>
struct Rebinder {
  template <class T>
  struct Apply {
    using Result = Leaf;
  };
  template <class T>
  using Map = typename Apply<std::remove_cvref_t<T>>::Result;
  template <IsNode T>
  struct Apply<T> {
    using Result = typename Traits<T>::template Rebind<Map>;
  };
};

}  // namespace tracery::tree::detail
#pragma GCC visibility pop
