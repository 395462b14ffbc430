// Loops and branches that stay loops and branches when staged. Their state may be any pytree, and
// their bodies may hold sites.
#pragma once

#include <tracery/core/trees.h>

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
}  // namespace detail::inline core

// Runs `step(carry, input) -> {carry, output}` along the leading axis of `inputs`, and returns the
// last carry and the stacked outputs. A site in the step appears once, stacked likewise.
template <class Step, class Init, class Inputs>
auto scan(Step&& step, const Init& init, const Inputs& inputs, const ScanOptions& options = {},
          Location where = Location::current()) {
  using Carry = detail::Staged<Init>;
  using Input = detail::Staged<Inputs>;
  using Output = detail::Staged<std::tuple_element_t<1, std::invoke_result_t<Step&, Carry, Input>>>;
  detail::note_location(where);
  const detail::Flat first = detail::flat(init);
  const detail::Flat series = detail::flat(inputs);
  const auto [last, stacked] = detail::scan(
      [&](const detail::Leaves& carry, const detail::Leaves& input) {
        const auto [next, output] = step(tree::unflatten<Carry>(first.def, carry),
                                         tree::unflatten<Input>(series.def, input));
        return std::pair{detail::flat(next), detail::flat(output)};
      },
      first, series, options);
  return std::pair<Carry, Output>{detail::rebuild<Carry>(last), detail::rebuild<Output>(stacked)};
}

// Repeats `state = body(state)` while `condition(state)`. It has no reverse-mode derivative.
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
