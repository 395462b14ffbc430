// Takes a step again as 2, 4, 8 or more shorter ones, where its energy error is too large
// (Bou-Rabee, Carpenter, Kleppe and Liu 2025). The fewest that are accurate enough are used.
#pragma once

#include <cmath>

#include "mcmc/trajectory/integrator.h"

namespace tracery::mcmc {

class StepRefiner {
 public:
  struct Outcome {
    int gradients = 0;
    // The way back would take as many parts. If not, the step must not be used.
    bool is_reversible = true;
  };

  StepRefiner(Evaluator& evaluator, std::size_t dimension)
      : evaluator_(evaluator), spare_(dimension), back_(dimension) {}

  // A point without a density ends the trajectory, since shorter steps would meet it too.
  static bool is_too_coarse(const PhasePoint& from, const PhasePoint& to) {
    const double error = std::abs(to.energy - from.energy);
    return error > tolerance && std::isfinite(error);
  }

  // Replaces the end of a step that is too coarse.
  Outcome refine(const Integrator& integrator, const PhasePoint& from, double step, PhasePoint& to);

 private:
  // A step that warm-up has tuned stays well below it, except where the posterior is stiffer.
  static constexpr double tolerance = 3;

  enum class Path { accurate, coarse, broken };

  Path follow(const Integrator& integrator, const PhasePoint& from, double step, int halvings,
              PhasePoint& to, int& gradients);

  Evaluator& evaluator_;
  PhasePoint spare_;
  PhasePoint back_;
};

}  // namespace tracery::mcmc
