#include "model/staged_model.h"

#include <tracery/core/ops.h>

#include <unordered_map>

#include "core/interpreter.h"
#include "core/program.h"
#include "groups/group_axes.h"
#include "handlers/handling.h"
#include "handlers/hints.h"
#include "handlers/key_source.h"
#include "latent_density.h"
#include "model/enumeration.h"
#include "model/sites.h"
#include "unconstrainer.h"

namespace tracery::detail::inline model {
namespace {

Array missing_positions(const Site& site, const Shape& batch) {
  const OriginScope origin(site.location, &site.name);
  if (!site.mask.is_concrete()) {
    fail("under a sampler, obs_mask must depend on the data alone, and not on a latent");
  }
  const Array missing = broadcast_to(site.mask, batch);
  std::vector<std::int64_t> positions;
  for (std::int64_t i = 0; i < missing.size(); ++i) {
    if (missing.integers()[i] != 0) positions.push_back(i);
  }
  const Shape count{positions.size()};
  return {std::move(positions), count};
}

// The lowest state of any element, and how many there are up to the highest.
std::pair<std::int64_t, std::int64_t> range_of_states(const Site& site) {
  const OriginScope origin(site.location, &site.name);
  const Constraint support = site.distribution.support();
  if (support.kind() == Constraint::Kind::boolean || site.value.size() == 0) return {0, 2};
  if (support.kind() != Constraint::Kind::integer_interval) {
    fail(site.distribution.name(), " has no end of values, so it cannot be enumerated. Use a ",
         "Categorical over those that matter");
  }
  if (!support.lower().is_concrete() || !support.upper().is_concrete()) {
    fail("to be enumerated, its lowest and highest values must depend on the data alone");
  }
  const double lowest = min(support.lower()).item();
  const double count = max(support.upper()).item() - lowest + 1;
  if (!(count >= 1 && count <= INT32_MAX)) fail("it cannot be enumerated with ", count, " values");
  return {static_cast<std::int64_t>(lowest), static_cast<std::int64_t>(count)};
}

// The latent's coordinates are that one of the stage's inputs.
void require_dependent_site(const Trace& sites, const Site& latent, Arrays inputs,
                            std::size_t input) {
  Leaves others;
  for (const Site& site : sites) {
    if (site.kind != SiteKind::sample || site.name == latent.name) continue;
    others = joined(others, site.distribution.parameters());
    if (site.observed) others.push_back(site.value);
  }
  const auto program = Stage::innermost()->program(inputs, others).program;
  Flags own(program->inputs.size());
  own[input] = true;
  if (any_of(dependent_outputs(*program, own, Dependence::value))) return;
  const OriginScope origin(latent.location, &latent.name);
  fail("mask(false) leaves it no prior, and no other site depends on it, so it has no posterior");
}

// Which of the outputs depend on the last of the inputs.
Flags need_seed(Stage& stage, Arrays inputs, Arrays outputs) {
  const auto program = stage.program(inputs, outputs).program;
  Flags seed(program->inputs.size());
  seed[inputs.size() - 1] = true;
  return dependent_outputs(*program, seed, Dependence::value);
}

// So that whoever wants only the density does none of the work of generating.
Leaves without_generated(Stage& stage, Arrays inputs, Leaves leaves) {
  const Flags is_generated = need_seed(stage, inputs, leaves);
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (is_generated[i]) leaves[i] = zeros(leaves[i].shape(), leaves[i].dtype());
  }
  return leaves;
}

}  // namespace

Type StagedModel::Latent::coordinates() const {
  return {DType::f64, imputed.has_value() ? imputed.shape() + shape.last(event_rank) : shape};
}

StagedModel::StagedModel(const std::function<void()>& model, const StagingOptions& options)
    : options_(options) {
  scored_ = stage(model);
  if (scored_) stage(model);
  if (!options.inside_stage && !all_concrete(joined(closure_.captures, seeded_.captures))) {
    fail("a sampler cannot run inside a staged function, on its symbolic arrays");
  }
}

StagedModel::StagedModel(const StagedModel& other) = default;
StagedModel& StagedModel::operator=(const StagedModel& other) = default;
StagedModel::~StagedModel() = default;

bool StagedModel::stage(const std::function<void()>& model) {
  StageScope stage;
  const Barrier barrier;
  const ColumnScope columns;
  KeySource keys([&] { return stage->add_input({DType::i64, {}}); });
  Unconstrainer unconstrainer(*Stage::innermost(), options_, scored_, enumerated_);
  const Trace staged = trace(model);
  unconstrainer.follow_order_of(staged);
  latents_ = std::move(unconstrainer.latents);
  angles_ = std::move(unconstrainer.angles);
  std::set<std::string_view> names;
  for (Latent& latent : latents_) {
    if (options_.constrained) break;
    const Site& site = staged[latent.name];
    if (!names.insert(latent.name).second) {
      const OriginScope origin(site.location, &site.name);
      fail("its supports in the branches of a cond need different numbers of coordinates; give ",
           "the two sites different names");
    }
    if (site.kind == SiteKind::sample) require_reachable(site, options_.method);
    if (!site.infer.contains(imputed_hint)) continue;
    latent.imputed = missing_positions(site, latent.shape.drop_last(latent.event_rank));
  }
  enumerated_ = std::move(unconstrainer.enumerated);
  for (EnumeratedSite& site : enumerated_) {
    std::tie(site.lowest, site.states) = range_of_states(staged[site.name]);
  }
  Leaves inputs = joined(unconstrainer.points, unconstrainer.states);
  if (keys.seed().has_value()) {
    inputs.push_back(keys.seed());
    find_generated(staged, *Stage::innermost(), inputs);
  }
  for (std::size_t i = 0; i < latents_.size() && !options_.constrained; ++i) {
    const Site& site = staged[latents_[i].name];
    if (site.kind == SiteKind::sample && asks_for_no_prior(site)) {
      require_dependent_site(staged, site, inputs, i);
    }
  }
  if (scored_) find_hidden(staged, *Stage::innermost(), inputs);
  const tree::Flat<Array> leaves = tree::flatten<Array>(staged);
  def_ = leaves.def;
  if (keys.seed().has_value()) {
    closure_ =
        stage->program(inputs, without_generated(*Stage::innermost(), inputs, leaves.leaves));
  }
  const Closure& whole = (keys.seed().has_value() ? seeded_ : closure_) =
      stage.finish(inputs, leaves.leaves);
  groups_ = std::make_shared<const GroupAxes>(staged, leaves.leaves, whole, columns);
  return unconstrainer.needs_scores;
}

void StagedModel::find_generated(const Trace& sites, Stage& stage, Arrays inputs) {
  Leaves parts;
  std::vector<const Site*> owners;
  for (const Site& site : sites) {
    const Leaves own = site.kind == SiteKind::deterministic ? Leaves{site.value}
                                                            : tree::flatten<Array>(site).leaves;
    parts.insert(parts.end(), own.begin(), own.end());
    owners.resize(parts.size(), &site);
  }
  const Flags is_random = need_seed(stage, inputs, parts);
  for (std::size_t i = 0; i < owners.size(); ++i) {
    if (!is_random[i]) continue;
    const Site& site = *owners[i];
    if (site.kind != SiteKind::deterministic) {
      const OriginScope origin(site.location, &site.name);
      fail("it depends on prng_key(), which under ", options_.method, " only deterministic sites ",
           "may do. Make the random value a latent, or fix it with a Seed in the model");
    }
    generated_.insert(site.name);
  }
}

void StagedModel::find_hidden(const Trace& sites, Stage& stage, Arrays inputs) {
  Leaves parts;
  for (const Site& site : sites) {
    parts.push_back(site.value);
    parts.push_back(site.kind == SiteKind::sample ? site.intermediates.back() : site.value);
  }
  const auto program = stage.program(inputs, parts).program;
  Flags states = joined(Flags(latents_.size()), Flags(enumerated_.size(), true));
  states.resize(program->inputs.size());
  const Flags hidden = dependent_outputs(*program, states, Dependence::value);
  auto next = hidden.begin();
  for (const Site& site : sites) {
    if (*next++) hidden_values_.insert(site.name);
    if (*next++) hidden_terms_.insert(site.name);
  }
  for (const Latent& latent : latents_) {
    if (!hidden_values_.contains(latent.name)) continue;
    const OriginScope origin(sites[latent.name].location, &latent.name);
    fail("its support depends on an enumerated site, so a draw would have no one value. Give it ",
         "a fixed support, and transform it in a deterministic site");
  }
}

bool StagedModel::reports(const Site& site) const {
  const bool is_latent = site.kind == SiteKind::param
                             ? options_.params_are_latent
                             : site.kind == SiteKind::sample && !site.observed;
  return (is_latent || site.kind == SiteKind::deterministic) && !value_needs_states(site);
}

Variable StagedModel::variable_of(const Site& site) const {
  return groups_->labelled(detail::variable_of(site));
}

std::vector<Type> StagedModel::coordinate_types() const {
  std::vector<Type> types;
  types.reserve(latents_.size());
  for (const Latent& latent : latents_) types.push_back(latent.coordinates());
  return types;
}

Leaves StagedModel::unconstrained(Arrays coordinates) const {
  Leaves points(coordinates.begin(), coordinates.end());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto& [name, shape, event_rank, imputed] = latents_[i];
    if (!imputed.has_value()) continue;
    const Array events =
        zeros(Shape{shape.drop_last(event_rank).elements()} + shape.last(event_rank));
    points[i] = reshape(scatter_add(events, imputed, points[i]), shape);
  }
  return points;
}

Trace StagedModel::trace_at(Arrays coordinates, Arrays states, const Array& seed) const {
  Leaves inputs = joined(unconstrained(coordinates), states);
  for (const EnumeratedSite& site : std::span(enumerated_).subspan(states.size())) {
    inputs.push_back(full(site.shape, site.lowest));
  }
  if (generates()) inputs.push_back(seed.has_value() ? seed : Array(0));
  const Closure& closure = generates() && seed.has_value() ? seeded_ : closure_;
  return tree::unflatten<Trace>(def_, run(*closure.program, joined(inputs, closure.captures)));
}

Array StagedModel::log_density_at(Arrays coordinates, const Reweigh& reweigh) const {
  if (!enumerated_.empty()) return enumeration_at(coordinates, reweigh).log_total();
  const Leaves points = unconstrained(coordinates);
  std::unordered_map<std::string, std::size_t> positions;
  for (const Latent& latent : latents_) positions.emplace(latent.name, positions.size());
  Array total = 0.0;
  for (const Site& site : trace_at(coordinates)) {
    if (site.kind != SiteKind::sample) continue;
    const OriginScope origin(site.location, &site.name);
    const auto latent = positions.find(site.name);
    const Array term = scored_ ? site.intermediates.back()
                       : latent == positions.end()
                           ? site.log_prob()
                           : latent_log_density(site, points[latent->second], options_);
    total += sum(reweigh ? reweigh(site, term) : term);
  }
  return total;
}

Enumeration StagedModel::enumeration_at(Arrays coordinates, const Reweigh& reweigh) const {
  Enumeration model{enumerated_, {}, {}};
  std::vector<Type> types;
  types.reserve(enumerated_.size());
  for (const EnumeratedSite& site : enumerated_) types.push_back(site.type());
  const Closure terms = stage_function(types, [&](Arrays states) {
    const Trace sites = trace_at(coordinates, states);
    for (EnumeratedSite& site : model.sites) {
      site.scale = sites[site.name].scale;
      if (!Stage::innermost()->owns(site.scale)) continue;
      const OriginScope origin(site.location, &site.name);
      fail("to be enumerated, it needs a scale that depends on no discrete latent");
    }
    Leaves found;
    for (const Site& site : sites) {
      if (site.kind != SiteKind::sample) continue;
      model.names.push_back(site.name);
      found.push_back(reweigh ? reweigh(site, site.intermediates.back())
                              : site.intermediates.back());
    }
    return found;
  });
  model.terms = restage(terms, Runner());  // without what loops do for the rest of the trace
  return model;
}

}  // namespace tracery::detail::inline model
