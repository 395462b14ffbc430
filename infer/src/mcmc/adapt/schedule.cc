#include "mcmc/adapt/schedule.h"

#include <algorithm>

namespace tracery::mcmc {
namespace {

// A short warm-up has one window or none. Its closing part does not shrink with it, since the
// step size needs that long to settle on a new metric.
constexpr int short_opening_percent = 15;
constexpr int shortest_window = 10;
constexpr int short_closing = 20;

}  // namespace

Schedule::Schedule(int warmup, const Windows& windows) {
  const auto [opening, first_window, closing] = windows;
  if (first_window == 0) return;
  if (warmup < std::int64_t{opening} + first_window + closing) {
    windows_begin_ = warmup * short_opening_percent / 100;
    const int end = warmup - short_closing;
    if (end - windows_begin_ >= shortest_window) window_ends_.push_back(end);
    return;
  }
  windows_begin_ = opening;
  const std::int64_t last_end = warmup - closing;
  for (std::int64_t end = opening, length = first_window; end < last_end; length *= 2) {
    end += length;
    if (end + 2 * length > last_end) end = last_end;  // takes what is too short for the next
    window_ends_.push_back(end);
  }
}

bool Schedule::is_in_window(std::int64_t transition) const {
  return !window_ends_.empty() && transition >= windows_begin_ && transition < window_ends_.back();
}

bool Schedule::ends_window(std::int64_t transition) const {
  return std::ranges::binary_search(window_ends_, transition + 1);
}

}  // namespace tracery::mcmc
