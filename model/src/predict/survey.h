// What a trial staging of a model shows, before a fit's draws are put into it.
#pragma once

#include <exception>

#include "groups/group_axes.h"
#include "predict/forward_plan.h"

namespace tracery::detail::inline model {

struct Survey {
  struct Latent {
    bool is_fitted = false;  // its draws are to come from the fit
    bool is_parent = false;  // the fit lacks it, and another site's distribution depends on it
    // Its axes from the first of these up to the second have independent members. Those before
    // them are the steps of loops, and those after them make up an event.
    int first_member_axis = 0;
    int first_event_axis = 0;
  };

  // Every latent is an input, of the shape that the model asks for. Throws no Error.
  Survey(const std::function<void()>& model, const ForwardPlan& plan, const Codings& codings);

  std::exception_ptr failure;
  std::vector<ColumnScope::Read> reads;  // also those before a failure
  std::map<std::string, Latent> latents;
  GroupAxes groups;
};

}  // namespace tracery::detail::inline model
