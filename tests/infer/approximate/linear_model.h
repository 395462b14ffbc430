// A regression whose posterior and evidence are known exactly.
#pragma once

#include <tracery/distributions/distributions.h>
#include <tracery/fit/fit.h>
#include <tracery/handlers/handlers.h>

#include "helpers/arrays.h"

namespace tracery::testing {

struct LinearModel {
  void operator()() const {
    const Array beta = sample("beta", Normal(0, 2).expand({3}));
    sample("y", Normal(matmul(x, beta), 0.5), {.obs = y});
  }

  Array x = seeded(1, {20, 3}) + seeded(2, {20, 1});  // with correlated columns
  Array y = matmul(x, array({1.0, -2.0, 0.5})) + seeded(3, {20});
  Array covariance = inv(eye(3) / 4 + 4 * matmul(transpose(x), x));
  Array mean = matmul(covariance, 4 * matmul(y, x));
  double log_evidence =
      MultivariateNormal(0, 4 * matmul(x, transpose(x)) + eye(20) / 4).log_prob(y).item();
};

inline Approximation approximation_of(const Fit& fit) {
  return fit.approximation().value_or(Approximation());
}
inline double evidence_of(const Fit& fit) {
  return approximation_of(fit).log_evidence.value_or(NAN);
}

}  // namespace tracery::testing
