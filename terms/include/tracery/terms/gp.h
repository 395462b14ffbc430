// Gaussian processes: covariance kernels, the exact distributions, and the Hilbert-space
// approximation. Points are given as [n] or as [n, dimensions].
#pragma once

#include <tracery/distributions/multivariate.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

class GpKernel {
 public:
  // Takes points whose last axis is the dimensions, and whose other axes broadcast.
  using Covariance = std::function<Array(const Array& x, const Array& y)>;
  // Takes frequencies of shape [m, dimensions].
  using LogSpectrum = std::function<Array(const Array& frequencies)>;

  // For a kernel of your own. Only a HilbertBasis needs the spectrum.
  GpKernel(std::string name, Covariance covariance, LogSpectrum log_spectrum = {});

  // The covariances of every x with every y.
  Array operator()(const Operand& x, const Operand& y) const;
  Array operator()(const Operand& x) const { return (*this)(x, x); }
  Array variances(const Operand& x) const;
  Array log_spectrum(const Operand& frequencies) const;

  // The same kernel on only these dimensions of the points.
  GpKernel on(const std::vector<std::int64_t>& dimensions) const;

  friend GpKernel operator+(const GpKernel& a, const GpKernel& b);
  friend GpKernel operator*(const GpKernel& a, const GpKernel& b);

 private:
  std::string name_;
  Covariance covariance_;
  LogSpectrum log_spectrum_;
};

// An amplitude is a standard deviation. A length is one number, or one for each dimension.
namespace kernels {

GpKernel squared_exponential(const Operand& amplitude, const Operand& length);
GpKernel matern12(const Operand& amplitude, const Operand& length);
GpKernel matern32(const Operand& amplitude, const Operand& length);
GpKernel matern52(const Operand& amplitude, const Operand& length);
GpKernel rational_quadratic(const Operand& amplitude, const Operand& length, const Operand& shape);
// amplitude^2 exp(-2 sin^2(pi (x - y) / period) / length^2)
GpKernel periodic(const Operand& amplitude, const Operand& length, const Operand& period);
// Of a line through the origin whose slopes have these standard deviations.
GpKernel linear(const Operand& slope);
GpKernel constant(const Operand& amplitude);

}  // namespace kernels

// What is observed at x, with normal noise of that standard deviation, if the process has mean
// zero.
MultivariateNormal gp_marginal(const GpKernel& kernel, const Operand& x, const Operand& noise);

// The process itself at new points, given that y was so observed at x.
MultivariateNormal gp_conditional(const GpKernel& kernel, const Operand& x, const Operand& y,
                                  const Operand& noise, const Operand& new_x);

struct HilbertOptions {
  double margin = 1.5;  // how many times wider than the range the basis is
};

// Sines on a box, in which a process is matmul(basis(x), basis.scales(kernel) * z) for standard
// normal z.
class HilbertBasis {
 public:
  // The range must cover the points of the fit and of any prediction, and be the same for both.
  // There are `count` sines along each dimension.
  HilbertBasis(const Operand& low, const Operand& high, std::int64_t count,
               const HilbertOptions& options = {});

  std::int64_t size() const { return frequencies_.shape()[0]; }
  // [n, size]
  Array operator()(const Operand& x) const;
  Array scales(const GpKernel& kernel) const;

 private:
  Array low_;
  Array high_;
  Array half_widths_;  // of the box
  Array frequencies_;
};

}  // namespace tracery
#pragma GCC visibility pop
