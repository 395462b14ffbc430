// Comparing arrays, and making seeded ones.
#pragma once

#include <gtest/gtest.h>
#include <tracery/core/ops.h>

#include <cmath>

namespace tracery::testing {

// Equal shapes, and |actual - expected| <= relative |expected| + absolute. Non-finite numbers must
// match exactly.
inline ::testing::AssertionResult close(const Array& actual, const Array& expected,
                                        double relative = 1e-11, double absolute = 1e-11) {
  if (actual.shape() != expected.shape()) {
    return ::testing::AssertionFailure()
           << "shape " << actual.shape() << ", not " << expected.shape();
  }
  const std::vector<double> found = actual.to_vector();
  const std::vector<double> wanted = expected.to_vector();
  for (std::size_t i = 0; i < found.size(); ++i) {
    const bool agree =
        std::isfinite(wanted[i])
            ? std::abs(found[i] - wanted[i]) <= relative * std::abs(wanted[i]) + absolute
            : found[i] == wanted[i] || (std::isnan(found[i]) && std::isnan(wanted[i]));
    if (!agree) {
      return ::testing::AssertionFailure()
             << "element " << i << " is " << found[i] << ", not " << wanted[i] << ", in " << actual;
    }
  }
  return ::testing::AssertionSuccess();
}

// The same type and elements.
inline ::testing::AssertionResult same(const Array& actual, const Array& expected) {
  if (actual.dtype() != expected.dtype()) {
    return ::testing::AssertionFailure()
           << "dtype " << actual.dtype() << ", not " << expected.dtype();
  }
  return close(actual, expected, 0, 0);
}

inline Array seeded(int seed, const Shape& shape, double low = -1, double high = 1) {
  return low + (high - low) * rng::uniform(rng::key(seed), shape);
}

}  // namespace tracery::testing
