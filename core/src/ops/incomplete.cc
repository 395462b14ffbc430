// Incomplete gamma and beta functions and their inverses. The last operand picks a tail.
#include <tracery/core/ops.h>

#include "core/src/numerics/scalar.h"
#include "core/src/ops/special.h"

namespace tracery {
namespace detail {
namespace {

Array log_gamma_density(const Array& a, const Array& x) {
  return where(isinf(x), -x, xlogy(a - 1.0, x) - x - lgamma(a));
}

Array log_beta_density(const Array& a, const Array& b, const Array& x) {
  return xlogy(a - 1.0, x) + xlog1py(b - 1.0, -x) - betaln(a, b);
}

// 1 for the lower tail, which grows with x, and -1 for the upper.
Array direction(const Array& upper) { return 1.0 - 2.0 * upper; }

// How x moves with a while its probability stays fixed. The smaller tail says it more precisely.
Array gamma_quantile_slope(const Array& a, const Array& x) {
  const Array upper = as_real(x > a);
  return -direction(upper) * apply_op(Op::log_gamma_tail_slope, {a, x, upper}) *
         exp(apply_op(Op::log_gamma_tail, {a, x, upper}) - log_gamma_density(a, x));
}

Array gamma_tail_partial(const Point& at) {
  const Array& upper = at.operands[2];
  if (at.wrt == 0) return apply_op(Op::log_gamma_tail_slope, {at.x(), at.y(), upper});
  return at.wrt == 1 ? direction(upper) * exp(log_gamma_density(at.x(), at.y()) - at.result)
                     : Array();
}

Array beta_tail_partial(const Point& at) {
  const Array& x = at.operands[2];
  const Array& upper = at.operands[3];
  if (at.wrt < 2) return apply_op(Op::log_beta_tail_slope, {at.x(), at.y(), x, upper + 2 * at.wrt});
  return at.wrt == 2 ? direction(upper) * exp(log_beta_density(at.x(), at.y(), x) - at.result)
                     : Array();
}

Array beta_quantile_partial(const Point& at) {
  const Array spacing = exp(-log_beta_density(at.x(), at.y(), at.result));
  if (at.wrt == 2) return spacing;
  return -spacing * at.operands[2] *
         apply_real(Op::log_beta_tail_slope, {at.x(), at.y(), at.result, 2 * at.wrt});
}

}  // namespace

const Primitive* incomplete_rules(Op op) {
  static const std::vector<Elementwise> family{
      {{.op = Op::log_gamma_tail,
        .real = each([](double a, double x, double upper) {
          return scalar::log_gamma_tail(a, x, upper != 0);
        }),
        .partial = gamma_tail_partial}},
      {{.op = Op::log_gamma_tail_slope,
        .real = each([](double a, double x, double upper) {
          return scalar::log_gamma_tail_slope(a, x, upper != 0);
        }),
        .partial =
            [](const Point& at) {
              return at.wrt < 2 ? by_differences(Op::log_gamma_tail_slope, at) : Array();
            }}},
      {{.op = Op::gamma_quantile,
        .real = each([](double a, double tail, double upper) {
          return scalar::gamma_quantile(a, tail, upper != 0);
        }),
        .partial =
            [](const Point& at) {
              if (at.wrt == 0) return gamma_quantile_slope(at.x(), at.result);
              return at.wrt == 1
                         ? direction(at.operands[2]) * exp(-log_gamma_density(at.x(), at.result))
                         : Array();
            }}},
      {{.op = Op::gamma_draw,
        .real = each([](double /*a*/, double draw) { return draw; }),
        .partial =
            [](const Point& at) {
              return at.wrt == 0 ? gamma_quantile_slope(at.x(), at.result) : Array();
            }}},
      {{.op = Op::log_beta_tail,
        .real = each([](double a, double b, double x, double upper) {
          return scalar::log_beta_tail(a, b, x, upper != 0);
        }),
        .partial = beta_tail_partial}},
      {{.op = Op::log_beta_tail_slope,
        .real = each([](double a, double b, double x, double mode) {
          return scalar::log_beta_tail_slope(a, b, x, mode == 1 || mode == 3, mode >= 2);
        }),
        .partial =
            [](const Point& at) {
              return at.wrt < 3 ? by_differences(Op::log_beta_tail_slope, at) : Array();
            }}},
      {{.op = Op::beta_quantile,
        .real = each([](double a, double b, double p) { return scalar::beta_quantile(a, b, p); }),
        .partial = beta_quantile_partial}},
  };
  return find_rules(family, op);
}

Array reparameterized_gamma(const Array& concentration, const Array& draw) {
  return apply_real(Op::gamma_draw, {concentration, stop_gradient(draw)});
}

}  // namespace detail

using detail::apply_real;
using detail::Op;

Array log_gammainc(const Operand& a, const Operand& x) {
  return apply_real(Op::log_gamma_tail, {a, x, 0});
}
Array log_gammaincc(const Operand& a, const Operand& x) {
  return apply_real(Op::log_gamma_tail, {a, x, 1});
}
Array gammainc(const Operand& a, const Operand& x) { return exp(log_gammainc(a, x)); }
Array gammaincc(const Operand& a, const Operand& x) { return exp(log_gammaincc(a, x)); }
Array gammaincinv(const Operand& a, const Operand& p) {
  return apply_real(Op::gamma_quantile, {a, p, 0});
}
Array gammainccinv(const Operand& a, const Operand& q) {
  return apply_real(Op::gamma_quantile, {a, q, 1});
}

Array log_betainc(const Operand& a, const Operand& b, const Operand& x) {
  return apply_real(Op::log_beta_tail, {a, b, x, 0});
}
Array log_betaincc(const Operand& a, const Operand& b, const Operand& x) {
  return apply_real(Op::log_beta_tail, {a, b, x, 1});
}
Array betainc(const Operand& a, const Operand& b, const Operand& x) {
  return exp(log_betainc(a, b, x));
}
Array betaincc(const Operand& a, const Operand& b, const Operand& x) {
  return exp(log_betaincc(a, b, x));
}
Array betaincinv(const Operand& a, const Operand& b, const Operand& p) {
  return apply_real(Op::beta_quantile, {a, b, p});
}

}  // namespace tracery
