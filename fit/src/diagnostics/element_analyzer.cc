#include "diagnostics/element_analyzer.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>

namespace tracery::detail::inline fit {
namespace {

constexpr std::size_t shortest_half = 2;

std::size_t checked_chains(std::size_t chains, std::size_t length) {
  constexpr std::size_t most_draws = std::numeric_limits<std::uint32_t>::max();
  if (chains * length == 0 || chains * length > most_draws) {
    throw Error("diagnostics: need from 1 to " + std::to_string(most_draws) + " draws, not " +
                std::to_string(chains) + " chains of " + std::to_string(length));
  }
  return chains;
}

// These may add in any order, which is several times as fast as one after another.
double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / values.size();
}

double sum_of_squares(std::span<const double> values) {
  return std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
}

}  // namespace

ElementAnalyzer::ElementAnalyzer(std::size_t chains, std::size_t length)
    : chains_(checked_chains(chains, length)),
      length_(length),
      half_(length / 2),
      ranks_(2 * chains * half_),
      halves_(2 * chains, half_),
      draws_(chains * length),
      centred_(chains * length),
      series_(chains * length) {}

// Returns whether every draw is finite.
bool ElementAnalyzer::load(std::span<const double> draws) {
  for (std::size_t chain = 0; chain < chains_; ++chain) {
    const std::span<const double> values = draws.subspan(chain * length_, length_);
    std::ranges::copy(values.first(half_), &draws_[2 * chain * half_]);
    std::ranges::copy(values.last(half_), &draws_[(2 * chain + 1) * half_]);
    if (length_ % 2 == 1) draws_[2 * chains_ * half_ + chain] = values[half_];
  }
  double largest = std::numeric_limits<double>::min();
  for (const double draw : draws_) {
    if (!std::isfinite(draw)) return false;
    largest = std::max(largest, std::abs(draw));
  }
  unit_ = std::ldexp(1.0, std::ilogb(largest));  // a power of two scales without rounding
  const double scale = 1 / unit_;
  // Measuring from one of the draws keeps the digits of a small spread around a large mean.
  const double origin = draws_[0] * scale;
  std::ranges::transform(draws_, centred_.begin(), [=](double x) { return x * scale - origin; });
  const double offset = mean_of(centred_);
  for (double& value : centred_) value -= offset;
  mean_ = (origin + offset) * unit_;
  return true;
}

ElementSummary ElementAnalyzer::summarize(std::span<const double> draws,
                                          std::span<const double> probabilities) {
  ElementSummary result;
  result.quantiles.assign(probabilities.size(), Diagnostics::undefined);
  if (!load(draws)) {
    result.mean = mean_of(draws);
    return result;
  }
  result.mean = mean_;
  result.sd = std::sqrt(sum_of_squares(centred_) / (draws.size() - 1)) * unit_;
  ranks_.sort(draws_, centred_);
  std::ranges::transform(probabilities, result.quantiles.begin(),
                         [&](double probability) { return ranks_.quantile(probability); });
  if (half_ < shortest_half) return result;
  add_rank_diagnostics(result);
  add_moment_diagnostics(result);
  return result;
}

double ElementAnalyzer::split_rhat(std::span<const double> draws) {
  if (chains_ < 2 || half_ < shortest_half || !load(draws)) return Diagnostics::undefined;
  halves_.load(centred_);
  return halves_.rhat();
}

void ElementAnalyzer::add_rank_diagnostics(Diagnostics& result) {
  result.ess_tail = tail_ess();
  ranks_.normal_scores(series_);
  halves_.load(series_);
  result.ess_bulk = halves_.ess();
  if (chains_ < 2) return;
  const double bulk_rhat = halves_.rhat();
  ranks_.folded_normal_scores(series_);
  halves_.load(series_);
  result.rhat = std::fmax(bulk_rhat, halves_.rhat());
}

double ElementAnalyzer::tail_ess() {
  const auto ess_of_quantile = [&](double probability) {
    const double bound = ranks_.quantile(probability);
    std::ranges::transform(draws_, series_.begin(), [=](double x) { return x <= bound; });
    return ess_of(series_);
  };
  const double low = ess_of_quantile(0.05);
  const double high = ess_of_quantile(0.95);
  // With many ties no draw may lie above a quantile. ArviZ gives such a tail the number of draws.
  if (std::isnan(low)) return Diagnostics::undefined;
  return std::min(low, std::isnan(high) ? 2.0 * chains_ * half_ : high);
}

void ElementAnalyzer::add_moment_diagnostics(ElementSummary& result) {
  result.ess_mean = ess_of(centred_);
  result.mcse_mean = result.sd / std::sqrt(result.ess_mean);

  const double variance = sum_of_squares(centred_) / centred_.size();
  std::ranges::transform(centred_, series_.begin(), [=](double x) { return x * x - variance; });
  const double variance_of_squares = sum_of_squares(series_) / series_.size();
  result.mcse_sd = std::sqrt(variance_of_squares / (4 * variance * ess_of(series_))) * unit_;
}

double ElementAnalyzer::ess_of(std::span<const double> series) {
  halves_.load(series);
  return halves_.ess();
}

}  // namespace tracery::detail::inline fit
