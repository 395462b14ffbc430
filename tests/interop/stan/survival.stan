data {
  int N, E, K, M;
  matrix[N, K] x;
  matrix[E, M] hazards;  // at the events
  matrix[N, M] integrals;
  row_vector[K] x_of_events;  // summed
}
parameters {
  simplex[M] shape;
  real level;
  vector[K] beta;
}
model {
  level ~ normal(0, 2);
  beta ~ std_normal();
  target += E * level + x_of_events * beta + sum(log(hazards * shape))
            - exp(level) * dot_product(exp(x * beta), integrals * shape);
}
