// Values that count for nothing, or of which only a range is known: masks and censoring.
#include "distributions/structure.h"

#include "combinators/wrapper.h"
#include "validity.h"

namespace tracery {
namespace detail::inline distributions {
namespace {

class Masked final : public Wrapper {
 public:
  explicit Masked(const SharedFamily& base)
      : Wrapper("Masked" + base->name(), base, declare(*base)) {}

  Recipe recipe() const override { return recipe_with("Masked"); }

  bool checks_values() const override { return true; }
  Array log_prob(Parameters p, const Array& x) const override {
    return where(p.back(), base(p).log_prob(x), 0.0);
  }
  // A masked latent keeps its prior, since a flat density would be improper.
  Array log_prior(Parameters p, const Unrounded& x) const override {
    return log_prior_of(base(p), x);
  }
  Array sample_point(Parameters p, const Array& key, const Shape& shape) const override {
    return sample_point_of(base(p).expand(shape), key);
  }
  std::vector<Requirement> requirements(Parameters p) const override {
    return {{!p.back() || has_valid_parameters(base(p)),
             "the parameters that are not masked must be valid"}};
  }

 private:
  // Masked parameters may be anything, so only `requirements` checks them.
  static std::vector<Parameter> declare(const Family& base) {
    std::vector<Parameter> all;
    for (const auto& [name, constraint] : base.parameters()) {
      all.push_back({name, Constraint(Constraint::Kind::anything, constraint.event_rank())});
    }
    all.push_back({"mask", constraints::boolean});
    return all;
  }
};

constexpr const char* censored_latent =
    "censoring describes an observation, and gives no density to a value that is unknown. Use the "
    "base distribution, truncated to the range that is known";

class Censored final : public Wrapper {
 public:
  Censored(const ScalarBase& base, bool right)
      : Wrapper(right ? "RightCensored" : "LeftCensored", base,
                {{"censored", constraints::boolean}}),
        right_(right) {}

  Recipe recipe() const override { return recipe_with("Censored", {right_}); }

  Array log_prob(Parameters p, const Array& x) const override {
    return where(p.back(), steady_tail(base(p), x, right_), base(p).log_prob(x));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    return log_prior_of(base(p), x);
  }
  std::vector<Requirement> latent_requirements(Parameters p) const override {
    std::vector<Requirement> all = Wrapper::latent_requirements(p);
    all.push_back({!p.back(), censored_latent});
    return all;
  }

 private:
  bool right_;
};

class IntervalCensored final : public Wrapper {
 public:
  explicit IntervalCensored(const ScalarBase& base) : Wrapper("IntervalCensored", base, {}) {}

  Recipe recipe() const override { return recipe_with("IntervalCensored"); }

  Shape event_shape(Parameters) const override { return {2}; }
  std::vector<Requirement> latent_requirements(Parameters) const override {
    return {{false, censored_latent}};
  }
  Constraint support(Parameters) const override {
    return constraints::independent(constraints::extended_real, 1);
  }
  std::vector<Requirement> value_requirements(Parameters, const Array& x) const override {
    const auto [from, to] = ends(x);
    return {{from <= to, "an interval must not end before it begins"}};
  }
  Array log_prob(Parameters p, const Array& x) const override {
    const auto [from, to] = ends(x);
    return where(from == to, base(p).log_prob(to), log_mass(base(p), from, to));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return expand_dims(as_real(Wrapper::sample(p, key, shape)), -1);
  }
  Array mean(Parameters p) const override { return expand_dims(base(p).mean(), -1); }
  Array variance(Parameters p) const override { return expand_dims(base(p).variance(), -1); }
  Array log_cdf(Parameters, const Array&) const override { lacks("cdf"); }
  Array log_sf(Parameters, const Array&) const override { lacks("cdf"); }
  Array icdf(Parameters, const Array&) const override { lacks("icdf"); }

 private:
  static Ends ends(const Array& pairs) {
    const Array both = moveaxis(pairs, -1, 0);
    return {both[0], both[1]};
  }
};

}  // namespace

SharedFamily make_masked(const Recipe& recipe) { return std::make_shared<Masked>(recipe.part(0)); }

SharedFamily make_censored(const Recipe& recipe) {
  return std::make_shared<Censored>(ScalarBase::of(recipe), recipe.flag(1));
}

SharedFamily make_interval_censored(const Recipe& recipe) {
  return std::make_shared<IntervalCensored>(ScalarBase::of(recipe));
}

std::optional<Unmasked> unmasked(const Distribution& distribution, const Array& outer) {
  // to_event keeps the name, so most distributions are turned away at little cost.
  if (!distribution.name().starts_with("Masked")) return std::nullopt;
  const Distribution members = without_event_axes(distribution);
  const auto* family = dynamic_cast<const Masked*>(members.family().get());
  if (family == nullptr) return std::nullopt;
  const int freed = distribution.event_shape().rank() - members.event_shape().rank();
  return Unmasked{
      family->base(members.parameters()).expand(members.batch_shape()),
      reshape(outer, outer.shape() + Shape().padded(freed)) && members.parameters().back()};
}

}  // namespace detail::inline distributions

using detail::wrap;

Distribution Distribution::mask(const Operand& flags) const {
  return wrap(std::make_shared<detail::Masked>(family()), *this, {flags});
}

LeftCensoredDistribution::LeftCensoredDistribution(const Distribution& base,
                                                   const Operand& censored)
    : Distribution(wrap(
          std::make_shared<detail::Censored>(detail::of_single_numbers("censoring", base), false),
          base, {censored})) {}

RightCensoredDistribution::RightCensoredDistribution(const Distribution& base,
                                                     const Operand& censored)
    : Distribution(wrap(
          std::make_shared<detail::Censored>(detail::of_single_numbers("censoring", base), true),
          base, {censored})) {}

IntervalCensoredDistribution::IntervalCensoredDistribution(const Distribution& base,
                                                           Location where) {
  detail::note_location(where);
  Distribution::operator=(
      wrap(std::make_shared<detail::IntervalCensored>(detail::of_single_numbers("censoring", base)),
           base, {}));
}

}  // namespace tracery
