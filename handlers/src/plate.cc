#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/handlers/plate.h>

#include <algorithm>

#include "handlers/hints.h"
#include "stack.h"

namespace tracery {

using detail::fail;

namespace {

// Floyd's algorithm, whose cost does not depend on the plate's size.
Array draw_members(const Site& site, const PlateFrame& plate) {
  const Array key = detail::key_for(site);
  if (!key.has_value())
    fail("a subsampled plate needs a Seed, or indices from Substitute or Replay");
  const Array slots = arange(plate.subsample_size);
  const Array limits = slots + (plate.size - plate.subsample_size);
  const auto add = [&](Array chosen, std::tuple<Array, Array, Array> step) {
    const auto& [slot, limit, candidate] = step;
    return std::pair{
        where(slots == slot, where(any(chosen == candidate), limit, candidate), chosen), none};
  };
  return scan(add, full(slots.shape(), -1),
              std::tuple{slots, limits, rng::randint(key, slots.shape(), 0, limits + 1)})
      .first;
}

void pick_members(Site& site, const PlateFrame& plate, const Array& indices) {
  const int axis = site.value.rank() - site.constraint.event_rank() + plate.dim;
  if (axis < 0 || site.value.shape()[axis] == 1) return;
  if (site.value.shape()[axis] != plate.size) {
    fail("subsample: the data have shape ", site.value.shape(), ", but plate '", plate.name,
         "' needs ", plate.size, " on axis ", axis);
  }
  site.value = take(site.value, indices, axis);
}

// A factor has no value whose shape would show that it was meant for each member.
void check_factor(const Site& site, const PlateFrame& plate) {
  const Shape& own = site.distribution.batch_shape();
  const int axis = own.rank() + plate.dim;
  if (!site.observed || plate.size == 1 || (axis >= 0 && own[axis] == plate.subsample_size)) return;
  fail("the factor has shape ", own, ", but plate '", plate.name, "' needs ", plate.subsample_size,
       " on axis ", plate.dim, ". To count it once, move it out of the plate's scope; to count it ",
       "for each member, use broadcast_to");
}

}  // namespace

Plate::Plate(std::string name, std::int64_t size, const PlateOptions& options, Location where)
    : frame_{std::move(name), options.dim.value_or(0), size, options.subsample_size.value_or(size)},
      sharded_(options.sharded) {
  const detail::OriginScope origin(where, &frame_.name);
  if (frame_.name.empty()) fail("a plate needs a name");
  if (size < 0) fail("the plate's size is ", size, ", but must not be negative");
  if (frame_.subsample_size > size || frame_.subsample_size < std::min<std::int64_t>(size, 1)) {
    fail("subsample_size is ", frame_.subsample_size, ", but must be from 1 to the size, ", size);
  }
  if (options.dim && (*options.dim >= 0 || *options.dim < -static_cast<int>(Shape::max_rank))) {
    fail("the plate's dim is ", *options.dim, ", but counts from the end: -1, -2, ...");
  }
  // The plates around it put their frames before its own.
  Site site{.name = frame_.name, .kind = SiteKind::plate, .plates = {frame_}, .location = where};
  site.transit.shared = true;
  if (sharded_) site.infer[detail::sharded_hint] = frame_.name;
  indices_ = detail::HandlerStack::dispatch_from(*this, site);
  frame_ = site.plates.back();
}

void Plate::process(Site& site) {
  if (site.kind == SiteKind::plate) {
    site.plates.insert(site.plates.end() - 1, frame_);
    return;
  }
  if (site.kind == SiteKind::subsample) return pick_members(site, frame_, indices_);
  if (site.kind != SiteKind::sample && site.kind != SiteKind::deterministic) return;
  if (site.infer.contains(detail::remembered_hint)) return;  // it is of all members together
  site.plates.push_back(frame_);
  if (sharded_) site.infer[detail::sharded_hint] = frame_.name;
  if (site.kind != SiteKind::sample) return;

  if (site.distribution.event_shape().elements() == 0) check_factor(site, frame_);
  Shape batch = site.distribution.batch_shape().padded(-frame_.dim);
  std::int64_t& extent = batch[batch.rank() + frame_.dim];
  if (extent != 1 && extent != frame_.subsample_size) {
    fail("the distribution has batch shape ", site.distribution.batch_shape(), ", but plate '",
         frame_.name, "' needs ", frame_.subsample_size, " on axis ", frame_.dim);
  }
  extent = frame_.subsample_size;
  site.distribution = site.distribution.expand(batch);
  if (frame_.subsample_size < frame_.size) site.scale *= Array(frame_.size) / frame_.subsample_size;
}

Array subsample(const Operand& data, int event_rank) {
  Site site{.kind = SiteKind::subsample,
            .value = data,
            .constraint = constraints::independent(constraints::real, event_rank),
            .location = detail::current_location()};
  return detail::HandlerStack::dispatch(site);
}

void detail::settle_plate(Site& site) {
  PlateFrame& own = site.plates.back();
  const auto holder = [&](int dim) {
    const auto found = std::find_if(site.plates.begin(), site.plates.end() - 1,
                                    [&](const PlateFrame& outer) { return outer.dim == dim; });
    return found == site.plates.end() - 1 ? nullptr : &*found;
  };
  if (own.dim == 0) {
    for (own.dim = -1; holder(own.dim) != nullptr;) --own.dim;
  } else if (const PlateFrame* outer = holder(own.dim)) {
    fail("plate '", outer->name, "' around it has dim ", own.dim, " already");
  }
  if (!site.value.has_value()) {
    site.value = own.subsample_size == own.size ? arange(own.size) : draw_members(site, own);
  }
  if (site.value.dtype() != DType::i64 || site.value.shape() != Shape{own.subsample_size}) {
    fail("the plate needs ", own.subsample_size, " integer indices, not ", type_of(site.value));
  }
}

}  // namespace tracery
