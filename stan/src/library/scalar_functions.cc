// Constants, and functions of scalars, which also apply to each entry of a container.

#include <cmath>
#include <numbers>

#include "library/builtin.h"

namespace tracery::detail::inline stan {
namespace {

using X = const Array&;
using Entrywise = std::span<const Array>;

Array toward_zero(X x) { return where(x < 0, ceil(x), floor(x)); }
Array log_of_difference(X a, X b) { return where(b == -infinity, a, a + log1mexp(b - a)); }
Array log_choose(X n, X k) { return -log1p(n) - betaln(n - k + 1.0, k + 1.0); }

// Below zero, it changes its sign at each pole.
Array gamma_function(X x) { return where(x < 0 && floor(x) % 2 != 0, -1.0, 1.0) * exp(lgamma(x)); }

Array angle_of(X y, X x) {
  constexpr double pi = std::numbers::pi;
  const Array half_turn = where(y < 0, -pi, pi);
  const Array angle = where(abs(x) >= abs(y), atan(y / x) + where(x < 0, half_turn, 0.0),
                            half_turn / 2 - atan(x / y));
  return where(x == 0 && y == 0, 0.0, angle);
}

// Halley's method, which triples the digits at each step. The last step carries the derivative.
Array lambert_w(X x, Array w) {
  const auto improved = [&](X at, X of) {
    const Array excess = at - of * exp(-at);
    return at - excess / (at + 1.0 - (at + 2.0) * excess / (2.0 * at + 2.0));
  };
  for (int step = 0; step < 5; ++step) w = stop_gradient(improved(w, x));
  return where(x == -std::exp(-1.0), -1.0, improved(w, x));
}

Array near_branch_point(X x, double side) {
  const Array p = side * sqrt(2.0 * (std::numbers::e * x + 1.0));
  return p * (1.0 - p / 3.0) - 1.0;
}

void add_unary(Library& table) {
  const auto add = [&](const char* name, Array (*function)(X)) {
    table.emplace(
        name, elementwise("each -> each_real", [function](Entrywise x) { return function(x[0]); }));
  };
  for (const auto& [name, op] :
       std::initializer_list<std::pair<const char*, Array (*)(const Operand&)>>{
           {"acos", acos},
           {"asin", asin},
           {"asinh", asinh},
           {"atan", atan},
           {"atanh", atanh},
           {"ceil", ceil},
           {"cos", cos},
           {"cosh", cosh},
           {"digamma", digamma},
           {"erf", erf},
           {"erfc", erfc},
           {"exp", exp},
           {"expm1", expm1},
           {"fabs", abs},
           {"floor", floor},
           {"inv_logit", sigmoid},
           {"inv_Phi", ndtri},
           {"lgamma", lgamma},
           {"log", log},
           {"log10", log10},
           {"log1m_exp", log1mexp},
           {"log1p", log1p},
           {"log1p_exp", softplus},
           {"log2", log2},
           {"log_inv_logit", log_sigmoid},
           {"logit", logit},
           {"Phi", ndtr},
           {"sin", sin},
           {"sinh", sinh},
           {"sqrt", sqrt},
           {"square", square},
           {"std_normal_log_qf", ndtri_exp},
           {"std_normal_qf", ndtri},
           {"tan", tan},
           {"tanh", tanh}}) {
    table.emplace(name, elementwise("each -> each_real", [op](Entrywise x) { return op(x[0]); }));
  }
  table.emplace("abs", elementwise("each -> each", [](Entrywise x) { return abs(x[0]); }));
  add("acosh", [](X x) { return asinh(sqrt(x - 1.0) * sqrt(x + 1.0)); });
  add("cbrt", [](X x) { return where(x < 0, -1.0, 1.0) * pow(abs(x), 1.0 / 3); });
  add("exp2", [](X x) { return pow(2.0, x); });
  add("inv", [](X x) { return 1.0 / x; });
  add("inv_cloglog", [](X x) { return -expm1(-exp(x)); });
  add("inv_erfc", [](X x) { return ndtri(x / 2.0) / -std::numbers::sqrt2; });
  add("inv_sqrt", [](X x) { return 1.0 / sqrt(x); });
  add("inv_square", [](X x) { return 1.0 / square(x); });
  add("lambert_w0",
      [](X x) { return lambert_w(x, where(x < -0.25, near_branch_point(x, 1), log1p(x) * 0.8)); });
  add("lambert_wm1", [](X x) {
    return lambert_w(x, where(x < -0.25, near_branch_point(x, -1), log(-x) - log(-log(-x))));
  });
  add("log1m", [](X x) { return log1p(-x); });
  add("log1m_inv_logit", [](X x) { return log_sigmoid(-x); });
  add("Phi_approx", [](X x) { return sigmoid(x * (0.07056 * square(x) + 1.5976)); });
  add("round", [](X x) {
    return where(abs(x - toward_zero(x)) == 0.5, stop_gradient(x) + 0.5 * sign(x), round(x));
  });
  add("step", [](X x) { return where(x < 0, 0.0, 1.0); });
  add("tgamma", gamma_function);
  add("trigamma", [](X x) { return polygamma(1, x); });
  add("trunc", toward_zero);
  table.emplace("int_step", elementwise("real -> int", [](Entrywise x) { return x[0] > 0; }));
  table.emplace("is_inf", elementwise("real -> int", [](Entrywise x) { return isinf(x[0]); }));
  table.emplace("is_nan", elementwise("real -> int", [](Entrywise x) { return isnan(x[0]); }));
  table.emplace(
      "to_int",
      Builtin{"real -> int; real[] -> int[]; real[][] -> int[][]", [](const Arguments& x) {
                x.context.require(all(abs(x[0]) <= INT32_MAX, Axes::last(x.values[0].rank)),
                                  "to_int: the number does not fit an int");
                return x[0];
              }});
}

void add_binary(Library& table) {
  const auto add = [&](const char* name, Array (*function)(X, X),
                       const char* forms = "each, each -> each_real") {
    table.emplace(name,
                  elementwise(forms, [function](Entrywise x) { return function(x[0], x[1]); }));
  };
  add("atan2", angle_of);
  add("beta", [](X a, X b) { return exp(betaln(a, b)); });
  add("binary_log_loss", [](X y, X p) { return -where(y != 0, log(p), log1p(-p)); });
  add(
      "choose", [](X n, X k) { return where(k > n, 0.0, round(exp(log_choose(n, k)))); },
      "ints, ints -> each");
  add("falling_factorial",
      [](X x, X n) { return gamma_function(x + 1.0) / gamma_function(x + 1.0 - n); });
  add("fdim", [](X x, X y) { return maximum(x - y, 0.0); });
  add("fmax", [](X x, X y) { return where(x > y || isnan(y), x, y); });
  add("fmin", [](X x, X y) { return where(x < y || isnan(y), x, y); });
  add("fmod", [](X x, X y) { return where(x < 0, -(-x % abs(y)), x % abs(y)); });
  add("gamma_p", [](X a, X x) { return gammainc(a, x); });
  add("gamma_q", [](X a, X x) { return gammaincc(a, x); });
  add("hypot", [](X x, X y) { return sqrt(square(x) + square(y)); });
  add("lbeta", [](X a, X b) { return betaln(a, b); });
  add("lchoose", log_choose);
  add("binomial_coefficient_log", log_choose);
  add("ldexp", [](X x, X power) { return x * pow(2.0, power); });
  add("lmultiply", [](X x, X y) { return xlogy(x, y); });
  add("multiply_log", [](X x, X y) { return xlogy(x, y); });
  add("log_diff_exp", log_of_difference);
  add("log_falling_factorial", [](X x, X n) { return log_rising_factorial(x + 1.0 - n, n); });
  add("log_inv_logit_diff",
      [](X x, X y) { return log_sigmoid(x) + log_sigmoid(-y) + log1mexp(y - x); });
  add("log_modified_bessel_first_kind", [](X order, X x) { return log_ive(order, x) + x; });
  add("log_rising_factorial", [](X x, X n) { return log_rising_factorial(x, n); });
  add("log_sum_exp", [](X x, X y) { return logaddexp(x, y); });
  add("max", [](X x, X y) { return maximum(x, y); }, "int, int -> int");
  add("min", [](X x, X y) { return minimum(x, y); }, "int, int -> int");
  add("modified_bessel_first_kind", [](X order, X x) {
    return where(x < 0 && order % 2 != 0, -1.0, 1.0) * iv(abs(order), abs(x));
  });
  add("rising_factorial", [](X x, X n) { return gamma_function(x + n) / gamma_function(x); });
  table.emplace("lmgamma", Builtin{"int, real -> real", [](const Arguments& x) {
                                     const std::int64_t count = x.size(0);
                                     return sum(lgamma(expand_dims(x[1], -1) - 0.5 * arange(count)),
                                                -1) +
                                            static_cast<double>(count * (count - 1)) *
                                                std::log(std::numbers::pi) / 4;
                                   }});
}

}  // namespace

void add_scalar_functions(Library& table) {
  using namespace std::numbers;
  for (const auto& [name, number] : {std::pair{"e", e},
                                     {"log10", ln10},
                                     {"log2", ln2},
                                     {"machine_precision", std::numeric_limits<double>::epsilon()},
                                     {"negative_infinity", -infinity},
                                     {"not_a_number", not_a_number},
                                     {"pi", pi},
                                     {"positive_infinity", infinity},
                                     {"sqrt2", sqrt2}}) {
    table.emplace(name, Builtin{"-> real", [number](const Arguments&) { return number; }});
  }
  add_unary(table);
  add_binary(table);
  const char* three = "real, real, real -> real";
  table.emplace("fma", elementwise("each, each, each -> each_real",
                                   [](Entrywise x) { return x[0] * x[1] + x[2]; }));
  table.emplace("inc_beta",
                elementwise(three, [](Entrywise x) { return betainc(x[0], x[1], x[2]); }));
  table.emplace("inv_inc_beta",
                elementwise(three, [](Entrywise x) { return betaincinv(x[0], x[1], x[2]); }));
  table.emplace("log_mix", elementwise(three, [](Entrywise x) {
                  return logaddexp(log(x[0]) + x[1], log1p(-x[0]) + x[2]);
                }));
}

}  // namespace tracery::detail::inline stan
