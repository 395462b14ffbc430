// Gives each latent of a model that is being staged a new input of the program.
#pragma once

#include <tracery/handlers/handler.h>

#include <unordered_map>

#include "enumerate/factor.h"
#include "model/staged_model.h"

namespace tracery::detail::inline model {

// A continuous latent's input is mapped onto its support. That happens within the step, since a
// support may depend on the carry; the log Jacobian leaves as the last intermediate.
class Unconstrainer final : public Handler {
 public:
  // With `scored`, each sample site's term of the log density is computed within its step too, and
  // follows the Jacobian. That takes the enumerated sites, as an earlier staging has found them.
  Unconstrainer(Stage& stage, const StagingOptions& options, bool scored, EnumeratedSites known)
      : stage_(stage), options_(options), scored_(scored), known_(known) {}

  void process(Site& site) override;
  void postprocess(Site& site) override;
  // Where the model has asked for another order than it ran in.
  void follow_order_of(const Trace& sites);

  std::vector<StagedModel::Latent> latents;
  std::set<std::string> angles;
  Leaves points;
  std::vector<EnumeratedSite> enumerated;  // without their states and scales
  Leaves states;
  bool needs_scores = false;

 private:
  void give_state(Site& site);
  void give_point(Site& site, const Constraint& support, const Shape& shape);
  Array members_of(const Site& site, Array point, int event_rank) const;
  Array term_of(const Site& site) const;

  Stage& stage_;
  const StagingOptions& options_;
  bool scored_;
  EnumeratedSites known_;
  // By name and shape: the two branches of a cond share the input of a name.
  std::unordered_map<std::string, Array> inputs_;
  std::unordered_map<std::string, Array> step_points_;
  std::unordered_map<std::string, Array> subsamples_;
};

}  // namespace tracery::detail::inline model
