#include "unconstrainer.h"

#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include <algorithm>
#include <numeric>

#include "handlers/handling.h"
#include "handlers/hints.h"
#include "latent_density.h"

namespace tracery::detail::inline model {
namespace {

bool is_subsampled(const PlateFrame& plate) { return plate.subsample_size < plate.size; }

// The lengths of the loops around a site, and which of them is the innermost scan.
std::pair<Shape, std::optional<int>> loops_around(const Site& site) {
  Shape lengths;
  std::optional<int> time;
  for (const Frame* frame : visible_frames(site)) {
    if (!frame->stacks() || site.transit.shared) continue;
    if (frame->kind == FrameKind::scan) time = lengths.rank();
    lengths.push_back(frame->length);
  }
  return {lengths, time};
}

}  // namespace

void Unconstrainer::process(Site& site) {
  if (site.kind == SiteKind::plate && !site.value.has_value() &&
      is_subsampled(site.plates.back())) {
    fail(options_.method,
         " needs all of the data, so it cannot draw a subsample; leave out subsample_size");
  }
  if (site.kind == SiteKind::param && !site.transit.supplied) {
    if (options_.params_are_latent) return give_point(site, site.constraint, site.value.shape());
    const bool is_forced = site.transit.intervention.value.has_value();
    if (options_.params_may_stay || options_.constrained || is_forced) return;
    fail(options_.method,
         " does not fit a param, so the result would depend on its initial value. ",
         "Give it a prior with sample or Lift, fix it with Substitute, or fit it with svi or "
         "optimize");
  }
  if (site.kind != SiteKind::sample) return;
  if (!options_.jacobians && site.infer.contains(jacobian_hint)) site.mask = false;
  if (site.transit.covers.has_value()) {
    fail("its values end before the scan does, which only forward simulation allows");
  }
  if (site.value.has_value()) return;
  const Constraint support = site.distribution.support();
  if (!support.is_discrete()) return give_point(site, support, site.distribution.shape());
  if (!site.infer.contains(enumerate_hint)) {
    fail(options_.method, " cannot sample a discrete latent (", site.distribution.name(),
         "). Mark it {.enumerate = true} to sum it out, or observe it");
  }
  give_state(site);
}

void Unconstrainer::give_state(Site& site) {
  if (!site.distribution.event_shape().empty()) {
    fail("only single numbers can be enumerated, and ", site.distribution.name(),
         " has events of shape ", site.distribution.event_shape());
  }
  const auto [loops, time] = loops_around(site);
  const Shape shape = loops + site.distribution.shape();
  Array& input = inputs_[text("states ", site.name, shape)];
  if (!input.has_value()) {
    enumerated.push_back({site.name, site.location, shape, time});
    input = states.emplace_back(stage_.add_input({DType::i64, shape}));
  }
  site.value = site.element(input);
  step_points_.erase(site.name);
  needs_scores = true;
}

void Unconstrainer::give_point(Site& site, const Constraint& support, const Shape& shape) {
  const Transform onto =
      site.kind == SiteKind::param ? biject_to(support) : site.distribution.bijection();
  const bool is_angle = support.kind() == Constraint::Kind::circular;
  Shape step = options_.constrained ? shape : onto.inverse_shape(shape);
  const int batch_rank = site.kind == SiteKind::param ? 0 : site.distribution.batch_shape().rank();
  const int event_rank = step.rank() - batch_rank;
  for (const PlateFrame& plate : site.plates) {
    if (!options_.whole_plates || !is_subsampled(plate)) continue;
    step[batch_rank + plate.dim] = plate.size;
    needs_scores = true;
  }
  const Shape whole = loops_around(site).first + step;
  Array& input = inputs_[text("point ", site.name, whole)];
  if (!input.has_value()) {
    latents.push_back({site.name, whole, event_rank});
    if (is_angle) angles.insert(site.name);
    input = points.emplace_back(stage_.add_input({DType::f64, whole}));
  }
  const Array given = members_of(site, site.element(input), event_rank);
  const Array point = step_points_[site.name] = options_.constrained ? onto.inverse(given) : given;
  site.value = options_.constrained ? given : onto(point);
  if (site.kind == SiteKind::param) return;
  Array log_det = onto.log_det(point);
  if (!options_.jacobians) {
    // An angle's radius keeps its density, less that at its peak, or it would have no mode.
    log_det = is_angle ? log_det - onto.log_det(zeros(point.shape())) : zeros_like(log_det);
  }
  site.intermediates.push_back(
      sum(log_det, Axes::last(point.rank() - batch_rank - onto.event_rank())));
}

void Unconstrainer::follow_order_of(const Trace& sites) {
  const auto is_placed = [](const Site& site) { return site.infer.contains(position_hint); };
  if (std::ranges::none_of(sites, is_placed)) return;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const Site& site : sites) places.emplace(site.name, places.size());
  std::vector<ValueId> order(latents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](ValueId i) { return places[latents[i].name]; });
  latents = pick(latents, order);
  points = pick(points, order);
}

Array Unconstrainer::members_of(const Site& site, Array point, int event_rank) const {
  for (const PlateFrame& plate : site.plates) {
    if (!options_.whole_plates || !is_subsampled(plate)) continue;
    point = take(point, subsamples_.at(plate.name), plate.dim - event_rank);
  }
  return point;
}

void Unconstrainer::postprocess(Site& site) {
  if (site.done) return;
  if (site.kind == SiteKind::plate) subsamples_[site.name] = site.value;
  if (site.kind == SiteKind::sample && scored_) site.intermediates.push_back(term_of(site));
}

Array Unconstrainer::term_of(const Site& site) const {
  const auto point = step_points_.find(site.name);
  if (point != step_points_.end()) return latent_log_density(site, point->second, options_);
  const auto summed = std::ranges::find(known_, site.name, &EnumeratedSite::name);
  return summed == known_.end() ? site.log_prob() : state_log_density(site, summed->states);
}

}  // namespace tracery::detail::inline model
