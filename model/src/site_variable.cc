#include "model/sites.h"

#include "handlers/handling.h"

namespace tracery::detail::inline model {
namespace {

int event_rank_of(const Site& site) {
  return site.kind == SiteKind::sample ? site.distribution.event_shape().rank() : 0;
}

// A deterministic value need not have its plates' axes, so a name needs the size to agree.
std::vector<Dim> dims_of(const Site& site, const Shape& shape, int event_rank) {
  std::vector<Dim> dims;
  for (const PlateFrame& plate : site.plates) {
    const int axis = shape.rank() - event_rank + plate.dim;
    if (axis < 0 || shape[axis] != plate.subsample_size) continue;
    dims.resize(shape.rank());
    dims[axis].name = plate.name;
  }
  return dims;
}

}  // namespace

Shape shape_in_trace(const Site& site) {
  Shape loops;
  for (const Frame* frame : visible_frames(site)) {
    if (frame->stacks()) loops.push_back(frame->length);
  }
  return loops + site.distribution.shape();
}

Variable variable_of(const Site& site) {
  const Shape& shape = site.value.shape();
  return {site.name, shape, site.value.dtype(), dims_of(site, shape, event_rank_of(site)),
          site.kind == SiteKind::deterministic};
}

Variable pointwise_variable_of(const Site& site) {
  const Shape shape = site.log_prob().shape();
  return {site.name, shape, DType::f64, dims_of(site, shape, 0)};
}

}  // namespace tracery::detail::inline model
