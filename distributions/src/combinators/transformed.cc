#include "distributions/structure.h"

#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>

#include <algorithm>

#include "bijectors.h"
#include "core/program.h"

namespace tracery {
namespace detail::inline distributions {
namespace {

// Whether a monotonic transform of single numbers decreases, by the slope of each step.
Array decreases(const Transform& transform) {
  Array flips = false;
  for (const Transform::Step& step : transform.steps()) {
    Shape shape;
    for (const Array& value : step.parameters) shape = broadcast_shapes(shape, value.shape());
    const auto total = [&](const Array& x) {
      return sum(step.bijector->forward(step.parameters, x));
    };
    flips = flips ^ (grad(total)(full(shape, 0.5)) < 0.0);
  }
  return flips;
}

// Its parameters are those of the base, then those of each step, which broadcast against whole
// events.
class Transformed final : public PriorFamily {
 public:
  Transformed(const Distribution& base, const Transform& transform)
      : PriorFamily("Transformed" + base.name(), declare(base, transform)), base_(base.family()) {
    for (const auto& [bijector, parameters] : transform.steps()) {
      steps_.emplace_back(bijector, parameters.size());
    }
  }

  TransformedParts parts(Parameters p) const {
    std::size_t used = base_->parameters().size();
    const Distribution base(base_, part(p, 0, used));
    std::vector<Transform::Step> steps;
    for (const auto& [bijector, count] : steps_) {
      steps.push_back({bijector, part(p, used, used + count)});
      used += count;
    }
    return {base, Transform(steps)};
  }

  Constraint support(Parameters p) const override {
    const auto [base, transform] = parts(p);
    return transform.codomain(base.support());
  }
  Array log_prob(Parameters p, const Array& value) const override {
    const auto [base, transform] = parts(p);
    const Array x = transform.inverse(value);
    const int summed = base.event_shape().rank() - transform.event_rank();
    const Array density = base.log_prob(x) - sum(transform.log_det(x), Axes::last(summed));
    return vanishing_at_infinity(sum(abs(x), Axes::last(base.event_shape().rank())), density);
  }
  Array log_prior(Parameters p, const Unrounded& y) const override {
    const auto [base, transform] = parts(p);
    if (!without_event_axes(base).event_shape().empty()) return log_prob(p, y.value);
    const std::vector<Transform::Step>& steps = transform.steps();
    std::vector<Constraint> domains{base.support()};
    for (const auto& [bijector, parameters] : steps) {
      domains.push_back(bijector->codomain(parameters, domains.back()));
    }
    Unrounded x = y;
    Array log_det = zeros(y.value.shape());
    for (std::size_t k = steps.size(); k-- > 0;) {
      const std::optional<Preimage> earlier = preimage(steps[k], domains[k], x);
      if (!earlier) return log_prob(p, y.value);
      x = earlier->x;
      log_det += earlier->log_det;
    }
    return log_prior_of(base, x) - sum(log_det, Axes::last(base.event_shape().rank()));
  }
  std::vector<Requirement> latent_requirements(Parameters p) const override {
    return latent_requirements_of(parts(p).base);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const auto [base, transform] = parts(p);
    return transform(base.expand(shape).sample(key));
  }
  Array log_cdf(Parameters p, const Array& value) const override {
    return log_tail(p, value, false);
  }
  Array log_sf(Parameters p, const Array& value) const override { return log_tail(p, value, true); }
  Array icdf(Parameters p, const Array& probability) const override {
    if (!event_shape(p).empty()) lacks("icdf");
    const auto [base, transform] = parts(p);
    const Array flips = decreases(transform);
    const Array plain = transform(base.icdf(where(flips, 1.0 - probability, probability)));
    // 1 - probability loses the digits of a small one.
    const Array far = flips && probability < 1e-4;
    if (far.is_concrete() ? !any(far).item<bool>()
                          : flips.is_concrete() && !any(flips).item<bool>()) {
      return plain;
    }
    const Array found = search_tail(*base_, base.parameters(), log(probability), true);
    return where(far, transform(found), plain);
  }
  Shape event_shape(Parameters p) const override {
    const auto [base, transform] = parts(p);
    return transform.forward_shape(base.event_shape());
  }
  std::vector<Requirement> requirements(Parameters p) const override {
    return base_->requirements(p.first(base_->parameters().size()));
  }
  bool equals(const Family& other) const override {
    const auto* twin = dynamic_cast<const Transformed*>(&other);
    const auto name = [](const auto& step) { return step.first->name(); };
    return twin != nullptr && base_->equals(*twin->base_) &&
           std::ranges::equal(steps_, twin->steps_, {}, name, name);
  }

 private:
  Array log_tail(Parameters p, const Array& value, bool upper) const {
    if (!event_shape(p).empty()) lacks("cdf");
    const auto [base, transform] = parts(p);
    const Array x = transform.inverse(value);
    const Array within = where(decreases(transform) ^ upper, base.log_sf(x), base.log_cdf(x));
    const auto [least, most] = ends_of(support(p));
    return tail_or_limit(within, value <= least, value >= most, upper);
  }

  static std::vector<Parameter> declare(const Distribution& base, const Transform& transform) {
    std::vector<Parameter> all = base.family()->parameters();
    Shape event = base.event_shape();
    for (const auto& [bijector, parameters] : transform.steps()) {
      for (std::size_t k = 0; k < parameters.size(); ++k) {
        all.push_back(
            {text(bijector->name(), "_", k),
             constraints::independent(
                 bijector->name() == "interval" ? constraints::extended_real : constraints::real,
                 event.rank())});
      }
      event = bijector->forward_shape(event);
    }
    return all;
  }

  std::shared_ptr<const Family> base_;
  std::vector<std::pair<std::shared_ptr<const Bijector>, std::size_t>> steps_;
};

Distribution push_forward(Distribution base, const Transform& transform, Location where) {
  note_location(where);
  if (base.support().is_discrete()) fail("TransformedDistribution: ", base.name(), " is discrete");
  base = base.to_event(std::max(transform.event_rank() - base.event_shape().rank(), 0));
  const auto family = std::make_shared<Transformed>(base, transform);
  Leaves parameters = base.parameters();
  for (const Transform::Step& step : transform.steps()) {
    for (const Array& value : step.parameters) {
      const int event_rank = family->parameters()[parameters.size()].constraint.event_rank();
      parameters.push_back(reshape(value, value.shape().padded(event_rank)));
    }
  }
  const Distribution image(family, parameters);
  return image.expand(broadcast_shapes(image.batch_shape(), base.batch_shape()));
}

}  // namespace

std::optional<TransformedParts> transformed_parts(const Distribution& distribution) {
  const auto* family = dynamic_cast<const Transformed*>(distribution.family().get());
  if (family == nullptr) return std::nullopt;
  TransformedParts parts = family->parts(distribution.parameters());
  parts.base = parts.base.expand(distribution.batch_shape());
  return parts;
}

}  // namespace detail::inline distributions

TransformedDistribution::TransformedDistribution(const Distribution& base,
                                                 const Transform& transform, Location where)
    : Distribution(detail::push_forward(base, transform, where)) {}

}  // namespace tracery
