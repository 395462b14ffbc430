// Calls of nested functions: those that JAX compiles apart, and those with their own derivative.
#include <tracery/core/custom.h>
#include <tracery/core/ops.h>

#include <algorithm>

#include "core/interpreter.h"
#include "jax/rules.h"

namespace tracery::detail::inline exchange::jax {
namespace {

Leaves sign_and_log_determinant(const NamedCall& call) {
  const auto [sign, size] = slogdet(call[0]);
  return {sign, size};
}

Leaves solve_system(const NamedCall& call) {
  const Shape& a = call[0].shape();
  const Shape& b = call[1].shape();
  require(a.rank() >= 2 && !b.empty(), "shapes ", a, " and ", b, " do not fit");
  expect_result(call, b.rank() == 1 ? a.drop_last(1)
                                    : broadcast_shapes(a.drop_last(2), b.drop_last(2)) + b.last(2));
  return {solve(call[0], call[1])};
}

template <Array (*function)(const Operand&, const Operand&)>
Leaves of_two(const NamedCall& call) {
  expect_result(call, broadcast_shapes(call[0].shape(), call[1].shape()));
  return {function(call[0], call[1])};
}

Array log_add_exp(const Operand& x, const Operand& y) {
  // This is how JAX writes softplus.
  return y.rank() == 0 && literal_value(y) == 0 ? softplus(x) : logaddexp(x, y);
}

// Library functions of which ours are faster, hold further into the tails, or spare us an LU
// factorisation. The text beside a nested program names its function.
Lowered lower_known(const NamedCall& call) {
  static const Rules<Leaves> rules{
      {"jax._det", [](const NamedCall& c) { return Leaves{det(c[0])}; }},
      {"jax._slogdet_lu", sign_and_log_determinant},
      {"jax._slogdet_lu.logabsdet",
       [](const NamedCall& c) { return Leaves{slogdet(c[0]).logabsdet}; }},
      {"jax._slogdet_lu.sign", [](const NamedCall& c) { return Leaves{slogdet(c[0]).sign}; }},
      {"jax.log_ndtr", [](const NamedCall& c) { return Leaves{log_ndtr(c[0])}; }},
      {"jax.logaddexp", of_two<log_add_exp>},
      {"jax.relu", [](const NamedCall& c) { return Leaves{where(c[0] <= 0, 0, c[0])}; }},
      {"jax.xlog1py", of_two<xlog1py>},
      {"jax.xlogy", of_two<xlogy>},
      {"numpyro.log1mexp", [](const NamedCall& c) { return Leaves{log1mexp(c[0])}; }},
  };
  return apply_rule(rules, call.text("call_jaxpr"), call);
}

// Other names here are those of early importers, which a derivative or a vmap of the function had
// too.
Leaves jit(const NamedCall& call) {
  if (call.text("jaxpr") == "jax.linalg.solve") return solve_system(call);
  return call.body("jaxpr").run(call.operands);
}

Array with_derivative_of(const Array& source, const Array& value) {
  return apply_op(Op::patch, {false, source, value});
}

// The rule, "jvp", takes the operands and a tangent for each real one, and gives a tangent for each
// real result. It is linear in the tangents, so given zeros that have the operands' derivatives, it
// gives what has the results' derivatives.
Leaves custom_jvp_call(const NamedCall& call) {
  if (const Lowered known = lower_known(call)) return *known;
  if (all_concrete(call.operands)) return call.body("call_jaxpr").run(call.operands);
  Leaves fixed;
  Leaves tangents;
  for (const Array& operand : call.operands) {
    fixed.push_back(stop_gradient(operand));
    if (operand.dtype() == DType::f64) tangents.push_back(with_derivative_of(operand, 0.0));
  }
  Leaves results = call.body("call_jaxpr").run(fixed);
  const Leaves changes = call.body("jvp").run(joined(fixed, tangents));
  auto change = changes.begin();
  for (Array& result : results) {
    if (result.dtype() != DType::f64) continue;
    require(change != changes.end() && type_of(*change) == type_of(result),
            "the derivative rule does not fit the function");
    result = with_derivative_of(*change++, result);
  }
  return results;
}

// The rule, "vjp", takes the operands and a cotangent for each real result. It gives
// one for each real operand past the constants, in which JAX allows no derivative.
Leaves custom_vjp_call(const NamedCall& call) {
  const Body& function = call.body("call_jaxpr");
  if (all_concrete(call.operands)) return function.run(call.operands);
  std::vector<ValueId> varied;
  for (auto i = count_in(call, "constants", std::ssize(call.operands));
       i < std::ssize(call.operands); ++i) {
    if (call[i].dtype() == DType::f64) varied.push_back(static_cast<ValueId>(i));
  }
  const auto operands_with = [&](const Leaves& reals) {
    Leaves operands = call.operands;
    assign(operands, varied, reals);
    return operands;
  };
  const auto only_reals = [&](const Leaves& seeds) {
    require(seeds.size() == call.result_types.size(), "its function has other results");
    Leaves reals;
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      if (call.result_types[i].dtype == DType::f64) reals.push_back(seeds[i]);
    }
    return reals;
  };
  return custom_vjp([&](const Leaves& x) { return function.run(operands_with(x)); },
                    [&](const Leaves& x, const Leaves& /*y*/, const Leaves& seeds) {
                      return call.body("vjp").run(joined(operands_with(x), only_reals(seeds)));
                    })(pick(call.operands, varied));
}

// The operands are the constants of four programs, then b. The first program multiplies by A, and
// the third solves A x = b. A change of x is the solution for the change of b - A x at fixed x.
Leaves custom_linear_solve(const NamedCall& call) {
  const std::int64_t count = std::ssize(call.operands);
  const Shape lengths = sizes_in(call, "const_lengths", {count, count, count, count});
  const std::int64_t first_of_solver = lengths[0] + lengths[1];
  const std::int64_t first_of_b = first_of_solver + lengths[2] + lengths[3];
  require(first_of_b <= count, "it has fewer operands than constants");
  const auto solved = [&](Arrays sides) {
    Leaves fixed = part(call.operands, first_of_solver, first_of_solver + lengths[2]);
    for (Array& constant : fixed) constant = stop_gradient(constant);
    Leaves solution = call.body("jaxprs", 2).run(joined(fixed, sides));
    require(solution.size() >= sides.size(), "the solution does not fit the system");
    return solution;
  };

  Leaves b = part(call.operands, first_of_b, count);
  Leaves x = solved(b);
  if (all_concrete(call.operands)) return x;
  for (Array& each : x) each = stop_gradient(each);
  const Leaves products =
      call.body("jaxprs", 0)
          .run(joined(part(call.operands, 0, lengths[0]), Arrays(x).first(b.size())));
  require(std::ranges::equal(products, b, {}, type_of, type_of),
          "the product does not fit the system");
  for (std::size_t i = 0; i < b.size(); ++i) b[i] = with_derivative_of(b[i] - products[i], 0.0);
  const Leaves changes = solved(b);
  for (std::size_t i = 0; i < b.size(); ++i) x[i] = with_derivative_of(changes[i], x[i]);
  return x;
}

}  // namespace

Lowered lower_function(const NamedCall& call) {
  static const Rules<Leaves> rules{
      {"closed_call", [](const NamedCall& c) { return c.body("call_jaxpr").run(c.operands); }},
      {"custom_jvp_call", custom_jvp_call},
      {"custom_linear_solve", custom_linear_solve},
      {"custom_vjp_call", custom_vjp_call},
      {"jit", jit},
      {"pjit", jit},
      {"remat2", [](const NamedCall& c) { return c.body("jaxpr").run(c.operands); }},
  };
  return apply_rule(rules, call.op, call);
}

}  // namespace tracery::detail::inline exchange::jax
