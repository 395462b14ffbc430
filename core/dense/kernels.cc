// Compiled once for each vector width, with Eigen renamed and TRACERY_KERNELS naming the table.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "numerics/dense.h"
#include "small.h"
#include "symmetric_eigen.h"
#include "vector_products.h"

namespace tracery::detail::inline core {
namespace {

namespace small = Eigen::small;

// Everything is column-major, and so transposed, which keeps Eigen to one set of instantiations.
using Size = DenseKernels::Size;
using Matrix = Eigen::MatrixXd;
using In = Eigen::Map<const Matrix>;
using Out = Eigen::Map<Matrix>;

// Factorisations are kept for each thread, so that repeated calls of one size allocate nothing.
const Eigen::PartialPivLU<Matrix>& factor_transposed(Size n, const double* a) {
  thread_local Eigen::PartialPivLU<Matrix> lu;
  return lu.compute(In(a, n, n));
}

void multiply(Size rows, Size inner, Size columns, const double* x, const double* y, double* out) {
  if (columns == 1 && inner > 0) return small::matrix_by_vector(rows, inner, x, y, out);
  if (rows < 4 && columns >= 4) {
    for (Size i = 0; i < rows; ++i)
      small::vector_by_matrix(inner, columns, x + i * inner, y, out + i * columns);
    return;
  }
  if (columns >= 4 && std::max({rows, inner, columns}) <= small::longest_unpacked) {
    return small::multiply(rows, inner, columns, x, y, out);
  }
  Out(out, columns, rows).noalias() = In(y, columns, inner) * In(x, inner, rows);
}

void cholesky(Size n, const double* a, double* lower) {
  if (n <= small::most_rows) return small::cholesky(n, a, lower);
  Out factor(lower, n, n);
  factor = In(a, n, n);
  Eigen::Ref<Matrix> in_place(factor);
  if (Eigen::LLT<Eigen::Ref<Matrix>>(in_place).info() != Eigen::Success) factor.fill(NAN);
  for (Size i = 0; i < n; ++i) {
    for (Size j = 0; j < i; ++j) factor(j, i) = std::exchange(factor(i, j), 0);
  }
}

void solve_lower(Size n, Size columns, const double* a, const double* b, double* x) {
  if (columns == 1 && n > small::most_rows_for_a_vector) {
    Eigen::Map<Eigen::VectorXd> vector(x, n);
    vector = In(b, n, 1);
    return In(a, n, n).transpose().triangularView<Eigen::Lower>().solveInPlace(vector);
  }
  if (n <= small::most_rows) return small::solve_lower(n, columns, a, b, x);
  Out result(x, columns, n);
  result = In(b, columns, n);
  In(a, n, n).triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(result);
}

// With P A' = L U, X' = B' U^-1 L^-1 P.
void solve(Size n, Size columns, const double* a, const double* b, double* x) {
  const auto& lu = factor_transposed(n, a);
  thread_local Matrix permuted;
  permuted = In(b, columns, n);
  lu.matrixLU().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(permuted);
  lu.matrixLU().triangularView<Eigen::UnitLower>().solveInPlace<Eigen::OnTheRight>(permuted);
  for (Size j = 0; j < n; ++j)
    Out(x, columns, n).col(j) = permuted.col(lu.permutationP().indices()[j]);
}

void slogdet(Size n, const double* a, double* out) {
  const auto& lu = factor_transposed(n, a);
  const auto& order = lu.permutationP().indices();
  out[0] = 1;
  out[1] = 0;
  for (Size i = 0; i < n; ++i) {
    const double pivot = lu.matrixLU()(i, i);
    out[0] *= pivot > 0 ? 1 : pivot < 0 ? -1 : pivot;
    out[1] += std::log(std::abs(pivot));
    for (Size j = 0; j < i; ++j) out[0] *= order[j] > order[i] ? -1 : 1;
  }
}

void eigh(Size n, const double* a, double* out) {
  thread_local small::SymmetricEigen solver;
  thread_local std::vector<Size> order;
  if (n == 0) return;
  Out rows(out, n, n + 1);
  if (!In(a, n, n).allFinite() || !solver.compute(In(a, n, n))) return rows.fill(NAN);
  order.resize(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [](Size k) { return std::pair(solver.value(k), k); });
  for (Size k = 0; k < n; ++k) {
    rows(k, 0) = solver.value(order[k]);
    auto vector = rows.row(k).tail(n);
    for (Size i = 0; i < n; ++i) vector[i] = solver.entry(i, order[k]);
    // The largest entry of each vector is positive, so that it changes continuously.
    if (vector.maxCoeff() < -vector.minCoeff()) vector = -vector;
  }
}

}  // namespace

const DenseKernels TRACERY_KERNELS{multiply, cholesky, solve_lower, solve, slogdet, eigh};

}  // namespace tracery::detail::inline core
