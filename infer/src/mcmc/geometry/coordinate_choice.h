// Decides, at the ends of warm-up's windows, which coordinates the chain goes on in. A change is
// kept if the window's draws, taken to the new coordinates, promise more than it costs.
#pragma once

#include <optional>

#include "mcmc/adapt/fisher_window.h"
#include "mcmc/chain.h"
#include "mcmc/geometry/centring_fit.h"
#include "mcmc/geometry/sparse_fit.h"

namespace tracery::mcmc {

class CoordinateChoice {
 public:
  // The draws that a fit of the centring takes.
  static constexpr std::size_t draws_for_centring = 48;

  CoordinateChoice(double gradient_cost, bool may_shear)
      : own_cost_(gradient_cost), may_shear_(may_shear) {}

  void count(const Transition& made);
  // Returns whether they changed. If so, the chain's point and the window are in the new ones.
  bool reconsider(std::size_t windows_left, FisherWindow& window, Chain& chain,
                  ChangedEvaluator& evaluator);
  // What the coordinates add to Target::gradient_cost.
  static double added_cost(const Coordinates& coordinates, const Effects* effects);

 private:
  Centring choose_centring(std::vector<Point>& draws, ChangedEvaluator& evaluator);
  std::vector<Shear> choose_shears(std::vector<Point>& draws, const Coordinates& centred,
                                   ChangedEvaluator& evaluator);
  double price(std::size_t dimension, double cost_before, double cost_added) const;

  double own_cost_;
  bool may_shear_;
  double gradients_ = 0;    // of the transitions so far
  double usual_steps_ = 0;  // of the latest
  std::optional<CentringFit> centring_fit_;
  std::optional<SparsePattern> pattern_;
};

}  // namespace tracery::mcmc
