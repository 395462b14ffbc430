// Small functions that between them use every op. The tests of derivatives, batching and the JIT
// all run on these, and one of them fails if an op of the table is missing here.
#pragma once

#include <tracery/core/control_flow.h>
#include <tracery/core/custom.h>
#include <tracery/core/odeint.h>
#include <tracery/core/solvers.h>
#include <tracery/core/sparse.h>
#include <tracery/core/transforms.h>

#include <string>

#include "core/internal_ops.h"
#include "helpers/arrays.h"

namespace tracery::testing {

struct OpCase {
  std::string name;
  Array (*f)(const Array& x, const Array& y);
  Shape x_shape{2, 5};
  Shape y_shape{5};
  bool twice = true;  // unless its first derivative is itself a finite difference

  // Both in (0.1, 0.9).
  std::pair<Array, Array> point(int seed) const {
    return {seeded(seed, x_shape, 0.1, 0.9), seeded(seed + 1000, y_shape, 0.1, 0.9)};
  }
  Array operator()(const std::pair<Array, Array>& at) const {
    return astype(f(at.first, at.second), DType::f64);
  }
};

inline void PrintTo(const OpCase& op, std::ostream* out) { *out << op.name; }

#define OF_X_Y(...)                                                               \
  []([[maybe_unused]] const Array& x, [[maybe_unused]] const Array& y) -> Array { \
    return __VA_ARGS__;                                                           \
  }

inline Array whole(const Array& x, int below) { return astype(x * below, DType::i64); }

inline std::vector<OpCase> elementwise_cases() {
  return {
      {"add", OF_X_Y(x + y)},
      {"subtract", OF_X_Y(x - y)},
      {"multiply", OF_X_Y(x * y), {3, 1, 5}, {4, 1}},
      {"guarded_multiply", OF_X_Y(guarded_multiply(x, y))},
      {"divide", OF_X_Y(x / y)},
      {"floor_divide", OF_X_Y(x * floor_divide(x - 0.5, y) + floor_divide(whole(x, 9) - 4, 3))},
      {"remainder", OF_X_Y((x - 0.5) % y + (whole(x, 9) - 4) % 3)},
      {"negative", OF_X_Y(exp(-x) + -whole(y, 9))},
      {"abs", OF_X_Y(abs(x - y) + abs(whole(x, 9) - 4))},
      {"maximum", OF_X_Y(maximum(x, y) + maximum(whole(x, 9), 4))},
      {"minimum", OF_X_Y(minimum(x, y) + minimum(whole(x, 9), 4))},
      {"rounding", OF_X_Y(x * floor(5 * y) + ceil(3 * x) * round(7 * y))},
      {"comparisons", OF_X_Y(x * ((x < y) + (x <= 0.5) + (whole(x, 3) == 1) + (whole(y, 3) != 1)))},
      {"connectives", OF_X_Y(where((x < y && x > 0.3) || !(y > 0.3), x * x, y))},
      {"shifts",
       OF_X_Y(x * bitwise_xor(left_shift(whole(x, 9), 2), right_shift(whole(y, 99), whole(x, 3))))},
      {"sqrt", OF_X_Y(sqrt(x))},
      {"pow", OF_X_Y(pow(x, y) + pow(x, 3))},
      {"exp", OF_X_Y(exp(x) + expm1(y))},
      {"log", OF_X_Y(log(x) + log1p(y) + xlogy(x, y))},
      {"trigonometry", OF_X_Y(sin(x) * cos(y) + tan(x) * atan(y))},
      {"tanh", OF_X_Y(tanh(3 * (x - y)))},
      {"sigmoid", OF_X_Y(sigmoid(9 * (x - y)) + logit(x))},
      {"softplus", OF_X_Y(softplus(9 * (x - y)) + logaddexp(x, y))},
      {"erf", OF_X_Y(erf(x) + erfinv(y))},
      {"lgamma", OF_X_Y(lgamma(4 * x) + digamma(1 + y))},
      {"erfc", OF_X_Y(erfc(x) * erfcx(3 * y) + ndtr(x))},
      {"normal_tails", OF_X_Y(log_ndtr(9 * (x - y)) + ndtri(x) + ndtri_exp(-9 * y))},
      {"rising_factorial", OF_X_Y(log_rising_factorial(60 * x, 3 * y) + betaln(x, y))},
      {"bessel", OF_X_Y(i0(3 * x) + i1e(60 * y) + iv(2.5, x))},
      {.name = "bessel_order", .f = OF_X_Y(iv(x, y)), .twice = false},
      {"incomplete_gamma", OF_X_Y(gammainc(3 * x, 4 * y) + log_gammaincc(y, 3 * x))},
      {"gamma_quantile", OF_X_Y(gammaincinv(1 + x, y) + gammainccinv(2 + y, x))},
      {"incomplete_beta", OF_X_Y(betainc(3 * x, 1 + y, y) + log_betaincc(2 * y, 3 * x, x))},
      {"beta_quantile", OF_X_Y(betaincinv(1 + x, 1 + y, y))},
      {"random", OF_X_Y(rng::uniform(rng::key(whole(y[1], 9))) +
                        x * rng::normal(rng::fold_in(rng::key(whole(y[0], 9)), 3), {5}))},
  };
}

inline std::vector<OpCase> structural_cases() {
  return {
      {"broadcast", OF_X_Y(concatenate({broadcast_to(y, {3, 5}), x}))},
      {"reshape", OF_X_Y(reshape(transpose(x), {2, -1}) * y)},
      {"transpose", OF_X_Y(transpose(x, {2, 0, 1}) * y), {2, 5, 3}},
      {"concatenate", OF_X_Y(square(concatenate({x, stack({y, 2 * y}), ones({2, 1})}, 1)))},
      {"slice", OF_X_Y(slice(x, {.start = 1, .step = 2, .axis = 1}) * flip(y).slice(1, 3) * y[-1])},
      {"gather", OF_X_Y(square(take(x, array({{4, 0}, {0, 2}}), 1)) * y[0])},
      {"gather_by_computed_index", OF_X_Y(square(x[whole(y, 2)]))},
      {"replace_row", OF_X_Y(square(detail::replace_row(x, whole(y, 2)[0], y)))},
      {"scatter_add", OF_X_Y(square(scatter_add(x, whole(y, 2), expand_dims(y, 1) * y)))},
      {"sum", OF_X_Y(square(sum(x * y, {0, 2})) + mean(y)), {2, 3, 5}},
      {"max", OF_X_Y(max(x * y, 1) * min(x, {-1}) + all(y > 0.2) + any(x > 0.8))},
      {"logsumexp", OF_X_Y(logsumexp(x * y, 0))},
      {"matmul", OF_X_Y(square(matmul(x, y))), {2, 3, 5}, {5, 4}},
      {"matmul_of_vectors", OF_X_Y(matmul(matmul(x, y), x) * dot(y, y))},
      {"masked_matmul", OF_X_Y(where(array({true, false}), square(matmul(x, y)), 0))},
  };
}

// A positive definite matrix for each row of x.
inline Array kernel_of(const Array& x) {
  return exp(-square(expand_dims(x, -1) - expand_dims(x, -2))) + diag(1 + x);
}

inline std::vector<OpCase> matrix_cases() {
  return {
      {"large_matmul", OF_X_Y(square(matmul(x, y))), {2, 12, 9}, {9, 11}},
      {"cholesky", OF_X_Y(cholesky(kernel_of(x) * (1 + y[0])))},
      {"tiny_cholesky", OF_X_Y(cholesky(kernel_of(x) * (1 + y[0]))), {2, 3}},
      {"solve_triangular", OF_X_Y(cho_solve(kernel_of(x), y))},
      {"tiny_solve_triangular", OF_X_Y(cho_solve(kernel_of(x), y)), {3}, {2, 3, 2}},
      {"solve", OF_X_Y(solve(flip(kernel_of(x), -1) + y, y))},
      {"slogdet", OF_X_Y(det(flip(kernel_of(x), -1) + y))},
      {"eigh", OF_X_Y(eigh(kernel_of(x)).eigenvectors *
                      expand_dims(eigh(kernel_of(x * y)).eigenvalues, -1))},
      {"cumsum", OF_X_Y(square(cumsum(x * y)) + cumsum(x, 0) * cumsum(whole(y, 9)))},
      {"sort", OF_X_Y(square(sort(x * y)) * argsort(whole(y, 9)))},
      {"softmax", OF_X_Y(softmax(x * y) + log_softmax(x, 0) * prod(y))},
      {"segment_sum", OF_X_Y(square(segment_sum(transpose(x), whole(y, 3), 3)) +
                             sum(scatter(y, array({3, 1}), x[1][0])))},
  };
}

inline Array decay(const Array& x, const Array& y) {
  const auto rate = [&](Array state, Array t) { return sin(t) - y[0] * state * flip(state); };
  return odeint(rate, x, stack({0.0, 0.1 * y[1]}), {.rtol = 1e-12, .atol = 1e-12})[1];
}

inline Array recurrence(const Array& x, const Array& y, bool reverse) {
  const auto step = [&](std::pair<Array, Array> state, Array input) {
    const Array next = tanh(state.first * x[0] + input) + state.second;
    return std::pair{std::pair{next, input * x[1][2]}, sum(next * state.first)};
  };
  const auto [last, outputs] = scan(step, std::pair{x[1], 0.5}, y, {.reverse = reverse});
  return last.first * last.second + outputs;
}

inline Array nested_scans(const Array& x, const Array& y) {
  const auto outer = [&](Array total, Array row) {
    const auto inner = [&](Array level, Array i) {
      return std::pair{level * y[i] + row[i] * total, sin(level)};
    };
    return scan(inner, total, arange(5));
  };
  return scan(outer, 1.0, x).second;
}

inline Array branches(const Array& x, const Array& y) {
  const auto step = [&](Array total, Array input) {
    const Array next = cond(
        input > 0.5, [&] { return total * sqrt(input - 0.5) + x[0]; }, [&] { return cos(total); });
    return std::pair{next, none};
  };
  return scan(step, x[1], y).first;
}

inline Array until_large(const Array& x, const Array& y) {
  return while_loop([](Array state) { return sum(state) < 20; },
                    [&](Array state) { return state * (1 + y) + x[0]; }, x[1]);
}

inline Array with_own_jvp(const Array& x, const Array& y) {
  using Pair = std::pair<Array, Array>;
  return custom_jvp([](const Pair& in) { return exp(in.first * in.second); },
                    [](const Pair& in, const Array& out, const Pair& change) {
                      return out * (change.first * in.second + in.first * change.second);
                    })(Pair{x, y});
}

inline Array with_own_vjp(const Array& x, const Array& y) {
  using Pair = std::pair<Array, Array>;
  const auto [sine, cosine] =
      custom_vjp([](const Array& in) { return Pair{sin(in), cos(in)}; },
                 [](const Array&, const Pair& out, const Pair& slope) {
                   return slope.first * out.second - slope.second * out.first;
                 })(x * y);
  return sine * y + square(cosine);
}

// A ring of five, whose factor fills in.
inline Array with_sparse_factor(const Array& x, const Array& y) {
  const SparseMatrix ring({5, 5}, arange(5), (arange(5) + 1) % 5, x);
  const SparseCholesky factor = cholesky(ring + transpose(ring) + SparseMatrix::diagonal(3 + y));
  return factor.log_det() * matmul(ring, y) + factor.solve(x * y);
}

inline std::vector<OpCase> op_cases() {
  std::vector<OpCase> all{
      {"scan", OF_X_Y(recurrence(x, y, false))},
      {"reverse_scan", OF_X_Y(recurrence(x, y, true))},
      {"nested_scans", nested_scans},
      {"cond", branches},
      {"odeint", decay, {2}, {2}},
      {"while_loop", until_large},
      {"custom_jvp", with_own_jvp},
      {"custom_vjp", with_own_vjp},
      {"find_root",
       OF_X_Y(find_root([&](Array z) { return z + x * sin(flip(z)) - y; }, y, {.rtol = 1e-14})),
       {2},
       {2}},
      {"integrate",
       OF_X_Y(integrate([&](Array t) { return exp(-x * t) * sqrt(t); }, y[0], 1 + y[1])),
       {2},
       {2}},
      {"sparse", with_sparse_factor, {5}, {5}},
      {"expm", OF_X_Y(expm(x * y * array({{-9.0, 2.0}, {8.0, -14.0}}))), {2, 2}, {2}},
      {"qr", OF_X_Y(qr(x).q * sum(qr(x * y).r)), {3, 2}, {2}},
      {"svd", OF_X_Y(square(svd(x * y).u) * svd(x).s), {3, 2}, {2}},
      {"convolve", OF_X_Y(square(convolve(x, y))), {2, 5}, {9}},
      {"fft", OF_X_Y(square(fft({x, x * y}).imag)), {34}, {}},
      {"interp", OF_X_Y(square(interp(3 * x, cumsum(y), y)) + expand_dims(quantile(x, y[0]), 1))},
      {"segment_max",
       OF_X_Y(square(segment_max(x * y, array({1, 0, 1, 1, 0}), 2)) +
              segment_logsumexp(x, array({0, 0, 1, 0, 0}), 2)),
       {5},
       {5}},
  };
  for (const auto& family : {elementwise_cases(), structural_cases(), matrix_cases()}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

}  // namespace tracery::testing
