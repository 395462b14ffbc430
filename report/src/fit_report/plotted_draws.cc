#include "fit_report/plotted_draws.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tracery::detail::inline report {
namespace {

enum Code : std::uint16_t { highest = 65532, minus_infinity, plus_infinity, not_a_number };

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

// Of all chains, one after another. Empty if the fit does not have it.
std::vector<double> statistic(const Fit& fit, const char* name) {
  const Values all = fit.statistics();
  return all.contains(name) ? all[name].to_vector() : std::vector<double>();
}

std::vector<std::int64_t> divergent_draws(const Fit& fit) {
  const std::vector<double> diverging = statistic(fit, "diverging");
  std::vector<std::int64_t> found;
  for (std::int64_t i = 0; i < std::ssize(diverging); ++i) {
    if (diverging[i] != 0) found.push_back(i);
  }
  return found;
}

// The variables take turns, and each gives its elements from the lowest bulk ESS up.
std::vector<std::int64_t> choose_elements(const Summary& summary, std::int64_t most) {
  std::vector<std::pair<std::int64_t, std::int64_t>> turns;  // and rows
  for (const VariableSummary& variable : summary.variables) {
    std::vector<std::int64_t> order(variable.elements.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::int64_t i) {
      const double ess = variable.elements[i].ess_bulk;
      return std::pair{std::isnan(ess) ? HUGE_VAL : ess, i};
    });
    const std::int64_t first = std::ssize(turns);
    for (std::int64_t i = 0; i < std::ssize(order); ++i) turns.emplace_back(i, first + order[i]);
  }
  std::ranges::sort(turns);
  turns.resize(std::min(most, std::ssize(turns)));
  std::vector<std::int64_t> rows;
  rows.reserve(turns.size());
  for (const auto& [turn, row] : turns) rows.push_back(row);
  std::ranges::sort(rows);
  return rows;
}

template <class T>
void append(std::vector<std::byte>& bytes, const std::vector<T>& numbers) {
  const auto raw = std::as_bytes(std::span(numbers));
  bytes.insert(bytes.end(), raw.begin(), raw.end());
}

}  // namespace

std::vector<std::int64_t> evenly_spaced(std::int64_t count, std::int64_t most) {
  std::vector<std::int64_t> chosen(std::min(count, most));
  for (std::int64_t i = 0; i < std::ssize(chosen); ++i) chosen[i] = i * count / std::ssize(chosen);
  return chosen;
}

PlotPlan plan_plots(const Fit& fit, const Summary& summary, const PlotLimits& limits) {
  const std::int64_t length = fit.draws_per_chain();
  const std::int64_t chains = std::ssize(fit.chains());
  std::int64_t elements = 0;
  for (const VariableSummary& variable : summary.variables) elements += variable.elements.size();
  const std::vector<std::int64_t> divergent = divergent_draws(fit);
  const std::vector<std::int64_t> marked = evenly_spaced(std::ssize(divergent), limits.divergent);

  const std::int64_t affordable =
      (limits.values / std::max<std::int64_t>(elements, 1) - std::ssize(marked)) / chains;
  PlotPlan plan{.divergent = std::ssize(divergent)};
  plan.stride =
      divide_up(length, std::clamp(affordable, limits.least_per_chain, limits.most_per_chain));
  plan.per_chain = divide_up(length, plan.stride);
  for (std::int64_t chain = 0; chain < chains; ++chain) {
    for (std::int64_t i = 0; i < length; i += plan.stride) plan.draws.push_back(chain * length + i);
  }
  for (const std::int64_t i : marked) plan.draws.push_back(divergent[i]);
  plan.elements = choose_elements(summary, limits.values / std::ssize(plan.draws));
  return plan;
}

void append_series(std::vector<std::byte>& bytes, std::span<const double> values) {
  std::vector<double> finite(values.begin(), values.end());
  std::erase_if(finite, [](double value) { return !std::isfinite(value); });
  if (finite.empty()) finite.push_back(0);
  const auto quartile = [&](std::size_t which) {
    const auto at = finite.begin() + (finite.size() - 1) * which / 4;
    std::ranges::nth_element(finite, at);
    return *at;
  };
  const auto [least, most] = std::ranges::minmax(finite);
  const double centre = quartile(2);
  // In halves, so that no difference overflows.
  double spread = quartile(3) / 2 - quartile(1) / 2;
  if (spread == 0) spread = most / 2 - least / 2;
  spread = std::max({spread, (most / 2 - least / 2) * 1e-100, std::numeric_limits<double>::min()});
  append(bytes, std::vector{centre, spread, least, most});

  const auto squashed = [&](double value) {
    return std::asinh((value / 2 - centre / 2) / spread * 2);
  };
  const double low = squashed(least);
  const double range = squashed(most) - low;
  const double scale = range > 0 ? static_cast<double>(highest) / range : 0;
  std::vector<std::uint16_t> codes;
  codes.reserve(values.size());
  for (const double value : values) {
    if (std::isfinite(value)) {
      codes.push_back(static_cast<std::uint16_t>(std::lrint((squashed(value) - low) * scale)));
    } else {
      codes.push_back(std::isnan(value) ? not_a_number
                      : value < 0       ? minus_infinity
                                        : plus_infinity);
    }
  }
  append(bytes, codes);
}

std::vector<std::vector<std::byte>> draw_blocks(const Fit& fit, const PlotPlan& plan) {
  std::vector<std::vector<std::byte>> blocks;
  std::vector<double> values(plan.draws.size());
  std::size_t next = 0;
  std::int64_t first = 0;
  for (const Variable& variable : fit.variables()) {
    const Array draws = fit[variable.name];
    const std::int64_t size = variable.shape.elements();
    for (; next < plan.elements.size() && plan.elements[next] < first + size; ++next) {
      const auto gather = [&](auto all) {
        for (std::size_t i = 0; i < values.size(); ++i) {
          values[i] = static_cast<double>(all[plan.draws[i] * size + plan.elements[next] - first]);
        }
      };
      draws.dtype() == DType::f64 ? gather(draws.reals()) : gather(draws.integers());
      if (next % series_per_block == 0) blocks.emplace_back();
      append_series(blocks.back(), values);
    }
    first += size;
  }
  return blocks;
}

std::vector<std::byte> energy_block(const Fit& fit, const PlotPlan& plan) {
  std::vector<double> levels;
  std::vector<double> changes;
  const std::vector<double> energies = statistic(fit, "energy");
  for (std::size_t first = 0; first < energies.size(); first += fit.draws_per_chain()) {
    const auto chain = std::span(energies).subspan(first, fit.draws_per_chain());
    const double mean = std::reduce(chain.begin(), chain.end()) / static_cast<double>(chain.size());
    for (std::size_t i = 1; i < chain.size(); i += plan.stride) {
      levels.push_back(chain[i] - mean);
      changes.push_back(chain[i] - chain[i - 1]);
    }
  }
  std::vector<std::byte> bytes;
  append_series(bytes, levels);
  append_series(bytes, changes);
  return bytes;
}

Fit thinned(const Fit& fit, std::int64_t most) {
  const std::int64_t total = std::ssize(fit.chains()) * fit.draws_per_chain();
  const Array rows = array(evenly_spaced(total, most));
  std::vector<Array> draws;
  for (const Variable& variable : fit.variables()) {
    const Array chosen = reshape(fit[variable.name], Shape{total} + variable.shape)[rows];
    draws.push_back(reshape(chosen, Shape{1} + chosen.shape()));
  }
  return {fit.variables(), std::move(draws), {ChainRecord()}};
}

}  // namespace tracery::detail::inline report
