// Compares each observed site with data replicated from the fit, in figures whose number does not
// grow with the data.
#pragma once

#include <tracery/fit/fit.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace tracery::detail::inline report {

// Of the observed data, or of one replicate.
struct DataSummary {
  std::vector<std::int64_t> counts{};  // by bin
  std::array<double, 4> statistics{};  // mean, sd, minimum and maximum
};

struct PredictedValue {
  std::int64_t index = 0;  // in the site, row-major, or among the groups
  double observed = 0;
  std::array<double, 5> quantiles{};  // of its replicates: 5%, 25%, 50%, 75% and 95%
};

struct SiteCheck {
  std::string name{};
  bool discrete = false;
  std::int64_t size = 0;      // the values that count
  std::int64_t left_out = 0;  // those masked or missing
  std::int64_t censored = 0;  // those that stand for a range, and are drawn from within it
  // The bins span the central 99% of both kinds of data.
  double first_edge = 0;
  double bin_width = 1;
  DataSummary observed{};
  std::vector<DataSummary> replicates{};
  // Evenly spaced values. One flag says little, so for 0s and 1s these are the shares of 1s in
  // groups, from the lowest predicted chance up.
  std::vector<PredictedValue> values{};
  bool grouped = false;
};

struct PredictiveCheck {
  static constexpr std::size_t max_sites = 12;

  std::vector<SiteCheck> sites{};  // the first ones
  std::size_t observed_sites = 0;
  std::vector<std::string> omissions{};  // a sentence for each site whose draws would mislead
};

// Throws if the model allows none.
PredictiveCheck predictive_check(const std::function<void()>& model, const Fit& fit,
                                 std::uint64_t seed);

}  // namespace tracery::detail::inline report
