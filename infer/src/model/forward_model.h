// A model, staged once, as a function from a seed and one draw of a fit to its trace.
#pragma once

#include <tracery/handlers/trace.h>
#include <tracery/infer/fit.h>

#include <optional>
#include <unordered_set>

#include "core/src/program.h"

namespace tracery::detail {

enum class Observations {
  redrawn,
  kept,
  scored,  // kept, with the steps past their end masked
};

struct ForwardPlan {
  const char* caller = "";  // for messages
  Shape layout{};           // [chain, draw]
  std::uint64_t seed = 0;
  Observations observations = Observations::redrawn;
  const Fit* fit = nullptr;
  std::span<const std::string> redraw{};
};

class ForwardModel {
 public:
  ForwardModel(const std::function<void()>& model, const ForwardPlan& plan);

  // Whether all of a site's value comes from the fit.
  bool is_fitted(const std::string& name) const { return fitted_.contains(name); }

  // Compiles what `report` makes of a trace, and stacks it for every draw.
  Values collect(const std::function<Values(const Trace&)>& report) const;

 private:
  void check_use_of_fit(const Trace& sites) const;
  Trace trace_at(Arrays arguments) const;
  Array has_valid_sites(const Trace& sites) const;
  std::vector<NewArray> allocate(std::span<const Variable> results) const;
  [[noreturn]] void explain_invalid(std::int64_t chain, std::int64_t draw) const;

  ForwardPlan plan_;
  Leaves sources_;  // the fit's arrays that the model reads
  std::unordered_set<std::string> fitted_;
  Closure closure_;  // from the seed, chain, draw and a row of each source to the trace's leaves
  tree::TreeDef def_;
};

// NAME for the latent half of a site with obs_mask, NAME_unobserved.
std::optional<std::string> imputed_site(const Site& site);

}  // namespace tracery::detail
