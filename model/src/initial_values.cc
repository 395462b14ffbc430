#include "model/initial_values.h"

#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "distributions/checks.h"
#include "distributions/latents.h"
#include "handlers/handling.h"
#include "handlers/hints.h"
#include "handlers/key_source.h"
#include "model/sites.h"

namespace tracery::detail::inline model {
namespace {

using Latent = StagedModel::Latent;

constexpr double farthest_point = 700;  // stands in for a draw that has rounded to an end

// Gives each latent a value, and notes its unconstrained point. Both happen within the step of a
// loop, since a support may depend on the carry; the point leaves as the last intermediate.
class Initializer final : public Handler {
 public:
  Initializer(const StartPlan& plan, Array key, const std::vector<Latent>& latents)
      : plan_(plan), key_(std::move(key)) {
    for (const Latent& latent : latents) points.emplace(latent.name, Array());
  }

  void process(Site& site) override {
    if (site.kind == SiteKind::param && points.contains(site.name)) return start_param(site);
    if (site.kind != SiteKind::sample || site.value.has_value()) return;
    if (site.distribution.support().is_discrete()) {
      site.key = next_key(site);
      return;
    }
    const Transform onto = site.distribution.bijection();
    if (const Array* given = plan_.given.find(site.name)) {
      const Shape shape = shape_in_trace(site);
      if (given->shape() != shape) {
        throw InitialValueMismatch(text(plan_.caller, ": the initial value of '", site.name,
                                        "' has shape ", given->shape(), ", but the site has shape ",
                                        shape));
      }
      site.value = site.element(astype(*given, DType::f64));
      site.intermediates.push_back(onto.inverse(site.value));
    } else {
      site.intermediates.push_back(random_point(site, onto));
      site.value = onto(site.intermediates.back());
    }
  }

  void postprocess(Site& site) override {
    const auto latent = points.find(site.name);
    if (site.kind != SiteKind::sample || site.in_step() || latent == points.end()) return;
    const Array& point = latent->second = site.intermediates.back();
    if (!plan_.given.contains(site.name)) return;

    const Array has_coordinates = site.infer.contains(imputed_hint) ? site.mask : Array(true);
    check_within(site.distribution.support(), site.value, has_coordinates, "the initial value");
    const int batch_rank = site.value.rank() - site.distribution.event_shape().rank();
    const Array unreachable =
        !all(isfinite(point), Axes::last(point.rank() - batch_rank)) && has_coordinates;
    if (any(unreachable).item<bool>()) {
      fail("the initial value", first_position(unreachable),
           " must lie inside its support, and not on the edge");
    }
  }

  std::unordered_map<std::string, Array> points;

 private:
  void start_param(Site& site) {
    if (const Array* given = plan_.given.find(site.name)) site.value = astype(*given, DType::f64);
    points[site.name] = unconstrained_param(site);
  }

  Array next_key(const Site& site) {
    Array key = rng::fold_in(key_, sites_++);
    for (const Array& position : site.positions()) key = rng::fold_in(key, position);
    return key;
  }

  Array random_point(const Site& site, const Transform& onto) {
    const Array key = next_key(site);
    if (plan_.others == StartPlan::Others::exact_prior) {
      const Array point = sample_point_of(site.distribution, key);
      return where(isinf(point), sign(point) * farthest_point, point);
    }
    const Shape shape = onto.inverse_shape(site.distribution.shape());
    Array uniform = plan_.radius * (2.0 * rng::uniform(rng::fold_in(key, 0), shape) - 1.0);
    if (plan_.others == StartPlan::Others::uniform) return uniform;

    validate(site);
    try {
      const Array drawn = onto.inverse(site.distribution.sample(rng::fold_in(key, 1)));
      return where(isfinite(drawn), drawn, uniform);  // a draw may round to the support's edge
    } catch (const Error&) {
      return uniform;  // the family has no sampler, as Flat has none
    }
  }

  const StartPlan& plan_;
  Array key_;
  std::int64_t sites_ = 0;
};

std::string names_of(const std::vector<Latent>& latents) {
  constexpr std::size_t most_listed = 12;
  std::string names = latents.empty() ? "none" : "";
  for (std::size_t i = 0; i < std::min(latents.size(), most_listed); ++i) {
    names += text(i > 0 ? ", '" : "'", latents[i].name, "'");
  }
  return latents.size() > most_listed ? names + " and more" : names;
}

void check_names(const StartPlan& plan, const std::vector<Latent>& latents) {
  std::unordered_set<std::string_view> names;
  for (const Latent& latent : latents) names.insert(latent.name);
  for (const auto& [name, value] : plan.given) {
    if (names.contains(name)) continue;
    throw InitialValueMismatch(text(plan.caller, ": there is an initial value for '", name,
                                    "', which is not a latent site; the model has ",
                                    names_of(latents)));
  }
}

}  // namespace

Array unconstrained_param(const Site& site) {
  if (site.constraint.is_discrete()) fail("a discrete param cannot be optimised");
  Array point = biject_to(site.constraint).inverse(astype(site.value, DType::f64));
  if (!point.is_concrete()) {
    fail(
        "to be optimised, a param needs an initial value and bounds that depend on the data alone");
  }
  check_within(site.constraint, site.value, true, "the initial value");
  if (!all(isfinite(point)).item<bool>()) {
    fail("the initial value must lie inside its constraint, and not on the edge");
  }
  return point;
}

Array coordinates_of(const Latent& latent, const Array& point) {
  if (!latent.imputed.has_value()) return point;
  const Shape events = Shape{latent.shape.drop_last(latent.event_rank).elements()} +
                       latent.shape.last(latent.event_rank);
  return take(reshape(point, events), latent.imputed);
}

std::vector<double> position_of(Arrays coordinates) {
  std::vector<double> position;
  for (const Array& point : coordinates) {
    position.insert(position.end(), point.reals().begin(), point.reals().end());
  }
  return position;
}

Leaves initial_coordinates(const std::function<void()>& model, const std::vector<Latent>& latents,
                           const StartPlan& plan, const Array& key) {
  check_names(plan, latents);
  const Barrier barrier;
  KeySource keys;
  Initializer initializer(plan, key, latents);
  trace(model);
  Leaves coordinates;
  for (const Latent& latent : latents) {
    const Array point = initializer.points.at(latent.name);
    if (!point.has_value() || point.shape() != latent.shape) {
      throw Error(text("the model does not have the same site '", latent.name, "' on every call"));
    }
    coordinates.push_back(coordinates_of(latent, point));
  }
  return coordinates;
}

}  // namespace tracery::detail::inline model
