// Whether, and in what form, an observed site's data can be compared with draws of it.
#pragma once

#include <map>
#include <string>

#include "model/predictions.h"

namespace tracery::detail::inline report {

struct CheckPlan {
  std::string why_not{};  // empty if it can be made
  // Of a censored site: its data, with a draw from the fit for each value of which only a range is
  // known. A correct model makes those look like its uncensored draws, whatever the limits were.
  Array completed{};
  std::int64_t censored = 0;
};

// For each of those sites. The fit has one chain.
std::map<std::string, CheckPlan> plan_checks(const ScoredModel& model, const Fit& fit,
                                             const std::vector<std::string>& sites);

}  // namespace tracery::detail::inline report
