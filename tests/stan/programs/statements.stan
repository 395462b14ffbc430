// Functions, loops, branches, exits and tuples.
functions {
  #include mix.stanfunctions
  int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
  }
  real huber(real x) {
    if (abs(x) < 0.3) return square(x) / 2;
    if (x > 0) return 0.3 * x - 0.045;
    return -0.3 * x - 0.045;
  }
  int first_above(vector x, real level) {
    for (i in 1 : rows(x)) {
      if (x[i] > level) return i;
    }
    return 1;
  }
  real root(real x) {
    real guess = 1;
    while (abs(square(guess) - x) > 1e-13) {
      guess = (guess + x / guess) / 2;
    }
    return guess;
  }
  vector clipped(vector x, int n) {
    if (n == 0) return x;
    return fmin(x, n / 10.0);
  }
  tuple(real, vector) centred(vector x) {
    return (mean(x), x - mean(x));
  }
  real hurdle_lpmf(int y, real rate, real gate) {
    if (y == 0) {
      return log(gate);
    }
    return log1m(gate) + poisson_lupmf(y | rate) - log1m_exp(-rate);
  }
  real spread_lpdf(real y, real s) {
    return logistic_lpdf(y | 0, s);
  }
  real spread_lcdf(real y, real s) {
    return logistic_lcdf(y | 0, s);
  }
  real spread_lccdf(real y, real s) {
    return logistic_lccdf(y | 0, s);
  }
  void shrink_lp(vector x) {
    x ~ normal(0, 3);
  }
  real part_lpmf(array[] int y, int start, int end, vector x) {
    return poisson_log_lupmf(y | x[start : end]);
  }
  vector job(vector shared, vector own, data array[] real x_r, data array[] int x_i) {
    return rep_vector(shared[1] * own[1] + x_r[1], x_i[1]);
  }
}
transformed data {
  int N = 20;
  array[N] int counts;
  array[5] int sizes = {3, 7, 1, 0, 9};
  array[5] int starts;
  int total = 1;
  for (n in 1 : N) counts[n] = fibonacci(n % 7) % 4;
  for (g in 1 : 5) {
    starts[g] = total;
    total += sizes[g];
  }
}
parameters {
  vector[N] x;
  real<lower=0.5, upper=2> s;
  real<lower=0.1, upper=0.9> gate;
}
transformed parameters {
  vector[N] level;
  matrix[N, 3] table;
  matrix[6, 6] near;
  array[9] real found = rep_array(0, 9);
  tuple(real, vector[N]) parts = centred(x);
  level[1] = x[1];
  for (n in 2 : N) level[n] = counts[n] > 0 ? gate * level[n - 1] + x[n] : tanh(level[n - 1]);
  table[1] = x[1 : 3]';
  for (n in 2 : N) {
    for (k in 1 : 3) table[n, k] = log_sum_exp(table[n - 1] * (k / 4.0)) + x[n];
  }
  for (i in 1 : 6) {
    near[i, i] = s;
    for (j in (i + 1) : 6) {
      near[i, j] = exp(-square(x[i] - x[j]));
      near[j, i] = near[i, j];
    }
  }
  for (value in x) found[1] += huber(value);
  found[2] = x[first_above(x, 0.2)] + root(s);
  for (n in 1 : N) {
    if (counts[n] == 1) continue;
    if (n > 12 && x[n] > 0) break;
    found[3] += x[n] * n;
  }
  for (g in 1 : 5) found[4] += log_sum_exp(append_row(0, segment(x, starts[g], sizes[g])));
  for (n in 2 : N) found[5] += dot_product(x[1 : n - 1], tail(level, n - 1));
  for (n in 1 : N) found[6] += mix(clipped(x[1 : 3], counts[n]));
  {
    real middle;
    vector[N] rest;
    (middle, rest) = parts;
    rest[{2, 2, 5}] = x[1 : 3];
    rest[2 : 4] = rest[1 : 3];
    rest .*= x;
    found[7] = middle + mix(rest);
  }
  found[8] = mix(map_rect(job, [s]', {[x[1]]', [x[2]]'}, {{0.5}, {1.5}}, {{1}, {2}}));
  for (entry in near[1 : 2, 2 : 4]) found[9] = found[9] / 2 + entry;
}
model {
  int at = 1;
  for (g in 1 : 5) {
    segment(x, at, sizes[g]) ~ normal(level[g], s);
    at += sizes[g];
  }
  for (n in 1 : N) counts[n] ~ hurdle(exp(x[n]), gate);
  x[1] ~ spread(s) T[-3, 3];
  shrink_lp(level);
  profile("sum") {
    target += reduce_sum(part_lupmf, counts, 1, x);
  }
  target += mix(table) + mix(near) + mix(found);
  target += level;
}
generated quantities {
  array[2] tuple(int, array[2] real) listed = {(1, {s, gate}), (2, {gate, s})};
  int steps = 0;
  for (n in 1 : first_above(x, 0.3) + 2) steps += n;
}
