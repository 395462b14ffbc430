#include <algorithm>

#include "passes/passes.h"
#include "passes/reroll/recurrence.h"

namespace tracery::detail::inline compiler {
namespace {

bool reads_itself(const Packs& packs, int pack) {
  return std::ranges::any_of(packs.members[pack], [&](int node) {
    return std::ranges::any_of(packs.nodes[node].operands, [&](ValueId id) {
      return packs.makers[id] >= 0 && packs.nodes[packs.makers[id]].pack == pack;
    });
  });
}

}  // namespace

Closure reroll_loops(const Closure& closure) {
  const Program& program = *closure.program;
  const Packs packs = find_packs(program, closure.captures);
  if (packs.nodes.empty()) return closure;
  const Closure rolled = stage_function(argument_types(closure), [&](Arrays arguments) {
    PackValues values(program, packs, joined(arguments, closure.captures));
    for (const std::vector<int>& component : pack_components(packs)) {
      if (component.size() == 1 && !reads_itself(packs, component[0])) {
        values.compute(packs.members[component[0]]);
      } else {
        compute_recurrence(values, component);
      }
    }
    Leaves outputs;
    for (const ValueId id : program.outputs) outputs.push_back(values.one(id));
    return outputs;
  });
  // Batching makes a lookup of each slice, and of each lookup into one.
  return narrow_lookups(rolled);
}

}  // namespace tracery::detail::inline compiler
