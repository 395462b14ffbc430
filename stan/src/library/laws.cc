// Stan's distributions, in terms of Tracery's.

#include <tracery/distributions/distributions.h>

#include <numbers>

#include "core/origin.h"
#include "library/law.h"

namespace tracery::detail::inline stan {
namespace {

// Stan numbers categories from 1.
class CountedFromOne final : public Family {
 public:
  static Distribution of(const Distribution& base) {
    return {std::make_shared<CountedFromOne>(base.family()), base.parameters()};
  }
  explicit CountedFromOne(std::shared_ptr<const Family> base)
      : Family(base->name(), base->parameters()), base_(std::move(base)) {}

  Constraint support(Parameters p) const override {
    return constraints::integer_interval(1, base_->support(p).upper() + 1);
  }
  Array log_prob(Parameters p, const Array& y) const override { return base_->log_prob(p, y - 1); }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return base_->sample(p, key, shape) + 1;
  }
  std::vector<Requirement> requirements(Parameters p) const override {
    return base_->requirements(p);
  }

 private:
  std::shared_ptr<const Family> base_;
};

// The variate is y[0], and the parameters follow.
using Y = Law::Arrays;

Distribution skew_laplace(Y y) {
  return AsymmetricLaplace(y[1], y[2] / (2.0 * sqrt(y[3] * (1.0 - y[3]))),
                           sqrt(y[3] / (1.0 - y[3])));
}

Array within_a_turn(const Array& angle) {
  constexpr double turn = 2 * std::numbers::pi;
  return angle - turn * round(angle / turn);
}

std::vector<Law> continuous_laws() {
  const char* one = "reals, reals";
  const char* two = "reals, reals, reals";
  const char* three = "reals, reals, reals, reals";
  return {
      {"beta", two, [](Y y) { return Beta(y[1], y[2]); }},
      {"beta_proportion", two, [](Y y) { return BetaProportion(y[1], y[2]); }},
      {"cauchy", two, [](Y y) { return Cauchy(y[1], y[2]); }},
      {"chi_square", one, [](Y y) { return Chi2(y[1]); }},
      {"double_exponential", two, [](Y y) { return Laplace(y[1], y[2]); }},
      {"exp_mod_normal", three, [](Y y) { return ExponentiallyModifiedNormal(y[1], y[2], y[3]); }},
      {"exponential", one, [](Y y) { return Exponential(y[1]); }},
      {"frechet", two, [](Y y) { return GeneralizedExtremeValue(y[2], y[2] / y[1], 1.0 / y[1]); }},
      {"gamma", two, [](Y y) { return Gamma(y[1], y[2]); }},
      {"gumbel", two, [](Y y) { return Gumbel(y[1], y[2]); }},
      {"inv_chi_square", one, [](Y y) { return InverseGamma(y[1] / 2.0, 0.5); }},
      {"inv_gamma", two, [](Y y) { return InverseGamma(y[1], y[2]); }},
      {"logistic", two, [](Y y) { return Logistic(y[1], y[2]); }},
      {"loglogistic", two, [](Y y) { return LogLogistic(y[1], y[2]); }},
      {"lognormal", two, [](Y y) { return LogNormal(y[1], y[2]); }},
      {"normal", two, [](Y y) { return Normal(y[1], y[2]); }},
      {"pareto", two, [](Y y) { return Pareto(y[1], y[2]); }},
      {"pareto_type_2", three,
       [](Y y) { return GeneralizedPareto(y[1], y[2] / y[3], 1.0 / y[3]); }},
      {"rayleigh", one, [](Y y) { return Weibull(std::numbers::sqrt2 * y[1], 2.0); }},
      {"scaled_inv_chi_square", two,
       [](Y y) { return InverseGamma(y[1] / 2.0, y[1] * square(y[2]) / 2.0); }},
      {"skew_double_exponential", three, skew_laplace},
      {"skew_normal", three, [](Y y) { return SkewNormal(y[1], y[2], y[3]); }},
      {"std_normal", "reals", [](Y) { return Normal(); }},
      {"student_t", three, [](Y y) { return StudentT(y[1], y[2], y[3]); }},
      {"uniform", two, [](Y y) { return Uniform(y[1], y[2]); }},
      {"von_mises", two, [](Y y) { return VonMises(y[1], y[2]); }, within_a_turn},
      {"weibull", two, [](Y y) { return Weibull(y[2], y[1]); }},
      // Tracery's variate has a sign, and Stan's density is that of the upper boundary.
      {"wiener", "reals, reals, reals, reals, reals",
       [](Y y) { return Wiener(y[1], y[2], y[3], y[4]); },
       [](const Array& time) { return maximum(time, 0.0); }, Law::Has::density},
  };
}

std::vector<Law> discrete_laws() {
  constexpr Law::Has draws = Law::Has::draws;
  const char* one = "ints, reals";
  const char* two = "ints, reals, reals";
  return {
      {"bernoulli", one, [](Y y) { return Bernoulli(y[1]); }},
      {"bernoulli_logit", one, [](Y y) { return Bernoulli::logits(y[1]); }},
      {"beta_binomial", "ints, ints, reals, reals",
       [](Y y) { return BetaBinomial(y[2], y[3], y[1]); }},
      {"binomial", "ints, ints, reals", [](Y y) { return Binomial(y[1], y[2]); }},
      {"binomial_logit", "ints, ints, reals", [](Y y) { return Binomial::logits(y[1], y[2]); }},
      {"discrete_range", "ints, ints, ints", [](Y y) { return DiscreteUniform(y[1], y[2]); }},
      {"neg_binomial", two, [](Y y) { return GammaPoisson(y[1], y[2]); }},
      {"neg_binomial_2", two, [](Y y) { return NegativeBinomial2(y[1], y[2]); }},
      {"neg_binomial_2_log", two, [](Y y) { return NegativeBinomial2(exp(y[1]), y[2]); }},
      {"poisson", one, [](Y y) { return Poisson(y[1]); }},
      {"poisson_log", one, [](Y y) { return Poisson::log_rate(y[1]); }},
      {"categorical", "ints, vector", [](Y y) { return CountedFromOne::of(Categorical(y[1])); },
       nullptr, draws},
      {"categorical_logit", "ints, vectors",
       [](Y y) { return CountedFromOne::of(Categorical::logits(y[1])); }, nullptr, draws},
      {"ordered_logistic", "ints, reals, vectors",
       [](Y y) { return CountedFromOne::of(OrderedLogistic(y[1], y[2])); }, nullptr, draws},
      {"ordered_probit", "ints, reals, vectors",
       [](Y y) { return CountedFromOne::of(OrderedProbit(y[1], y[2])); }, nullptr, draws},
      {"multinomial", "int[], vector", [](Y y) { return Multinomial(sum(y[0], -1), y[1]); },
       nullptr, draws},
      {"multinomial_logit", "int[], vector",
       [](Y y) { return Multinomial::logits(sum(y[0], -1), y[1]); }, nullptr, draws},
      {"dirichlet_multinomial", "int[], vector",
       [](Y y) { return DirichletMultinomial(y[1], sum(y[0], -1)); }, nullptr, draws},
  };
}

std::vector<Law> multivariate_laws() {
  const char* normal = "vectors, vectors, matrix";
  const char* student = "vectors, real, vectors, matrix";
  const char* wishart = "matrix, real, matrix";
  std::vector<Law> all{
      {"dirichlet", "vectors, vectors", [](Y y) { return Dirichlet(y[1]); }},
      {"multi_normal", normal, [](Y y) { return MultivariateNormal(y[1], y[2]); }},
      {"multi_normal_cholesky", normal,
       [](Y y) { return MultivariateNormal::scale_tril(y[1], y[2]); }},
      {"multi_normal_prec", normal, [](Y y) { return MultivariateNormal::precision(y[1], y[2]); }},
      {"multi_student_t", student,
       [](Y y) { return MultivariateStudentT(y[1], y[2], cholesky(y[3])); }},
      {"multi_student_t_cholesky", student,
       [](Y y) { return MultivariateStudentT(y[1], y[2], y[3]); }},
      {"lkj_corr", "matrix, real", [](Y y) { return LKJ(y[0].shape().back(), y[1]); }},
      {"lkj_corr_cholesky", "matrix, real",
       [](Y y) { return LKJCholesky(y[0].shape().back(), y[1]); }},
      {"wishart", wishart, [](Y y) { return Wishart(y[1], y[2]); }},
      {"inv_wishart", wishart, [](Y y) { return InverseWishart(y[1], y[2]); }},
  };
  for (Law& law : all) law.has = Law::Has::draws;
  return all;
}

}  // namespace

const std::vector<Law>& laws() {
  static const std::vector<Law> all = [] {
    std::vector<Law> joined = continuous_laws();
    for (const auto& more : {discrete_laws(), multivariate_laws()})
      joined.insert(joined.end(), more.begin(), more.end());
    return joined;
  }();
  return all;
}

}  // namespace tracery::detail::inline stan
