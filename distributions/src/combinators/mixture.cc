// Finite mixtures, with the choice of component summed out.
#include "combinators/wrapper.h"
#include "recipe.h"
#include "validity.h"

namespace tracery {
namespace detail::inline distributions {
namespace {

// log_term for a latent, which may lie outside the support of this component.
Array prior_term(const Distribution& component, const Unrounded& x) {
  const Array density = log_prior_of(component, x);
  const Constraint set = component.support();
  if (set.kind() == Constraint::Kind::real) return density;
  Array inside = is_possible(component, x.value);
  if (set.kind() == Constraint::Kind::positive && x.ends.least.has_value()) {
    inside = inside || all(x.ends.least == 0.0);  // even if it has rounded to 0
  }
  return flat_at_zero(patch(inside, density, -unbounded));
}

// Whether the intervals along the last axis join up into one.
Array are_connected(const Array& least, const Array& most) {
  const Array end = expand_dims(most, -1);
  const Array carried_on = any(expand_dims(least, -2) <= end && end < expand_dims(most, -2), -1);
  return all(carried_on || most == max(most, -1, true), -1);
}

// The parameters are the Categorical's, then those of the components.
class Mixture : public PriorFamily, public HasRecipe {
 public:
  Mixture(std::string name, Families families, const std::vector<Parameter>& of_components)
      : PriorFamily(std::move(name), joined(families.front()->parameters(), of_components)),
        families_(std::move(families)) {}

  Shape event_shape(Parameters p) const final { return member(p, 0).event_shape(); }
  bool checks_values() const final { return true; }
  Array log_prob(Parameters p, const Array& x) const final {
    return log_mean(p, at(p, x, log_term));
  }
  Array log_prior(Parameters p, const Unrounded& x) const final {
    return log_mean(p, prior_terms(p, x));
  }
  std::vector<Requirement> latent_requirements(Parameters p) const final {
    std::vector<Requirement> found;
    for (std::size_t k = 0; k < members(); ++k) {
      found = joined(found, whole_latent_requirements_of(member(p, k)));
    }
    if (!event_shape(p).empty()) return found;
    const auto ends = [&](Array Ends::* which) {
      return each(p, [&](const Distribution& one) {
        return broadcast_to(ends_of(one.support()).*which, one.batch_shape());
      });
    };
    const Array least = ends(&Ends::least);
    const Array most = ends(&Ends::most);
    if (least.is_concrete() && most.is_concrete() && most.rank() > 0) {
      found.push_back({are_connected(least, most),
                       "it cannot cross the gap between the supports of its components. Give each "
                       "a latent, and choose with a Categorical marked {.enumerate = true}"});
    }
    return found;
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const final {
    const Array keys = rng::split(key);
    const Array choice = mixing(p).expand(shape).sample(keys[0]);
    const Array chosen = expand_dims(choice, -1) == arange(p[0].shape().back());
    return sum(where(per_event(p, chosen), draws(p, keys[1], shape), 0), axis(p));
  }
  Array mean(Parameters p) const final { return average(p, each(p, &Distribution::mean)); }
  Array variance(Parameters p) const final {
    const Array offsets = each(p, &Distribution::mean) - expand_dims(mean(p), axis(p));
    return average(p, each(p, &Distribution::variance) + square(offsets));
  }
  Array log_cdf(Parameters p, const Array& x) const final {
    return sharper_tail(log_tail(p, x, false), log_tail(p, x, true));
  }
  Array log_sf(Parameters p, const Array& x) const final {
    return sharper_tail(log_tail(p, x, true), log_tail(p, x, false));
  }
  Array icdf(Parameters p, const Array& q) const final { return icdf_by_search(*this, p, q); }
  bool equals(const Family& other) const final {
    return Family::equals(other) &&
           std::ranges::equal(families_, dynamic_cast<const Mixture&>(other).families_,
                              [](const auto& a, const auto& b) { return a->equals(*b); });
  }

 protected:
  const Families& families() const { return families_; }

  using Property = std::function<Array(const Distribution&)>;
  using AtValue = std::function<Array(const Distribution&, const Array&)>;

  Distribution mixing(Parameters p) const { return {families_[0], {p[0]}}; }
  std::size_t members() const { return families_.size() - 1; }
  Distribution member(Parameters p, std::size_t index) const {
    std::size_t first = 0;
    for (std::size_t k = 0; k <= index; ++k) first += families_[k]->parameters().size();
    const auto& family = families_[index + 1];
    return {family, part(p, first, first + family->parameters().size())};
  }
  // That of the components, just before the event axes.
  int axis(Parameters p) const { return -1 - event_shape(p).rank(); }

 private:
  // These give a result for every component, on the last batch axis.
  virtual Array each(Parameters p, const Property& of) const = 0;
  virtual Array at(Parameters p, const Array& x, const AtValue& of) const = 0;
  virtual Array prior_terms(Parameters p, const Unrounded& x) const = 0;
  virtual Array draws(Parameters p, const Array& key, const Shape& shape) const = 0;

  bool has_logits() const { return parameters()[0].name == "logits"; }
  Array per_event(Parameters p, const Array& weights) const {
    return reshape(weights, weights.shape() + Shape().padded(event_shape(p).rank()));
  }
  Array average(Parameters p, const Array& values) const {
    return sum(guarded_multiply(per_event(p, has_logits() ? softmax(p[0]) : p[0]), values),
               axis(p));
  }
  // Probabilities stay factors, so that one of zero has its derivative.
  Array log_mean(Parameters p, const Array& terms) const {
    if (has_logits()) return logsumexp(terms + log_softmax(p[0]), -1);
    const Array shift = stop_gradient(clip(max(terms + log(p[0]), -1), -1e300, 1e300));
    return shift + log(sum(guarded_multiply(p[0], exp(terms - expand_dims(shift, -1))), -1));
  }
  Array log_tail(Parameters p, const Array& x, bool upper) const {
    if (!event_shape(p).empty()) lacks("cdf");
    return log_mean(p, at(p, x, [&](const Distribution& one, const Array& value) {
                      return steady_tail(one, value, upper);
                    }));
  }

  Families families_;
};

class SameFamily final : public Mixture {
 public:
  SameFamily(const SharedFamily& mixing, const SharedFamily& components)
      : Mixture(components->name() + "Mixture", {mixing, components},
                declare(components->parameters())) {}

  Recipe recipe() const override { return {"MixtureSameFamily", families()}; }

  Constraint support(Parameters p) const override {
    const Constraint set = member(p, 0).support();
    const int along = axis(p);
    const auto varies = [&](const Array& end) { return end.has_value() && end.rank() >= -along; };
    return {set.kind(), varies(set.lower()) ? min(set.lower(), along) : set.lower(),
            varies(set.upper()) ? max(set.upper(), along) : set.upper(), set.independent_axes(),
            set.zero_sum_axes()};
  }
  std::vector<Requirement> requirements(Parameters p) const override {
    std::vector<Requirement> found = member(p, 0).family()->requirements(p.subspan(1));
    for (Requirement& requirement : found) {
      if (requirement.holds.rank() > 0) requirement.holds = all(requirement.holds, -1);
    }
    return joined(found, mixing(p).family()->requirements(p.first(1)));
  }

 private:
  static std::vector<Parameter> declare(std::vector<Parameter> all) {
    for (Parameter& one : all) one.constraint = constraints::independent(one.constraint, 1);
    return all;
  }
  Array each(Parameters p, const Property& of) const override { return of(member(p, 0)); }
  Array at(Parameters p, const Array& x, const AtValue& of) const override {
    return of(member(p, 0), expand_dims(x, axis(p)));
  }
  Array prior_terms(Parameters p, const Unrounded& x) const override {
    return prior_term(member(p, 0), x.with_batch_axis(event_shape(p).rank()));
  }
  Array draws(Parameters p, const Array& key, const Shape& shape) const override {
    return member(p, 0).expand(shape + p[0].shape().last(1)).sample(key);
  }
};

class General final : public Mixture {
 public:
  explicit General(const Families& families)
      : Mixture("MixtureGeneral", families, declare(families)) {}

  Recipe recipe() const override { return {"MixtureGeneral", families()}; }
  Constraint support(Parameters p) const override {
    Constraint hull = member(p, 0).support();
    for (std::size_t k = 1; k < members(); ++k) {
      const Constraint next = member(p, k).support();
      if (next.kind() == hull.kind() && !next.lower().has_value() && !next.upper().has_value()) {
        continue;
      }
      const Ends a = ends_of(hull);
      const Ends b = ends_of(next);
      const bool open_below = is_literal(a.least, -unbounded) || is_literal(b.least, -unbounded);
      const bool open_above = is_literal(a.most, unbounded) || is_literal(b.most, unbounded);
      const Ends ends{open_below ? Array(-unbounded) : minimum(a.least, b.least),
                      open_above ? Array(unbounded) : maximum(a.most, b.most)};
      const bool of_angles =
          hull.kind() == Constraint::Kind::circular && next.kind() == hull.kind();
      hull = constraints::independent(of_angles ? constraints::circular(ends.least, ends.most)
                                                : set_between(ends, hull.is_discrete()),
                                      hull.event_rank());
    }
    return hull;
  }
  std::vector<Requirement> requirements(Parameters p) const override {
    std::vector<Requirement> found = mixing(p).family()->requirements(p.first(1));
    for (std::size_t k = 0; k < members(); ++k) {
      const Distribution one = member(p, k);
      found = joined(found, one.family()->requirements(one.parameters()));
    }
    return found;
  }

 private:
  static Array stacked(std::vector<Array> parts, int along) {
    Shape shape;
    for (const Array& one : parts) shape = broadcast_shapes(shape, one.shape());
    for (Array& one : parts) one = broadcast_to(one, shape);
    return stack(parts, along);
  }
  static std::vector<Parameter> declare(const Families& families) {
    std::vector<Parameter> all;
    for (std::size_t k = 1; k < families.size(); ++k) {
      for (const auto& [own_name, constraint] : families[k]->parameters())
        all.push_back({text(own_name, "_", k - 1), constraint});
    }
    return all;
  }
  std::vector<Array> listed(Parameters p, const Property& of) const {
    std::vector<Array> parts;
    parts.reserve(members());
    for (std::size_t k = 0; k < members(); ++k) parts.push_back(of(member(p, k)));
    return parts;
  }
  Array each(Parameters p, const Property& of) const override {
    return stacked(listed(p, of), axis(p));
  }
  Array at(Parameters p, const Array& x, const AtValue& of) const override {
    return stacked(listed(p, [&](const Distribution& one) { return of(one, x); }), -1);
  }
  Array prior_terms(Parameters p, const Unrounded& x) const override {
    return stacked(listed(p, [&](const Distribution& one) { return prior_term(one, x); }), -1);
  }
  Array draws(Parameters p, const Array& key, const Shape& shape) const override {
    int drawn = 0;
    return each(p, [&](const Distribution& one) {
      return one.expand(shape).sample(rng::fold_in(key, drawn++));
    });
  }
};

void check_mixing(const char* name, const Distribution& mixing, std::int64_t components) {
  if (mixing.name() != "Categorical" || !mixing.event_shape().empty()) {
    fail(name, ": the mixing distribution must be a Categorical of single numbers, not ",
         mixing.name(), " with event shape ", mixing.event_shape());
  }
  const std::int64_t weights = mixing.parameters()[0].shape().back();
  if (weights != components) {
    fail(name, ": there are ", weights, " weights, but ", components, " components");
  }
}

Shape joint_batch(const char* name, const Shape& a, const Shape& b) {
  if (!broadcastable(a, b)) fail(name, ": the batch shapes ", a, " and ", b, " do not fit");
  return broadcast_shapes(a, b);
}

Distribution mix(const Distribution& mixing, const Distribution& components, Location where) {
  note_location(where);
  const char* name = "MixtureSameFamily";
  const Shape& stacked = components.batch_shape();
  if (stacked.empty()) fail(name, ": the components need a batch axis to lie on, but have none");
  check_mixing(name, mixing, stacked.back());
  const Shape batch = joint_batch(name, mixing.batch_shape(), stacked.drop_last(1));
  return Distribution(std::make_shared<SameFamily>(mixing.family(), components.family()),
                      joined(mixing.parameters(), flatten_distribution(components).first))
      .expand(batch);
}

Distribution mix(const Distribution& mixing, const std::vector<Distribution>& components,
                 Location where) {
  note_location(where);
  const char* name = "MixtureGeneral";
  check_mixing(name, mixing, std::ssize(components));
  Families families{mixing.family()};
  Leaves parameters = mixing.parameters();
  Shape batch = mixing.batch_shape();
  const Distribution& first = components.front();
  for (const Distribution& one : components) {
    if (one.event_shape() != first.event_shape()) {
      fail(name, ": the components have event shapes ", first.event_shape(), " and ",
           one.event_shape());
    }
    if (one.support().is_discrete() != first.support().is_discrete()) {
      fail(name, ": of ", first.name(), " and ", one.name(), ", only one is discrete");
    }
    families.push_back(one.family());
    parameters = joined(parameters, one.parameters());
    batch = joint_batch(name, batch, one.batch_shape());
  }
  return Distribution(std::make_shared<General>(families), parameters).expand(batch);
}

}  // namespace

SharedFamily make_mixture(const Recipe& recipe) {
  const SharedFamily& components = recipe.part(1);
  if (recipe.part(0)->name() != "Categorical")
    fail("a saved mixture has no Categorical to choose by");
  if (recipe.kind == "MixtureGeneral") return std::make_shared<General>(recipe.parts);
  return std::make_shared<SameFamily>(recipe.part(0), components);
}

}  // namespace detail::inline distributions

MixtureSameFamily::MixtureSameFamily(const Distribution& mixing, const Distribution& components,
                                     Location where)
    : Distribution(detail::mix(mixing, components, where)) {}

MixtureGeneral::MixtureGeneral(const Distribution& mixing,
                               const std::vector<Distribution>& components, Location where)
    : Distribution(detail::mix(mixing, components, where)) {}

}  // namespace tracery
