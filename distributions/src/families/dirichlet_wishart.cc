// Distributions of proportions, and of correlation and covariance matrices.
#include <tracery/core/ops.h>
#include <tracery/distributions/multivariate.h>

#include "distributions/src/draws.h"

namespace tracery {
namespace {

using constraints::positive;
using detail::log_gamma_draw;

struct DirichletFamily final : Family {
  DirichletFamily()
      : Family("Dirichlet", {{"concentration", constraints::independent(positive, 1)}}) {}
  Shape event_shape(Parameters p) const override { return p[0].shape().last(1); }
  Constraint support(Parameters) const override { return constraints::simplex; }
  Array log_prob(Parameters p, const Array& x) const override {
    return sum(xlogy(p[0] - 1.0, x), -1) + (lgamma(sum(p[0], -1)) - sum(lgamma(p[0]), -1));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array weights = log_gamma_draw(key, p[0], shape + event_shape(p));
    return exp(weights - logsumexp(weights, -1, true));
  }
  Array mean(Parameters p) const override { return p[0] / sum(p[0], -1, true); }
  Array variance(Parameters p) const override {
    return mean(p) * (1.0 - mean(p)) / (sum(p[0], -1, true) + 1.0);
  }
};

}  // namespace

Dirichlet::Dirichlet(const Operand& concentration)
    : Distribution(family_of<DirichletFamily>(), {concentration}) {}

}  // namespace tracery
