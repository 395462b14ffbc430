// The distributions. Each is given with its constants.
functions {
  #include mix.stanfunctions
}
transformed data {
  array[3] int n = {0, 2, 5};
  array[3] int flags = {1, 0, 1};
  array[3] int kinds = {1, 3, 2};
  matrix[3, 2] x = [[0.3, -1], [1.2, 0.4], [-0.5, 0.8]];
}
parameters {
  real mu;
  real<lower=0.6, upper=2> s;
  real<lower=2.2, upper=5> a;
  real<lower=0.2, upper=0.8> p;
  vector<lower=2.1, upper=3>[3] y;
  vector[2] beta;
  simplex[3] shares;
  ordered[2] cuts;
  cov_matrix[3] cov;
  cholesky_factor_corr[3] low;
}
transformed parameters {
  array[29] real continuous = {
    beta_lpdf(y / 4 | a, s), beta_proportion_lpdf(y / 4 | p, a), cauchy_lpdf(y | mu, s),
    chi_square_lpdf(y | a), double_exponential_lpdf(y | mu, s), exp_mod_normal_lpdf(y | mu, s, a),
    exponential_lpdf(y | s), frechet_lpdf(y | a, s), gamma_lpdf(y | a, s), gumbel_lpdf(y | mu, s),
    inv_chi_square_lpdf(y | a), inv_gamma_lpdf(y | a, s), logistic_lpdf(y | mu, s),
    loglogistic_lpdf(y | a, s), lognormal_lpdf(y | mu, s), normal_lpdf(mu | y, s),
    pareto_lpdf(y | s, a), pareto_type_2_lpdf(y | mu, s, a), rayleigh_lpdf(y | s),
    scaled_inv_chi_square_lpdf(y | a, s), skew_double_exponential_lpdf(y - 2.5 | mu, s, p),
    skew_normal_lpdf(y | mu, s, a), std_normal_lpdf(y), student_t_lpdf(y | a, mu, s),
    uniform_lpdf(y | mu, a + 1), von_mises_lpdf(y + 2 | mu, s), weibull_lpdf(y | s, a),
    normal_id_glm_lpdf(y | x, mu, beta, s), normal_id_glm_lpdf(y | x[1], y / 2, beta, y)};
  array[20] real tails = {
    cauchy_lcdf(y | mu, s), cauchy_lccdf(y | mu, s), double_exponential_lcdf(y | mu, s),
    exponential_lccdf(y | s), frechet_lcdf(y | a, s), gumbel_lccdf(y | mu, s), logistic_cdf(y | mu, s),
    lognormal_lccdf(y | mu, s), normal_lccdf(y | mu, s), normal_cdf(y | mu, s), pareto_lcdf(y | s, a),
    pareto_type_2_lccdf(y | mu, s, a), rayleigh_lcdf(y | s), skew_double_exponential_lcdf(y | mu, s, p),
    student_t_lccdf(y | 3, mu, s), uniform_lcdf(y | mu, a + 1), weibull_lcdf(y | s, a),
    gamma_lccdf(y | 3, s), poisson_lccdf(n | a), binomial_lcdf(n | 7, p)};
  array[27] real discrete = {
    bernoulli_lpmf(flags | p), bernoulli_logit_lpmf(flags | y), beta_binomial_lpmf(n | 7, a, s),
    binomial_lpmf(n | 7, p), binomial_logit_lpmf(n | {5, 6, 7}, mu), discrete_range_lpmf(n | 0, 7),
    neg_binomial_lpmf(n | a, s), neg_binomial_2_lpmf(n | y, s), neg_binomial_2_log_lpmf(n | mu, s),
    poisson_lpmf(n | y), poisson_log_lpmf(n | mu), categorical_lpmf(kinds | shares),
    categorical_logit_lpmf(2 | y), ordered_logistic_lpmf(kinds | y - 2, cuts),
    multinomial_lpmf(n | shares), multinomial_logit_lpmf(n | y),
    dirichlet_multinomial_lpmf(n | y), hypergeometric_lpmf(2 | 5, 6, 7),
    beta_neg_binomial_lpmf(n | a, s, y), yule_simon_lpmf(kinds | s),
    bernoulli_logit_glm_lpmf(flags | x, mu, beta), poisson_log_glm_lpmf(n | x, y / 3, beta),
    neg_binomial_2_log_glm_lpmf(n | x, mu, beta, s), binomial_logit_glm_lpmf(n | 7, x, mu, beta),
    ordered_logistic_glm_lpmf(kinds | x, beta, cuts),
    categorical_logit_glm_lpmf(kinds | x, y, beta * y'), poisson_lpmf(n[1 : 0] | s)};
  array[17] real multivariate = {
    dirichlet_lpdf(shares | y), multi_normal_lpdf(y | shares, cov),
    multi_normal_lpdf({y, 2 * y} | shares, cov), multi_normal_cholesky_lpdf(y' | {shares, y}, low),
    multi_normal_prec_lpdf(y | shares, cov), multi_student_t_lpdf(y | a, shares, cov),
    multi_student_t_cholesky_lpdf(y | a, shares, low), lkj_corr_cholesky_lpdf(low | a),
    lkj_corr_lpdf(tcrossprod(low) | a), wishart_lpdf(cov | a, tcrossprod(low)),
    inv_wishart_lpdf(cov | a, tcrossprod(low)), wishart_cholesky_lpdf(cholesky_decompose(cov) | a, low),
    inv_wishart_cholesky_lpdf(cholesky_decompose(cov) | a, low), multi_gp_lpdf(x' | cov, exp(beta)),
    multi_gp_cholesky_lpdf(x' | low, exp(beta)),
    gaussian_dlm_obs_lpdf(x' | x, cov / 4, exp(beta), diag_matrix([s, 0, p]'), y, cov),
    gaussian_dlm_obs_lpdf(x | low, cov / 4, cov, tcrossprod(low), y, s * cov)};
}
model {
  target += mix(continuous) + mix(tails) + mix(discrete) + mix(multivariate);
  y ~ normal(mu, s) T[2, ];
  y[1] ~ exponential(s) T[ , a + 1];
  p ~ logistic(mu, s) T[0, 1];
  y ~ weibull(y, a) T[1, 4];
  n[2] ~ poisson(a) T[1, 6];
  n[2 : 3] ~ poisson(a) T[2, ];
}
generated quantities {
  // Stan's derivatives of these hold to only six digits.
  array[2] real values_alone = {ordered_probit_lpmf(2 | mu, cuts), normal_lcdf(y | mu, s)};
}
