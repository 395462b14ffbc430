// A program with its data, staged once, as the sites of a model. Stan states a prior after the
// parameter's declaration, and a site needs it before, so the sites cannot be made as the program
// runs.
#pragma once

#include <tracery/handlers/site.h>

#include "run/interpreter.h"

namespace tracery::detail::inline stan {

struct PlannedSite {
  std::string name{};
  Location location{};
  std::shared_ptr<const Family> family{};  // none for a deterministic site
  // Among the plan's outputs: the family's parameters, and then the value unless it is a latent.
  std::size_t first_output = 0;
  std::optional<std::size_t> input{};  // of a latent
  InferHints hints{};
};

struct SitePlan {
  // A latent comes after those that its prior depends on.
  std::vector<PlannedSite> sites{};
  Closure closure{};  // from the latents, and then a key
  std::size_t latents = 0;
  bool takes_key = false;

  void make_sites() const;
};

// `globals` has the data and the transformed data.
SitePlan plan_sites(const Tree& tree, Bindings globals, const StanOptions& options);

// For each leaf of each variable of the block, with its slot. Errors point at the declaration.
void for_each_leaf(Interpreter& interpreter, const std::vector<Stmt>& block,
                   const std::function<void(const Domain&, int)>& act);

}  // namespace tracery::detail::inline stan
