// Moments, quantiles and diagnostics for every element of a fit.
#pragma once

#include <tracery/fit/diagnostics.h>
#include <tracery/fit/fit.h>
#include <tracery/fit/variable.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

struct ElementSummary : Diagnostics {
  double mean = undefined;
  double sd = undefined;            // with divisor n - 1
  std::vector<double> quantiles{};  // linearly interpolated, at the summary's probabilities
};

struct VariableSummary {
  Variable variable{};
  std::vector<ElementSummary> elements{};  // in row-major order

  // "mu" or "theta[2,0]", counting from 0; "theta[Aitkin,0]" where an axis has labels.
  std::string element_name(std::int64_t element) const;
};

struct Summary {
  std::vector<double> probabilities{};
  std::vector<VariableSummary> variables{};

  const VariableSummary& operator[](std::string_view name) const;
};

struct SummaryOptions {
  std::vector<double> probabilities{0.05, 0.5, 0.95};
};

Summary summarize(const Fit& fit, const SummaryOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
