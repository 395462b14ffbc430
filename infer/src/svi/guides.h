// One draw from a guide, staged: its estimate of the ELBO, and the model's trace at it.
#pragma once

#include <tracery/infer/svi.h>

#include "model/staged_model.h"
#include "svi/inputs.h"

namespace tracery::detail::inline infer {

struct GuideDraw {
  StagedModel model;
  Leaves coordinates;  // of the latents that `model` has
  Array elbo;          // without analytic terms, the draw's log importance weight
};

GuideDraw draw_from_auto_guide(const std::function<void()>& model, const SviOptions& options,
                               SviInputs& inputs);
GuideDraw draw_from_guide(const std::function<void()>& model, const std::function<void()>& guide,
                          bool analytic_kl, SviInputs& inputs);

// An automatic guide's own parameters, from those that were optimised, which it replaces.
void describe_auto_guide(AutoGuide guide, Values& params);

// The model, with its params and subsamples from the inputs.
StagedModel stage_for_svi(const std::function<void()>& model, SviInputs& inputs, bool jacobians);

}  // namespace tracery::detail::inline infer
