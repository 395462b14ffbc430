// A new family without state is added here.
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>

#include "recipe.h"

namespace tracery::detail::inline distributions {

Families built_in_families() {
  const Array x = 1.0;
  const Array vector = ones({1});
  const Array matrix = ones({1, 1});
  const std::vector<Distribution> one_of_each{Normal(x, x),
                                              HalfNormal(x),
                                              LogNormal(x, x),
                                              Cauchy(x, x),
                                              HalfCauchy(x),
                                              StudentT(x, x, x),
                                              Laplace(x, x),
                                              AsymmetricLaplace(x, x, x),
                                              Logistic(x, x),
                                              Gumbel(x, x),
                                              Gamma(x, x),
                                              Chi2(x),
                                              InverseGamma(x, x),
                                              Beta(x, x),
                                              BetaProportion(x, x),
                                              Exponential(x),
                                              Weibull(x, x),
                                              Gompertz(x, x),
                                              Pareto(x, x),
                                              Kumaraswamy(x, x),
                                              Uniform(x, x),
                                              LogUniform(x, x),
                                              VonMises(x, x),
                                              Delta(x),
                                              Unit(x),
                                              Bernoulli(x),
                                              Bernoulli::logits(x),
                                              Binomial(x, x),
                                              Binomial::logits(x, x),
                                              BetaBinomial(x, x, x),
                                              DiscreteUniform(x, x),
                                              Poisson(x),
                                              Poisson::log_rate(x),
                                              NegativeBinomial2(x, x),
                                              GammaPoisson(x, x),
                                              Geometric(x),
                                              Geometric::logits(x),
                                              Categorical(vector),
                                              Categorical::logits(vector),
                                              OrderedLogistic(x, vector),
                                              Multinomial(x, vector),
                                              Multinomial::logits(x, vector),
                                              DirichletMultinomial(vector, x),
                                              Dirichlet(vector),
                                              MultivariateNormal(vector, matrix),
                                              MultivariateNormal::precision(vector, matrix),
                                              MultivariateNormal::scale_tril(vector, matrix),
                                              LowRankMultivariateNormal(vector, matrix, vector),
                                              MultivariateStudentT(x, vector, matrix),
                                              MatrixNormal(matrix, matrix, matrix),
                                              Wishart(x, matrix),
                                              Wishart::rate(x, matrix),
                                              Wishart::scale_tril(x, matrix),
                                              InverseWishart(x, matrix),
                                              HalfStudentT(x, x),
                                              SkewNormal(x, x, x),
                                              SkewStudentT(x, x),
                                              ExponentiallyModifiedNormal(x, x, x),
                                              GeneralizedExtremeValue(x, x, x),
                                              GeneralizedPareto(x, x, x),
                                              InverseGaussian(x, x),
                                              LogLogistic(x, x),
                                              Wiener(x, x, x, x),
                                              ZeroOneInflatedBeta(x, x, x, x),
                                              OrderedProbit(x, vector),
                                              LinearGaussianStateSpace(components::level(x, x), 1)};
  Families families;
  families.reserve(one_of_each.size());
  for (const Distribution& one : one_of_each) families.push_back(one.family());
  return families;
}

}  // namespace tracery::detail::inline distributions
