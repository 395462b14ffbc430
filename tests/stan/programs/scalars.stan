// The operators, and the functions of scalars.
functions {
  #include mix.stanfunctions
}
parameters {
  real<lower=0.1, upper=0.9> p;
  real<lower=1.2, upper=3> a;
  real<lower=-2, upper=-0.2> b;
  vector<lower=0.2, upper=2>[3] v;
}
transformed parameters {
  array[46] real unary = {
    abs(b), acos(p), acosh(a), asin(p), asinh(b), atan(b), atanh(p), cbrt(b), cos(b), cosh(b),
    digamma(a), erf(b), erfc(b), exp(b), exp2(b), expm1(b), inv(b), inv_Phi(p), inv_cloglog(b),
    inv_erfc(p), inv_logit(b), inv_sqrt(a), inv_square(b), lambert_w0(a), lambert_w0(-p / 3),
    lambert_wm1(-p / 3), lgamma(a), log(a), log10(a), log1m(p), log1m_exp(b), log1m_inv_logit(b),
    log1p(a), log1p_exp(b), log2(a), log_inv_logit(b), logit(p), Phi(b), Phi_approx(b), sinh(b),
    std_normal_log_qf(b), tan(b), tanh(b), tgamma(a), tgamma(p - 1), trigamma(a)};
  array[36] real binary = {
    atan2(a, b), atan2(b, a), atan2(b, -p), beta(a, p), binary_log_loss(1, p), binary_log_loss(0, p),
    falling_factorial(a + 3, 2), fdim(a, b), fdim(b, a), fmax(a, not_a_number()), fmin(a, b),
    fmod(a + 7, p), fmod(b - 7, a), hypot(a, b), lbeta(a, p), lchoose(a + 3, p), ldexp(a, 3),
    lmgamma(3, a + 1), lmultiply(a, p), log_diff_exp(a, b), log_falling_factorial(a + 2, p),
    log_inv_logit_diff(a, b), log_modified_bessel_first_kind(2, a), log_rising_factorial(a, p),
    log_sum_exp(a, b), modified_bessel_first_kind(1, b), pow(a, b), rising_factorial(a, 3),
    gamma_p(2.5, a), gamma_q(2.5, a), fma(a, b, p), inc_beta(2, 3, p), inv_inc_beta(2, 3, p),
    log_mix(p, a, b), -a ^ 2, a ^ -b ^ 2};
  array[8] real vectorised = {
    mix(v .^ a), mix(a .^ v), mix(pow(v, v)), mix(fmin(v, 1)), mix(1 ./ v), mix(v ./ (v + 1)),
    mix(lbeta(to_array_1d(v), {1, 2, 3})), mix(log_sum_exp(v', a))};
}
model {
  target += mix(unary) + mix(binary) + mix(vectorised);
}
generated quantities {
  array[16] int integers = {
    7 %/% 2, -7 %/% 2, 7 %/% -2, -7 % 3, 7 % -3, choose(10, 3), choose(2, 5), abs(-4), min(3, -1),
    max(3, -1), int_step(b), to_int(b - 3), !(a > 0), a > b && b > 0, is_nan(log(b)), is_inf(1 / (a - a))};
  array[14] real rounded = {
    round(2.5), round(-2.5), round(b), floor(b), ceil(b), trunc(b - 1), step(0), step(b), pi(), e(),
    sqrt2(), log2(), log10(), machine_precision()};
}
