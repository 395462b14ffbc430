data {
  int N;
  array[N] real x;
  vector[N] y;
}
parameters { real<lower=0> amplitude, length, sigma; }
model {
  amplitude ~ normal(0, 2);
  length ~ lognormal(0, 0.5);
  sigma ~ normal(0, 1);
  y ~ multi_normal_cholesky(zeros_vector(N),
                            cholesky_decompose(add_diag(gp_exp_quad_cov(x, amplitude, length), square(sigma))));
}
