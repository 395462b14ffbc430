#include "fit/draws.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "diagnostics/element_analyzer.h"
#include "diagnostics/left_out.h"

namespace tracery::detail::inline fit {
namespace {

constexpr std::int64_t most_numbers = std::int64_t{1} << 23;
constexpr std::int64_t fewest_batches = 64;  // fewer would raise false alarms

// From the figures of batch means to those of the draws, given the variance within batches.
ElementSummary of_draws(ElementSummary means, double within) {
  if (!(within > 0)) return means;
  const double variance = means.sd * means.sd + within;
  const double share = means.sd * means.sd / variance;
  means.sd = std::sqrt(variance);
  means.rhat = std::sqrt(1 + (means.rhat * means.rhat - 1) * share);
  means.ess_bulk /= share;
  means.ess_tail = Diagnostics::undefined;
  return means;
}

}  // namespace

LeftOutDraws::LeftOutDraws(const std::vector<Variable>& all, const std::vector<Variable>& kept,
                           int chains, int expected) {
  if (kept.size() == all.size()) return;
  std::unordered_set<std::string_view> kept_names;
  for (const Variable& variable : kept) kept_names.insert(variable.name);
  std::vector<std::string> names;
  for (const Variable& variable : all) {
    if (is_watched(variable) && variable.shape.elements() > 0 &&
        !kept_names.contains(variable.name)) {
      names.push_back(variable.name);
    }
  }
  if (names.empty()) return;
  width_ = watched_.emplace(all, names).values_per_draw();
  most_batches_ = std::max<std::int64_t>(fewest_batches, most_numbers / chains / width_ / 2 * 2);
  chains_.resize(chains);
  for (Batches& batches : chains_) {
    batches.size = std::max<std::int64_t>(1, (expected + most_batches_ - 1) / most_batches_);
    batches.means.reserve((expected + batches.size - 1) / batches.size * width_);
    batches.squares.resize(width_);
    batches.draw.resize(width_);
  }
}

void LeftOutDraws::put(int chain, std::span<const double> values) {
  if (!watched_) return;
  Batches& batches = chains_[chain];
  watched_->pick(values, batches.draw);
  if (batches.draws == batches.size * most_batches_) join_pairs(batches);
  const std::int64_t earlier = batches.draws++ % batches.size;
  if (earlier == 0) {
    batches.means.insert(batches.means.end(), batches.draw.begin(), batches.draw.end());
    return;
  }
  const std::span<double> means = std::span(batches.means).last(width_);
  for (std::size_t i = 0; i < width_; ++i) {
    const double offset = batches.draw[i] - means[i];
    means[i] += offset / static_cast<double>(earlier + 1);
    batches.squares[i] += offset * (batches.draw[i] - means[i]);
  }
}

void LeftOutDraws::join_pairs(Batches& batches) const {
  const std::size_t pairs = batches.draws / batches.size / 2;
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    for (std::size_t i = 0; i < width_; ++i) {
      const double first = batches.means[2 * pair * width_ + i];
      const double gap = batches.means[(2 * pair + 1) * width_ + i] - first;
      batches.means[pair * width_ + i] = first + gap / 2;
      batches.squares[i] += gap * gap * static_cast<double>(batches.size) / 2;
    }
  }
  batches.means.resize(pairs * width_);
  batches.size *= 2;
}

std::vector<std::string> LeftOutDraws::warnings(std::span<const int> chains,
                                                std::int64_t length) && {
  if (!watched_) return {};
  std::int64_t size = 1;
  for (const int chain : chains) size = std::max(size, chains_[chain].size);
  for (const int chain : chains) {
    while (chains_[chain].size < size) join_pairs(chains_[chain]);
  }
  const std::size_t count = length / size;
  if (count == 0) return {};

  ElementAnalyzer analyzer(chains.size(), count);
  std::vector<double> series;
  Summary summary;
  std::size_t element = 0;
  for (const Variable& variable : watched_->variables()) {
    VariableSummary& site = summary.variables.emplace_back(VariableSummary{variable});
    for (; std::ssize(site.elements) < variable.shape.elements(); ++element) {
      series.clear();
      double within = 0;
      for (const int chain : chains) {
        const Batches& batches = chains_[chain];
        for (std::size_t k = 0; k < count; ++k)
          series.push_back(batches.means[k * width_ + element]);
        within += batches.squares[element] / static_cast<double>(batches.draws * chains.size());
      }
      site.elements.push_back(of_draws(analyzer.summarize(series, {}), within));
    }
  }
  return left_out_warnings(summary, std::ssize(chains));
}

}  // namespace tracery::detail::inline fit
