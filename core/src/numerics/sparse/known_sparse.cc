#include "core/known_sparse.h"

#include <Eigen/SparseCholesky>
#include <algorithm>

namespace tracery::detail::inline core {
namespace {

using EigenSparse = Eigen::SparseMatrix<double, Eigen::ColMajor, std::int64_t>;

EigenSparse to_eigen(const SparseMatrix& a, const std::vector<double>& values) {
  std::vector<Eigen::Triplet<double, std::int64_t>> entries;
  entries.reserve(values.size());
  for (std::size_t k = 0; k < values.size(); ++k)
    entries.emplace_back(a.rows().integers()[k], a.columns().integers()[k], values[k]);
  EigenSparse matrix(a.shape()[0], a.shape()[1]);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

}  // namespace

std::vector<std::int64_t> fill_reducing_order(const SparseMatrix& pattern) {
  Eigen::AMDOrdering<std::int64_t>::PermutationType order;
  Eigen::AMDOrdering<std::int64_t>()(to_eigen(pattern, std::vector(pattern.values().size(), 1.0)),
                                     order);
  return {order.indices().begin(), order.indices().end()};
}

struct KnownCholesky::Factor : Eigen::SimplicialLDLT<EigenSparse> {
  using SimplicialLDLT::SimplicialLDLT;
};

KnownCholesky::KnownCholesky(const SparseMatrix& a)
    : factor_(std::make_unique<Factor>(to_eigen(a, a.values().to_vector()))) {}

KnownCholesky::~KnownCholesky() = default;

void KnownCholesky::refactor(const SparseMatrix& a) {
  factor_->factorize(to_eigen(a, a.values().to_vector()));
}

double KnownCholesky::log_det() const { return factor_->vectorD().array().log().sum(); }

Array KnownCholesky::solve(const Array& vector) const {
  const Eigen::VectorXd x =
      factor_->solve(Eigen::Map<const Eigen::VectorXd>(vector.reals().data(), vector.size()));
  return {std::vector(x.begin(), x.end()), vector.shape()};
}

// Takahashi's recurrence finds the entries of the inverse in the pattern of the factor, from the
// last column back.
Array KnownCholesky::inverse_diagonal() const {
  const EigenSparse& lower = factor_->matrixL().nestedExpression();  // without its diagonal of ones
  const std::int64_t* starts = lower.outerIndexPtr();
  const std::int64_t* rows = lower.innerIndexPtr();
  const double* factors = lower.valuePtr();
  std::vector<double> below(lower.nonZeros());
  Eigen::VectorXd diagonal = factor_->vectorD().cwiseInverse();
  for (std::int64_t column = lower.cols() - 1; column >= 0; --column) {
    const std::int64_t end = starts[column + 1];
    for (std::int64_t k = starts[column]; k < end; ++k) {
      below[k] -= factors[k] * diagonal[rows[k]];
      std::int64_t shared = starts[rows[k]];
      for (std::int64_t i = k + 1; i < end; ++i) {
        while (rows[shared] != rows[i]) ++shared;
        below[i] -= factors[k] * below[shared];
        below[k] -= factors[i] * below[shared];
      }
    }
    for (std::int64_t k = starts[column]; k < end; ++k) diagonal[column] -= factors[k] * below[k];
  }
  const Eigen::VectorXd in_order = factor_->permutationPinv() * diagonal;
  return {std::vector(in_order.begin(), in_order.end()), Shape{lower.cols()}};
}

}  // namespace tracery::detail::inline core
