#include "checkpoint/same_model.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/origin.h"
#include "fit/draws.h"

namespace tracery::detail::inline io {
namespace {

struct Tolerance {
  double absolute;
  double relative;

  // False for NaN.
  bool allows(double saved, double now) const {
    return saved == now || std::abs(saved - now) <= absolute + relative * std::abs(saved);
  }
};

// Sums in another order, and another processor's exp and log.
constexpr Tolerance rounding{1e-7, 1e-10};
// An ODE's steps, or a formula that cancelled. Densities this close give the same posterior.
constexpr Tolerance approximation{5e-3, 1e-8};
// For the values of sites, which do not steer a chain.
constexpr Tolerance rough{1e-4, 1e-4};

constexpr std::size_t probes_per_chain = 8;

std::vector<double> values_at(const Target& target, std::span<const double> position) {
  std::vector<double> values(values_per_draw(target.variables()));
  target.evaluator()->constrain(position, values);
  return values;
}

struct Digest {
  double sum = 0;
  double magnitude = 0;  // of its terms
};

Digest digest_of(const std::vector<double>& values) {
  Digest digest;
  double fraction = 0;
  for (const double value : values) {
    const double term = std::isfinite(value) ? (1 + fraction) * std::asinh(value) : 0;
    digest.sum += term;
    digest.magnitude += std::abs(term);
    fraction = std::fmod(fraction + std::numbers::phi, 1.0);
  }
  return digest;
}

bool has_same_values(const Target& target, const FirstPoint& first) {
  const std::vector<double> values = values_at(target, first.position);
  if (first.digest) {
    const auto [sum, magnitude] = digest_of(values);
    return std::abs(sum - *first.digest) <= 1e-8 * (1 + magnitude);
  }
  // What wrote version 1 lost some values to NaN or to overflow.
  return std::ranges::equal(first.values, values, [](double saved, double now) {
    return !std::isfinite(saved) || rough.allows(saved, now);
  });
}

struct Probe {
  std::span<const double> position;
  double log_density;
};

// Late points, since a density matters, and is accurate, where the posterior is.
std::vector<Probe> probes_of(const std::vector<mcmc::ChainLog>& logs, std::size_t dimension) {
  std::vector<Probe> probes;
  for (const mcmc::ChainLog& log : logs) {
    if (log.position.empty()) continue;
    probes.push_back({log.position, log.log_density});
    const std::span<const double> positions =
        log.tuning ? log.draw_positions : log.warmup_positions;
    const std::size_t count = log.tuning ? log.draws.size() : log.warmup.size();
    for (std::size_t i = count / 2; i < count; i += 1 + count / 2 / probes_per_chain) {
      if (!log.tuning && log.warmup[i].is_changed) continue;
      probes.push_back({positions.subspan(i * dimension, dimension),
                        log.tuning ? log.draws[i].lp : log.warmup[i].made.stats.lp});
    }
  }
  return probes;
}

}  // namespace

double digest_at(const Target& target, std::span<const double> position) {
  return digest_of(values_at(target, position)).sum;
}

// Other data change the density nearly everywhere, and rounding changes it much at only a few
// points, as next to a bound. So most of the probes must agree, and all must be possible.
void check_same_model(const Target& target, const FirstPoint& first,
                      const std::vector<mcmc::ChainLog>& logs) {
  const Tolerance tolerance = first.digest ? rounding : approximation;
  std::vector<Probe> probes = probes_of(logs, target.dimension());
  probes.push_back({first.position, first.log_density});
  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  std::size_t differing = 0;
  for (const auto& [position, saved] : probes) {
    std::vector<double> gradient(position.size());
    const double now = evaluator->log_density(position, gradient);
    if (tolerance.allows(saved, now)) continue;
    if (std::isfinite(now) && 2 * ++differing <= probes.size()) continue;
    throw Error(text("it is of another model or other data: a log density of ", saved,
                     " has changed by ", now - saved));
  }
  if (!has_same_values(target, first)) {
    throw Error("it is of another model or other data: the values of the sites differ");
  }
}

}  // namespace tracery::detail::inline io
