functions {
  vector reactions(real t, vector y, vector k) {
    real first = k[1] * y[1] - k[3] * y[2] * y[3];
    real second = k[2] * square(y[2]);
    return [-first, first - second, second]';
  }
}
data {
  array[7] real times;
  array[7] vector[3] y;
}
parameters {
  vector<lower=0>[3] k;
  real<lower=0> sigma;
}
model {
  array[7] vector[3] amounts = ode_bdf_tol(reactions, [1, 0, 0]', 0, times, 1e-6, 1e-10, 10000, k);
  k ~ lognormal(log([0.04, 3e7, 1e4]), 0.3);
  sigma ~ normal(0, 0.2);
  for (t in 1:7) y[t] ~ lognormal(log(amounts[t]), sigma);
}
