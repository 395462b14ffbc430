// The map has two connected parts, and then its islands.
data {
  int N, E;
  array[2] int sizes;
  array[E] int from, to;
  vector[N] units;  // which give each part the typical variance 1
  vector[N] expected, x;
  array[N] int y;
}
transformed data { vector[N] log_expected = log(expected); }
parameters {
  real level, beta;
  real<lower=0> sigma;
  real<lower=0, upper=1> spatial_share;
  sum_to_zero_vector[sizes[1]] first;
  sum_to_zero_vector[sizes[2]] second;
  vector[N - sum(sizes)] islands;
  vector[N] effect_local;
}
model {
  vector[N] raw = append_row(append_row(first, second), islands);
  target += -0.5 * dot_self(raw[from] - raw[to]);
  islands ~ std_normal();
  effect_local ~ std_normal();
  level ~ std_normal();
  beta ~ std_normal();
  sigma ~ std_normal();
  spatial_share ~ beta(2, 2);
  y ~ poisson_log(log_expected + level + beta * x + sigma * sqrt(spatial_share) * (units .* raw)
                  + sigma * sqrt(1 - spatial_share) * effect_local);
}
