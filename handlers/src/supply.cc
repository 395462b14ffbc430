#include <tracery/handlers/supply.h>

#include "core/origin.h"

namespace tracery {

void Condition::process(Site& site) {
  const Array* value = value_for(site);
  if (value == nullptr) return;
  if (site.kind != SiteKind::sample) {
    detail::fail("Condition: only a sample site can be observed, and this is a ", site.kind,
                 " site");
  }
  site.supply(*value);
  site.observed = true;
}

void Uncondition::process(Site& site) {
  if (!site.observed || site.distribution.event_shape().elements() == 0) return;  // or a factor
  const Distribution& distribution = site.distribution;
  const int batch_rank = site.value.rank() - distribution.event_shape().rank();
  const Shape repeats = site.value.shape().first(std::max(batch_rank, 0));
  site.distribution = distribution.expand(broadcast_shapes(repeats, distribution.batch_shape()));
  site.observed = false;
  site.value = site.transit.covers = {};
}

void Substitute::process(Site& site) {
  const Array* value = value_for(site);
  if (value == nullptr || site.kind == SiteKind::deterministic) return;
  if (site.kind == SiteKind::param && value->shape() != site.value.shape()) {
    detail::fail("the value has shape ", value->shape(), ", but the param has shape ",
                 site.value.shape());
  }
  site.supply(*value);
}

void Do::process(Site& site) {
  if (const Array* value = value_for(site)) site.intervene(*value);
}

}  // namespace tracery
