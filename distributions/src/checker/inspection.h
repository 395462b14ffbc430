// One run of check_distribution: the draws, the statistical tests and the findings.
#pragma once

#include <tracery/distributions/checker.h>

#include <functional>
#include <optional>

#include "core/origin.h"

namespace tracery::detail::inline distributions {

using Numbers = std::vector<double>;

// For each position along the other axes, the numbers along the first.
std::vector<Numbers> columns_of(const Array& x);
// The inverse, for columns of one length.
Array from_columns(const std::vector<Numbers>& columns, const Shape& others);

// A mean of independent terms, and how far chance may take it.
struct Estimate {
  double mean = 0;
  double margin = 0;
  bool reliable = true;  // false if the terms' tails are too heavy for a standard error

  bool admits(double expected) const;
};

class Inspection {
 public:
  Inspection(const Distribution& checked, const CheckOptions& chosen)
      : distribution(checked), options(chosen) {}

  // Runs one check. An Error in it is a failure.
  void run(const std::string& topic, const std::function<void()>& check);
  // No value, and a note, if the family lacks the operation.
  std::optional<Array> if_defined(const std::function<Array()>& operation);

  // Only the first failure of a check is kept: the others mostly follow from it.
  template <class... Parts>
  void fail(const Parts&... parts) {
    if (!failed_) report.failures.push_back(text(topic_, ": ", parts...));
    failed_ = true;
  }
  void skip(const std::string& reason);
  // " at [1, 2]" for a flat index into the shape; empty for a scalar.
  static std::string at(std::size_t flat, const Shape& shape);

  Estimate estimate(const Numbers& terms) const;
  double sigmas() const;  // the significance, in standard errors

  Distribution distribution;
  CheckOptions options;
  Array draws;                     // no value if there is no sampler
  bool draws_are_rounded = false;  // many are nearer to an end of the support than a double can be
  CheckReport report;

 private:
  std::string topic_;
  bool failed_ = false;
};

// These need draws.
void check_fit(Inspection& inspection);
void check_mean(Inspection& inspection);
void check_variance(Inspection& inspection);
void check_cdf(Inspection& inspection);
void check_icdf(Inspection& inspection);

}  // namespace tracery::detail::inline distributions
