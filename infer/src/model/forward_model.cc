#include "infer/src/model/forward_model.h"

#include <tracery/core/ops.h>
#include <tracery/handlers/seed.h>
#include <tracery/handlers/supply.h>

#include <algorithm>
#include <new>
#include <unordered_map>

#include "compiler/src/executable.h"
#include "core/src/interpreter.h"
#include "distributions/src/validity.h"
#include "handlers/src/imputation.h"
#include "handlers/src/stack.h"

namespace tracery::detail {
namespace {

// The first arguments of the program.
enum Counter : std::size_t { seed_counter, chain_counter, draw_counter, counters };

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
  FromFit(Stage& stage, const ForwardPlan& plan) : stage_(stage), plan_(plan) {}

  void process(Site& site) override {
    if (site.kind == SiteKind::plate && !site.value.has_value() &&
        site.plates.back().subsample_size < site.plates.back().size) {
      fail(plan_.caller, " needs the same rows in every draw; leave out subsample_size");
    }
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
  Leaves sources;
  std::unordered_set<std::string> fitted;

 private:
  // No value for a site that is to be drawn.
  Array draws_of(const Site& site) const {
    const Fit& fit = *plan_.fit;
    const std::string name = imputed_site(site).value_or(site.name);
    for (const std::string& redrawn : plan_.redraw) {
      if (redrawn == name || redrawn == site.name) return {};
    }
    if (site.infer.contains(imputed_hint)) {
      if (plan_.observations == Observations::redrawn || !fit.contains(site.name)) return {};
      // The half has meaning only under the mask that was fitted; the whole has it everywhere.
      return fit[fit.contains(name) ? name : site.name];
    }
    // What obs_mask joined is the old data, and no latent.
    if (!fit.contains(name) || fit.contains(text(name, unobserved_suffix))) return {};
    return fit[name];
  }

  void supply(Site& site) {
    const Array draws = draws_of(site);
    if (!draws.has_value()) return;
    const Shape given = draws.shape().drop_first(2);
    const auto [needed, fits] = match_shape(site, given);
    if (!fits) {
      if (site.infer.contains(imputed_hint)) return;  // those were the gaps of other data
      fail(plan_.caller, ": a draw of the fit has shape ", given, ", but the model needs ", needed,
           ". To draw it afresh, as for new groups, name it in `redraw`");
    }
    // The two branches of a cond share the input of a name.
    const auto [entry, is_new] = by_name_.emplace(site.name, inputs.size());
    if (is_new) {
      const bool is_param = site.kind == SiteKind::param;
      sources.push_back(
          in_type_of(is_param ? site.constraint : site.distribution.support(), draws));
      inputs.push_back(stage_.add_input({sources.back().dtype(), given}));
    }
    site.supply(inputs[entry->second]);
    if (given == needed) fitted.insert(site.name);
  }

  Stage& stage_;
  const ForwardPlan& plan_;
  std::unordered_map<std::string, std::size_t> by_name_;
};

}  // namespace

std::optional<std::string> imputed_site(const Site& site) {
  if (!site.infer.contains(imputed_hint) || !site.name.ends_with(unobserved_suffix)) return {};
  return site.name.substr(0, site.name.size() - unobserved_suffix.size());
}

ForwardModel::ForwardModel(const std::function<void()>& model, const ForwardPlan& plan)
    : plan_(plan) {
  StageScope stage;
  Leaves numbers(counters);
  for (Array& number : numbers) number = stage->add_input({DType::i64, {}});
  const Barrier barrier;
  const Seed seed(
      rng::fold_in(rng::fold_in(rng::key(numbers[seed_counter]), numbers[chain_counter]),
                   numbers[draw_counter]));
  std::optional<Uncondition> forget;
  if (plan.observations == Observations::redrawn) forget.emplace();
  FromFit from_fit(*Stage::innermost(), plan_);
  const Trace staged = trace(model);
  check_use_of_fit(staged);

  sources_ = std::move(from_fit.sources);
  fitted_ = std::move(from_fit.fitted);
  const tree::Flat<Array> leaves = tree::flatten<Array>(staged);
  def_ = leaves.def;
  closure_ = stage.finish(joined(numbers, from_fit.inputs), leaves.leaves);
  if (!all_concrete(closure_.captures)) {
    fail(plan.caller, " cannot run inside a staged function, on its symbolic arrays");
  }
}

// Either slip would quietly give other draws than were meant.
void ForwardModel::check_use_of_fit(const Trace& sites) const {
  for (const std::string& name : plan_.redraw) {
    if (sites.contains(name) &&
        (sites[name].kind == SiteKind::sample || sites.contains(text(name, unobserved_suffix)))) {
      continue;
    }
    throw Error(text(plan_.caller, ": `redraw` names '", name,
                     "', which is not a sample site of the model"));
  }
  if (plan_.fit == nullptr || plan_.fit->variables().empty()) return;
  const std::vector<Variable>& variables = plan_.fit->variables();
  const auto is_used = [&](const Variable& variable) {
    const Site* site = sites.find(variable.name);
    return site != nullptr && (site->kind == SiteKind::sample || site->kind == SiteKind::param);
  };
  if (std::ranges::none_of(variables, is_used)) {
    throw Error(text(plan_.caller, ": none of the fit's variables, such as '", variables[0].name,
                     "', is a latent of this model"));
  }
}

Trace ForwardModel::trace_at(Arrays arguments) const {
  return tree::unflatten<Trace>(def_, run(*closure_.program, joined(arguments, closure_.captures)));
}

// Staging could not check parameters that depend on a draw, and bad ones give meaningless values.
Array ForwardModel::has_valid_sites(const Trace& sites) const {
  Array valid = true;
  for (const Site& site : sites) {
    if (site.kind != SiteKind::sample || is_fitted(site.name)) continue;
    valid = valid && all(has_valid_parameters(site.distribution) || !(site.mask && site.active));
  }
  return valid;
}

void ForwardModel::explain_invalid(std::int64_t chain, std::int64_t draw) const {
  const std::string where = text(plan_.caller, ": in chain ", chain, ", draw ", draw, ", ");
  Leaves arguments{plan_.seed, chain, draw};
  for (const Array& source : sources_) arguments.push_back(source[chain][draw]);
  try {
    for (const Site& site : trace_at(arguments)) {
      const OriginScope origin(site.location, &site.name);
      if (!is_fitted(site.name)) validate(site);
    }
  } catch (const Error& error) {
    throw Error(where + error.what());
  }
  throw Error(where + "a distribution's parameters are not valid");
}

std::vector<NewArray> ForwardModel::allocate(std::span<const Variable> results) const {
  double values_per_draw = 0;
  for (const Variable& result : results) values_per_draw += result.shape.elements();
  const auto too_large = [&](const std::string& why) {
    return Error(text(plan_.caller, ": ", plan_.layout.elements(), " draws, each of ",
                      static_cast<std::int64_t>(values_per_draw), " values, ", why,
                      "; ask for fewer draws or `sites`"));
  };
  if (values_per_draw * plan_.layout.elements() > Array::max_size) {
    throw too_large(text("are past the limit of ", Array::max_size, " elements"));
  }
  std::vector<NewArray> arrays;
  arrays.reserve(results.size());
  try {
    for (const Variable& result : results) {
      arrays.emplace_back(Type{result.dtype, plan_.layout + result.shape});
    }
  } catch (const std::bad_alloc&) {
    throw too_large("do not fit in memory");
  }
  return arrays;
}

Values ForwardModel::collect(const std::function<Values(const Trace&)>& report) const {
  std::vector<Variable> results;
  const Closure program = stage_function(argument_types(closure_), [&](Arrays arguments) {
    const Trace sites = trace_at(arguments);
    Leaves outputs;
    for (const auto& [name, value] : report(sites)) {
      results.push_back({name, value.shape(), value.dtype()});
      outputs.push_back(value);
    }
    outputs.push_back(has_valid_sites(sites));
    return outputs;
  });
  const std::vector<NewArray> arrays = allocate(results);

  const Executable executable(program);
  Invocation call(executable);
  std::int64_t chain = 0;
  std::int64_t draw = 0;
  Word valid = 0;
  call.set_argument(seed_counter, &plan_.seed);
  call.set_argument(chain_counter, &chain);
  call.set_argument(draw_counter, &draw);
  call.set_result(results.size(), &valid);
  const std::int64_t rows = plan_.layout.elements();
  for (std::int64_t row = 0; row < rows; ++row) {
    chain = row / plan_.layout[1];
    draw = row % plan_.layout[1];
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      call.set_argument(counters + i,
                        packed_words(sources_[i]) + row * (sources_[i].size() / rows));
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      call.set_result(i, arrays[i].words + row * results[i].shape.elements());
    }
    call.run();
    if (valid == 0) explain_invalid(chain, draw);
  }

  Values values;
  for (std::size_t i = 0; i < results.size(); ++i) values.set(results[i].name, arrays[i].array);
  return values;
}

}  // namespace tracery::detail
