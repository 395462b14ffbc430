#include "predict/forward_model.h"

#include <tracery/core/ops.h>
#include <tracery/handlers/seed.h>
#include <tracery/handlers/supply.h>

#include <algorithm>
#include <unordered_map>

#include "core/interpreter.h"
#include "core/program.h"
#include "core/staging.h"
#include "distributions/checks.h"
#include "handlers/handling.h"
#include "handlers/hints.h"
#include "model/sites.h"

namespace tracery::detail::inline model {
namespace {

// The shape that a site has in a trace, and whether `given` is that or its first steps.
std::pair<Shape, bool> match_shape(const Site& site, const Shape& given) {
  Shape needed;
  Shape filled = given;
  for (const Frame* frame : visible_frames(site)) {
    if (!frame->stacks() || site.transit.shared) continue;
    const int axis = needed.rank();
    needed.push_back(frame->length);
    if (frame->kind == FrameKind::scan && axis < given.rank()) {
      filled[axis] = std::max(given[axis], frame->length);
    }
  }
  needed = needed + (site.kind == SiteKind::param ? site.value.shape() : site.distribution.shape());
  return {needed, filled == needed};
}

// Gives each latent that the fit has a new input of the program.
class FromFit final : public Handler {
 public:
  FromFit(Stage& stage, const ForwardPlan& plan, const std::optional<GroupMatch>& groups)
      : stage_(stage), plan_(plan), groups_(groups) {}

  void process(Site& site) override {
    if (site.kind == SiteKind::plate && !site.value.has_value() &&
        site.plates.back().subsample_size < site.plates.back().size) {
      fail(plan_.caller, " needs the same rows in every draw; leave out subsample_size");
    }
    plan_.recall(site);
    site.key = {};  // a Seed in the model would make all draws the same
    if (site.observed && site.transit.covers.has_value() &&
        plan_.observations == Observations::scored) {
      site.mask = site.mask && site.transit.covers;
    }
    const bool is_open = site.kind == SiteKind::param
                             ? !site.transit.supplied
                             : site.kind == SiteKind::sample && !site.value.has_value();
    if (is_open && plan_.fit != nullptr) supply(site);
  }

  Leaves inputs;
  std::vector<ForwardModel::Latent> latents;
  std::unordered_set<std::string> fitted;

 private:
  void supply(Site& site) {
    if (plan_.redraws(site)) return;
    const bool is_param = site.kind == SiteKind::param;
    const Constraint support = is_param ? site.constraint : site.distribution.support();
    const std::optional<std::string> source = plan_.source_of(site);
    if (!source) {
      if (is_param || is_predicted(site)) return;
      const DType dtype = support.is_discrete() ? DType::i64 : DType::f64;
      site.supply(input_for({site.name, {}, {dtype, match_shape(site, {}).first}}));
      return;
    }
    const Array draws = (*plan_.fit)[*source];
    const Shape stored = draws.shape().drop_first(2);
    Shape given = stored;
    for (const auto& [axis, positions] : groups_->sources_of(site.name)) {
      given[axis] = std::ssize(positions);
    }
    const auto [needed, fits] = match_shape(site, given);
    if (!fits) {
      if (site.infer.contains(imputed_hint)) return;  // those were the gaps of other data
      fail(plan_.caller, ": a draw of the fit has shape ", stored, ", but the model needs ", needed,
           ". To draw it afresh, name it in `redraw`");
    }
    const Array input =
        input_for({site.name, source, {in_type_of(support, draws).dtype(), stored}});
    if (supply_groups(site, input) && given == needed) fitted.insert(site.name);
  }

  // Of a latent that the fit lacks. No fit has those that were summed out, and one on which nothing
  // depends is a response whose observations are not given.
  bool is_predicted(const Site& site) const {
    return plan_.observations != Observations::scored &&
           (site.infer.contains(enumerate_hint) || !groups_->is_parent(site.name));
  }

  // Leaves the groups that the fit lacks to be drawn, and returns whether there are none.
  bool supply_groups(Site& site, Array value) const {
    Array known;
    for (const auto& [axis, positions] : groups_->sources_of(site.name)) {
      const Array places = array(positions);
      value = take(value, maximum(places, 0), axis);
      if (std::ranges::count(positions, -1) == 0) continue;
      const Array own =
          reshape(places >= 0, places.shape() + Shape().padded(value.rank() - 1 - axis));
      known = known.has_value() ? known && own : own;
    }
    site.supply(value);
    if (!known.has_value()) return true;
    Array& covers = site.transit.covers;
    covers = covers.has_value() ? covers && known : known;
    // A known group may have no rows, and so no valid parameters. It needs none.
    const int event_rank = std::min(known.rank(), site.distribution.event_shape().rank());
    site.mask = site.mask && !all(covers, Axes::last(event_rank));
    return false;
  }

  // The two branches of a cond share the input of a name.
  Array input_for(ForwardModel::Latent latent) {
    const auto [entry, is_new] = by_name_.emplace(latent.site, inputs.size());
    if (is_new) {
      inputs.push_back(stage_.add_input(latent.type));
      latents.push_back(std::move(latent));
    }
    return inputs[entry->second];
  }

  Stage& stage_;
  const ForwardPlan& plan_;
  const std::optional<GroupMatch>& groups_;
  std::unordered_map<std::string, std::size_t> by_name_;
};

// A density would show a missing predictor by itself, but a draw may not: NaN logits give 0.
Array lacks_nan(const Distribution& distribution) {
  using Kind = Constraint::Kind;
  Array valid = true;
  for (std::size_t k = 0; k < distribution.parameters().size(); ++k) {
    const Constraint& constraint = distribution.family()->parameters()[k].constraint;
    if (constraint.kind() != Kind::real && constraint.kind() != Kind::extended_real) continue;
    valid = valid && !any(isnan(distribution.parameters()[k]), Axes::last(constraint.event_rank()));
  }
  return valid;
}

// Either slip would quietly give other draws than were meant.
void check_use_of_fit(const Trace& sites, const ForwardPlan& plan, bool needs_latents) {
  for (const std::string& name : plan.redraw) {
    if (sites.contains(name) &&
        (sites[name].kind == SiteKind::sample || sites.contains(text(name, unobserved_suffix)))) {
      continue;
    }
    throw Error(text(plan.caller, ": `redraw` names '", name,
                     "', which is not a sample site of the model"));
  }
  if (plan.fit == nullptr || plan.fit->variables().empty()) return;
  const std::vector<Variable>& variables = plan.fit->variables();
  const auto is_used = [&](const Variable& variable) {
    const Site* site = sites.find(variable.name);
    if (site == nullptr) return false;
    // The fit of a model without latents has only what it generates.
    if (site->kind == SiteKind::deterministic) return !needs_latents;
    return site->kind == SiteKind::sample || site->kind == SiteKind::param;
  };
  if (std::ranges::none_of(variables, is_used)) {
    throw Error(text(plan.caller, ": none of the fit's variables, such as '", variables[0].name,
                     "', is a latent of this model"));
  }
}

}  // namespace

ForwardModel::ForwardModel(const std::function<void()>& model, const ForwardPlan& plan)
    : caller_(plan.caller), seed_(plan.seed) {
  if (plan.fit != nullptr) groups_.emplace(model, plan);
  const ColumnScope columns(groups_ ? &groups_->codings() : nullptr);
  StageScope stage;
  Leaves numbers(counters);
  for (Array& number : numbers) number = stage->add_input({DType::i64, {}});
  const Barrier barrier;
  const Seed seed(
      rng::fold_in(rng::fold_in(rng::key(numbers[seed_counter]), numbers[chain_counter]),
                   numbers[draw_counter]));
  std::optional<Uncondition> forget;
  if (plan.observations == Observations::redrawn) forget.emplace();
  FromFit from_fit(*Stage::innermost(), plan, groups_);
  const Trace staged = trace(model);
  check_use_of_fit(staged, plan, !from_fit.latents.empty());

  latents_ = std::move(from_fit.latents);
  fitted_ = std::move(from_fit.fitted);
  const Leaves inputs = joined(numbers, from_fit.inputs);
  tree::Flat<Array> leaves = tree::flatten<Array>(staged);
  def_ = leaves.def;
  leaves.leaves.push_back(has_valid_sites(staged, *Stage::innermost(), inputs));
  closure_ = stage.finish(inputs, leaves.leaves);
  if (!all_concrete(closure_.captures)) {
    fail(plan.caller, " cannot run inside a staged function, on its symbolic arrays");
  }
}

std::pair<Variable, Array> ForwardModel::result_of(const Site& site) const {
  if (!groups_) return {variable_of(site), site.value};
  return groups_->in_own_order(variable_of(site), site.value);
}

Flags ForwardModel::stand_ins(const Program& program) const {
  Flags flags(program.inputs.size());
  for (std::size_t i = 0; i < latents_.size(); ++i) flags[counters + i] = !latents_[i].source;
  return flags;
}

// Staging could not check parameters that depend on a draw, and bad ones give meaningless values.
// Those made of a stand-in mean nothing anyway.
Array ForwardModel::has_valid_sites(const Trace& sites, Stage& stage, Arrays inputs) {
  std::vector<std::string> names;
  Leaves verdicts;
  for (const Site& site : sites) {
    if (site.kind != SiteKind::sample || is_fitted(site.name)) continue;
    names.push_back(site.name);
    Array valid = has_valid_parameters(site.distribution);
    if (has_noted_gaps()) valid = valid && lacks_nan(site.distribution);
    verdicts.push_back(all(valid || !(site.mask && site.active)));
  }
  const auto program = stage.program(inputs, verdicts).program;
  const Flags is_moot = dependent_outputs(*program, stand_ins(*program), Dependence::value);
  Array valid = true;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_moot[i]) continue;
    checked_.insert(names[i]);
    valid = valid && verdicts[i];
  }
  return valid;
}

std::pair<Trace, Array> ForwardModel::trace_at(Arrays arguments) const {
  Leaves leaves = run(*closure_.program, joined(arguments, closure_.captures));
  const Array is_valid = leaves.back();
  leaves.pop_back();
  return {tree::unflatten<Trace>(def_, leaves), is_valid};
}

Closure ForwardModel::stage(const Report& report) const {
  const Closure staged = stage_function(argument_types(closure_), [&](Arrays arguments) {
    const auto [sites, is_valid] = trace_at(arguments);
    return report(sites, is_valid);
  });
  return restage(staged, Runner());  // without what loops do for the rest of the trace
}

void ForwardModel::check_latents(const Closure& closure) const {
  const Flags needed =
      needed_inputs(*closure.program, Flags(closure.program->outputs.size(), true));
  for (std::size_t i = 0; i < latents_.size(); ++i) {
    if (latents_[i].source || !needed[counters + i]) continue;
    throw MissingLatent(text(caller_, ": the fit lacks the latent '", latents_[i].site,
                             "'. Keep it among the fit's sites or, to draw it from the model, "
                             "name it in `redraw`"));
  }
}

Leaves ForwardModel::latents(const DrawBlock& block) const {
  Leaves arrays;
  arrays.reserve(latents_.size());
  for (const auto& [site, source, type] : latents_) {
    arrays.push_back(source ? astype((*block.fit)[*source], type.dtype)
                            : zeros(Shape{1, 1} + type.shape, type.dtype));
  }
  return arrays;
}

Leaves ForwardModel::arguments(const DrawBlock& block, std::int64_t row) const {
  const std::int64_t chain = row / block.layout[1];
  const std::int64_t draw = row % block.layout[1];
  Leaves arguments{seed_, block.first_chain + chain, block.first_draw + draw};
  for (const Array& draws : latents(block)) {
    arguments.push_back(draws[chain % draws.shape()[0]][draw % draws.shape()[1]]);
  }
  return arguments;
}

Leaves ForwardModel::arguments(const Array& seed, const Values& draw) const {
  Leaves arguments{seed, 0, 0};
  for (const auto& [site, source, type] : latents_) {
    arguments.push_back(source ? astype(draw[*source], type.dtype) : zeros(type.shape, type.dtype));
  }
  return arguments;
}

void ForwardModel::explain_invalid(const DrawBlock& block, std::int64_t row) const {
  const Leaves given = arguments(block, row);
  const std::string where = text(caller_, ": in chain ", given[chain_counter].item<std::int64_t>(),
                                 ", draw ", given[draw_counter].item<std::int64_t>(), ", ");
  try {
    const Trace sites = trace_at(given).first;
    for (const Site& site : sites) {
      const OriginScope origin(site.location, &site.name);
      if (checked_.contains(site.name)) validate(site);
    }
  } catch (const Error& error) {
    throw Error(where + error.what());
  }
  throw Error(where + "a distribution's parameters are not valid");
}

}  // namespace tracery::detail::inline model
