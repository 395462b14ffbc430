// A family built on one other: its parameters are those of the base, then its own.
#pragma once

#include <tracery/core/ops.h>
#include <tracery/distributions/combinators.h>

#include <algorithm>

#include "core/internal_ops.h"
#include "core/program.h"
#include "prior.h"
#include "recipe.h"

namespace tracery::detail::inline distributions {

// The family of a distribution of single numbers.
struct ScalarBase {
  SharedFamily family;
  bool is_discrete;

  static ScalarBase of(const Recipe& recipe) { return {recipe.part(0), recipe.flag(0)}; }
};

class Wrapper : public PriorFamily, public HasRecipe {
 public:
  Wrapper(std::string name, std::shared_ptr<const Family> base, std::vector<Parameter> parameters)
      : PriorFamily(std::move(name), std::move(parameters)), base_(std::move(base)) {}
  Wrapper(const char* prefix, const ScalarBase& base, const std::vector<Parameter>& own)
      : Wrapper(prefix + base.family->name(), base.family, joined(base.family->parameters(), own)) {
    is_discrete_ = base.is_discrete;
  }

  Distribution base(Parameters p) const { return {base_, part(p, 0, base_->parameters().size())}; }
  Parameters own(Parameters p) const { return p.subspan(base_->parameters().size()); }

  // Unless overridden, all is as in the base.
  Constraint support(Parameters p) const override { return base(p).support(); }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return base(p).expand(shape).sample(key);
  }
  Array mean(Parameters p) const override { return base(p).mean(); }
  Array variance(Parameters p) const override { return base(p).variance(); }
  Array log_cdf(Parameters p, const Array& x) const override { return base(p).log_cdf(x); }
  Array log_sf(Parameters p, const Array& x) const override { return base(p).log_sf(x); }
  Array icdf(Parameters p, const Array& q) const override { return base(p).icdf(q); }
  Shape event_shape(Parameters p) const override { return base(p).event_shape(); }
  std::vector<Requirement> requirements(Parameters p) const override {
    return base_->requirements(p.first(base_->parameters().size()));
  }
  std::vector<Requirement> latent_requirements(Parameters p) const override {
    return latent_requirements_of(base(p));
  }
  bool equals(const Family& other) const override {
    return Family::equals(other) && base_->equals(*dynamic_cast<const Wrapper&>(other).base_) &&
           std::ranges::equal(parameters(), other.parameters(), {}, &Parameter::name,
                              &Parameter::name);
  }

 protected:
  bool is_discrete() const { return is_discrete_; }  // of a ScalarBase
  // The flags are the recipe's numbers from 1 on.
  Recipe recipe_with(const char* kind, std::initializer_list<bool> flags = {}) const {
    Recipe recipe{kind, {base_}, {is_discrete_ ? 1 : 0}};
    recipe.numbers.insert(recipe.numbers.end(), flags.begin(), flags.end());
    return recipe;
  }

 private:
  std::shared_ptr<const Family> base_;
  bool is_discrete_ = false;
};

// Keeps what `base` was expanded to.
inline Distribution wrap(std::shared_ptr<const Family> family, const Distribution& base,
                         const std::vector<Array>& own) {
  const Distribution wrapped(std::move(family), joined(base.parameters(), own));
  if (!broadcastable(wrapped.batch_shape(), base.batch_shape())) {
    fail(wrapped.name(), ": arguments of shape ", wrapped.batch_shape(),
         " do not fit the batch shape ", base.batch_shape());
  }
  return wrapped.expand(broadcast_shapes(wrapped.batch_shape(), base.batch_shape()));
}

inline ScalarBase of_single_numbers(const char* combinator, const Distribution& base) {
  if (!base.event_shape().empty()) {
    fail(combinator, ": needs a distribution of single numbers, but ", base.name(),
         " has event shape ", base.event_shape());
  }
  return {base.family(), base.support().is_discrete()};
}

// log_prob as one term of a sum of densities: outside its support it adds nothing to a gradient.
inline Array log_term(const Distribution& distribution, const Array& value) {
  const Array density = distribution.log_prob(value);
  return distribution.support().kind() == Constraint::Kind::real ? density : flat_at_zero(density);
}

}  // namespace tracery::detail::inline distributions
