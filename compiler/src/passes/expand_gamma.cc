// Gamma functions of arrays in ops that vectorise: a reflection for negative arguments, a shift by
// eight for small ones, then Stirling's series. Near a root, the error is about 1e-14 absolutely.
#include <tracery/core/ops.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <unordered_map>

#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "passes/passes.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

using std::numbers::pi;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
// B(2), B(4) and so on.
constexpr std::array bernoulli{1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                               5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};

template <class Coefficient>
Array polynomial(const Array& x, int terms, const Coefficient& coefficient) {
  Array value = coefficient(terms - 1);
  for (int k = terms - 2; k >= 0; --k) value = value * x + coefficient(k);
  return value;
}

// sin(pi x), for x between -1/2 and 1/2.
Array sin_pi(const Array& x) {
  return x * polynomial(square(x), 11,
                        [](int k) { return pi * std::pow(-pi * pi, k) / std::tgamma(2 * k + 2); });
}

// lgamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2), given 1 / x.
Array lgamma_remainder(const Array& inverse) {
  return inverse * polynomial(square(inverse), bernoulli.size(),
                              [](int k) { return bernoulli[k] / ((2 * k + 2) * (2 * k + 1)); });
}

// log x - 1 / (2 x) - digamma(x), given 1 / x.
Array digamma_remainder(const Array& inverse) {
  return square(inverse) * polynomial(square(inverse), bernoulli.size(),
                                      [](int k) { return bernoulli[k] / (2 * k + 2); });
}

// Staging merges what the functions of one argument have in common, and drops what none uses.
struct Argument {
  explicit Argument(const Array& x)
      : x(x),
        reflects(x < -0.5),
        near(where(reflects, -x, x)),
        shifts(near < 8.0),
        far(where(shifts, near + 8.0, near)),
        inverse(1.0 / far),
        fraction(x - round(x)) {
    // The product of near + k for k up to 7, in pairs from both ends, and its derivative.
    const Array ends = near * (near + 7.0);
    const Array outer = ends * (ends + 6.0);
    const Array inner = (ends + 10.0) * (ends + 12.0);
    product = where(shifts, outer * inner, 1.0);
    product_slope =
        where(shifts, (4.0 * near + 14.0) * (outer * (ends + 11.0) + inner * (ends + 3.0)), 0.0);
  }

  // Stirling's series is off by the logarithm of this.
  Array excess() const {
    return where(reflects, product / abs(near * sin_pi(fraction)) * pi, abs(product));
  }

  Array lgamma(const Array& log_excess) const {
    const Array series =
        (far - 0.5) * (log(far) - 1.0) + (lgamma_remainder(inverse) + 0.5 * (std::log(2 * pi) - 1));
    const Array value = where(reflects, log_excess - series, series - log_excess);
    return where(x < -0x1p52, infinity, where(x == 1.0 || x == 2.0, 0.0, value));
  }

  Array digamma() const {
    const Array value =
        log(far) - (0.5 * inverse + digamma_remainder(inverse)) - product_slope / product;
    const Array sine = sin_pi(fraction);
    const Array reflection = (sine - pi * near * sin_pi(0.5 - abs(fraction))) / (near * sine);
    return where(x < 0.0 && fraction == 0.0, undefined, where(reflects, value + reflection, value));
  }

  Array x, reflects, near, shifts, far, inverse, fraction, product, product_slope;
};

// From x to x + n. Where both are large, the leading terms of the series are subtracted by hand.
struct Difference {
  Difference(const Array& x, const Array& n)
      : x(x), n(n), end(x + n), large(x >= 30.0 && end.x >= 30.0), ratio(n / x) {
    // One logarithm serves both cases.
    const Array rounded = 1.0 + ratio;
    logarithm = log(where(large, rounded, end.excess()));
    log1p_ratio = logarithm + (ratio - (rounded - 1.0)) / rounded;
  }

  Array of_lgamma(const Array& at_start) const {
    const Array series = ((x - 0.5) * log1p_ratio - n) + n * log(end.far) +
                         (lgamma_remainder(end.inverse) - lgamma_remainder(1.0 / x));
    return choose(where(end.x == infinity, n * infinity, series), end.lgamma(logarithm) - at_start);
  }

  Array of_digamma(const Array& at_start) const {
    return choose(log1p_ratio + 0.5 * ratio * end.inverse +
                      (digamma_remainder(1.0 / x) - digamma_remainder(end.inverse)),
                  end.digamma() - at_start);
  }

  Array choose(const Array& if_large, const Array& otherwise) const {
    return where(n == 0.0 && !isnan(x), 0.0, where(large, if_large, otherwise));
  }

  Array x, n;
  Argument end;
  Array large, ratio, logarithm, log1p_ratio;
};

// Data as entries of a table, whose size is a power of two so that like data share machine code.
struct Tabulated {
  Array table;
  Array indices;
};

// Counts repeat, so a function of them and of a scalar is worth computing once for each.
std::optional<Tabulated> tabulate(const Array& data) {
  const auto most = static_cast<std::size_t>(data.size() / 8);
  std::unordered_map<Word, std::int64_t> known;
  std::vector<double> table;
  std::vector<std::int64_t> indices;
  for (const double number : data.reals()) {
    const auto [entry, is_new] = known.try_emplace(std::bit_cast<Word>(number), std::ssize(table));
    if (is_new) table.push_back(number);
    if (table.size() > most) return std::nullopt;
    indices.push_back(entry->second);
  }
  table.resize(std::bit_ceil(table.size()), 0.0);
  return Tabulated{array(table), {std::move(indices), data.shape()}};
}

class GammaExpander final : public Runner {
  Array on_op(const Call& call) const override {
    const bool is_digamma =
        call.op == Op::polygamma && is_literal(call[0], 0) && call[0].rank() == 0;
    const bool is_difference =
        call.op == Op::log_rising_factorial || call.op == Op::digamma_difference;
    if (!(call.op == Op::lgamma || is_digamma || is_difference) || all_concrete(call.operands) ||
        result_type(call).shape.elements() < fewest_gamma_elements) {
      return apply_op(call);
    }
    if (is_difference) return expand_difference(call.op, call[0], call[1]);
    const Argument argument(call.operands.back());
    return is_digamma ? argument.digamma() : argument.lgamma(log(argument.excess()));
  }

  Array apply(Op op, const Leaves& operands) const { return on_op({op, operands, {}}); }

  Array expand_difference(Op op, const Array& x, const Array& n) const {
    if (x.size() == 1 && n.is_concrete()) {
      if (const auto counts = tabulate(n)) {
        const Array values = apply(op, {reshape(x, {}), counts->table});
        return reshape(values[counts->indices], broadcast_shapes(x.shape(), n.shape()));
      }
    }
    const Difference difference(x, n);
    return op == Op::log_rising_factorial ? difference.of_lgamma(apply(Op::lgamma, {x}))
                                          : difference.of_digamma(apply(Op::polygamma, {0.0, x}));
  }
};

}  // namespace

Closure expand_gamma(const Closure& closure) {
  const auto is_gamma = [](Op op) {
    return op == Op::lgamma || op == Op::polygamma || op == Op::log_rising_factorial ||
           op == Op::digamma_difference;
  };
  return contains_op(*closure.program, is_gamma) ? restage(closure, GammaExpander()) : closure;
}

}  // namespace tracery::detail::inline compiler
