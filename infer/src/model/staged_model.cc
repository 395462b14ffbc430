#include "infer/src/model/staged_model.h"

#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>

#include <algorithm>
#include <unordered_map>

#include "core/src/interpreter.h"
#include "handlers/src/imputation.h"
#include "handlers/src/stack.h"

namespace tracery::detail {
namespace {

using Latent = StagedModel::Latent;

// Gives each latent a new input of the program, mapped onto its support. That happens within the
// step, since a support may depend on the carry; the log Jacobian leaves as the last intermediate.
class Unconstrainer final : public Handler {
 public:
  Unconstrainer(Stage& stage, std::vector<Latent>& latents) : stage_(stage), latents_(latents) {}

  void process(Site& site) override {
    if (site.kind == SiteKind::plate && !site.value.has_value() &&
        site.plates.back().subsample_size < site.plates.back().size) {
      fail("NUTS needs all of the data, so it cannot draw a subsample; leave out subsample_size");
    }
    if (site.kind != SiteKind::sample) return;
    if (site.transit.covers.has_value()) {
      fail("its values end before the scan does, which only forward simulation allows");
    }
    if (site.value.has_value()) return;
    const Constraint support = site.distribution.support();
    if (support.is_discrete()) {
      fail("NUTS cannot sample a discrete latent (", site.distribution.name(),
           "). Observe it, or sum it out with factor and logsumexp");
    }
    const Transform onto = biject_to(support);
    const Shape step = onto.inverse_shape(site.distribution.shape());
    const int event_rank = step.rank() - site.distribution.batch_shape().rank();
    const Array point = site.element(input_for(site, step, event_rank));
    site.value = onto(point);
    site.intermediates.push_back(
        sum(onto.log_det(point), Axes::last(event_rank - onto.event_rank())));
  }

  Leaves inputs;

 private:
  // The two branches of a cond share the coordinates of a name.
  const Array& input_for(const Site& site, const Shape& step, int event_rank) {
    Shape shape;
    for (const Frame* frame : visible_frames(site)) {
      if (frame->stacks() && !site.transit.shared) shape.push_back(frame->length);
    }
    shape = shape + step;
    const auto [entry, is_new] = by_name_.emplace(site.name + to_string(shape), inputs.size());
    if (is_new) {
      latents_.push_back({site.name, shape, event_rank});
      inputs.push_back(stage_.add_input({DType::f64, shape}));
    }
    return inputs[entry->second];
  }

  Stage& stage_;
  std::vector<Latent>& latents_;
  std::unordered_map<std::string, std::size_t> by_name_;
};

Array missing_positions(const Site& site, const Shape& batch) {
  const OriginScope origin(site.location, &site.name);
  if (!site.mask.is_concrete()) {
    fail("under a sampler, obs_mask must depend on the data alone, and not on a latent");
  }
  const Array missing = broadcast_to(site.mask, batch);
  std::vector<std::int64_t> positions;
  for (std::int64_t i = 0; i < missing.size(); ++i) {
    if (missing.integers()[i] != 0) positions.push_back(i);
  }
  const Shape count{positions.size()};
  return {std::move(positions), count};
}

// A latent in a branch that is not taken keeps its prior, so that the posterior stays proper.
// Where that prior is not defined, its coordinates are standard normal instead.
Array latent_log_density(const Site& site, const Array& point, int event_rank) {
  const Array& jacobian = site.intermediates.back();
  Site everywhere = site;
  everywhere.active = true;
  Array density = everywhere.log_prob() + jacobian;
  if (literal_value(site.active) != 1) {
    const Array standard = sum(Normal().log_prob(point), Axes::last(event_rank));
    density = where(site.active || isfinite(density), density, standard);
  }
  return site.infer.contains(imputed_hint) ? where(site.mask, density, 0.0) : density;
}

}  // namespace

Type Latent::coordinates() const {
  return {DType::f64, imputed.has_value() ? imputed.shape() + shape.last(event_rank) : shape};
}

StagedModel::StagedModel(const std::function<void()>& model, Captures captures) {
  StageScope stage;
  const Barrier barrier;
  Unconstrainer unconstrainer(*Stage::innermost(), latents_);
  const Trace staged = trace(model);
  for (Latent& latent : latents_) {
    const Site& site = staged[latent.name];
    if (!site.infer.contains(imputed_hint)) continue;
    latent.imputed = missing_positions(site, latent.shape.drop_last(latent.event_rank));
  }
  const tree::Flat<Array> leaves = tree::flatten<Array>(staged);
  def_ = leaves.def;
  closure_ = stage.finish(unconstrainer.inputs, leaves.leaves);
  if (captures == Captures::concrete && !all_concrete(closure_.captures)) {
    fail("a sampler cannot run inside a staged function, on its symbolic arrays");
  }
}

std::vector<Type> StagedModel::coordinate_types() const {
  std::vector<Type> types;
  types.reserve(latents_.size());
  for (const Latent& latent : latents_) types.push_back(latent.coordinates());
  return types;
}

Leaves StagedModel::unconstrained(Arrays coordinates) const {
  Leaves points(coordinates.begin(), coordinates.end());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto& [name, shape, event_rank, imputed] = latents_[i];
    if (!imputed.has_value()) continue;
    const Array events =
        zeros(Shape{shape.drop_last(event_rank).elements()} + shape.last(event_rank));
    points[i] = reshape(scatter_add(events, imputed, points[i]), shape);
  }
  return points;
}

Trace StagedModel::trace_at(Arrays coordinates) const {
  return tree::unflatten<Trace>(
      def_, run(*closure_.program, joined(unconstrained(coordinates), closure_.captures)));
}

Array StagedModel::log_density_at(Arrays coordinates) const {
  const Leaves points = unconstrained(coordinates);
  std::unordered_map<std::string, std::size_t> positions;
  for (const Latent& latent : latents_) positions.emplace(latent.name, positions.size());
  Array total = 0.0;
  for (const Site& site : trace_at(coordinates)) {
    if (site.kind != SiteKind::sample) continue;
    const OriginScope origin(site.location, &site.name);
    const auto latent = positions.find(site.name);
    total +=
        sum(latent == positions.end() ? site.log_prob()
                                      : latent_log_density(site, points[latent->second],
                                                           latents_[latent->second].event_rank));
  }
  return total;
}

}  // namespace tracery::detail
