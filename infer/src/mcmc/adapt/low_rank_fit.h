// Finds the directions in which a diagonal metric leaves the posterior wide or narrow, by
// minimising the Fisher divergence of a window's draws and gradients from a standard normal.
#pragma once

#include <optional>
#include <vector>

#include "mcmc/adapt/fisher_window.h"

namespace tracery::mcmc {

struct LowRankFit {
  std::vector<double> variances{};  // the diagonal that the axes go with
  std::vector<Axis> axes{};         // from the narrowest to the widest
  double rest_stiffness = 1;        // the gradient's mean variance in the other directions
};

// Gives `rank` axes, or nothing if the window's numbers allow no fit. Takes memory in proportion to
// the window, and time in proportion to the window times the rank.
std::optional<LowRankFit> fit_low_rank(const FisherWindow& window, std::vector<double> variances,
                                       std::size_t rank);

}  // namespace tracery::mcmc
