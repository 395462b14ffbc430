// The Kronecker product, the matrix exponential, and the QR and singular value decompositions.
#include <tracery/core/ops.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/control.h"
#include "core/internal_ops.h"
#include "ops/matmul.h"

namespace tracery {
namespace {

using detail::Leaves;
using detail::Loop;

Array real_matrices(const char* op, const Array& a) {
  if (a.rank() < 2 || a.shape().last(2).elements() == 0)
    detail::fail(op, ": needs a matrix, not shape ", a.shape());
  return detail::as_real(a);
}

// The Pade approximant of degree 13, which is exact to rounding up to this 1-norm (Higham, 2005).
constexpr double largest_pade_norm = 5.37;

Array pade_exponential(const Array& a) {
  constexpr int degree = 13;
  std::array<double, degree + 1> c{1};
  for (int k = 1; k <= degree; ++k) c[k] = c[k - 1] * (degree - k + 1) / (k * (2 * degree - k + 1));
  const Array second = matmul(a, a);
  const Array fourth = matmul(second, second);
  const Array sixth = matmul(second, fourth);
  const auto every_other = [&](int k) {
    const Array high = c[k + 8] * second + c[k + 10] * fourth + c[k + 12] * sixth;
    return c[k] * eye(a.shape().back()) + c[k + 2] * second + c[k + 4] * fourth + c[k + 6] * sixth +
           matmul(sixth, high);
  };
  const Array even = every_other(0);
  const Array odd = matmul(a, every_other(1));
  return solve(even - odd, even + odd);
}

// The ratios d[j] / d[i] that give each row of a about the size of its column. States in very
// different units would otherwise make the norm large, and the squarings many and inexact.
Array balancing_ratios(const Array& a) {
  constexpr std::int64_t most_sweeps = 50;
  const auto ratios = [](const Array& d) { return expand_dims(d, -2) / expand_dims(d, -1); };
  Loop loop(0);
  loop.carry(true);
  const Array d = loop.carry(ones(a.shape().drop_last(1)));
  const Array sizes = abs(a) * ratios(d);
  const Array excess = (1.0 + sum(sizes, -1)) / (1.0 + sum(sizes, -2));
  const Array is_uneven = excess > 4.0 || excess < 0.25;
  return ratios(loop.finish_while(Leaves{any(is_uneven) && loop.position() < most_sweeps,
                                         where(is_uneven, d * sqrt(sqrt(excess)), d)})[1]);
}

// (I - 2 v v') x, for a unit column v.
Array reflected(const Array& v, const Array& x) { return x - 2.0 * v * sum(v * x, -2, true); }

// Householder's method, which leaves q orthonormal whatever the rank is.
Qr reflect_columns(const Array& a) {
  const std::int64_t rows = a.shape().last(2)[0];
  const std::int64_t count = std::min(rows, a.shape().back());
  const Array numbers = expand_dims(arange(rows), 1);

  Loop forward(count);
  const Array rest = forward.carry(a);
  const Array is_head = numbers == forward.position();
  const Array below =
      where(numbers >= forward.position(), take(rest, reshape(forward.position(), {1}), -1), 0.0);
  // In units of its largest entry no square overflows. A column of zeros is reflected along its
  // axis.
  const Array unit = stop_gradient(max(abs(below), -2, true));
  const Array column = where(unit == 0.0, is_head, below / where(unit == 0.0, 1.0, unit));
  const Array length = sqrt(sum(square(column), -2, true));
  const Array normal = where(is_head, column + where(column < 0.0, -length, length), column);
  const Array v = normal / sqrt(sum(square(normal), -2, true));
  const Leaves made = forward.finish_scan(Leaves{reflected(v, rest)}, Leaves{v});

  Loop back(count, /*reverse=*/true);
  const Array q = back.carry(broadcast_to(astype(numbers == arange(count), DType::f64),
                                          a.shape().drop_last(1) + Shape{count}));
  const Array whole = back.finish_scan(Leaves{reflected(back.element(made[1]), q)}, {})[0];
  const Array r = slice(made[0], {.stop = count, .axis = -2});
  const Array signs = where(diagonal(r) < 0.0, -1.0, 1.0);
  return {whole * expand_dims(signs, -2), triu(r * expand_dims(signs, -1))};
}

}  // namespace

Array kron(const Operand& x, const Operand& y) {
  if (x.rank() == 1 && y.rank() == 1) return reshape(outer(x, y), {x.size() * y.size()});
  if (x.rank() < 2 || y.rank() < 2 ||
      !broadcastable(x.shape().drop_last(2), y.shape().drop_last(2)))
    detail::fail("kron: needs two vectors or two matrices, not shapes ", x.shape(), " and ",
                 y.shape());
  const Array blocks = expand_dims(expand_dims(x, -1), -3) * expand_dims(expand_dims(y, -2), -4);
  const Shape sides = blocks.shape().last(4);
  return reshape(blocks,
                 blocks.shape().drop_last(4) + Shape{sides[0] * sides[1], sides[2] * sides[3]});
}

// By balancing, scaling and squaring.
Array expm(const Operand& a) {
  const Array matrix = detail::square_matrix("expm", real_matrices("expm", a));
  if (a.size() == 0) return matrix;
  const Array ratios = balancing_ratios(stop_gradient(matrix));
  const Array balanced = matrix * ratios;
  const Array norm = stop_gradient(max(sum(abs(balanced), -2, true), -1, true));
  const Array halvings =
      where(isfinite(norm), maximum(ceil(log2(norm / largest_pade_norm)), 0.0), 0.0);
  const Array start = pade_exponential(balanced * pow(0.5, halvings));
  const Array most = max(halvings);
  Loop squarings(0);
  squarings.carry(most > 0.0);
  const Array power = squarings.carry(start);
  const Array done = squarings.position();
  return squarings.finish_while(
             Leaves{done + 1 < most, where(done < halvings, matmul(power, power), power)})[1] /
         ratios;
}

Qr qr(const Operand& a) { return reflect_columns(real_matrices("qr", a)); }

// The eigenvalues of [0 r'; r 0] are the singular values of r with both signs. Unlike those of r'
// r, the small ones keep their digits.
Svd svd(const Operand& a) {
  const Array matrix = real_matrices("svd", a);
  const std::int64_t n = matrix.shape().back();
  if (matrix.shape().last(2)[0] < n) {
    const auto [u, s, vh] = svd(matrix_transpose(matrix));
    return {matrix_transpose(vh), s, matrix_transpose(u)};
  }
  const Array r = reflect_columns(matrix).r;
  const Array none = zeros(r.shape());
  const auto [values, vectors] = eigh(
      concatenate({concatenate({none, matrix_transpose(r)}, -1), concatenate({r, none}, -1)}, -2));
  const auto upper_half = [&](const Array& x) {
    return flip(slice(x, {.start = n, .axis = -1}), -1);
  };
  // Where a singular value is zero, its vectors need not be orthogonal yet.
  const Array v = reflect_columns(upper_half(slice(vectors, {.stop = n, .axis = -2}))).q;
  return {reflect_columns(matmul(matrix, v)).q, maximum(upper_half(values), 0.0),
          matrix_transpose(v)};
}

}  // namespace tracery
