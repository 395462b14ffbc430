// Pareto smoothing on plain numbers, for callers with many sets of weights.
#pragma once

#include <cstdint>
#include <span>

namespace tracery::detail::inline fit {

// The tail is at most a fifth of the draws, and a fit needs five.
inline constexpr std::int64_t least_draws_to_smooth = 25;

// Smooths and normalises in place, and returns Pareto k. The largest log weight must be finite.
double smooth_log_weights(std::span<double> log_weights, double r_eff);

double highest_good_k(std::int64_t draws);
void check_r_eff(const char* function, double r_eff);

// The largest value must be finite.
double log_sum_exp(std::span<const double> values);

}  // namespace tracery::detail::inline fit
