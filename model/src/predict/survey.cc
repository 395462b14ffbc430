#include "predict/survey.h"

#include <tracery/core/random.h>
#include <tracery/handlers/seed.h>
#include <tracery/handlers/supply.h>

#include "core/program.h"
#include "distributions/structure.h"
#include "handlers/handling.h"
#include "model/sites.h"

namespace tracery::detail::inline model {
namespace {

class LatentsAsInputs final : public Handler {
 public:
  LatentsAsInputs(Stage& stage, const ForwardPlan& plan) : stage_(stage), plan_(plan) {}

  void process(Site& site) override {
    plan_.recall(site);
    const bool is_param = site.kind == SiteKind::param;
    const bool is_open = is_param ? !site.transit.supplied
                                  : site.kind == SiteKind::sample && !site.value.has_value();
    if (!is_open) return;
    const bool is_redrawn = plan_.redraws(site);
    const bool is_fitted = !is_redrawn && plan_.source_of(site);
    if (is_param && !is_fitted) return;

    const Shape shape = is_param ? site.value.shape() : shape_in_trace(site);
    const auto [entry, is_new] = input_of.emplace(site.name, inputs.size());
    if (is_new) {
      const Constraint support = is_param ? site.constraint : site.distribution.support();
      inputs.push_back(stage_.add_input({support.is_discrete() ? DType::i64 : DType::f64, shape}));
      Survey::Latent& latent = latents[site.name] = {.is_fitted = is_fitted};
      if (!is_param) {
        latent.first_member_axis = shape.rank() - site.distribution.shape().rank();
        latent.first_event_axis =
            shape.rank() - without_event_axes(site.distribution).event_shape().rank();
      }
      if (!is_fitted && !is_redrawn) lacking.push_back(site.name);
    }
    site.supply(inputs[entry->second]);
  }

  Leaves inputs;
  std::map<std::string, std::size_t> input_of;
  std::map<std::string, Survey::Latent> latents;
  std::vector<std::string> lacking;

 private:
  Stage& stage_;
  const ForwardPlan& plan_;
};

void find_parents(LatentsAsInputs& found, const Trace& sites, Stage& stage, Arrays inputs) {
  if (found.lacking.empty()) return;
  Leaves parameters;
  std::vector<const Site*> owners;
  for (const Site& site : sites) {
    if (site.kind != SiteKind::sample) continue;
    for (const Array& parameter : site.distribution.parameters()) {
      parameters.push_back(parameter);
      owners.push_back(&site);
    }
  }
  const auto program = stage.program(inputs, parameters).program;
  for (const std::string& name : found.lacking) {
    Flags marked(program->inputs.size());
    marked[found.input_of.at(name)] = true;
    const Flags depends = dependent_outputs(*program, marked, Dependence::value);
    for (std::size_t i = 0; i < owners.size(); ++i) {
      if (depends[i] && owners[i]->name != name) found.latents[name].is_parent = true;
    }
  }
}

}  // namespace

Survey::Survey(const std::function<void()>& model, const ForwardPlan& plan,
               const Codings& codings) {
  const ColumnScope columns(&codings);
  try {
    StageScope stage;
    const Array counter = stage->add_input({DType::i64, {}});
    const Barrier barrier;
    const Seed seed(rng::key(counter));
    std::optional<Uncondition> forget;
    if (plan.observations == Observations::redrawn) forget.emplace();
    LatentsAsInputs found(*Stage::innermost(), plan);
    const Trace sites = trace(model);
    const Leaves inputs = joined(found.inputs, Leaves{counter});
    find_parents(found, sites, *Stage::innermost(), inputs);
    latents = std::move(found.latents);
    const Leaves leaves = tree::flatten<Array>(sites).leaves;
    groups = GroupAxes(sites, leaves, stage.finish(inputs, leaves), columns);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  reads = columns.reads();
}

}  // namespace tracery::detail::inline model
