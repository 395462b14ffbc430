#include <tracery/terms/gp.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "points.h"

namespace tracery {
namespace {

using detail::fail;
using std::numbers::pi;

// A parameter that is one number, or one for each dimension of the points.
Array by_dimension(const std::string& kernel, const char* name, const Array& value,
                   const Array& points) {
  const std::int64_t dimensions = points.shape().back();
  if (value.rank() > 1 || (value.size() != 1 && value.size() != dimensions))
    fail(kernel, ": the ", name, " has shape ", value.shape(), ", but the points have ", dimensions,
         " dimensions");
  return broadcast_to(value, {dimensions});
}

Array checked(const std::string& kernel, const char* name, const Array& value, bool is_scalar) {
  if (is_scalar && value.rank() > 0)
    fail(kernel, ": the ", name, " must be one number, not shape ", value.shape());
  if (value.is_concrete() && !all(is_scalar ? value >= 0 : value > 0).item<bool>())
    fail(kernel, ": the ", name, " is ", value, ", but must be positive");
  return detail::as_real(value);
}

// A kernel that depends on the distance in lengths alone.
struct Radial {
  // With one length, the distances are data and take no part in the gradient.
  Array squares(const Array& x, const Array& y) const {
    const Array lengths = by_dimension(name, "length", length, x);
    return length.size() == 1 ? sum(square(x - y), -1) * (1.0 / square(lengths[0]))
                              : sum(square(x - y) * (1.0 / square(lengths)), -1);
  }
  Array distances(const Array& x, const Array& y) const {
    const Array total = length.size() == 1 ? sum(square(x - y), -1) : squares(x, y);
    const Array root = where(total == 0.0, 0.0, sqrt(total));
    return length.size() == 1 ? root * (1.0 / reshape(length, {})) : root;
  }
  // `standard` is that of unit lengths, from the squared frequency and the number of dimensions.
  GpKernel::LogSpectrum spectrum(std::function<Array(const Array&, double)> standard) const {
    return [*this, standard = std::move(standard)](const Array& frequencies) {
      const Array lengths = by_dimension(name, "length", length, frequencies);
      return standard(sum(square(frequencies * lengths), -1), static_cast<double>(lengths.size())) +
             (2.0 * log(amplitude) + sum(log(lengths)));
    };
  }

  std::string name;
  Array amplitude;
  Array length;
};

Radial radial(const std::string& name, const Array& amplitude, const Array& length) {
  return {name, checked(name, "amplitude", amplitude, true),
          checked(name, "length", length, false)};
}

// `polynomial` is of sqrt(2 smoothness) times the distance.
GpKernel matern(const Radial& kernel, double smoothness, Array (*polynomial)(const Array&)) {
  const auto covariance = [=](const Array& x, const Array& y) {
    const Array r = std::sqrt(2 * smoothness) * kernel.distances(x, y);
    return square(kernel.amplitude) * (polynomial(r) * exp(-r));
  };
  return {kernel.name, covariance, kernel.spectrum([=](const Array& squares, double dimensions) {
            const double power = smoothness + dimensions / 2;
            return -power * log(2 * smoothness + squares) +
                   (lgamma(Array(power)) - lgamma(Array(smoothness)) +
                    0.5 * dimensions * std::log(4 * pi) + smoothness * std::log(2 * smoothness));
          })};
}

}  // namespace

GpKernel::GpKernel(std::string name, Covariance covariance, LogSpectrum log_spectrum)
    : name_(std::move(name)),
      covariance_(std::move(covariance)),
      log_spectrum_(std::move(log_spectrum)) {}

Array GpKernel::operator()(const Operand& x, const Operand& y) const {
  const Array rows = detail::as_points(name_, x);
  const Array columns = detail::as_points(name_, y);
  if (rows.shape()[1] != columns.shape()[1])
    fail(name_, ": the points have ", rows.shape()[1], " and ", columns.shape()[1], " dimensions");
  return broadcast_to(covariance_(expand_dims(rows, 1), columns),
                      {rows.shape()[0], columns.shape()[0]});
}

Array GpKernel::variances(const Operand& x) const {
  const Array points = detail::as_points(name_, x);
  return broadcast_to(covariance_(points, points), points.shape().first(1));
}

Array GpKernel::log_spectrum(const Operand& frequencies) const {
  if (!log_spectrum_) {
    fail(name_,
         ": this kernel has no spectral density. A HilbertBasis takes squared exponential and "
         "Matern kernels, and their sums");
  }
  return log_spectrum_(detail::as_points(name_, frequencies));
}

GpKernel GpKernel::on(const std::vector<std::int64_t>& dimensions) const {
  return {name_ + " on some dimensions",
          [covariance = covariance_, chosen = array(dimensions)](const Array& x, const Array& y) {
            return covariance(take(x, chosen, -1), take(y, chosen, -1));
          }};
}

// g++ does not export what a public header declares only as a friend.
[[gnu::visibility("default")]] GpKernel operator+(const GpKernel& a, const GpKernel& b) {
  return {"(" + a.name_ + " + " + b.name_ + ")",
          [=](const Array& x, const Array& y) { return a.covariance_(x, y) + b.covariance_(x, y); },
          [=](const Array& frequencies) {
            return logaddexp(a.log_spectrum(frequencies), b.log_spectrum(frequencies));
          }};
}

[[gnu::visibility("default")]] GpKernel operator*(const GpKernel& a, const GpKernel& b) {
  return {a.name_ + " * " + b.name_, [=](const Array& x, const Array& y) {
            return a.covariance_(x, y) * b.covariance_(x, y);
          }};
}

namespace kernels {

GpKernel squared_exponential(const Operand& amplitude, const Operand& length) {
  const Radial kernel = radial("squared_exponential", amplitude, length);
  return {kernel.name,
          [=](const Array& x, const Array& y) {
            return square(kernel.amplitude) * exp(-0.5 * kernel.squares(x, y));
          },
          kernel.spectrum([](const Array& squares, double dimensions) {
            return 0.5 * (dimensions * std::log(2 * pi) - squares);
          })};
}

GpKernel matern12(const Operand& amplitude, const Operand& length) {
  return matern(radial("matern12", amplitude, length), 0.5,
                [](const Array&) { return Array(1.0); });
}

GpKernel matern32(const Operand& amplitude, const Operand& length) {
  return matern(radial("matern32", amplitude, length), 1.5, [](const Array& r) { return 1.0 + r; });
}

GpKernel matern52(const Operand& amplitude, const Operand& length) {
  return matern(radial("matern52", amplitude, length), 2.5,
                [](const Array& r) { return 1.0 + r * (1.0 + r * (1.0 / 3)); });
}

GpKernel rational_quadratic(const Operand& amplitude, const Operand& length, const Operand& shape) {
  const Radial kernel = radial("rational_quadratic", amplitude, length);
  return {
      kernel.name,
      [kernel, alpha = checked(kernel.name, "shape", shape, true)](const Array& x, const Array& y) {
        return square(kernel.amplitude) * exp(-alpha * log1p(kernel.squares(x, y) * (0.5 / alpha)));
      }};
}

GpKernel periodic(const Operand& amplitude, const Operand& length, const Operand& period) {
  const Radial kernel = radial("periodic", amplitude, length);
  return {kernel.name, [kernel, periods = checked(kernel.name, "period", period, false)](
                           const Array& x, const Array& y) {
            const Array sines =
                sin((x - y) * (pi / by_dimension(kernel.name, "period", periods, x)));
            return square(kernel.amplitude) * exp(-2.0 * kernel.squares(sines, 0.0));
          }};
}

GpKernel linear(const Operand& slope) {
  return {"linear", [slopes = Array(slope)](const Array& x, const Array& y) {
            return sum(x * y * square(by_dimension("linear", "slope", slopes, x)), -1);
          }};
}

GpKernel constant(const Operand& amplitude) {
  return {"constant", [variance = square(checked("constant", "amplitude", amplitude, true))](
                          const Array&, const Array&) { return variance; }};
}

}  // namespace kernels
}  // namespace tracery
