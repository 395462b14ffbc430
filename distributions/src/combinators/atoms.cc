// Distributions with a mass at one point: Delta, and the zero-inflated and hurdle ones.
#include <tracery/distributions/continuous.h>
#include <tracery/distributions/discrete.h>

#include "combinators/wrapper.h"
#include "core/internal_ops.h"
#include "families/counting.h"

namespace tracery {
namespace detail::inline distributions {
namespace {

struct DeltaFamily final : PriorFamily {
  DeltaFamily()
      : PriorFamily("Delta",
                    {{"value", constraints::real}, {"log_density", constraints::extended_real}}) {}
  Constraint support(Parameters) const override { return constraints::real; }
  Array log_prob(Parameters p, const Array& x) const override {
    return where(x == p[0], p[1], -unbounded);
  }
  Array sample(Parameters p, const Array&, const Shape&) const override { return p[0]; }
  Array mean(Parameters p) const override { return p[0]; }
  Array variance(Parameters) const override { return 0.0; }
  Array log_cdf(Parameters p, const Array& x) const override {
    return where(x >= p[0], 0.0, -unbounded);
  }
  Array icdf(Parameters p, const Array&) const override { return p[0]; }
  std::vector<Requirement> latent_requirements(Parameters) const override {
    return {{false,
             "it has mass at a single point. Use a deterministic site for that value; in a "
             "mixture, choose it with a Categorical marked {.enumerate = true}"}};
  }
};

struct ZeroOneInflatedBetaFamily final : PriorFamily {
  ZeroOneInflatedBetaFamily()
      : PriorFamily("ZeroOneInflatedBeta", {{"mean", constraints::unit_interval},
                                            {"concentration", constraints::positive},
                                            {"gate", constraints::unit_interval},
                                            {"ones", constraints::unit_interval}}) {}
  Constraint support(Parameters) const override { return constraints::unit_interval; }
  std::vector<Requirement> requirements(Parameters p) const override {
    return between(p).family()->requirements(p.first(2));
  }
  std::vector<Requirement> latent_requirements(Parameters p) const override {
    return {{p[2] == 0.0, "it has mass at exactly 0 and 1. Drop missing observations with Mask"}};
  }
  Array log_prob(Parameters p, const Array& x) const override {
    const Array is_end = x == 0.0 || x == 1.0;
    return where(is_end, log(p[2]) + where(x == 0.0, log1p(-p[3]), log(p[3])),
                 log1p(-p[2]) + between(p).log_prob(where(is_end, 0.5, x)));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    const Array level = rng::uniform(keys[0], shape);
    return where(level < p[2], as_real(level < p[2] * p[3]),
                 between(p).expand(shape).sample(keys[1]));
  }
  Array mean(Parameters p) const override { return p[2] * p[3] + (1.0 - p[2]) * p[0]; }
  Array variance(Parameters p) const override {
    return p[2] * p[3] * (1.0 - p[3]) +
           (1.0 - p[2]) * (between(p).variance() + p[2] * square(p[3] - p[0]));
  }
  Array log_cdf(Parameters p, const Array& x) const override { return log_tail(p, x, false); }
  Array log_sf(Parameters p, const Array& x) const override { return log_tail(p, x, true); }
  Array icdf(Parameters p, const Array& q) const override {
    const Array level = (q - p[2] * (1.0 - p[3])) / (1.0 - p[2]);
    return where(level > 0.0, where(level < 1.0, between(p).icdf(clip(level, 0.0, 1.0)), 1.0), 0.0);
  }

 private:
  static Distribution between(Parameters p) { return BetaProportion(p[0], p[1]); }
  static Array log_tail(Parameters p, const Array& x, bool upper) {
    const Array at_the_end = log(p[2]) + (upper ? log(p[3]) : log1p(-p[3]));
    return tail_or_limit(logaddexp(at_the_end, log1p(-p[2]) + steady_tail(between(p), x, upper)),
                         x < 0.0, x >= 1.0, upper);
  }
};

enum class Gate : std::uint8_t { inflates, hurdle };

// Zero if the gate succeeds. A continuous base has no zeros, so for it the two gates are the same.
class Gated final : public Wrapper {
 public:
  Gated(const ScalarBase& base, Gate gate, bool is_logit)
      : Wrapper(gate == Gate::hurdle ? "Hurdle" : "ZeroInflated", base,
                {Chance::declare(is_logit, "gate", "gate_logits")}),
        is_logit_(is_logit),
        is_hurdle_(gate == Gate::hurdle),
        drops_zeros_(base.is_discrete && is_hurdle_) {}

  Recipe recipe() const override { return recipe_with("Gated", {is_hurdle_, is_logit_}); }

  Constraint support(Parameters p) const override {
    const auto [least, most] = ends_of(base(p).support());
    return set_between({minimum(least, 0.0), maximum(most, 0.0)}, is_discrete());
  }
  Array log_prob(Parameters p, const Array& x) const override {
    const Array density = base(p).log_prob(x);
    Array passed = gate(p).log_failure() + density;
    if (drops_zeros_) passed -= log_nonzero(p);
    return where(x == 0,
                 is_discrete() && !drops_zeros_ ? either_zero(gate(p), flat_at_zero(density))
                                                : gate(p).log_success(),
                 passed);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    return where(rng::uniform(keys[0], shape) < gate(p).success(), 0,
                 beyond_gate(p).expand(shape).sample(keys[1]));
  }
  Array mean(Parameters p) const override { return base_weight(p) * base(p).mean(); }
  Array variance(Parameters p) const override {
    const Array weight = base_weight(p);
    const Array rest = drops_zeros_ ? 1.0 - weight : gate(p).success();
    return weight * (base(p).variance() + rest * square(base(p).mean()));
  }
  Array log_cdf(Parameters p, const Array& x) const override {
    return sharper_tail(log_tail(p, x, false), log_tail(p, x, true));
  }
  Array log_sf(Parameters p, const Array& x) const override {
    return sharper_tail(log_tail(p, x, true), log_tail(p, x, false));
  }
  Array icdf(Parameters p, const Array& q) const override {
    if (is_discrete()) return icdf_by_search(*this, p, q);
    const Array passes = gate(p).failure();
    const Array negative = passes * base(p).cdf(0.0);
    const Array past_zero = q - gate(p).success();
    const Array level = clip(where(q < negative, q, past_zero) / passes, 0.0, 1.0);
    return where(q < negative || past_zero > negative, base(p).icdf(level), 0.0);
  }
  std::vector<Requirement> requirements(Parameters p) const override {
    std::vector<Requirement> all = Wrapper::requirements(p);
    if (drops_zeros_) {
      all.push_back({ends_of(base(p).support()).least >= 0.0, "the counts must not be negative"});
    }
    return all;
  }
  std::vector<Requirement> latent_requirements(Parameters p) const override {
    std::vector<Requirement> all = Wrapper::latent_requirements(p);
    all.push_back(
        {gate(p).success() == 0.0,
         "it has mass at exactly 0. Write it as a latent of the base distribution, times "
         "a Bernoulli marked {.enumerate = true}; or drop missing observations with Mask"});
    return all;
  }

 private:
  Chance gate(Parameters p) const { return {p.back(), is_logit_}; }
  Array log_nonzero(Parameters p) const { return log1mexp(log_term(base(p), 0)); }
  Distribution beyond_gate(Parameters p) const {
    if (drops_zeros_) return TruncatedDistribution(base(p), {.low = 1});
    return base(p);
  }
  // The factor on the base's probabilities away from zero.
  Array base_weight(Parameters p) const {
    return drops_zeros_ ? gate(p).failure() * exp(-log_nonzero(p)) : gate(p).failure();
  }
  Array log_tail(Parameters p, const Array& x, bool upper) const {
    const Array tail = steady_tail(beyond_gate(p), x, upper);
    return where((x >= 0.0) ^ upper, either_zero(gate(p), tail), gate(p).log_failure() + tail);
  }

  // log(gate + (1 - gate) exp(log_p)). Probabilities stay factors, for derivatives at 0 and 1.
  static Array either_zero(const Chance& gate, const Array& log_p) {
    const Array passed = gate.log_failure() + log_p;
    if (gate.is_logit) return logaddexp(gate.log_success(), passed);
    const Array shift = stop_gradient(maximum(maximum(gate.log_success(), passed), -1e300));
    return shift + log(guarded_multiply(gate.success(), exp(-shift)) +
                       guarded_multiply(gate.failure(), exp(log_p - shift)));
  }

  bool is_logit_;
  bool is_hurdle_;
  bool drops_zeros_;
};

template <class D>
D gated(const Distribution& base, Gate kind, const Chance& gate) {
  D result;
  static_cast<Distribution&>(result) =
      wrap(std::make_shared<Gated>(of_single_numbers("a gate at zero", base), kind, gate.is_logit),
           base, {gate.given});
  return result;
}

}  // namespace

SharedFamily make_gated(const Recipe& recipe) {
  return std::make_shared<Gated>(ScalarBase::of(recipe),
                                 recipe.flag(1) ? Gate::hurdle : Gate::inflates, recipe.flag(2));
}

}  // namespace detail::inline distributions

using detail::Gate;
using detail::gated;

Delta::Delta(const Operand& value, const Operand& log_density)
    : Distribution(family_of<detail::DeltaFamily>(), {value, log_density}) {}

ZeroOneInflatedBeta::ZeroOneInflatedBeta(const Operand& mean, const Operand& concentration,
                                         const Operand& gate, const Operand& ones)
    : Distribution(family_of<detail::ZeroOneInflatedBetaFamily>(),
                   {mean, concentration, gate, ones}) {}

ZeroInflatedDistribution::ZeroInflatedDistribution(const Distribution& base, const Operand& gate)
    : Distribution(gated<Distribution>(base, Gate::inflates, {gate})) {}
ZeroInflatedDistribution ZeroInflatedDistribution::logits(const Distribution& base,
                                                          const Operand& gate_logits) {
  return gated<ZeroInflatedDistribution>(base, Gate::inflates, {gate_logits, true});
}

HurdleDistribution::HurdleDistribution(const Distribution& base, const Operand& gate)
    : Distribution(gated<Distribution>(base, Gate::hurdle, {gate})) {}
HurdleDistribution HurdleDistribution::logits(const Distribution& base,
                                              const Operand& gate_logits) {
  return gated<HurdleDistribution>(base, Gate::hurdle, {gate_logits, true});
}

ZeroInflatedPoisson::ZeroInflatedPoisson(const Operand& gate, const Operand& rate)
    : Distribution(ZeroInflatedDistribution(Poisson(rate), gate)) {}
ZeroInflatedPoisson ZeroInflatedPoisson::logits(const Operand& gate_logits, const Operand& rate) {
  return gated<ZeroInflatedPoisson>(Poisson(rate), Gate::inflates, {gate_logits, true});
}

ZeroInflatedNegativeBinomial2::ZeroInflatedNegativeBinomial2(const Operand& mean,
                                                             const Operand& concentration,
                                                             const Operand& gate)
    : Distribution(ZeroInflatedDistribution(NegativeBinomial2(mean, concentration), gate)) {}
ZeroInflatedNegativeBinomial2 ZeroInflatedNegativeBinomial2::logits(const Operand& mean,
                                                                    const Operand& concentration,
                                                                    const Operand& gate_logits) {
  return gated<ZeroInflatedNegativeBinomial2>(NegativeBinomial2(mean, concentration),
                                              Gate::inflates, {gate_logits, true});
}

}  // namespace tracery
