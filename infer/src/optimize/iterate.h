// A position with its log density and gradient, as the optimisers hold it.
#pragma once

#include <tracery/infer/target.h>

#include <Eigen/Core>
#include <cmath>
#include <limits>

namespace tracery::detail::inline infer {

using Vector = Eigen::VectorXd;

inline std::span<const double> span_of(const Vector& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}
inline Vector vector_of(std::span<const double> numbers) {
  return Eigen::Map<const Vector>(numbers.data(), std::ssize(numbers));
}

// A few times the gap between `x` and the next double.
inline double resolution_at(double x) {
  return 2 * std::numeric_limits<double>::epsilon() * std::abs(x);
}

struct Iterate {
  Iterate(Evaluator& evaluator, Vector at)
      : position(std::move(at)),
        gradient(position.size()),
        log_density(evaluator.log_density(span_of(position),
                                          {gradient.data(), span_of(position).size()})) {}

  bool is_finite() const { return std::isfinite(log_density) && gradient.allFinite(); }
  // A smaller change of the log density may be rounding.
  double rounding() const { return 1e-14 * std::max(1.0, std::abs(log_density)); }

  Vector position;
  Vector gradient;
  double log_density;
};

}  // namespace tracery::detail::inline infer
