// Derivatives and vectorisation of functions of pytrees. They compose in any order.
#pragma once

#include <tracery/core/trees.h>

#pragma GCC visibility push(default)
namespace tracery {

struct VmapOptions {
  // For each argument, the axis to map over, or std::nullopt to pass it whole. By default 0.
  std::vector<std::optional<int>> in_axes{};
};

namespace detail::inline core {
std::pair<Array, Leaves> value_and_grad(const FlatFunction& f, const Leaves& at);
std::pair<Flat, Flat> jvp(const FlatFunction& f, const Flat& at, const Flat& tangent);
Array jacobian(const std::function<Array(Array)>& f, const Array& at);
Flat vmap(const FlatFunction& f, const std::vector<Flat>& arguments, const VmapOptions& options);
}  // namespace detail::inline core

// A function that gives the scalar f(x, rest...) and its gradient in x, which has the structure of
// x. Integer and boolean leaves get zeros.
template <class F>
auto value_and_grad(F f) {
  return [f = std::move(f)]<class X, class... Rest>(const X& x, const Rest&... rest) {
    auto of_first = [&](detail::Staged<X> first) { return f(std::move(first), rest...); };
    const detail::Flat at = detail::flat(std::tuple<X>(x));
    const auto [value, slopes] =
        detail::value_and_grad(detail::on_leaves<X>(of_first, at.def), at.leaves);
    return std::pair<Array, detail::Staged<X>>{
        value, std::get<0>(tree::unflatten<std::tuple<detail::Staged<X>>>(at.def, slopes))};
  };
}

template <class F>
auto grad(F f) {
  return [both = value_and_grad(std::move(f))](const auto&... arguments) {
    return both(arguments...).second;
  };
}

// Forward mode: f(x), and its derivative along `tangent`.
template <class F, class X, class Tangent>
auto jvp(F&& f, const X& x, const Tangent& tangent) {
  using Result = detail::ResultOf<F, X>;
  const detail::Flat at = detail::flat(std::tuple<X>(x));
  const auto [value, change] =
      detail::jvp(detail::on_leaves<X>(f, at.def), at, detail::flat(std::tuple<Tangent>(tangent)));
  return std::pair{detail::rebuild<Result>(value), detail::rebuild<Result>(change)};
}

// For f from array to array, a function that gives every partial derivative, by forward mode,
// with the shape of f(x) followed by that of x.
template <class F>
auto jacobian(F f) {
  return [f = std::move(f)](const Operand& x) { return detail::jacobian(f, x); };
}

template <class F>
auto hessian(F f) {
  return jacobian(grad(std::move(f)));
}

// A function that applies f to each row of its arguments and stacks the results, without a loop.
// A site in f appears once, stacked likewise.
template <class F>
auto vmap(F f, VmapOptions options = {}) {
  return [f = std::move(f), options = std::move(options)]<class... Args>(const Args&... arguments) {
    const tree::TreeDef def = detail::flat(std::tuple<Args...>(arguments...)).def;
    return detail::rebuild<detail::ResultOf<const F, Args...>>(
        detail::vmap(detail::on_leaves<Args...>(f, def), {detail::flat(arguments)...}, options));
  };
}

}  // namespace tracery
#pragma GCC visibility pop
