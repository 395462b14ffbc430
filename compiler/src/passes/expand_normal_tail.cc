// erfcx and log_ndtr of arrays in ops that vectorise. After Shepherd and Laframboise (1981),
// (1 + 2 x) erfcx(x) is smooth in t = (x - k) / (x + k) for all x from 0 on, so one polynomial
// serves.
#include <tracery/core/ops.h>

#include <array>
#include <cmath>
#include <numbers>

#include "core/interpreter.h"
#include "passes/passes.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

constexpr double middle = 3.75;
constexpr int tail_terms = 24;

// The powers of t in the polynomial that is exact at Chebyshev's nodes.
std::array<double, tail_terms> tail_coefficients() {
  using Powers = std::array<long double, tail_terms>;
  constexpr int nodes = 8 * tail_terms;  // more than it needs, which averages their rounding
  Powers total{};
  Powers before{0, 1};
  Powers chebyshev{1};
  std::vector<double> places(nodes);
  const auto angle = [](int node) {
    return std::numbers::pi_v<long double> * (node + 0.5L) / nodes;
  };
  for (int node = 0; node < nodes; ++node) {
    places[node] = static_cast<double>(middle / std::pow(std::tan(angle(node) / 2), 2));
  }
  const Array values = (1.0 + 2.0 * array(places)) * erfcx(array(places));
  for (int degree = 0; degree < tail_terms; ++degree) {
    long double weight = 0;
    for (int node = 0; node < nodes; ++node)
      weight += values.reals()[node] * std::cos(degree * angle(node));
    for (int k = 0; k < tail_terms; ++k) {
      total[k] += (degree == 0 ? 1 : 2) * weight / nodes * chebyshev[k];
      before[k] = (k > 0 ? 2 * chebyshev[k - 1] : 0) - before[k];
    }
    std::swap(before, chebyshev);
  }
  std::array<double, tail_terms> rounded{};
  std::ranges::copy(total, rounded.begin());
  return rounded;
}

// Staging merges what the functions of one argument have in common.
struct Tail {
  explicit Tail(const Array& x) : x(x), gauss(exp(-square(x))) {
    static const std::array<double, tail_terms> coefficients = tail_coefficients();
    const Array t = 1.0 - 2 * middle / (abs(x) + middle);
    // Two chains of half the length, which the processor overlaps.
    Array even = 0.0;
    Array odd = 0.0;
    for (int k = tail_terms - 2; k >= 0; k -= 2) {
      even = k == tail_terms - 2 ? Array(coefficients[k]) : even * square(t) + coefficients[k];
      odd =
          k == tail_terms - 2 ? Array(coefficients[k + 1]) : odd * square(t) + coefficients[k + 1];
    }
    half = (even + t * odd) * 0.25 / (0.5 + abs(x));
  }

  Array erfcx() const { return 2.0 * where(x < 0.0, 1.0 / gauss - half, half); }

  // Of -x sqrt(2). One logarithm serves both sides.
  Array log_ndtr(const Array& z) const {
    const Array beyond = half * gauss;
    const Array rounded = 1.0 - beyond;
    return log(where(x < 0.0, rounded, half)) +
           where(x < 0.0, (1.0 - rounded) - beyond, -0.5 * square(z));
  }

  Array x;
  Array gauss;
  Array half;  // of erfcx(|x|)
};

bool is_normal_tail(Op op) { return op == Op::erfcx || op == Op::log_ndtr; }

class TailExpander final : public Runner {
  Array on_op(const Call& call) const override {
    if (!is_normal_tail(call.op) || call[0].is_concrete() || call[0].size() < fewest_normal_tails) {
      return apply_op(call);
    }
    if (call.op == Op::erfcx) return Tail(call[0]).erfcx();
    return Tail(call[0] * (-1 / std::numbers::sqrt2)).log_ndtr(call[0]);
  }
};

}  // namespace

Closure expand_normal_tail(const Closure& closure) {
  return contains_op(*closure.program, is_normal_tail) ? restage(closure, TailExpander()) : closure;
}

}  // namespace tracery::detail::inline compiler
