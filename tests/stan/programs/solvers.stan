// Differential equations, roots and integrals.
functions {
  #include mix.stanfunctions
  vector swing(real t, vector y, real damping, vector push) {
    return [y[2], -y[1] - damping * y[2] + (t > 1 ? push[1] : push[2])]';
  }
  array[] real decay(real t, array[] real y, array[] real theta, array[] real x_r, array[] int x_i) {
    return {-theta[1] * y[1] * x_i[1] + x_r[1]};
  }
  vector balance(vector y, real a) {
    return [y[1] ^ 3 + y[1] - a, y[2] * y[1] - 1]';
  }
  vector old_balance(vector y, vector theta, array[] real x_r, array[] int x_i) {
    return exp(y) - theta - x_r[1];
  }
  real bump(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {
    return exp(-theta[1] * square(x));
  }
}
transformed data {
  array[3] real times = {0.5, 1.5, 3};
}
parameters {
  real<lower=0.5, upper=2> a;
  vector[2] start;
}
transformed parameters {
  array[3] vector[2] path = ode_rk45_tol(swing, start, 0, times, 1e-12, 1e-12, 100000, a, start);
  array[3] vector[2] stiff = ode_bdf_tol(swing, start, 0, times, 1e-12, 1e-12, 100000, a, [1, 1]');
  array[3, 1] real old = integrate_ode_rk45(decay, {a}, 0, times, {a}, {0.3}, {2}, 1e-12, 1e-12, 1e5);
  vector[2] root = solve_newton_tol(balance, [1, 1]', 1e-12, 1e-12, 200, a);
  vector[1] old_root = algebra_solver(old_balance, [0]', [a]', {0.5}, {0}, 1e-12, 1e-10, 200);
  real area = integrate_1d(bump, start[1], positive_infinity(), {a}, {0.0}, {0}, 1e-10);
  array[10] real ends;
  for (i in 1 : 10) {
    ends[i] = ode_rk45_tol(swing, start, 0, {i / 11.0}, 1e-12, 1e-12, 100000, a, start)[1, 1];
  }
}
model {
  target += mix(path[3]) + mix(stiff[2]) + mix(old[ : , 1]) + mix(root) + old_root[1] + area + mix(ends);
}
