// Fits the normal factors that centre a model's effects, from draws and their gradients.
#pragma once

#include <span>
#include <vector>

#include "mcmc/geometry/changed_evaluator.h"
#include "mcmc/geometry/intercepts.h"

namespace tracery::mcmc {

// Each fit goes on from the one before. The layout must outlive it.
class CentringFit {
 public:
  explicit CentringFit(const EffectLayout& layout);

  // The draws are in the target's coordinates. It leaves the evaluator without any.
  Centring fit(std::span<const Point> draws, ChangedEvaluator& evaluator);

 private:
  double improve(std::span<const Point> draws, ChangedEvaluator& evaluator);

  const EffectLayout* layout_;
  Coordinates latest_;  // without intercepts
  InterceptSearch intercepts_;
};

}  // namespace tracery::mcmc
