// Loops and branches that stay loops and branches when staged. Their state may be any pytree, and
// their bodies may hold sites.
#pragma once

#include <tracery/core/trees.h>

#pragma GCC visibility push(default)
namespace tracery {

struct ScanOptions {
  std::optional<std::int64_t> length{};  // by default, that of the inputs
  bool reverse = false;                  // outputs are still stored by input position
};

namespace detail::inline core {
using ScanStep = std::function<std::pair<Flat, Flat>(const Leaves& carry, const Leaves& input)>;
std::pair<Flat, Flat> scan(const ScanStep& step, const Flat& init, const Flat& inputs,
                           const ScanOptions& options);
Flat fori_loop(const Array& lower, const Array& upper, const FlatFunction& body, const Flat& init);
Flat while_loop(const FlatFunction& condition, const FlatFunction& body, const Flat& init);
Flat cond(const Array& predicate, const FlatFunction& if_true, const FlatFunction& if_false,
          const Leaves& operands);

// The members of a tuple or a pair, none for `none`, and otherwise the value itself.
template <class T>
std::tuple<T> spread(const T& value) {
  return {value};
}
template <class... Ts>
std::tuple<Ts...> spread(const std::tuple<Ts...>& values) {
  return values;
}
template <class A, class B>
std::tuple<A, B> spread(const std::pair<A, B>& values) {
  return values;
}
inline std::tuple<> spread(None) { return {}; }
template <class T>
using Spread = decltype(spread(std::declval<T>()));

template <std::size_t First, class Tuple, std::size_t... I>
auto members_from(const Tuple& values, std::index_sequence<I...>) {
  return std::tuple<std::tuple_element_t<First + I, Tuple>...>(std::get<First + I>(values)...);
}

template <class Step, class Carries, class Inputs>
inline constexpr bool takes_spread = false;
template <class Step, class... Carries, class... Inputs>
inline constexpr bool takes_spread<Step, std::tuple<Carries...>, std::tuple<Inputs...>> =
    std::is_invocable_v<Step&, Carries..., Inputs...>;

template <class Step, class Init, class Inputs>
auto scan_pairs(Step&& step, const Init& init, const Inputs& inputs, const ScanOptions& options) {
  using Carry = Staged<Init>;
  using Input = Staged<Inputs>;
  using Output = Staged<std::tuple_element_t<1, std::invoke_result_t<Step&, Carry, Input>>>;
  const Flat first = flat(init);
  const Flat series = flat(inputs);
  const auto [last, stacked] = detail::scan(
      [&](const Leaves& carry, const Leaves& input) {
        const auto [next, output] = step(tree::unflatten<Carry>(first.def, carry),
                                         tree::unflatten<Input>(series.def, input));
        return std::pair{flat(next), flat(output)};
      },
      first, series, options);
  return std::pair<Carry, Output>{rebuild<Carry>(last), rebuild<Output>(stacked)};
}

template <class Step, class Carries, class Inputs>
auto scan_spread(Step& step, const Carries& init, const Inputs& inputs,
                 const ScanOptions& options) {
  using Returned = decltype(std::apply(
      step, std::tuple_cat(std::declval<Staged<Carries>>(), std::declval<Staged<Inputs>>())));
  using Result = Spread<std::conditional_t<std::is_void_v<Returned>, None, Returned>>;
  constexpr std::size_t carries = std::tuple_size_v<Carries>;
  constexpr bool is_whole = !std::is_void_v<Returned> && std::tuple_size_v<Result> >= carries;
  static_assert(is_whole,
                "scan: the step must return std::tuple{each next carry..., each output...}");
  if constexpr (is_whole) {
    const auto paired = [&](const Staged<Carries>& carry, const Staged<Inputs>& input) {
      const Result all = spread(std::apply(step, std::tuple_cat(carry, input)));
      return std::pair{members_from<0>(all, std::make_index_sequence<carries>()),
                       members_from<carries>(
                           all, std::make_index_sequence<std::tuple_size_v<Result> - carries>())};
    };
    const auto [last, stacked] = scan_pairs(paired, init, inputs, options);
    return std::tuple_cat(last, stacked);
  }
}

template <class T>
concept HasTwoMembers = std::tuple_size<T>::value == 2;
}  // namespace detail::inline core

// Runs `step(carry, input) -> {carry, output}` along the leading axis of `inputs`, and returns the
// last carry and the stacked outputs. A site in the step appears once, stacked likewise.
//
// If the carry or the inputs are tuples, the step may instead take their members one by one. It
// then returns one tuple of the carries and the outputs, and so does the scan.
template <class Step, class Init, class Inputs>
auto scan(Step&& step, const Init& init, const Inputs& inputs, const ScanOptions& options = {},
          Location where = Location::current()) {
  using Carry = detail::Staged<Init>;
  using Input = detail::Staged<Inputs>;
  detail::note_location(where);
  if constexpr (std::is_invocable_v<Step&, Carry, Input>) {
    constexpr bool is_pair = detail::HasTwoMembers<std::invoke_result_t<Step&, Carry, Input>>;
    static_assert(
        is_pair,
        "scan: the step must return std::pair{next carry, output}, with `none` for no output");
    if constexpr (is_pair) {
      return detail::scan_pairs(step, init, inputs, options);
    } else {
      return std::pair<Carry, Array>();  // spares the caller further errors
    }
  } else if constexpr (detail::takes_spread<Step, detail::Spread<Carry>, detail::Spread<Input>>) {
    return detail::scan_spread(step, detail::spread(init), detail::spread(inputs), options);
  } else {
    static_assert(std::is_void_v<Step>,
                  "scan: the step must take (carry, input), or each carry and then each input");
    return std::pair<Carry, Array>();
  }
}

// Repeats `state = body(state)` while `condition(state)`.
template <class Condition, class Body, class Init>
auto while_loop(Condition&& condition, Body&& body, const Init& init,
                Location where = Location::current()) {
  detail::note_location(where);
  const tree::TreeDef def = detail::flat(std::tuple<Init>(init)).def;
  return detail::rebuild<detail::Staged<Init>>(
      detail::while_loop(detail::on_leaves<Init>(condition, def),
                         detail::on_leaves<Init>(body, def), detail::flat(init)));
}

// `state = body(i, state)` for lower <= i < upper: a scan when the bounds are concrete, and
// otherwise a while_loop.
template <class Body, class Init>
auto fori_loop(const Operand& lower, const Operand& upper, Body&& body, const Init& init) {
  const tree::TreeDef def = detail::flat(std::tuple<Array, Init>(lower, init)).def;
  return detail::rebuild<detail::Staged<Init>>(detail::fori_loop(
      lower, upper, detail::on_leaves<Array, Init>(body, def), detail::flat(init)));
}

// The result of one of two functions of `operands`. The results must agree in structure and
// shape; the sites may differ.
template <class IfTrue, class IfFalse, class... Operands>
auto cond(const Operand& predicate, IfTrue&& if_true, IfFalse&& if_false,
          const Operands&... operands) {
  const detail::Flat given = detail::flat(std::tuple<Operands...>(operands...));
  return detail::rebuild<detail::ResultOf<IfTrue, Operands...>>(
      detail::cond(predicate, detail::on_leaves<Operands...>(if_true, given.def),
                   detail::on_leaves<Operands...>(if_false, given.def), given.leaves));
}

}  // namespace tracery
#pragma GCC visibility pop
