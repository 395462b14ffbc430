data {
  int N, J;
  matrix[N, 4] x;
  array[N] int clinic;
  vector[N] dose, score;
}
parameters {
  real intercept;
  vector[4] beta;
  vector<lower=0>[2] spread;
  cholesky_factor_corr[2] correlation;
  real<lower=0> sigma;
  matrix[J, 2] effect;
}
model {
  matrix[2, 2] factor = diag_pre_multiply(spread, correlation);
  vector[J] intercepts = intercept + effect[:, 1];
  vector[J] slopes = effect[:, 2];
  intercept ~ normal(0, 10);
  beta ~ normal(0, 5);
  spread ~ normal(0, 2);
  correlation ~ lkj_corr_cholesky(2);
  sigma ~ normal(0, 2);
  target += -0.5 * dot_self(to_vector(mdivide_left_tri_low(factor, effect'))) - J * sum(log(diagonal(factor)));
  score ~ normal_id_glm(x, intercepts[clinic] + slopes[clinic] .* dose, beta, sigma);
}
