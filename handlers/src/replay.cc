#include <tracery/handlers/replay.h>

namespace tracery {

void Replay::process(Site& site) {
  if (site.observed || site.kind == SiteKind::deterministic) return;
  if (const Site* recorded = source_.find(site.name)) site.supply(recorded->value);
}

}  // namespace tracery
