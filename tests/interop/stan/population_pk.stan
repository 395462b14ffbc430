functions {
  vector flow(real t, vector y, real absorption, real most, real half_amount) {
    return [-absorption * y[1], absorption * y[1] - most * y[2] / (half_amount + y[2])]';
  }
}
data {
  int S, T, D;
  vector[S] dose;
  array[D] real dose_times;
  array[T] real times;
  array[D + 1] int before;  // how many times come before each dose, or at it
  real half_saturation;
  matrix[T, S] y;
}
transformed data { vector[T * S] log_y = to_vector(log(y)); }
parameters {
  real<lower=0.5> absorption;
  real<lower=0> typical_rate, typical_volume;
  vector<lower=0>[2] spread;
  real<lower=0> sigma;
  vector<lower=0>[S] rate, volume;
}
model {
  matrix[T, S] predicted;
  for (s in 1:S) {
    vector[2] state = [0, 0]';
    for (d in 1:D) {
      int count = before[d + 1] - before[d];
      // Each dose but the first comes at the time of an observation.
      array[count] vector[2] path = ode_rk45_tol(flow, state + [dose[s], 0]', dose_times[d],
          times[before[d] + 1:before[d + 1]], 1e-5, 1e-4, 10000, absorption, rate[s], half_saturation * volume[s]);
      predicted[before[d] + 1:before[d + 1], s] = to_vector(path[:, 2]) / volume[s];
      state = path[count];
    }
  }
  absorption ~ lognormal(0, 0.5);
  typical_rate ~ lognormal(2.5, 0.5);
  typical_volume ~ lognormal(3, 0.5);
  spread ~ normal(0, 0.5);
  sigma ~ normal(0, 0.3);
  rate ~ lognormal(log(typical_rate), spread[1]);
  volume ~ lognormal(log(typical_volume), spread[2]);
  log_y ~ normal(to_vector(log(predicted)), sigma);
}
