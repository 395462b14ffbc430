// Functions whose derivatives you supply: as a rule in ops, or from plain C++.
#pragma once

#include <tracery/core/trees.h>

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>

#pragma GCC visibility push(default)
namespace tracery {

namespace detail::inline core {
using FlatRule = std::function<Flat(const Flat& x, const Flat& y, const Flat& seed)>;
Flat with_custom_rule(const FlatFunction& f, const Flat& x, const FlatRule& rule, bool is_pullback);

template <bool IsPullback, class F, class Rule>
auto with_custom_rule(F f, Rule rule) {
  return [f = std::move(f), rule = std::move(rule)]<class X>
    requires std::is_invocable_v<const F&, Staged<X>>
  (const X& x, Location where = Location::current()) {
    using In = Staged<X>;
    using Out = ResultOf<const F, X>;
    note_location(where);
    const tree::TreeDef def = flat(std::tuple<X>(x)).def;
    const FlatRule on_trees = [&](const Flat& at, const Flat& value, const Flat& seed) {
      return flat(rule(rebuild<In>(at), rebuild<Out>(value),
                       rebuild<std::conditional_t<IsPullback, Out, In>>(seed)));
    };
    return rebuild<Out>(with_custom_rule(on_leaves<X>(f, def), flat(x), on_trees, IsPullback));
  };
}

class ExternalState;
}  // namespace detail::inline core

// The function f of one pytree, whose derivative is `rule(x, y, dx)`: the change of y = f(x) along
// dx. The rule must be linear in dx. Reverse mode and higher derivatives follow from it.
template <class F, class Rule>
auto custom_jvp(F f, Rule rule) {
  return detail::with_custom_rule<false>(std::move(f), std::move(rule));
}

// Likewise, but `rule(x, y, dy)` takes a gradient in y to the gradient in x.
template <class F, class Rule>
auto custom_vjp(F f, Rule rule) {
  return detail::with_custom_rule<true>(std::move(f), std::move(rule));
}

struct ExternalOptions {
  Shape shape{};             // of the result
  bool thread_safe = false;  // otherwise the chains take turns to call it
};

// A plain C++ function as an op. It reads x, and writes y and the Jacobian, a row for each element
// of y. Where it has no value, it gives NaN or throws std::domain_error, and a sampler rejects the
// point. Any other exception ends the run.
class ExternalOp {
 public:
  using Function = std::function<void(std::span<const double> x, std::span<double> y,
                                      std::span<double> jacobian)>;

  ExternalOp(std::string name, Function function, const ExternalOptions& options = {});

  // x may have any shape, and is passed in row-major order.
  Array operator()(const Operand& x) const;

 private:
  std::shared_ptr<detail::ExternalState> state_;
};

// The partial derivative that agrees least with central differences.
struct GradientCheck {
  bool passed = true;
  std::int64_t output = 0;  // in row-major order, as is the next
  std::int64_t input = 0;
  double derivative = 0;
  double difference = 0;
};

std::ostream& operator<<(std::ostream& out, const GradientCheck& check);

// Compares every partial derivative of f at x, as a sampler would get it. `rtol` is relative to the
// derivative, and the error of the differences is allowed for besides.
[[nodiscard]] GradientCheck check_gradient(const std::function<Array(Array)>& f, const Operand& x,
                                           double rtol = 1e-5);

}  // namespace tracery
#pragma GCC visibility pop
