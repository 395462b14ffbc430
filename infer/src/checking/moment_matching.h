// Moves a fit's draws by affine maps, until importance sampling can take them to a posterior that
// lacks one observation.
#pragma once

#include <tracery/fit/fit.h>

#include <functional>

#include "compiler/executable.h"
#include "model/staged_model.h"

namespace tracery::detail::inline infer {

class MomentMatcher {
 public:
  struct Term {
    double elpd;
    double pareto_k;
  };

  MomentMatcher(const std::function<void()>& model, const Fit& fit,
                const std::vector<std::string>& sites);

  // `observation` counts through the elements of those sites. Its k is infinite if there is no
  // estimate.
  Term operator()(std::int64_t observation, double good_k) const;

 private:
  struct Densities {
    Array joint;
    Array likelihood;  // of the observation
  };
  Densities densities_at(const Array& positions, std::int64_t observation) const;

  StagedModel model_;
  Array positions_;  // [draw, coordinate]
  Executable densities_;
};

}  // namespace tracery::detail::inline infer
