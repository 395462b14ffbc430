// The diagnostics of a single array of draws.
#include <tracery/core/ops.h>
#include <tracery/fit/diagnostics.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "core/origin.h"
#include "diagnostics/element_analyzer.h"
#include "diagnostics/element_draws.h"

namespace tracery {
namespace {

void require_one_number(const std::string& function, const Array& draws) {
  if (draws.rank() != 2) {
    throw Error(function + ": needs draws of shape [chain, draw], not " + to_string(draws.shape()));
  }
}

detail::ElementAnalyzer analyzer_for(const std::string& function, const Array& draws) {
  require_one_number(function, draws);
  return detail::ElementAnalyzer(draws.shape()[0], draws.shape()[1]);
}

std::pair<double, double> narrowest_interval(std::vector<double> draws, double probability) {
  if (!std::ranges::all_of(draws, [](double draw) { return std::isfinite(draw); })) {
    return {Diagnostics::undefined, Diagnostics::undefined};
  }
  std::ranges::sort(draws);
  const std::size_t span =
      std::min(static_cast<std::size_t>(probability * draws.size()), draws.size() - 1);
  std::size_t best = 0;
  for (std::size_t i = 1; i + span < draws.size(); ++i) {
    if (draws[i + span] - draws[i] < draws[best + span] - draws[best]) best = i;
  }
  return {draws[best], draws[best + span]};
}

}  // namespace

Diagnostics diagnose(const Array& draws) {
  return analyzer_for("diagnose", draws).summarize(draws.to_vector(), {});
}

double split_rhat(const Array& draws) {
  return analyzer_for("split_rhat", draws).split_rhat(draws.to_vector());
}

Array hdi(const Array& draws, double probability) {
  if (!(probability > 0 && probability <= 1)) {
    throw Error(
        detail::text("hdi: the probability must be above 0 and at most 1, not ", probability));
  }
  const detail::ElementDraws elements("hdi", draws);
  std::vector<double> ends;
  for (std::int64_t i = 0; i < elements.shape().elements(); ++i) {
    const auto [low, high] = narrowest_interval(elements[i], probability);
    ends.insert(ends.end(), {low, high});
  }
  return {std::move(ends), elements.shape() + Shape{2}};
}

Array bfmi(const Array& energy) {
  require_one_number("bfmi", energy);
  const std::int64_t length = energy.shape()[1];
  if (length < 2) return full(energy.shape().first(1), Diagnostics::undefined);
  // In these units no square overflows or underflows.
  const Array moved = energy - slice(energy, {.stop = 1, .axis = 1});
  const Array scaled = moved / max(abs(moved), 1, /*keepdims=*/true);
  return sum(square(diff(scaled)), 1) / (length * var(scaled, 1));
}

Array bfmi(const Fit& fit) {
  std::vector<Array> by_chain;
  for (const ChainRecord& chain : fit.chains()) {
    if (chain.bfmi) {
      by_chain.push_back(array({*chain.bfmi}));
      continue;
    }
    std::vector<double> energy(chain.stats.size());
    std::ranges::transform(chain.stats, energy.begin(), &DrawStats::energy);
    by_chain.push_back(bfmi(Array(std::move(energy), {1, chain.stats.size()})));
  }
  return concatenate(by_chain);
}

}  // namespace tracery
