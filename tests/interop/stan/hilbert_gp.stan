data {
  int N, M;
  matrix[N, M] basis;
  vector[M] frequencies;
  array[N] int y;
}
transformed data { vector[M] squares = square(frequencies); }
parameters {
  real level;
  real<lower=0> amplitude, length;
  vector[M] weights;
}
model {
  real rate = sqrt(3) / length;
  level ~ normal(0, 3);
  amplitude ~ normal(0, 1);
  length ~ lognormal(0, 0.5);
  weights ~ normal(0, 2 * amplitude * rate^1.5 ./ (square(rate) + squares));
  y ~ poisson_log_glm(basis, level, weights);
}
