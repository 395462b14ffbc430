// Whether chains have converged, and how much their draws are worth (Vehtari et al. 2021).
#pragma once

#include <tracery/core/array.h>

#include <limits>

#pragma GCC visibility push(default)
namespace tracery {

class Fit;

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

// The highest-density interval: the narrowest that holds this share of the draws. From shape
// [chain, draw, ...] to [..., 2]. Both ends are NaN where a draw is not finite.
Array hdi(const Array& draws, double probability = 0.94);

// E-BFMI for each chain, from energies of shape [chain, draw]: how freely the sampler moves between
// energy levels. Below 0.3 is poor. NaN for a chain whose energies are constant or not recorded.
Array bfmi(const Array& energy);
Array bfmi(const Fit& fit);

}  // namespace tracery
#pragma GCC visibility pop
