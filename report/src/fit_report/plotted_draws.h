// Which draws a report plots, so that its size is bounded, and the two bytes that each one takes.
#pragma once

#include <tracery/fit/summary.h>

#include <span>
#include <vector>

namespace tracery::detail::inline report {

struct PlotLimits {
  std::int64_t values = 5'000'000;
  std::int64_t most_per_chain = 2000;
  std::int64_t least_per_chain = 100;  // past this, elements are left out instead of draws
  std::int64_t divergent = 1000;
};

struct PlotPlan {
  std::int64_t stride = 1;
  std::int64_t per_chain = 0;
  std::int64_t divergent = 0;  // in the fit, plotted or not
  // As chain * draws_per_chain + draw: the thinned chains, and then the divergent draws.
  std::vector<std::int64_t> draws{};
  // Rows of the summary, counted through all variables, in ascending order.
  std::vector<std::int64_t> elements{};
};

PlotPlan plan_plots(const Fit& fit, const Summary& summary, const PlotLimits& limits = {});

// Up to `most` of the numbers from 0 to `count` - 1, evenly spaced.
std::vector<std::int64_t> evenly_spaced(std::int64_t count, std::int64_t most);

// One chain of up to `most` draws from all of the fit's.
Fit thinned(const Fit& fit, std::int64_t most);

// The doubles centre, spread, least and most, then a 16-bit code for each value. Codes are evenly
// spaced in asinh((value - centre) / spread), which resolves the bulk even under heavy tails. The
// last three stand for -infinity, infinity and NaN. assets/draws.js is the reader.
void append_series(std::vector<std::byte>& bytes, std::span<const double> values);

// The series of the plan's elements, in blocks that the page can decode one at a time.
inline constexpr std::size_t series_per_block = 50;
std::vector<std::vector<std::byte>> draw_blocks(const Fit& fit, const PlotPlan& plan);

// Two series: the energy less its chain's mean, and its change since the draw before.
std::vector<std::byte> energy_block(const Fit& fit, const PlotPlan& plan);

}  // namespace tracery::detail::inline report
