#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <numbers>
#include <utility>

#include "draws.h"
#include "families/continuous_family.h"

namespace tracery {
namespace {

using constraints::positive;
using constraints::real;
using std::numbers::pi;

Array wrapped(const Array& angle) {
  return where(abs(angle) <= pi, angle, (angle + pi) % (2 * pi) - pi);
}

// The nodes and weights of a Gauss-Legendre rule on [0, 1].
std::pair<Array, Array> legendre_rule() {
  using Rule = boost::math::quadrature::gauss<double, 30>;
  const Array nodes = array(Rule::abscissa());
  return {0.5 + 0.5 * concatenate({-nodes, nodes}), 0.5 * tile(array(Rule::weights()), 2)};
}

// The logarithm of the mass of an arc, whose start is measured from the mode. The arc is cut at
// every half turn, so that the density only falls along each piece, and a piece ends once that is
// negligible.
Array log_arc(const Array& concentration, const Array& start, const Array& length) {
  constexpr double negligible_fall = 40;
  const Array turn = arange(-2, 3);
  const auto within_turn = [&](const Array& angle) {
    return clip(expand_dims(angle, -1) - pi * turn, 0.0, pi);
  };
  const Array first = within_turn(start);
  const Array last = within_turn(start + length);
  const Array near = where(turn % 2 == 0, first, pi - last);
  const Array kappa = expand_dims(concentration, -1);
  const Array reach = stop_gradient(square(sin(0.5 * near)) + 0.5 * negligible_fall / kappa);
  const Array cut = stop_gradient(where(reach < 1.0, 2.0 * asin(sqrt(reach)) - near, 2 * pi));
  const Array width = where(cut < last - first, cut, last - first);

  const auto [nodes, weights] = legendre_rule();
  const auto height = [](const Array& k, const Array& angle) {
    return -2.0 * k * square(sin(0.5 * angle));
  };
  const Array peak =
      stop_gradient(max(where(width > 0.0, height(kappa, near), -detail::unbounded), -1, true));
  const Array logs =
      height(expand_dims(kappa, -1), expand_dims(near, -1) + expand_dims(width, -1) * nodes) -
      expand_dims(peak, -1);
  const Array total = sum(width * sum(weights * exp(where(logs > 1.0, 0.0, logs)), -1), -1);
  return log(total) + squeeze(peak, -1) - (log_ive(0.0, concentration) + std::log(2 * pi));
}

struct VonMisesFamily final : detail::ContinuousFamily {
  VonMisesFamily() : ContinuousFamily("VonMises", {{"loc", real}, {"concentration", positive}}) {}
  Constraint support(Parameters) const override { return constraints::circular(-pi, pi); }
  Array log_prob(Parameters p, const Array& x) const override {
    return -2.0 * p[1] * square(sin(0.5 * (x - p[0]))) - (log_ive(0.0, p[1]) + std::log(2 * pi));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return wrapped(p[0] + detail::von_mises_draw(key, p[1], shape));
  }
  Array mean(Parameters p) const override { return wrapped(p[0]); }
  // 1 - I1 / I0, which cancels for a large concentration; there its asymptotic series takes over.
  Array variance(Parameters p) const override {
    const Array t = 1.0 / p[1];
    return where(t < 1e-3, t * (0.5 + t * (0.125 + t * (0.125 + t * 25.0 / 128))),
                 -expm1(log_ive(1.0, p[1]) - log_ive(0.0, p[1])));
  }
  Array log_below(Parameters p, const Array& x) const override { return tail(p, x, false); }
  Array log_above(Parameters p, const Array& x) const override { return tail(p, x, true); }
  Array icdf(Parameters p, const Array& q) const override {
    return detail::icdf_by_search(*this, p, q);
  }

 private:
  static Array tail(Parameters p, const Array& x, bool upper) {
    const Array below = log_arc(p[1], wrapped(-pi - p[0]), pi + x);
    const Array above = log_arc(p[1], wrapped(p[0] - pi), pi - x);
    return upper ? detail::sharper_tail(above, below) : detail::sharper_tail(below, above);
  }
};

}  // namespace

VonMises::VonMises(const Operand& loc, const Operand& concentration)
    : Distribution(family_of<VonMisesFamily>(), {loc, concentration}) {}

}  // namespace tracery
