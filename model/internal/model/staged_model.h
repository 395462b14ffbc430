// A model, staged once, as a function from unconstrained coordinates to its trace.
#pragma once

#include <tracery/fit/variable.h>
#include <tracery/handlers/trace.h>

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/program.h"

namespace tracery::detail::inline model {

struct EnumeratedSite;
struct Enumeration;
class GroupAxes;

struct StagingOptions {
  const char* method = "NUTS";     // for messages
  bool inside_stage = false;       // the model may use the symbolic arrays of an outer stage
  bool jacobians = true;           // are part of the log density
  bool params_are_latent = false;  // with coordinates, and without a density
  bool params_may_stay = false;    // at their initial values, since nothing is fitted
  bool whole_plates = false;       // a subsampled latent has coordinates for all members
  bool constrained = false;        // the coordinates are the latents' values
};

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

  // Takes a site's pointwise log density, and gives what counts in its place.
  using Reweigh = std::function<Array(const Site&, const Array&)>;

  explicit StagedModel(const std::function<void()>& model, const StagingOptions& options = {});
  StagedModel(const StagedModel& other);
  StagedModel& operator=(const StagedModel& other);
  ~StagedModel();

  // The continuous ones. Those that are discrete are summed out.
  const std::vector<Latent>& latents() const { return latents_; }
  std::vector<Type> coordinate_types() const;
  // Those on a circle, each of whose elements has two coordinates.
  const std::set<std::string>& angles() const { return angles_; }

  // Whether the site's value, or else its density, changes with the states that are summed out.
  bool value_needs_states(const Site& site) const { return hidden_values_.contains(site.name); }
  bool term_needs_states(const Site& site) const { return hidden_terms_.contains(site.name); }
  // Whether the model calls prng_key(), and whether the site's value depends on such a key.
  bool generates() const { return seeded_.program != nullptr; }
  bool is_generated(const Site& site) const { return generated_.contains(site.name); }
  // Whether a fit has draws of it.
  bool reports(const Site& site) const;
  // With the labels of the categories that its axes run over.
  Variable variable_of(const Site& site) const;

  // These take one array of coordinates for each latent, concrete or symbolic.

  // Without `states`, the enumerated sites have their lowest. Without an integer `seed`, the
  // generated sites are zeros.
  Trace trace_at(Arrays coordinates, Arrays states = {}, const Array& seed = {}) const;
  Array log_density_at(Arrays coordinates, const Reweigh& reweigh = {}) const;
  Enumeration enumeration_at(Arrays coordinates, const Reweigh& reweigh = {}) const;

 private:
  // Returns whether the sites need their terms computed within their steps.
  bool stage(const std::function<void()>& model);
  void find_generated(const Trace& sites, Stage& stage, Arrays inputs);
  void find_hidden(const Trace& sites, Stage& stage, Arrays inputs);
  Leaves unconstrained(Arrays coordinates) const;

  StagingOptions options_;
  bool scored_ = false;
  std::vector<Latent> latents_;
  std::set<std::string> angles_;
  std::vector<EnumeratedSite> enumerated_;
  std::set<std::string> hidden_values_;
  std::set<std::string> hidden_terms_;
  std::set<std::string> generated_;
  // From the latents' unconstrained values, the states and any seed, to the trace's leaves.
  Closure closure_;  // with zeros for what depends on the seed
  Closure seeded_;   // none unless the model generates
  tree::TreeDef def_;
  std::shared_ptr<const GroupAxes> groups_;
};

}  // namespace tracery::detail::inline model
