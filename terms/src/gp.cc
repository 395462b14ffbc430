#include <tracery/terms/gp.h>

#include <cmath>
#include <numbers>

#include "points.h"

namespace tracery {
namespace {

using detail::fail;

// A smooth kernel's matrix is singular to rounding. This share of each variance keeps it definite.
constexpr double jitter = 1e-10;

Array observed_covariance(const char* what, const GpKernel& kernel, const Array& x,
                          const Array& noise) {
  const Array variances = kernel.variances(x);
  if (noise.rank() > 0 && noise.shape() != variances.shape())
    fail(what, ": the noise has shape ", noise.shape(), " for ", variances.size(), " points");
  return kernel(x) + diag(square(noise) + jitter * variances);
}

}  // namespace

MultivariateNormal gp_marginal(const GpKernel& kernel, const Operand& x, const Operand& noise) {
  return MultivariateNormal(0.0, observed_covariance("gp_marginal", kernel, x, noise));
}

MultivariateNormal gp_conditional(const GpKernel& kernel, const Operand& x, const Operand& y,
                                  const Operand& noise, const Operand& new_x) {
  const Array lower = cholesky(observed_covariance("gp_conditional", kernel, x, noise));
  if (y.shape() != lower.shape().first(1))
    fail("gp_conditional: y has shape ", y.shape(), " for ", lower.shape()[0], " points");
  const Array weights = solve_triangular(lower, kernel(x, new_x));
  const Array covariance = observed_covariance("gp_conditional", kernel, new_x, 0.0) -
                           matmul(transpose(weights), weights);
  return MultivariateNormal::scale_tril(matmul(solve_triangular(lower, y), weights),
                                        cholesky(covariance));
}

HilbertBasis::HilbertBasis(const Operand& low, const Operand& high, std::int64_t count,
                           const HilbertOptions& options)
    : low_(reshape(detail::as_real(low), {-1})), high_(reshape(detail::as_real(high), {-1})) {
  constexpr double most_sines = 1e6;
  if (low.rank() > 1 || low.shape() != high.shape() || !low.is_concrete() || !high.is_concrete() ||
      !all(isfinite(high - low) && low < high).item<bool>()) {
    fail("HilbertBasis: low and high must be finite data of one length, with low less than high");
  }
  if (!(options.margin > 1))
    fail(
        "HilbertBasis: the margin must be more than 1, since the sines vanish at the edge of their "
        "box");
  const std::int64_t dimensions = low_.size();
  const double size = std::pow(static_cast<double>(count), static_cast<double>(dimensions));
  if (count < 1 || size > most_sines)
    fail("HilbertBasis: there must be from 1 to a million sines, not ", count, " along each of ",
         dimensions, " dimensions");

  half_widths_ = 0.5 * options.margin * (high_ - low_);
  std::vector<Array> orders;
  Array rest = arange(static_cast<std::int64_t>(size));
  for (std::int64_t k = 0; k < dimensions; ++k, rest = floor_divide(rest, count))
    orders.push_back(1 + rest % count);
  frequencies_ = stack(orders, 1) * (std::numbers::pi / 2 / half_widths_);
}

Array HilbertBasis::operator()(const Operand& x) const {
  const Array points = detail::as_points("HilbertBasis", x);
  if (points.shape()[1] != low_.size())
    fail("HilbertBasis: the points have ", points.shape()[1], " dimensions, and the range has ",
         low_.size());
  const Array from_edge =
      detail::within("HilbertBasis", points, low_, high_) - 0.5 * (low_ + high_) + half_widths_;
  return prod(sin(expand_dims(from_edge, 1) * frequencies_) / sqrt(half_widths_));
}

Array HilbertBasis::scales(const GpKernel& kernel) const {
  return exp(0.5 * kernel.log_spectrum(frequencies_));
}

}  // namespace tracery
