// The curvature of a log density, and the probability around a mode that follows from it.
#pragma once

#include <optional>

#include "optimize/widths.h"

namespace tracery::detail::inline infer {

// Minus the Hessian, by central differences of the gradient over a small share of each width.
Eigen::MatrixXd curvature_at(Evaluator& evaluator, const Vector& centre, const Widths& widths);

// Climbs from a finite point, and gives the logarithm of the mass around the mode, by Laplace's
// method and up to a constant. Nothing unless it has reached a smooth mode.
std::optional<double> log_mass_of_mode(Evaluator& evaluator, std::span<const double> from);

}  // namespace tracery::detail::inline infer
