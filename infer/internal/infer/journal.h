// What a run saves of its chains so that it can be resumed. io/ keeps it in a file.
#pragma once

#include <tracery/fit/fit.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/effects.h"

namespace tracery::mcmc {

struct Transition {
  DrawStats stats{};
  bool depth_limited = false;
  double worst_energy_error = 0;  // the largest rise, or infinity after a divergence
  // It diverged by a calm step onto a point without a density, and not because its steps were
  // unstable.
  bool met_gap = false;
};

// A direction that the metric stretches, and the variance along it.
struct Axis {
  std::vector<double> direction{};
  double variance = 1;
};

// The most directions that a metric may have.
inline constexpr std::size_t max_rank = 256;

// Takes `weight` times one coordinate off another.
struct Shear {
  std::uint32_t moved = 0;
  std::uint32_t by = 0;
  double weight = 0;
};

// The coordinates that a chain moves in. The shears, from the last to the first, lead to the
// standardised ones, and the centring from there to the target's.
struct Coordinates {
  detail::Centring centring{};  // without elements if the effects are as they are written
  std::vector<Shear> shears{};

  bool are_changed() const { return centring.elements() > 0 || !shears.empty(); }
};

// The most times that a step is halved.
inline constexpr int most_halvings = 8;

// For the E-BFMI of a chain whose energies are not all kept.
struct EnergyTotals {
  std::int64_t count = 0;
  double last = 0;
  double mean = 0;
  double squares = 0;          // about the mean
  double squared_changes = 0;  // from one transition to the next

  void add(double energy) {
    if (count++ > 0) squared_changes += (energy - last) * (energy - last);
    last = energy;
    const double offset = energy - mean;
    mean += offset / static_cast<double>(count);
    squares += offset * (energy - mean);
  }

  std::optional<double> bfmi() const {
    return squares > 0 ? std::optional(squared_changes / squares) : std::nullopt;
  }
};

// Whether a saved number and one computed now are of the same model, for all that another
// processor or release may sum in another order.
inline bool equal_but_for_rounding(double a, double b) {
  constexpr double relative = 1e-11;
  constexpr double least_scale = 100;  // for a small sum of large terms
  if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= relative * std::max(std::abs(a), least_scale);
}

struct WarmupStep {
  Transition made{};
  std::uint64_t random_words = 0;  // used by its end
  bool is_changed = false;         // its position is in coordinates other than the target's
};

// What warm-up settled on, to the last bit.
struct Tuning {
  double step_size = 0;
  std::vector<double> variances{};
  std::vector<Axis> axes{};
  Coordinates coordinates{};
  bool two_stage = false;
  int trajectories = 1;  // in a transition
};

// What a chain has done since its last save or, when it is read back, since its start. Positions
// are unconstrained, one after another.
struct ChainLog {
  // Until warm-up ends. The tuning then takes the place of these.
  std::int64_t warmup_begin = 0;  // the transitions before them
  std::vector<WarmupStep> warmup{};
  std::vector<double> warmup_positions{};

  std::optional<Tuning> tuning{};
  std::vector<DrawStats> draws{};  // the kept ones
  std::vector<double> draw_positions{};

  // Where the chain stands.
  std::vector<double> position{};
  std::vector<double> changed_position{};  // in the chain's coordinates, if those are changed
  double log_density = 0;
  std::uint64_t random_words = 0;
  ChainRecord totals{};     // the counts and times alone
  EnergyTotals energies{};  // if it is thinned
};

class Journal {
 public:
  virtual ~Journal() = default;

  // Returns what is saved of each chain, checked against the target and the options. The target has
  // that density at `start`.
  virtual std::vector<ChainLog> open(std::span<const double> start, double log_density) = 0;
  // Chains may call it at the same time.
  virtual void save(int chain, const ChainLog& news) = 0;
  virtual double interval_seconds() const = 0;
};

}  // namespace tracery::mcmc
