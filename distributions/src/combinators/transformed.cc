#include "distributions/structure.h"

#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>

#include <algorithm>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include "bijectors.h"
#include "core/program.h"
#include "recipe.h"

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

[[noreturn]] void fail_on_bijector(const std::string& name) {
  throw Error(text("a saved treedef can hold only the library's own bijectors, not '",
                   shortened(name), "'"));
}

// Its parameters are of no importance, but are as many as it takes.
Transform::Step built_in_step(const std::string& name) {
  std::vector<Transform> all{transforms::affine(0.0, 1.0),
                             transforms::exp(),
                             transforms::sigmoid(),
                             transforms::softplus(),
                             transforms::power(1.0),
                             transforms::interval(0.0, 1.0),
                             transforms::stick_breaking(),
                             transforms::ordered(),
                             transforms::lower_cholesky(),
                             transforms::positive_definite(),
                             transforms::corr_cholesky(),
                             transforms::corr_matrix(),
                             biject_to(constraints::circular(0.0, 1.0))};
  for (int axes = 1; std::cmp_less_equal(axes, Shape::max_rank); ++axes)
    all.push_back(transforms::zero_sum(axes));
  for (const Transform& transform : all) {
    if (transform.steps()[0].bijector->name() == name) return transform.steps()[0];
  }
  fail_on_bijector(name);
}

// Its parameters are those of the base, then those of each step, which broadcast against whole
// events.
class Transformed final : public PriorFamily, public HasRecipe {
 public:
  Transformed(const SharedFamily& base, const Shape& event, const Transform& transform)
      : PriorFamily("Transformed" + base->name(), declare(*base, event, transform)),
        base_(base),
        event_(event) {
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
  Recipe recipe() const override {
    Recipe recipe{"Transformed", {base_}, {event_.begin(), event_.end()}};
    for (const auto& step : steps_) {
      const Bijector& own = *step.first;
      const Transform::Step known = built_in_step(own.name());
      const Bijector& built_in = *known.bijector;
      if (typeid(own) != typeid(built_in)) fail_on_bijector(own.name());
      recipe.words.push_back(own.name());
    }
    return recipe;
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

  static std::vector<Parameter> declare(const Family& base, Shape event,
                                        const Transform& transform) {
    std::vector<Parameter> all = base.parameters();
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
  Shape event_;  // of the base
  std::vector<std::pair<std::shared_ptr<const Bijector>, std::size_t>> steps_;
};

Distribution push_forward(Distribution base, const Transform& transform, Location where) {
  note_location(where);
  if (base.support().is_discrete()) fail("TransformedDistribution: ", base.name(), " is discrete");
  base = base.to_event(std::max(transform.event_rank() - base.event_shape().rank(), 0));
  const auto family = std::make_shared<Transformed>(base.family(), base.event_shape(), transform);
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

SharedFamily make_transformed(const Recipe& recipe) {
  std::vector<Transform::Step> steps;
  steps.reserve(recipe.words.size());
  for (const std::string& name : recipe.words) steps.push_back(built_in_step(name));
  const Transform transform(std::move(steps));
  transform.forward_shape(recipe.shape());  // refuses a shape that does not fit
  return std::make_shared<Transformed>(recipe.part(0), recipe.shape(), transform);
}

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
