// The search for a mode, which also says whether the point that it ends at is one.
#pragma once

#include <tracery/infer/optimize.h>

#include "optimize/widths.h"

namespace tracery::detail::inline infer {

struct Mode {
  enum class Verdict {
    found,
    unfinished,   // out of iterations, or stopped
    unbounded,    // the density rises without end
    runs_off,     // it rises towards a limit, as a latent goes to infinity
    unconfirmed,  // it halted at kinks or walls along which it might climb further
  };

  Iterate at;
  Widths widths;
  Verdict verdict = Verdict::unfinished;
  bool has_kinks = false;
  bool is_on_edge = false;  // of a support, or against a wall
  std::string runaway{};    // the latent that runs off
  std::vector<double> losses{};
};

Mode search_mode(const Target& target, Evaluator& evaluator, std::span<const double> start,
                 const OptimizeOptions& options);

// Why it is not known to be a mode, and the way out.
std::string doubt_about(const Mode& mode);

}  // namespace tracery::detail::inline infer
