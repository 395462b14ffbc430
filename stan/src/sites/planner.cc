// Runs the blocks that follow transformed data, and plans a site for what each declares or adds.

#include <tracery/distributions/improper.h>

#include "compiler/executable.h"
#include "core/internal_ops.h"
#include "core/origin.h"
#include "handlers/hints.h"
#include "library/law.h"
#include "sites/latents.h"
#include "sites/site_plan.h"

namespace tracery::detail::inline stan {
namespace {

// Takes a site's name, its leaf of the variable, and its position in that leaf.
using OnSite = std::function<void(const std::string&, int, const Shape&)>;

// Stan lists an array of tuples tuple by tuple, so each member of each is a site of its own.
void for_each_site(const StanType& type, const std::string& name,
                   const std::vector<Domain>& domains, const OnSite& act, int leaf = 0,
                   const Shape& position = {}) {
  if (type.members.empty()) return act(name, leaf, position);
  if (type.dimensions > 0) {
    for (std::int64_t i = 0; i < domains[leaf].shape[position.size()]; ++i) {
      for_each_site(type.in_array(-1), text(name, '.', i + 1), domains, act, leaf,
                    position + Shape{i});
    }
    return;
  }
  for (std::size_t i = 0; i < type.members.size(); ++i) {
    for_each_site(type.members[i], text(name, ':', i + 1), domains, act, leaf, position);
    leaf += static_cast<int>(type.members[i].leaves().size());
  }
}

class Planner {
 public:
  Planner(const Tree& tree, Bindings globals, const StanOptions& options)
      : tree_(tree), interpreter_(std::move(globals), options), outcome_(interpreter_.outcome()) {}

  SitePlan run() && {
    for (const Stmt& stmt : tree_[BlockName::parameters]) {
      if (stmt.declared) declare_parameter(stmt);
    }
    interpreter_.use_key(inputs_.emplace_back(stage_->add_input({DType::u32, {2}})));
    run_block(BlockName::transformed_parameters);
    for_each_leaf(interpreter_, tree_[BlockName::transformed_parameters],
                  [&](const Domain& domain, int slot) {
                    reject_if(!domain.contains(interpreter_.globals()[slot].array()),
                              "the constraint on " + domain.name);
                  });
    record(BlockName::transformed_parameters);
    interpreter_.observe_below(tree_.given_slots);
    run_block(BlockName::model);
    const std::vector<std::size_t> order = share_out_densities();
    generate();

    const std::size_t others = plan_.sites.size();
    std::int64_t coordinates = 0;
    for (const std::size_t i : order) {
      const Domain& domain = latents_[i].domain;
      const OriginScope origin(latents_[i].location, &domain.name);
      PlannedSite& site = add_site(domain.name, distribution_of(latents_[i]), {});
      site.input = i;
      site.hints[position_hint] = text(i);
      coordinates += domain.coordinates().inverse_shape(domain.shape).elements();
    }
    std::ranges::rotate(plan_.sites, plan_.sites.begin() + static_cast<std::ptrdiff_t>(others));
    plan_.latents = latents_.size();
    // Asking for a key also lets a program without parameters be sampled.
    plan_.takes_key = tree_.generates_draws || coordinates == 0;
    plan_.closure = with_stores_forwarded(stage_.finish(inputs_, outputs_));
    return std::move(plan_);
  }

 private:
  PlannedSite& add_site(const std::string& name, const Distribution& distribution,
                        const Array& value) {
    PlannedSite& site =
        plan_.sites.emplace_back(PlannedSite{name, current_location(), {}, outputs_.size()});
    if (distribution.has_value()) site.family = distribution.family();
    outputs_.insert(outputs_.end(), distribution.parameters().begin(),
                    distribution.parameters().end());
    if (value.has_value()) outputs_.push_back(value);
    return site;
  }

  void add_factor(const std::string& name, const Array& term, const InferHints& hints = {}) {
    if (is_literal(term, 0)) return;
    const int count = ++factors_[name];
    add_site(count == 1 ? name : text(name, " (", count, ')'), Unit(term), zeros({0})).hints =
        hints;
    interpreter_.count_as_target(term);
  }

  void reject_if(const Array& flag, const std::string& name) {
    if (!known_false(flag)) add_factor(name, where(flag, -infinity, 0.0));
  }

  void declare_parameter(const Stmt& stmt) {
    const std::vector<Domain> domains = interpreter_.domains_of(stmt);
    std::vector<Leaves> parts(domains.size());
    for_each_site(
        stmt.type, stmt.name, domains,
        [&](const std::string& name, int leaf, const Shape& position) {
          Domain own = domains[leaf];
          own.name = name;
          own.shape = own.shape.drop_first(position.rank());
          parts[leaf].push_back(inputs_.emplace_back(stage_->add_input({DType::f64, own.shape})));
          latents_.push_back({std::move(own), stmt.span.location(), inputs_.back()});
        });
    for (std::size_t leaf = 0; leaf < domains.size(); ++leaf) {
      const Leaves& all = parts[leaf];
      const Array value = all.empty() ? zeros({0}) : all.size() == 1 ? all[0] : stack(all);
      interpreter_.bind(stmt.slot + static_cast<int>(leaf), reshape(value, domains[leaf].shape));
    }
  }

  // Statements are factors of their own, so that a density which is not finite has a line to blame.
  void run_block(BlockName block) {
    for (const Stmt& stmt : tree_[block]) {
      interpreter_.execute(stmt);
      const OriginScope origin(stmt.span.location(), nullptr);
      const std::string line = text("line ", current_location().line);
      Array target = std::exchange(outcome_.target, 0.0);
      if (outcome_.known_target != 0) target += std::exchange(outcome_.known_target, 0);
      if (const Array printed = std::exchange(outcome_.printed, 0.0); !printed.is_concrete())
        target += printed;
      add_factor(line, target);
      reject_if(std::exchange(outcome_.rejected, false), "a rejection on " + line);
      add_factor("the Jacobian on " + line, interpreter_.take_jacobian(),
                 {{jacobian_hint, "true"}});
    }
  }

  // A site stands for all that the program says of its variable, so that must be one statement. Nor
  // may the tails of an observation's family be in use, since they would correct it for truncation.
  // Returns the order of the latents.
  std::vector<std::size_t> share_out_densities() {
    const std::vector<Observation> all = std::move(outcome_.observations);
    std::map<std::string, int> statements;
    for (const Observation& seen : all) ++statements[seen.name];
    std::map<std::size_t, const Observation*> priors;
    const auto as_factor = [&](const Observation& seen) {
      const OriginScope origin(seen.call->span.location(), nullptr);
      add_factor(text("line ", current_location().line),
                 sum(seen.call->builtin->law->log_density(seen.arguments)));
    };
    for (const Observation& seen : all) {
      if (seen.arguments.empty()) continue;
      const OriginScope origin(seen.call->span.location(), nullptr);
      const Law& law = *seen.call->builtin->law;
      const std::vector<Array> given = law.aligned(seen.arguments);
      const Distribution density = law.make(given);
      const auto latent =
          std::ranges::find(latents_, seen.name, [](const Latent& one) { return one.domain.name; });
      const bool is_alone = statements[seen.name] == 1;
      if (is_alone && latent != latents_.end() && can_be_prior(*latent, given[0], density)) {
        latent->prior = density;
        priors[latent - latents_.begin()] = &seen;
      } else if (is_alone && seen.slot < tree_.data_slots && !outcome_.tails.contains(law.name) &&
                 given[0].size() > 0 && broadcasts_to(density.shape(), given[0].shape())) {
        add_site(seen.name, density, given[0]);
      } else {
        as_factor(seen);
      }
    }
    std::vector<std::size_t> order = order_by_priors(latents_, inputs_);
    for (const auto& [latent, seen] : priors) {
      if (!latents_[latent].prior.has_value()) as_factor(*seen);
    }
    return order;
  }

  void generate() {
    const std::vector<Stmt>& block = tree_[BlockName::generated_quantities];
    for (const Stmt& stmt : block) interpreter_.execute(stmt);
    for_each_leaf(interpreter_, block, [&](const Domain& domain, int slot) {
      outcome_.rejected =
          outcome_.rejected || !domain.contains(interpreter_.globals()[slot].array());
    });
    record(BlockName::generated_quantities);
  }

  // As in Stan, a rejection leaves all generated quantities of its draw undefined.
  void record(BlockName block) {
    for (const Stmt& stmt : tree_[block]) {
      if (!stmt.declared) continue;
      const OriginScope origin(stmt.span.location(), nullptr);
      for_each_site(stmt.type, stmt.name, interpreter_.domains_of(stmt),
                    [&](const std::string& name, int leaf, const Shape& position) {
                      Array value = interpreter_.globals()[stmt.slot + leaf].array();
                      for (const std::int64_t i : position) value = value[i];
                      if (!known_false(outcome_.rejected)) {
                        value = where(outcome_.rejected,
                                      Binding::undefined({}, value.dtype()).array, value);
                      }
                      if (!outcome_.printed.is_concrete() && value.size() > 0) {
                        value += astype(std::exchange(outcome_.printed, 0.0), value.dtype());
                      }
                      PlannedSite& site = add_site(name, {}, value);
                      // By custom, that is what LOO takes.
                      if (name == "log_lik" && value.rank() > 0 && value.dtype() == DType::f64)
                        site.hints[log_likelihood_hint] = "true";
                    });
    }
  }

  const Tree& tree_;
  StageScope stage_;
  Interpreter interpreter_;
  Outcome& outcome_;
  SitePlan plan_;
  std::vector<Latent> latents_;
  Leaves inputs_;
  Leaves outputs_;
  std::map<std::string, int> factors_;
};

}  // namespace

SitePlan plan_sites(const Tree& tree, Bindings globals, const StanOptions& options) {
  return Planner(tree, std::move(globals), options).run();
}

}  // namespace tracery::detail::inline stan
