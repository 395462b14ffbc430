#include "distributions/structure.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/program.h"
#include "prior.h"
#include "recipe.h"
#include "validity.h"

namespace tracery::detail::inline distributions {
namespace {

// The parameters are the predicate, then those of each side, which only `requirements` checks,
// since those of the side not taken may be anything.
class Either final : public PriorFamily, public HasRecipe {
 public:
  Either(std::shared_ptr<const Family> if_true, std::shared_ptr<const Family> if_false)
      : PriorFamily(if_true->name() + " or " + if_false->name(), declare(*if_true, *if_false)),
        sides_{std::move(if_true), std::move(if_false)} {}

  Constraint support(Parameters p) const override {
    return Constraint(Constraint::Kind::anything, event_shape(p).rank());
  }
  Array log_prob(Parameters p, const Array& value) const override {
    return where(p[0], side(p, 0).log_prob(value), side(p, 1).log_prob(value));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    // Each branch has mapped the same coordinates onto a support of its own.
    const auto of = [&](const Distribution& one) {
      return log_prior_of(one, unrounded(one.support(), x.point, x.value));
    };
    return where(p[0], of(side(p, 0)), of(side(p, 1)));
  }
  std::vector<Requirement> latent_requirements(Parameters p) const override {
    std::vector<Requirement> all;
    for (const int index : {0, 1}) {
      for (const auto& [holds, description] : latent_requirements_of(side(p, index))) {
        all.push_back({holds || p[0] != (index == 0), description});
      }
    }
    return all;
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return choose(p, [&](const Distribution& one) { return one.expand(shape).sample(key); });
  }
  Array mean(Parameters p) const override { return choose(p, &Distribution::mean); }
  Array variance(Parameters p) const override { return choose(p, &Distribution::variance); }
  Shape event_shape(Parameters p) const override { return side(p, 0).event_shape(); }

  std::vector<Requirement> requirements(Parameters p) const override {
    return {{where(p[0], has_valid_parameters(side(p, 0)), has_valid_parameters(side(p, 1))),
             "the parameters of the branch taken must be valid"}};
  }
  Recipe recipe() const override { return {"Either", {sides_[0], sides_[1]}}; }
  bool equals(const Family& other) const override {
    const auto* twin = dynamic_cast<const Either*>(&other);
    return twin != nullptr && sides_[0]->equals(*twin->sides_[0]) &&
           sides_[1]->equals(*twin->sides_[1]);
  }

 private:
  static std::vector<Parameter> declare(const Family& if_true, const Family& if_false) {
    std::vector<Parameter> all{{"predicate", constraints::boolean}};
    for (const auto& [prefix, family] : {std::pair{"true_", &if_true}, {"false_", &if_false}}) {
      for (const Parameter& own : family->parameters()) {
        all.push_back({prefix + own.name,
                       Constraint(Constraint::Kind::anything, own.constraint.event_rank())});
      }
    }
    return all;
  }

  Distribution side(Parameters p, int index) const {
    const std::size_t split = 1 + sides_[0]->parameters().size();
    return {sides_[index], index == 0 ? part(p, 1, split) : part(p, split, p.size())};
  }

  Array choose(Parameters p, const std::function<Array(const Distribution&)>& of) const {
    const Array flag = reshape(p[0], p[0].shape() + Shape().padded(event_shape(p).rank()));
    return where(flag, of(side(p, 0)), of(side(p, 1)));
  }

  std::array<std::shared_ptr<const Family>, 2> sides_;
};

}  // namespace

SharedFamily make_either(const Recipe& recipe) {
  return std::make_shared<Either>(recipe.part(0), recipe.part(1));
}

Distribution either(const Array& predicate, const Distribution& if_true,
                    const Distribution& if_false) {
  Leaves parameters = flatten_distribution(if_true).first;
  const Leaves others = flatten_distribution(if_false).first;
  const auto fit = [](const Array& a, const Array& b) {
    return broadcastable(a.shape(), b.shape());
  };
  std::shared_ptr<const Family> family = if_true.family();
  if (family->equals(*if_false.family()) && std::ranges::equal(parameters, others, fit)) {
    for (std::size_t k = 0; k < others.size(); ++k) {
      parameters[k] = where(predicate, parameters[k], others[k]);
    }
  } else {
    family = std::make_shared<Either>(family, if_false.family());
    parameters = joined(joined(Leaves{predicate}, parameters), others);
  }
  return Distribution(family, parameters).expand(if_true.batch_shape());
}

}  // namespace tracery::detail::inline distributions
