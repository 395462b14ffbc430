#include <tracery/handlers/lift.h>

#include "core/origin.h"

namespace tracery {

void Lift::process(Site& site) {
  if (site.kind != SiteKind::param) return;
  const Distribution* prior = for_all_.has_value() ? &for_all_ : match(priors_, site);
  if (prior == nullptr) return;
  Array& value = drawn_[site.name];
  if (!value.has_value()) {
    const Shape& shape = site.value.shape();
    const int batch_rank = shape.rank() - prior->event_shape().rank();
    if (!broadcasts_to(prior->shape(), shape)) {
      detail::fail("Lift: the prior has shape ", prior->shape(), ", but the param has shape ",
                   shape);
    }
    Site latent{.name = site.name,
                .value = site.transit.supplied ? site.value : Array(),
                .distribution = prior->expand(shape.first(batch_rank)),
                .infer = site.infer,
                .location = site.location};
    latent.transit.shared = true;
    value = send(std::move(latent));
  }
  site.value = value;
  site.constraint = Constraint(Constraint::Kind::anything);
  site.stop = site.transit.replaced = true;
}

}  // namespace tracery
