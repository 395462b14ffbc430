// Leave-one-out cross-validation for the report, in figures whose number does not grow with the
// data.
#pragma once

#include <tracery/report/report.h>

namespace tracery::detail::inline report {

struct SiteLoo {
  std::string name{};
  std::int64_t size = 0;
  // Of the observations that are plotted: the worst, and others that are evenly spaced.
  std::vector<std::int64_t> positions{};
  std::vector<double> pareto_k{};  // infinities are clipped
  std::int64_t doubtful = 0;
  // The share of the observations that lie below each of some evenly spaced quantiles of their own
  // leave-one-out predictions (LOO-PIT). Empty if the site has no such predictions.
  std::vector<double> calibration{};
};

struct LooCheck {
  Elpd estimate{};
  std::int64_t thinned_to = 0;  // draws, if not all were used
  std::vector<SiteLoo> sites{};
};

// The options must have an elpd or a model. Throws if the model allows no estimate.
LooCheck loo_check(const Fit& fit, const ReportOptions& options);

}  // namespace tracery::detail::inline report
