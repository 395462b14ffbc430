// What a run saves of its chains so that it can be resumed. io/ keeps it in a file.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "infer/src/mcmc/run/energy_totals.h"
#include "infer/src/mcmc/trajectory/tree_builder.h"

namespace tracery::mcmc {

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
};

// What warm-up settled on, to the last bit.
struct Tuning {
  double step_size = 0;
  bool overshoots = false;
  std::vector<double> variances{};
  std::vector<Axis> axes{};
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
  double log_density = 0;
  std::uint64_t random_words = 0;
  ChainRecord totals{};     // the counts and times alone
  EnergyTotals energies{};  // if it is thinned
};

class Journal {
 public:
  virtual ~Journal() = default;

  // Returns what is saved of each chain, checked against the target and the options. The target is
  // known to have a density at `start`.
  virtual std::vector<ChainLog> open(const Point& start) = 0;
  // Chains may call it at the same time.
  virtual void save(int chain, const ChainLog& news) = 0;
  virtual double interval_seconds() const = 0;
};

}  // namespace tracery::mcmc
