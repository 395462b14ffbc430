// Distribution::to_event: batch axes of a base distribution, taken as one event.
#include "distributions/structure.h"

#include <tracery/core/ops.h>

#include "core/origin.h"
#include "prior.h"
#include "recipe.h"

namespace tracery {
namespace detail::inline distributions {
namespace {

std::vector<Parameter> with_more_event_axes(std::vector<Parameter> parameters, int axes) {
  for (Parameter& parameter : parameters) {
    parameter.constraint = constraints::independent(parameter.constraint, axes);
  }
  return parameters;
}

class Independent final : public PriorFamily, public HasRecipe {
 public:
  Independent(std::shared_ptr<const Family> base, const Shape& axes)
      : PriorFamily(base->name(), with_more_event_axes(base->parameters(), axes.rank())),
        base_(std::move(base)),
        axes_(axes) {}

  const std::shared_ptr<const Family>& base() const { return base_; }

  Constraint support(Parameters p) const override {
    return constraints::independent(base_->support(p), axes_.rank());
  }
  Array log_prob(Parameters p, const Array& value) const override {
    return sum(members(p).log_prob(value), Axes::last(axes_.rank()));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    return sum(log_prior_of(members(p), x), Axes::last(axes_.rank()));
  }
  Array sample_point(Parameters p, const Array& key, const Shape& shape) const override {
    return sample_point_of(members(p).expand(shape + axes_), key);
  }
  std::vector<Requirement> latent_requirements(Parameters p) const override {
    return whole_latent_requirements_of(members(p));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return base_->sample(p, key, shape + axes_);
  }
  Array mean(Parameters p) const override { return base_->mean(p); }
  Array variance(Parameters p) const override { return base_->variance(p); }
  bool checks_values() const override { return true; }
  Shape event_shape(Parameters p) const override { return axes_ + base_->event_shape(p); }

  std::vector<Requirement> requirements(Parameters p) const override {
    std::vector<Requirement> each = base_->requirements(p);
    for (Requirement& requirement : each) {
      requirement.holds =
          all(requirement.holds, Axes::last(std::min(axes_.rank(), requirement.holds.rank())));
    }
    return each;
  }
  Recipe recipe() const override { return {"Independent", {base_}, {axes_.begin(), axes_.end()}}; }
  bool equals(const Family& other) const override {
    const auto* twin = dynamic_cast<const Independent*>(&other);
    return twin != nullptr && axes_ == twin->axes_ && base_->equals(*twin->base_);
  }

 private:
  Distribution members(Parameters p) const { return {{base_, axes_}, {p.begin(), p.end()}}; }

  std::shared_ptr<const Family> base_;
  Shape axes_;
};

}  // namespace

SharedFamily make_independent(const Recipe& recipe) {
  return std::make_shared<Independent>(recipe.part(0), recipe.shape());
}

Distribution without_event_axes(const Distribution& distribution) {
  const auto* joint = dynamic_cast<const Independent*>(distribution.family().get());
  if (joint == nullptr) return distribution;
  const Distribution members(joint->base(), distribution.parameters());
  return without_event_axes(
      members.expand(distribution.shape().drop_last(members.event_shape().rank())));
}

}  // namespace detail::inline distributions

Distribution Distribution::to_event(std::optional<int> axes, Location where) const {
  detail::note_location(where);
  const int count = axes.value_or(batch_shape_.rank());
  if (count < 0 || count > batch_shape_.rank()) {
    detail::fail(name(), ": cannot take ", count, " axes of the batch shape ", batch_shape_,
                 " as an event");
  }
  if (count == 0) return *this;
  return Distribution(std::make_shared<detail::Independent>(family(), batch_shape_.last(count)),
                      detail::flatten_distribution(*this).first)
      .expand(batch_shape_.drop_last(count));
}

}  // namespace tracery
