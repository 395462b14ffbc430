// Whether chains have converged, and how much their draws are worth (Vehtari et al. 2021).
#pragma once

#include <tracery/core/array.h>

#include <limits>

namespace tracery {

// A figure is NaN where it is undefined: for draws that are all equal or not all finite, and for
// chains of fewer than 4 draws.
struct Diagnostics {
  static constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

  // The larger of the rank-normalised split R-hat and its folded version. Needs two chains.
  double rhat = undefined;
  double ess_bulk = undefined;
  double ess_tail = undefined;  // the smaller of those of the 5% and 95% quantiles
  double ess_mean = undefined;
  double mcse_mean = undefined;
  double mcse_sd = undefined;
};

// The draws of one number, of shape [chain, draw].
Diagnostics diagnose(const Array& draws);

// The classic split R-hat, of the draws rather than of their ranks.
double split_rhat(const Array& draws);

}  // namespace tracery
