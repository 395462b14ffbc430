#include "sites/site_plan.h"

#include <tracery/handlers/primitives.h>

#include "core/interpreter.h"
#include "core/origin.h"
#include "handlers/handling.h"

namespace tracery::detail::inline stan {

void for_each_leaf(Interpreter& interpreter, const std::vector<Stmt>& block,
                   const std::function<void(const Domain&, int)>& act) {
  for (const Stmt& stmt : block) {
    if (!stmt.declared) continue;
    const OriginScope origin(stmt.span.location(), nullptr);
    for (int slot = stmt.slot; const Domain& domain : interpreter.domains_of(stmt)) {
      Interpreter::located(stmt.span, [&] { act(domain, slot++); });
    }
  }
}

void SitePlan::make_sites() const {
  const Program& program = *closure.program;
  Leaves values = environment<Array>(program, joined(Leaves(latents + 1), closure.captures));
  for (const PlannedSite& site : sites) {
    if (&site == sites.data() + latents) {
      if (takes_key) values[program.inputs[latents]] = prng_key();
      Runner().complete(program, values, program.outputs);
    }
    const std::size_t parameters = site.family ? site.family->parameters().size() : 0;
    const auto outputs =
        std::span(program.outputs).subspan(site.first_output, parameters + (site.input ? 0 : 1));
    const Leaves arrays = site.input && parameters > 0 ? Runner().complete(program, values, outputs)
                                                       : pick(values, outputs);

    const OriginScope origin(site.location, nullptr);
    const OnProcess hints(
        [&](Site& made) { made.infer.insert(site.hints.begin(), site.hints.end()); });
    if (!site.family) {
      deterministic(site.name, arrays[0]);
      continue;
    }
    const Distribution distribution(site.family, part(arrays, 0, parameters));
    const Array value =
        sample(site.name, distribution, {.obs = site.input ? Array() : arrays.back()});
    if (site.input) values[program.inputs[*site.input]] = value;
  }
}

}  // namespace tracery::detail::inline stan
