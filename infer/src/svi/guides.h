// One draw from a guide, staged: its estimate of the ELBO, and the model's trace at it.
#pragma once

#include <tracery/infer/svi.h>

#include "centred_target.h"
#include "model/staged_model.h"
#include "svi/inputs.h"

namespace tracery::detail::inline infer {

// With this for "auto_scale", an automatic guide has no spread to speak of.
inline constexpr double log_scale_of_a_point = -100;

struct GuideDraw {
  StagedModel model;
  Leaves coordinates;  // of the latents that `model` has
  Array elbo;          // without analytic terms, the draw's log importance weight
};

// The coordinates in which an automatic guide is normal.
class GuideCoordinates {
 public:
  // The model's own.
  GuideCoordinates() = default;
  // Those that centre its effects, if that gains, and if it has no params and no subsamples.
  GuideCoordinates(const std::function<void()>& model, const SviOptions& options);

  // Null for the model's own.
  const CentredTarget* centred() const { return centred_.get(); }

 private:
  std::unique_ptr<Target> target_;
  std::unique_ptr<CentredTarget> centred_;
};

GuideDraw draw_from_auto_guide(const std::function<void()>& model, const SviOptions& options,
                               const CentredTarget* centred, SviInputs& inputs);
GuideDraw draw_from_guide(const std::function<void()>& model, const std::function<void()>& guide,
                          bool analytic_kl, SviInputs& inputs);

// An automatic guide's own parameters, from those that were optimised, which it replaces.
void describe_auto_guide(AutoGuide guide, const CentredTarget* centred, Values& params);

// The model, with its params and subsamples from the inputs.
StagedModel stage_for_svi(const std::function<void()>& model, SviInputs& inputs, bool jacobians);

}  // namespace tracery::detail::inline infer
