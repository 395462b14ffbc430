// Pytrees of arrays, as function transforms and control flow take them.
#pragma once

#include <tracery/core/array.h>
#include <tracery/pytree/frozen_dict.h>
#include <tracery/pytree/pytree.h>

#include <functional>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// Arrays by name, in the order given.
using Values = FrozenDict<Array>;

namespace detail::inline core {

using Leaves = std::vector<Array>;
using Flat = tree::Flat<Array>;
using FlatFunction = std::function<Flat(const Leaves&)>;

// T with an Array in the place of every C++ number: what a staged function receives for it.
template <class T>
using Staged = tree::WithLeaf<T, Array>;

template <class T>
Flat flat(const T& value) {
  return tree::flatten<Array>(value);
}

// The pytree type for what a function returns; void counts as None.
template <class F, class... Args, class Result = std::invoke_result_t<F&, Staged<Args>...>>
Staged<std::conditional_t<std::is_void_v<Result>, None, Result>> result_of();
template <class F, class... Args>
using ResultOf = decltype(result_of<F, Args...>());

template <class T>
T rebuild(const Flat& tree) {
  return tree::unflatten<T>(tree.def, tree.leaves);
}

// `f` as a function of the leaves of its arguments, whose tuple has the structure `def`.
// Both must outlive the result.
template <class... Args, class F>
FlatFunction on_leaves(F& f, const tree::TreeDef& def) {
  return [&f, &def](const Leaves& leaves) {
    auto arguments = tree::unflatten<std::tuple<Staged<Args>...>>(def, leaves);
    if constexpr (std::is_void_v<std::invoke_result_t<F&, Staged<Args>...>>) {
      std::apply(f, std::move(arguments));
      return flat(none);
    } else {
      return flat(std::apply(f, std::move(arguments)));
    }
  };
}

}  // namespace detail::inline core
}  // namespace tracery
#pragma GCC visibility pop
