data {
  int N;
  vector[N] x;
  vector[N] y;
}
parameters {
  vector[2] beta;
  real<lower=0> sigma;
}
model {
  beta ~ normal(0, 10);
  sigma ~ exponential(1);
  y ~ normal(beta[1] + beta[2] * x, sigma);
}
generated quantities {
  matrix[2, 3] grid = beta * [1, 2, 3];
  real next = normal_rng(beta[1], sigma);
  int above = next > beta[1];
}
