// What Stan's users may set about a chain's warm-up, beyond NutsOptions.
#pragma once

#include <tracery/core/array.h>
#include <tracery/fit/fit.h>

#include <functional>
#include <optional>
#include <span>

namespace tracery::mcmc {

// The parts of Stan's warm-up, in transitions.
struct Windows {
  int opening = 75;
  int first = 25;  // with 0 there are none, and the metric stays as it is
  int closing = 50;

  friend bool operator==(const Windows&, const Windows&) = default;
};

// Those of dual averaging, as Hoffman and Gelman (2014) have them.
struct AveragingConstants {
  double damping = 10;       // t0
  double shrinkage = 0.05;   // gamma
  double forgetting = 0.75;  // kappa
};

// A checkpoint does not record it, and other ranks do not get it.
struct HandTuning {
  // What warm-up starts from. The inverse metric is a diagonal, or a whole matrix.
  std::optional<double> step_size{};
  Array inverse_metric{};

  // These are for Adapt::stan.
  bool adapts = true;  // or else warm-up only moves the chain
  Windows windows{};
  AveragingConstants averaging{};

  // Takes the transitions of warm-up, thinned, as Sink::draw takes the later ones.
  std::function<void(const DrawStats& stats, std::span<const double> values)> warmup_draw{};
};

}  // namespace tracery::mcmc
