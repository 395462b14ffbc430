#include "infer/src/mcmc/trajectory/metric.h"

#include <cmath>

#include "infer/src/mcmc/simd.h"

namespace tracery::mcmc {
namespace {

// Takes a momentum from y to x, and returns its kinetic energy.
TRACERY_SIMD_CLONES double scale_momentum(const Vector& momentum_scale, Vector& momentum) {
  const Lanes* scale = lanes_of(momentum_scale);
  Lanes* p = lanes_of(momentum);
  Lanes squares{};
  for (std::size_t i = 0, n = momentum.groups(); i < n; ++i) {
    squares += p[i] * p[i];
    p[i] *= scale[i];
  }
  return 0.5 * total(squares);
}

// Half a step of the momentum, then a whole step of the position.
TRACERY_SIMD_CLONES void kick_and_drift(const Vector& inverse_metric, const PhasePoint& from,
                                        double step, PhasePoint& to) {
  const Lanes* inverse = lanes_of(inverse_metric);
  const Lanes* x = lanes_of(from.position);
  const Lanes* p = lanes_of(from.momentum);
  const Lanes* gradient = lanes_of(from.gradient);
  Lanes* next_x = lanes_of(to.position);
  Lanes* next_p = lanes_of(to.momentum);
  for (std::size_t i = 0, n = inverse_metric.groups(); i < n; ++i) {
    const Lanes halfway = p[i] + (0.5 * step) * gradient[i];
    next_x[i] = x[i] + step * inverse[i] * halfway;
    next_p[i] = halfway;
  }
}

// The other half step of the momentum. Returns the kinetic energy.
TRACERY_SIMD_CLONES double kick(const Vector& inverse_metric, double step, PhasePoint& point) {
  const Lanes* inverse = lanes_of(inverse_metric);
  const Lanes* gradient = lanes_of(point.gradient);
  Lanes* p = lanes_of(point.momentum);
  Lanes squares{};
  for (std::size_t i = 0, n = inverse_metric.groups(); i < n; ++i) {
    const Lanes kicked = p[i] + (0.5 * step) * gradient[i];
    squares += inverse[i] * kicked * kicked;
    p[i] = kicked;
  }
  return 0.5 * total(squares);
}

}  // namespace

Metric::Metric(std::size_t dimension) : inverse_(dimension), momentum_scale_(dimension) {
  for (std::size_t i = 0; i < dimension; ++i) set_inverse(i, 1);
}

void Metric::set_inverse(std::size_t coordinate, double variance) {
  inverse_[coordinate] = variance;
  momentum_scale_[coordinate] = 1 / std::sqrt(variance);
}

void Metric::draw_momentum(PhasePoint& point, RandomStream& random) const {
  random.fill_normal(point.momentum.span());
  point.energy = scale_momentum(momentum_scale_, point.momentum) - point.log_density;
}

void Metric::leapfrog(Evaluator& evaluator, const PhasePoint& from, double step,
                      PhasePoint& to) const {
  kick_and_drift(inverse_, from, step, to);
  to.evaluate(evaluator);
  to.energy = kick(inverse_, step, to) - to.log_density;
}

}  // namespace tracery::mcmc
