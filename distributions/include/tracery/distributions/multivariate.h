// Distributions of vectors and matrices. A `loc` may also be one number, for every entry.
#pragma once

#include <tracery/distributions/distribution.h>

#pragma GCC visibility push(default)
namespace tracery {

struct Dirichlet : Distribution {
  using Distribution::Distribution;
  explicit Dirichlet(const Operand& concentration);
};

struct MultivariateNormal : Distribution {
  using Distribution::Distribution;
  MultivariateNormal(const Operand& loc, const Operand& covariance_matrix);
  static MultivariateNormal precision(const Operand& loc, const Operand& precision_matrix);
  static MultivariateNormal scale_tril(const Operand& loc, const Operand& scale_tril);
};

// With covariance cov_factor cov_factor^T + diag(cov_diag), at a cost linear in its size.
struct LowRankMultivariateNormal : Distribution {
  using Distribution::Distribution;
  LowRankMultivariateNormal(const Operand& loc, const Operand& cov_factor, const Operand& cov_diag);
};

struct MultivariateStudentT : Distribution {
  using Distribution::Distribution;
  MultivariateStudentT(const Operand& df, const Operand& loc, const Operand& scale_tril);
};

// loc + scale_tril_row Z scale_tril_column^T, for a matrix Z of standard normals.
struct MatrixNormal : Distribution {
  using Distribution::Distribution;
  MatrixNormal(const Operand& loc, const Operand& scale_tril_row, const Operand& scale_tril_column);
};

// The positions after each step from 0.
struct GaussianRandomWalk : Distribution {
  using Distribution::Distribution;
  GaussianRandomWalk(const Operand& scale, std::int64_t num_steps);
};

// Normals of the given scale, less their means along each axis of the event.
struct ZeroSumNormal : Distribution {
  using Distribution::Distribution;
  ZeroSumNormal(const Operand& scale, const Shape& event_shape);
};

// Correlation matrices, with a density proportional to det^(concentration - 1).
struct LKJ : Distribution {
  using Distribution::Distribution;
  explicit LKJ(std::int64_t dimension, const Operand& concentration = 1.0);
};

// The Cholesky factors of LKJ's matrices.
struct LKJCholesky : Distribution {
  using Distribution::Distribution;
  explicit LKJCholesky(std::int64_t dimension, const Operand& concentration = 1.0);
};

// `concentration` is the degrees of freedom, and the mean is concentration * scale_matrix.
struct Wishart : Distribution {
  using Distribution::Distribution;
  Wishart(const Operand& concentration, const Operand& scale_matrix);
  static Wishart rate(const Operand& concentration, const Operand& rate_matrix);
  static Wishart scale_tril(const Operand& concentration, const Operand& scale_tril);
};

// Its inverse is Wishart::rate(concentration, scale_matrix).
struct InverseWishart : Distribution {
  using Distribution::Distribution;
  InverseWishart(const Operand& concentration, const Operand& scale_matrix);
};

}  // namespace tracery
#pragma GCC visibility pop
