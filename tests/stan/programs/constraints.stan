// Every type of parameter, whose coordinates must be Stan's and in Stan's order.
functions {
  #include mix.stanfunctions
  real doubled_jacobian(real x) {
    jacobian += x;
    return 2 * exp(x);
  }
}
transformed data {
  vector[2] floors = [-1, negative_infinity()]';
}
parameters {
  real<lower=1> low;
  real<upper=low> below;
  real<lower=below, upper=low> between;
  real<lower=-pi(), upper=pi()> angle;
  vector<lower=floors>[2] partly;
  vector<offset=below, multiplier=low>[2] scaled;
  array[2] matrix<lower=0>[2, 3] blocks;
  array[2] simplex[4] shares;
  simplex[1] whole;
  ordered[3] rising;
  positive_ordered[3] positive;
  sum_to_zero_vector[4] balanced;
  sum_to_zero_matrix[3, 4] table;
  row_stochastic_matrix[2, 3] by_rows;
  column_stochastic_matrix[3, 2] by_columns;
  array[2] cov_matrix[3] cov;
  corr_matrix[4] corr;
  cholesky_factor_corr[4] corr_factor;
  cholesky_factor_corr[1] trivial;
  cholesky_factor_cov[3] square_factor;
  cholesky_factor_cov[4, 2] tall_factor;
  unit_vector[3] direction;
  vector[0] nothing;
  tuple(real<lower=0>, simplex[3]) pair;
  array[2] tuple(real, vector<upper=0>[2]) pairs;
  vector[3] free;
}
transformed parameters {
  real doubled = doubled_jacobian(free[1]);
  vector[4] more_shares = simplex_jacobian(free);
  vector[3] bounded = lower_upper_bound_jacobian(free, below, low);
  matrix[3, 3] more_corr = cholesky_factor_corr_jacobian(free, 3);
  matrix[2, 2] more_cov = cov_matrix_constrain(free, 2);
  vector[3] back = simplex_unconstrain(shares[1]);
}
model {
  scaled ~ normal(angle, 2);
  target += low + below + between + mix(partly) + mix(blocks[1]) - mix(blocks[2]) + mix(shares[2]);
  target += mix(rising) + mix(positive) + mix(balanced) + mix(table) + mix(by_rows) + mix(by_columns);
  target += mix(cov[2]) + mix(corr) + mix(corr_factor) + mix(square_factor) + mix(tall_factor);
  target += mix(direction) + pair.1 + mix(pair.2) + pairs[2].1 + mix(pairs[1].2) + mix(more_shares);
}
