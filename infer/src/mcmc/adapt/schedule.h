// Stan's plan for warm-up: the step size alone adapts at the start and at the end; between them
// the metric is estimated in windows that double in length.
#pragma once

#include <cstdint>
#include <vector>

#include "infer/hand_tuning.h"

namespace tracery::mcmc {

// Transitions count from 0.
class Schedule {
 public:
  explicit Schedule(int warmup, const Windows& windows = {});

  bool is_in_window(std::int64_t transition) const;
  bool ends_window(std::int64_t transition) const;

 private:
  std::int64_t windows_begin_ = 0;
  std::vector<std::int64_t> window_ends_;  // each one past the window's last transition
};

}  // namespace tracery::mcmc
