// gaussian_dlm_obs takes no missing values, so the filter is written out.
data {
  int T;
  vector[T] y;
  array[T] int is_seen;
  matrix[6, 6] transition;
}
transformed data {
  vector[6] observation = [1, 0, 1, 0, 1, 0]';
  matrix[6, 6] transposed = transition';
}
parameters { real<lower=0> level_sd, slope_sd, season_sd, sigma; }
model {
  vector[6] noise = square([level_sd, slope_sd, season_sd, season_sd, season_sd, season_sd]');
  real variance_of_noise = square(sigma);
  vector[6] state = zeros_vector(6);
  matrix[6, 6] covariance = diag_matrix(square([10, 0.5, 3, 3, 3, 3]'));
  for (t in 1:T) {
    if (is_seen[t]) {
      vector[6] shared = covariance * observation;
      real total = dot_product(observation, shared) + variance_of_noise;
      real miss = y[t] - dot_product(observation, state);
      target += -0.5 * (log(total) + square(miss) / total);
      state += shared * (miss / total);
      covariance -= shared * (shared' / total);
    }
    state = transition * state;
    covariance = add_diag(transition * covariance * transposed, noise);
  }
  level_sd ~ normal(0, 1);
  slope_sd ~ normal(0, 0.1);
  season_sd ~ normal(0, 0.3);
  sigma ~ normal(0, 1);
}
