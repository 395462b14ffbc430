#include "effects/nesting.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <unordered_map>

namespace tracery::detail::inline model {
namespace {

constexpr std::size_t most_lookups = 12;  // in one sum, since each pair takes a pass over the rows

// table[indices], which may be scaled by one number.
struct Lookup {
  ValueId table;
  std::optional<ValueId> scale;
  Array indices;
};

class NestingSearch {
 public:
  NestingSearch(const Graph& graph, Arrays captures, std::vector<Effect>& effects) : graph_(graph) {
    const std::span<const ValueId> ids = std::span(graph.program.inputs).last(captures.size());
    for (std::size_t k = 0; k < captures.size(); ++k) data_[ids[k]] = captures[k];
    for (Effect& effect : effects) {
      const ValueId latent = graph.program.inputs[effect.latent];
      if (effect.scan || effect.is_series || effect.axis || effect.has_loc()) continue;
      effects_[latent] = &effect;
      if (!effect.is_centred) effects_[effect.links.back().equation->results[0]] = &effect;
    }
  }

  void search(const Equation& sum) const {
    if (sum.op != Op::add || is_partial_sum(sum.results[0])) return;
    std::vector<Lookup> lookups;
    std::vector<Parent> numbers;
    for (std::vector<ValueId> terms = sum.operands; !terms.empty();) {
      const ValueId term = terms.back();
      terms.pop_back();
      if (graph_.varies[term] && graph_.shape(term).elements() == 1) {
        numbers.push_back({term});
      } else if (is_partial_sum(term)) {
        std::ranges::copy(graph_.makers[term]->operands, std::back_inserter(terms));
      } else if (const auto lookup = lookup_of(term); lookup && lookups.size() < most_lookups) {
        lookups.push_back(*lookup);
      }
    }

    std::vector<std::pair<Effect*, std::vector<Parent>>> found;
    for (const Lookup& child : lookups) {
      if (Effect* effect = effect_of(child)) found.emplace_back(effect, parents_of(child, lookups));
    }
    // Without nesting, an intercept is better parted from the effects' mean.
    if (std::ranges::all_of(found, [](const auto& one) { return one.second.empty(); })) return;
    for (const auto& [effect, parents] : found) effect->parents = joined(parents, numbers);
  }

 private:
  bool is_partial_sum(ValueId id) const {
    const std::optional<Graph::Use> use = graph_.only_use(id);
    return graph_.makers[id] != nullptr && graph_.makers[id]->op == Op::add && use &&
           use->equation->op == Op::add;
  }

  std::optional<Lookup> lookup_of(ValueId id) const {
    const Equation* maker = graph_.makers[id];
    std::optional<ValueId> scale;
    if (maker != nullptr && maker->op == Op::multiply) {
      const std::size_t k = graph_.shape(maker->operands[0]).elements() == 1 ? 0 : 1;
      scale = maker->operands[k];
      if (graph_.shape(*scale).elements() != 1) return std::nullopt;
      maker = graph_.makers[maker->operands[1 - k]];
    }
    if (maker == nullptr || maker->op != Op::gather || !data_.contains(maker->operands[1]) ||
        !graph_.varies[maker->operands[0]] || graph_.shape(maker->operands[0]).rank() != 1)
      return std::nullopt;
    return Lookup{maker->operands[0], scale, data_.at(maker->operands[1])};
  }

  // The one whose values, as the data see them, it looks up.
  Effect* effect_of(const Lookup& lookup) const {
    const auto found = effects_.find(lookup.table);
    if (found == effects_.end()) return nullptr;
    Effect& effect = *found->second;
    const ValueId latent = graph_.program.inputs[effect.latent];
    const bool is_scaled_here = !effect.is_centred && lookup.table == latent;
    const bool fits = is_scaled_here ? effect.links.back().side == lookup.scale : !lookup.scale;
    return fits && graph_.shape(latent).rank() == 1 ? &effect : nullptr;
  }

  std::vector<Parent> parents_of(const Lookup& child, const std::vector<Lookup>& lookups) const {
    const std::int64_t size = graph_.shape(child.table)[0];
    std::vector<Parent> parents;
    for (const Lookup& other : lookups) {
      if (graph_.shape(other.table)[0] >= size || other.indices.shape() != child.indices.shape())
        continue;
      std::vector<std::int64_t> entries(size);
      const std::span<const std::int64_t> own = child.indices.integers();
      const std::span<const std::int64_t> theirs = other.indices.integers();
      for (std::size_t row = 0; row < own.size(); ++row) entries[own[row]] = theirs[row];
      if (std::ranges::equal(own, theirs, {}, [&](std::int64_t k) { return entries[k]; }))
        parents.push_back({other.table, other.scale, array(entries)});
    }
    return parents;
  }

  const Graph& graph_;
  std::unordered_map<ValueId, Array> data_;
  std::unordered_map<ValueId, Effect*> effects_;  // by the latent and by its view
};

}  // namespace

void find_nesting(const Graph& graph, Arrays captures, std::vector<Effect>& effects) {
  const NestingSearch nesting(graph, captures, effects);
  for (const Equation& equation : graph.program.equations) nesting.search(equation);
}

}  // namespace tracery::detail::inline model
