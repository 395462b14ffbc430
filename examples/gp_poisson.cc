// Counts whose log rate is a Gaussian process, non-centred.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void gp_poisson(const Data& data) {
  const auto n = data.integer("N");
  Array rho = sample("rho", Gamma(25, 4));
  Array alpha = sample("alpha", HalfNormal(2));
  Array gaps = expand_dims(data["x"], 1) - data["x"];
  Array covariance = square(alpha) * exp(-0.5 * square(gaps) / square(rho)) + 1e-10 * eye(n);
  Plate points("point", n);
  Array f = deterministic("f", matmul(cholesky(covariance), sample("z", Normal(0, 1))));
  sample("y", Poisson::log_rate(f), {.obs = data["k"]});
}

int main(int argc, char** argv) {
  return run_cli(gp_poisson, argc, argv,
                 simulating(gp_poisson, "A Poisson Gaussian process. Data: N, x[N], k[N].",
                            {{"N", 11}, {"x", linspace(-10, 10, 11)}, {"k", zeros({11})}}, "k",
                            {{"rho", 5.5}, {"alpha", 3.0}}));
}
