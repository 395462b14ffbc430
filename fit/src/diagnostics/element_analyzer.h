// Everything that a summary says of one number, with buffers and tables kept between numbers.
#pragma once

#include <tracery/fit/summary.h>

#include <cstddef>
#include <span>
#include <vector>

#include "diagnostics/chain_moments.h"
#include "diagnostics/ranks.h"

namespace tracery::detail::inline fit {

// Takes draws as [chain, draw], in row-major order.
class ElementAnalyzer {
 public:
  ElementAnalyzer(std::size_t chains, std::size_t length);

  ElementSummary summarize(std::span<const double> draws, std::span<const double> probabilities);
  double split_rhat(std::span<const double> draws);

 private:
  bool load(std::span<const double> draws);
  void add_rank_diagnostics(Diagnostics& result);
  void add_moment_diagnostics(ElementSummary& result);
  double tail_ess();
  double ess_of(std::span<const double> series);

  std::size_t chains_;
  std::size_t length_;
  std::size_t half_;
  Ranks ranks_;
  ChainMoments halves_;

  // The half chains one after another, then the middle draws of odd chains.
  std::vector<double> draws_;
  // The same, less their mean, in units that keep fourth powers from overflow and underflow.
  std::vector<double> centred_;
  double unit_ = 1;
  double mean_ = 0;
  std::vector<double> series_;
};

}  // namespace tracery::detail::inline fit
