#include <tracery/core/ops.h>
#include <tracery/distributions/continuous.h>
#include <tracery/handlers/primitives.h>
#include <tracery/terms/bym2.h>

#include "core/origin.h"
#include "distributions/checks.h"

namespace tracery {

Array bym2(const std::string& name, const Adjacency& map, const Operand& scale,
           const Operand& spatial_share) {
  const Location call = detail::current_location();
  detail::check_within(constraints::nonnegative, scale, true, "bym2: the scale");
  detail::check_within(constraints::unit_interval, spatial_share, true, "bym2: the spatial share");
  const Array spatial = sample(name + "_spatial", ICAR::scaled(map), {}, call);
  const Array local =
      sample(name + "_local", Normal(0, 1).expand({map.areas()}).to_event(), {}, call);
  if (spatial.rank() > 1 && spatial.shape().last(2)[0] == map.areas())
    detail::fail(
        "bym2: it gives the effects of all areas at once, so call it before the plate of the "
        "areas");
  return scale * sqrt(spatial_share) * spatial + scale * sqrt(1.0 - spatial_share) * local;
}

}  // namespace tracery
