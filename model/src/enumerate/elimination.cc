#include "model/enumeration.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "enumerate/elimination_step.h"
#include "enumerate/tabulate.h"

namespace tracery::detail::inline model {
namespace {

// The sites that the factors hold. Those whose elimination takes the smallest table come first.
std::vector<std::size_t> by_cost(const std::vector<Factor>& factors, EnumeratedSites sites) {
  std::map<std::size_t, std::set<std::size_t>> neighbours;
  for (const Factor& factor : factors) {
    for (const Slot& slot : factor.slots) {
      for (const Slot& other : factor.slots) neighbours[slot.site].insert(other.site);
    }
  }
  std::vector<double> costs(sites.size());
  std::vector<std::size_t> order;
  for (const auto& [site, others] : neighbours) {
    order.push_back(site);
    for (const std::size_t other : others) costs[site] += std::log(sites[other].states);
  }
  std::ranges::sort(order, {}, [&](std::size_t site) { return std::pair{costs[site], site}; });
  return order;
}

EliminationStep next_step(const std::vector<Factor>& factors, EnumeratedSites sites,
                          Combine combine) {
  const std::vector<std::size_t> candidates = by_cost(factors, sites);
  for (const auto remove : {eliminate_independent, eliminate_chain}) {
    for (const std::size_t site : candidates) {
      if (std::optional<EliminationStep> taken = remove(site, factors, sites, combine))
        return *taken;
    }
  }
  refuse_to_enumerate(candidates, sites,
                      "their elements depend on each other crosswise, as those of two plates do "
                      "that meet in one site. Plates must nest, and a chain must follow a scan");
}

struct Elimination {
  Elimination(const Enumeration& model, Combine combine) {
    for (Factor& factor : tabulate(model.terms, model.names, model.sites)) add(std::move(factor));
    // A site that nothing depends on still has its states to count.
    const std::vector<std::size_t> held = by_cost(open, model.sites);
    for (std::size_t site = 0; site < model.sites.size(); ++site) {
      const Array elements = arange(model.sites[site].shape.elements());
      if (elements.size() == 0 || std::ranges::count(held, site) > 0) continue;
      add({{{site, {elements.integers().begin(), elements.integers().end()}}},
           elements.size(),
           zeros({model.sites[site].states, 1})});
    }
    while (!open.empty()) {
      const EliminationStep& taken = steps.emplace_back(next_step(open, model.sites, combine));
      std::erase_if(open, [&](const Factor& factor) {
        return std::ranges::find_first_of(factor.slots, taken.sites, {}, &Slot::site) !=
               factor.slots.end();
      });
      for (Factor& factor : split_factor(taken.rest)) add(std::move(factor));
    }
  }

  void add(Factor factor) {
    if (!factor.slots.empty()) return open.push_back(std::move(factor));
    total += sum(factor.table) * (factor.rows / factor.table.size());
  }

  std::vector<Factor> open;
  std::vector<EliminationStep> steps;
  Array total = 0.0;
};

}  // namespace

Array Enumeration::log_total() const { return Elimination(*this, Combine::sum).total; }

Leaves Enumeration::states(const Array& key) const {
  const Elimination done(*this, key.has_value() ? Combine::sum : Combine::best);
  Leaves chosen;
  for (const EnumeratedSite& site : sites)
    chosen.push_back(zeros({site.shape.elements()}, DType::i64));
  for (std::size_t step = done.steps.size(); step-- > 0;) {
    done.steps[step].choose(chosen, key.has_value() ? rng::fold_in(key, step) : key);
  }
  for (std::size_t i = 0; i < sites.size(); ++i) {
    chosen[i] = reshape(chosen[i], sites[i].shape) + sites[i].lowest;
  }
  return chosen;
}

}  // namespace tracery::detail::inline model
