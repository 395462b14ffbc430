#include <tracery/core/ops.h>
#include <tracery/handlers/site.h>

#include <limits>

#include "core/internal_ops.h"
#include "distributions/checks.h"
#include "stack.h"

namespace tracery {
namespace {

using detail::fail;
using detail::Frame;

std::span<Frame* const> own_frames(const Site& site) {
  return site.transit.shared ? std::span<Frame* const>() : detail::visible_frames(site);
}

detail::Supplied pick_step(const Site& site, const Array& series) {
  detail::Supplied step{series, {}};
  for (const Frame* frame : own_frames(site)) {
    if (!frame->stacks()) continue;
    const bool is_scan = frame->kind == detail::FrameKind::scan;
    const std::int64_t rows = step.value.rank() > 0 ? step.value.shape()[0] : -1;
    if (rows < (is_scan ? 0 : frame->length) || rows > frame->length) {
      fail("the site is in a ", is_scan ? "scan" : "vmap", " of length ", frame->length,
           ", so its values need an axis of that length, but have shape ", series.shape());
    }
    if (rows < frame->length) {
      const Array within = frame->position < rows;
      step.covers = step.covers.has_value() ? step.covers && within : within;
    }
    step.value = frame->element(step.value);
  }
  return step;
}

// `top` where it covers the step, and otherwise `below`.
detail::Supplied layered(const detail::Supplied& top, const detail::Supplied& below) {
  if (!top.covers.has_value() || !below.value.has_value()) return top;
  return {where(top.covers, top.value, below.value),
          below.covers.has_value() ? top.covers || below.covers : Array()};
}

}  // namespace

std::string to_string(SiteKind kind) {
  constexpr std::array names{"sample", "param", "deterministic", "plate", "prng_key", "subsample"};
  return names[static_cast<std::size_t>(kind)];
}

std::ostream& operator<<(std::ostream& out, SiteKind kind) { return out << to_string(kind); }

Array Site::log_prob() const {
  if (kind != SiteKind::sample) return 0.0;
  const detail::OriginScope origin(location, &name);
  // A parameter that staging could not check rejects the point instead.
  const Array density =
      detail::patch(detail::has_valid_parameters(distribution), distribution.log_prob(value),
                    -std::numeric_limits<double>::infinity());
  Array counted = mask && active;
  if (!detail::is_literal(scale, 1)) counted = counted && scale != 0.0;
  if (counted.is_concrete() && all(counted).item<bool>()) return density * scale;
  return where(counted, density * scale, 0.0);
}

bool Site::in_step() const { return !detail::visible_frames(*this).empty(); }

std::vector<Array> Site::positions() const {
  std::vector<Array> found;
  for (const Frame* frame : own_frames(*this)) {
    if (frame->position.has_value()) found.push_back(frame->position);
  }
  return found;
}

Array Site::element(const Array& series) const {
  const detail::Supplied step = pick_step(*this, series);
  if (step.covers.has_value())
    fail("values of shape ", series.shape(), " end before the scan does");
  return step.value;
}

void Site::supply(const Array& series) {
  // Only the whole series is concrete enough to tell whether it holds integers.
  const Array typed =
      kind == SiteKind::sample ? detail::in_type_of(distribution.support(), series) : series;
  const detail::Supplied given = layered(pick_step(*this, typed), {value, transit.covers});
  value = given.value;
  transit.supplied = true;
  transit.covers = given.covers;
}

void Site::intervene(const Array& series) {
  const detail::Supplied step = pick_step(*this, series);
  const bool is_first = !transit.intervention.value.has_value();
  transit.intervention = is_first ? step : layered(transit.intervention, step);
}

}  // namespace tracery
