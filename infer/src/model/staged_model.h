// A model, staged once, as a function from unconstrained coordinates to its trace.
#pragma once

#include <tracery/handlers/trace.h>

#include "core/src/program.h"

namespace tracery::detail {

class StagedModel {
 public:
  // The coordinates of one latent site.
  struct Latent {
    std::string name;
    Shape shape;      // unconstrained, with an axis for each loop around it
    int event_rank;   // of that shape
    Array imputed{};  // the flat positions of the events that have coordinates; no value for all

    Type coordinates() const;
  };

  // Whether the model may use the symbolic arrays of an outer stage.
  enum class Captures { concrete, any };

  explicit StagedModel(const std::function<void()>& model, Captures captures = Captures::concrete);

  const std::vector<Latent>& latents() const { return latents_; }
  std::vector<Type> coordinate_types() const;

  // These take one array of coordinates for each latent, concrete or symbolic.
  Trace trace_at(Arrays coordinates) const;
  Array log_density_at(Arrays coordinates) const;

 private:
  Leaves unconstrained(Arrays coordinates) const;

  std::vector<Latent> latents_;
  Closure closure_;  // from the latents' unconstrained values to the trace's leaves
  tree::TreeDef def_;
};

}  // namespace tracery::detail
