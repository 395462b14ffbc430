#include "infer/src/model/initial_values.h"

#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "distributions/src/validity.h"
#include "handlers/src/imputation.h"
#include "handlers/src/stack.h"
#include "infer/src/model/staged_model.h"

namespace tracery::detail {
namespace {

using Latent = StagedModel::Latent;

constexpr int most_tries = 100;
constexpr double radius = 2;

// Gives each latent a value, and notes its unconstrained point. Both happen within the step of a
// loop, since a support may depend on the carry; the point leaves as the last intermediate.
class Initializer final : public Handler {
 public:
  Initializer(const NutsOptions& options, Array key, const std::vector<Latent>& latents)
      : options_(options), key_(std::move(key)) {
    for (const Latent& latent : latents) points.emplace(latent.name, Array());
  }

  void process(Site& site) override {
    if (site.kind != SiteKind::sample || site.value.has_value()) return;
    const Transform onto = biject_to(site.distribution.support());
    if (const Array* given = options_.init_values.find(site.name)) {
      site.value = site.element(astype(*given, DType::f64));
      site.intermediates.push_back(onto.inverse(site.value));
    } else {
      site.intermediates.push_back(random_point(site, onto));
      site.value = onto(site.intermediates.back());
    }
  }

  void postprocess(Site& site) override {
    const auto latent = points.find(site.name);
    if (site.kind != SiteKind::sample || site.in_step() || latent == points.end()) return;
    const Array& point = latent->second = site.intermediates.back();
    if (!options_.init_values.contains(site.name)) return;

    const Array has_coordinates = site.infer.contains(imputed_hint) ? site.mask : Array(true);
    check_within(site.distribution.support(), site.value, has_coordinates, "the initial value");
    const int batch_rank = site.value.rank() - site.distribution.event_shape().rank();
    const Array unreachable =
        !all(isfinite(point), Axes::last(point.rank() - batch_rank)) && has_coordinates;
    if (any(unreachable).item<bool>()) {
      fail("the initial value", first_position(unreachable),
           " must lie inside its support, and not on the edge");
    }
  }

  std::unordered_map<std::string, Array> points;

 private:
  Array random_point(const Site& site, const Transform& onto) {
    Array key = rng::fold_in(key_, sites_++);
    for (const Array& position : site.positions()) key = rng::fold_in(key, position);
    const Shape shape = onto.inverse_shape(site.distribution.shape());
    Array uniform = radius * (2.0 * rng::uniform(rng::fold_in(key, 0), shape) - 1.0);
    if (options_.init_strategy == InitStrategy::uniform) return uniform;

    validate(site);
    try {
      const Array drawn = onto.inverse(site.distribution.sample(rng::fold_in(key, 1)));
      return where(isfinite(drawn), drawn, uniform);  // a draw may round to the support's edge
    } catch (const Error&) {
      return uniform;  // the family has no sampler, as Flat has none
    }
  }

  const NutsOptions& options_;
  Array key_;
  std::int64_t sites_ = 0;
};

std::string names_of(const std::vector<Latent>& latents) {
  constexpr std::size_t most_listed = 12;
  std::string names = latents.empty() ? "none" : "";
  for (std::size_t i = 0; i < std::min(latents.size(), most_listed); ++i) {
    names += text(i > 0 ? ", '" : "'", latents[i].name, "'");
  }
  return latents.size() > most_listed ? names + " and more" : names;
}

void check_names_and_shapes(const Values& given, const std::vector<Latent>& latents,
                            const Target& target) {
  std::unordered_set<std::string_view> names;
  for (const Latent& latent : latents) names.insert(latent.name);
  for (const auto& [name, value] : given) {
    if (names.contains(name)) continue;
    throw Error(text("nuts: there is an initial value for '", name,
                     "', which is not a latent site; the model has ", names_of(latents)));
  }
  for (const Variable& variable : target.variables()) {
    const Array* value = given.find(variable.name);
    if (value == nullptr || value->shape() == variable.shape) continue;
    throw Error(text("nuts: the initial value of '", variable.name, "' has shape ", value->shape(),
                     ", but the site has shape ", variable.shape));
  }
}

// Runs the model on numbers. It throws where the values make no sense.
std::vector<double> propose(const std::function<void()>& model, const NutsOptions& options,
                            const std::vector<Latent>& latents, const Array& key) {
  const Barrier barrier;
  Initializer initializer(options, key, latents);
  trace(model);
  std::vector<double> position;
  for (const auto& [name, shape, event_rank, imputed] : latents) {
    Array point = initializer.points.at(name);
    if (!point.has_value() || point.shape() != shape) {
      throw Error(text("the model does not have the same site '", name, "' on every call"));
    }
    if (imputed.has_value()) {
      const Shape events = Shape{shape.drop_last(event_rank).elements()} + shape.last(event_rank);
      point = take(reshape(point, events), imputed);
    }
    const std::vector<double> coordinates = point.to_vector();
    position.insert(position.end(), coordinates.begin(), coordinates.end());
  }
  return position;
}

bool is_finite_at(Evaluator& evaluator, std::span<const double> position) {
  std::vector<double> gradient(position.size());
  return std::isfinite(evaluator.log_density(position, gradient)) &&
         std::ranges::all_of(gradient, [](double slope) { return std::isfinite(slope); });
}

}  // namespace

mcmc::Starts find_starts(const std::function<void()>& model, const Target& target,
                         const NutsOptions& options) {
  if (options.init_values.empty() && options.init_strategy == InitStrategy::uniform) return {};
  const std::vector<Latent> latents = StagedModel(model).latents();
  check_names_and_shapes(options.init_values, latents, target);

  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  // The support of a given value may depend on a random one, so any fault is worth another try.
  const int tries = options.init_values.size() == latents.size() ? 1 : most_tries;
  const auto find_start = [&](const Array& key) {
    std::string cause;
    for (int attempt = 1; attempt <= tries; ++attempt) {
      try {
        std::vector<double> position = propose(model, options, latents, rng::fold_in(key, attempt));
        if (is_finite_at(*evaluator, position)) return position;
        if (attempt == tries) cause = target.explain(position);
      } catch (const Error& error) {
        cause = error.what();
      }
    }
    throw Error(text("nuts: cannot start from ",
                     options.init_values.empty() ? "the prior" : "the initial values",
                     tries > 1 ? text(" in ", tries, " tries; at the last, ") : ": ", cause));
  };

  mcmc::Starts starts;
  starts.reserve(options.chains);
  for (int chain = 0; chain < options.chains; ++chain) {
    starts.push_back(find_start(rng::fold_in(rng::key(options.seed), chain)));
  }
  return starts;
}

}  // namespace tracery::detail
