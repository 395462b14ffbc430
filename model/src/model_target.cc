#include "model_target.h"

#include <tracery/core/ops.h>

#include <utility>

#include "core/interpreter.h"
#include "distributions/latents.h"
#include "handlers/hints.h"
#include "model/effects.h"
#include "model/initial_values.h"

namespace tracery::detail::inline model {
namespace {

// The coordinates of a draw from the site's distribution. They stay `before` where there is none.
Array redrawn(const Site& site, const StagedModel::Latent& latent, const Array& key,
              const Array& before) {
  if (site.kind != SiteKind::sample) return before;
  try {
    const Array point = sample_point_of(site.distribution, key);
    const Array drawn = coordinates_of(latent, broadcast_to(point, latent.shape));
    return where(isfinite(drawn), drawn, before);  // a draw may round to the support's edge
  } catch (const Error&) {
    return before;  // the family has no sampler, or its parameters are not yet valid
  }
}

class ModelTarget final : public Target, public HasPrior, public HasEffects {
 public:
  ModelTarget(std::unique_ptr<Target> target, const StagedModel& model)
      : target_(std::move(target)), model_(model) {}

  const StagedModel& model() const { return model_; }
  std::size_t dimension() const override { return target_->dimension(); }
  const std::vector<Variable>& variables() const override { return target_->variables(); }
  std::unique_ptr<Evaluator> evaluator() const override { return target_->evaluator(); }
  bool generates() const override { return target_->generates(); }
  bool has_traps() const override { return target_->has_traps(); }
  double gradient_cost() const override { return target_->gradient_cost(); }
  std::string explain(std::span<const double> position) const override {
    return target_->explain(position);
  }

  const Effects* effects() const override {
    return dynamic_cast<const HasEffects&>(*target_).effects();
  }

  // The staged model gives all distributions at once, from all latents. So each sweep redraws every
  // latent with the same key, and settles one more level of the hierarchy.
  std::vector<double> draw_from_prior(std::uint64_t seed) const override {
    constexpr int most_sweeps = 8;
    const std::vector<StagedModel::Latent>& latents = model_.latents();
    const auto key = [&](std::size_t latent, int use) {
      return rng::fold_in(rng::fold_in(rng::key(seed), static_cast<std::int64_t>(latent)), use);
    };
    Leaves coordinates;
    for (std::size_t i = 0; i < latents.size(); ++i) {
      coordinates.push_back(4.0 * rng::uniform(key(i, 0), latents[i].coordinates().shape) - 2.0);
    }
    std::vector<double> position = position_of(coordinates);
    try {
      for (int sweep = 0; sweep < most_sweeps; ++sweep) {
        const Trace sites = model_.trace_at(coordinates);
        for (std::size_t i = 0; i < latents.size(); ++i) {
          coordinates[i] = redrawn(sites[latents[i].name], latents[i], key(i, 1), coordinates[i]);
        }
        const std::vector<double> before = std::exchange(position, position_of(coordinates));
        if (before == position) break;
      }
    } catch (const Error&) {
      return position;  // the model fails at this draw, and so will its density
    }
    return position;
  }

 private:
  std::unique_ptr<Target> target_;
  StagedModel model_;
};

}  // namespace

std::unique_ptr<Target> with_model(std::unique_ptr<Target> target, const StagedModel& model) {
  return std::make_unique<ModelTarget>(std::move(target), model);
}

const StagedModel* model_of(const Target& target) {
  const auto* compiled = dynamic_cast<const ModelTarget*>(&target);
  return compiled != nullptr ? &compiled->model() : nullptr;
}

}  // namespace tracery::detail::inline model
