#include "sites/latents.h"

#include <tracery/distributions/combinators.h>

#include <algorithm>

#include "core/origin.h"
#include "syntax/declarations.h"

namespace tracery::detail::inline stan {
namespace {

constexpr std::array<std::pair<const char*, Array Domain::*>, 4> domain_members{
    {{"lower bound", &Domain::lower},
     {"upper bound", &Domain::upper},
     {"offset", &Domain::offset},
     {"multiplier", &Domain::multiplier}}};

Leaves arrays_of(const Domain& domain) {
  Leaves given;
  for (const auto& [name, member] : domain_members) {
    if ((domain.*member).has_value()) given.push_back(domain.*member);
  }
  return given;
}

// Whether the domain has all of the prior's support.
bool covers(const Domain& domain, const Constraint& support) {
  using Kind = Constraint::Kind;
  if (!find_type(domain.type)->is_plain) {
    return domain.constraint().kind() == support.kind() && support.kind() != Kind::real;
  }
  const bool is_share = support.kind() == Kind::unit_interval;
  const bool from_zero =
      is_share || support.kind() == Kind::positive || support.kind() == Kind::nonnegative;
  const Array least = support.lower().has_value() ? support.lower() : from_zero ? 0.0 : -infinity;
  const Array most = support.upper().has_value() ? support.upper() : is_share ? 1.0 : infinity;
  return (!domain.lower.has_value() || known_true(domain.lower <= least)) &&
         (!domain.upper.has_value() || known_true(domain.upper >= most));
}

// Its parameters are the prior's, and then the domain's. Its one event is the whole value.
class LatentFamily final : public Family {
 public:
  LatentFamily(const Latent& latent, std::vector<Parameter> parameters, bool is_cut)
      : Family(latent.prior.has_value() ? latent.prior.name() : "Flat", std::move(parameters)),
        prior_(latent.prior.has_value() ? latent.prior.family() : nullptr),
        domain_(latent.domain),
        is_cut_(is_cut) {
    // A family holds no arrays, so these only say which there are.
    for (const auto& [name, member] : domain_members) {
      if ((domain_.*member).has_value()) domain_.*member = 0.0;
    }
  }

  Constraint support(Parameters p) const override {
    const Constraint set = domain(p).constraint();
    return constraints::independent(set, domain_.shape.rank() - set.event_rank());
  }
  Transform bijection(Parameters p) const override { return domain(p).coordinates(); }
  Shape event_shape(Parameters /*p*/) const override { return domain_.shape; }
  bool checks_values() const override { return true; }

  Array log_prob(Parameters p, const Array& value) const override {
    if (!prior_) return 0.0;
    return sum(prior(p, value.rank() - domain_.shape.rank()).log_prob(value),
               Axes::last(batch_rank(p)));
  }

  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    if (!prior_) fail("it cannot be drawn from its prior, since no one '~' statement gives it one");
    const Distribution whole =
        prior(p, shape.rank()).expand(shape + domain_.shape.first(batch_rank(p)));
    return is_cut_ ? RestrictedDistribution(whole, domain(p).constraint()).sample(key)
                   : whole.sample(key);
  }

  std::vector<Requirement> requirements(Parameters p) const override {
    std::vector<Requirement> found;
    if (prior_) found = prior_->requirements(p.first(count()));
    const Domain own = domain(p);
    if (own.multiplier.has_value())
      found.push_back({own.multiplier > 0.0, "the multiplier must be positive"});
    if (own.lower.has_value() && own.upper.has_value()) {
      found.push_back({own.lower < own.upper, "lower must be less than upper"});
    }
    for (Requirement& requirement : found) requirement.holds = all(requirement.holds);
    return found;
  }

  bool equals(const Family& other) const override { return this == &other; }

 private:
  std::size_t count() const { return prior_ ? prior_->parameters().size() : 0; }
  int batch_rank(Parameters p) const {
    return domain_.shape.rank() - prior_->event_shape(p.first(count())).rank();
  }

  // For values that are stacked along so many more axes, as the parameters may be.
  Distribution prior(Parameters p, int stacked) const {
    Leaves own = part(p, 0, count());
    for (std::size_t k = 0; k < own.size() && stacked > 0; ++k) {
      const int rank = parameters()[k].constraint.event_rank();
      const int wanted = batch_rank(p) + prior_->parameters()[k].constraint.event_rank();
      own[k] = reshape(own[k],
                       own[k].shape().drop_last(rank) + own[k].shape().last(rank).padded(wanted));
    }
    return {prior_, own};
  }

  Domain domain(Parameters p) const {
    Domain own = domain_;
    std::size_t next = count();
    for (const auto& [name, member] : domain_members) {
      if ((own.*member).has_value()) own.*member = p[next++];
    }
    return own;
  }

  std::shared_ptr<const Family> prior_;
  Domain domain_;
  bool is_cut_;
};

// The latents that these arrays depend on.
Flags needed_latents(const Leaves& arrays, Arrays inputs) {
  if (all_concrete(arrays)) return Flags(inputs.size());
  return needed_inputs(*Stage::innermost()->program(inputs, arrays).program,
                       Flags(arrays.size(), true));
}

}  // namespace

bool can_be_prior(const Latent& latent, const Array& variate, const Distribution& density) {
  const Domain& domain = latent.domain;
  if (variate.size() == 0 || !broadcasts_to(density.shape(), variate.shape())) return false;
  // The order of the entries is nothing to a density that treats them all alike.
  Array source = variate;
  while (density.shape().empty() && !identical(source, latent.value)) {
    const std::optional<Producer> view = producer_of(source);
    if (!view || (view->op != Op::reshape && view->op != Op::transpose)) return false;
    source = view->operands[0];
  }
  if (!identical(source, latent.value)) return false;
  if (covers(domain, density.support())) return true;
  const bool can_be_cut = find_type(domain.type)->is_plain || domain.type.ends_with("ordered");
  return can_be_cut && density.event_shape().empty() &&
         all_concrete(joined(density.parameters(), arrays_of(domain)));
}

std::vector<std::size_t> order_by_priors(std::vector<Latent>& latents, Arrays inputs) {
  enum class Mark : std::uint8_t { none, open, done };
  std::vector<Mark> marks(latents.size());
  std::vector<std::size_t> order;
  // Returns whether it is placed, which it is not while it waits for one that waits for it.
  const std::function<bool(std::size_t)> place = [&](std::size_t i) {
    if (marks[i] != Mark::none) return marks[i] == Mark::done;
    const auto place_all = [&](const Leaves& arrays) {
      const Flags needed = needed_latents(arrays, inputs);
      for (std::size_t other = 0; other < latents.size(); ++other) {
        if (needed[other] && !place(other)) return false;
      }
      return true;
    };
    marks[i] = Mark::open;
    if (!place_all(arrays_of(latents[i].domain))) {
      marks[i] = Mark::none;
      return false;
    }
    if (latents[i].prior.has_value() && !place_all(latents[i].prior.parameters()))
      latents[i].prior = {};
    marks[i] = Mark::done;
    order.push_back(i);
    return true;
  };
  for (std::size_t i = 0; i < latents.size(); ++i) place(i);
  return order;
}

Distribution distribution_of(const Latent& latent) {
  std::vector<Parameter> declared;
  Leaves values;
  if (latent.prior.has_value()) {
    declared = latent.prior.family()->parameters();
    values = latent.prior.parameters();
  }
  for (const auto& [name, member] : domain_members) {
    if (!(latent.domain.*member).has_value()) continue;
    declared.push_back({name, constraints::extended_real});
    values.push_back(latent.domain.*member);
  }
  for (std::size_t k = 0; k < values.size(); ++k) {
    Constraint& set = declared[k].constraint;
    set = constraints::independent(set, values[k].rank() - set.event_rank());
  }
  const bool is_cut = latent.prior.has_value() && !covers(latent.domain, latent.prior.support());
  return {std::make_shared<LatentFamily>(latent, std::move(declared), is_cut), std::move(values)};
}

}  // namespace tracery::detail::inline stan
