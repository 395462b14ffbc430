// E-BFMI of a chain whose energies are not all kept.
#pragma once

#include <cstdint>
#include <optional>

namespace tracery::mcmc {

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

}  // namespace tracery::mcmc
