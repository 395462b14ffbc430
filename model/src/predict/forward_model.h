// A model, staged once, as a function from a seed and one draw of a fit to its trace.
#pragma once

#include <tracery/fit/fit.h>
#include <tracery/handlers/trace.h>

#include <optional>
#include <unordered_set>

#include "core/program.h"
#include "groups/group_match.h"

namespace tracery::detail::inline model {

class ForwardModel {
 public:
  // The first arguments of the program.
  enum Counter : std::size_t { seed_counter, chain_counter, draw_counter, counters };

  // An argument after the counters.
  struct Latent {
    std::string site;
    std::optional<std::string> source;  // in the fit; zeros stand in for one that it lacks
    Type type;
  };

  // Takes a trace, and a value that says whether its distributions have valid parameters.
  using Report = std::function<Leaves(const Trace&, const Array& is_valid)>;

  ForwardModel(const std::function<void()>& model, const ForwardPlan& plan);

  const char* caller() const { return caller_; }
  const std::uint64_t& seed() const { return seed_; }
  // Whether all of a site's value comes from the fit.
  bool is_fitted(const std::string& name) const { return fitted_.contains(name); }

  // A site's value for the groups of the model's own table, with their labels.
  std::pair<Variable, Array> result_of(const Site& site) const;

  // The program from the counters and latents to what `report` makes of their trace.
  Closure stage(const Report& report) const;
  // Throws MissingLatent if such a program reads a stand-in.
  void check_latents(const Closure& program) const;

  // Each latent's draws, in the type that the program takes. A stand-in has just one.
  Leaves latents(const DrawBlock& block) const;
  // The arguments for one draw, counted through the block's chains.
  Leaves arguments(const DrawBlock& block, std::int64_t row) const;
  Leaves arguments(const Array& seed, const Values& draw) const;
  [[noreturn]] void explain_invalid(const DrawBlock& block, std::int64_t row) const;

 private:
  Flags stand_ins(const Program& program) const;
  Array has_valid_sites(const Trace& sites, Stage& stage, Arrays inputs);
  std::pair<Trace, Array> trace_at(Arrays arguments) const;

  const char* caller_;
  std::uint64_t seed_;
  std::optional<GroupMatch> groups_;  // if there is a fit
  std::vector<Latent> latents_;
  std::unordered_set<std::string> fitted_;
  std::unordered_set<std::string> checked_;  // the sites whose parameters must be valid
  Closure closure_;                          // to the trace's leaves, and whether they are
  tree::TreeDef def_;
};

}  // namespace tracery::detail::inline model
