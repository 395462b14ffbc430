#include "run/loaded_program.h"

#include <tracery/handlers/primitives.h>

#include <algorithm>

#include "core/internal_ops.h"
#include "core/origin.h"
#include "handlers/handling.h"
#include "handlers/hints.h"
#include "library/law.h"

namespace tracery::detail::inline stan {
namespace {

// The block's variables, each leaf with its domain and slot.
void for_each_leaf(Interpreter& interpreter, const std::vector<Stmt>& block,
                   const std::function<void(const Domain&, int)>& act) {
  for (const Stmt& stmt : block) {
    if (!stmt.declared) continue;
    const OriginScope origin(stmt.span.location(), nullptr);
    for (int slot = stmt.slot; const Domain& domain : interpreter.domains_of(stmt)) {
      Interpreter::located(stmt.span, [&] { act(domain, slot++); });
    }
  }
}

// Stan lists an array of tuples tuple by tuple, so each member of each is a site of its own.
void for_each_site(const StanType& type, const std::string& name, int leaf, const Shape& position,
                   const std::vector<Domain>& domains,
                   const std::function<void(const std::string&, int, const Shape&)>& act) {
  if (type.members.empty()) return act(name, leaf, position);
  if (type.dimensions > 0) {
    for (std::int64_t i = 0; i < domains[leaf].shape[position.size()]; ++i) {
      for_each_site(type.in_array(-1), text(name, '.', i + 1), leaf, position + Shape{i}, domains,
                    act);
    }
    return;
  }
  for (std::size_t i = 0; i < type.members.size(); ++i) {
    for_each_site(type.members[i], text(name, ':', i + 1), leaf, position, domains, act);
    leaf += static_cast<int>(type.members[i].leaves().size());
  }
}

class ModelRun {
 public:
  ModelRun(const Tree& tree, Bindings globals, const StanOptions& options)
      : tree_(tree), interpreter_(std::move(globals), options), outcome_(interpreter_.outcome()) {}

  void run() {
    for (const Stmt& stmt : tree_[BlockName::parameters]) {
      if (stmt.declared) sample_parameter(stmt);
    }
    run_block(BlockName::transformed_parameters);
    for_each_leaf(interpreter_, tree_[BlockName::transformed_parameters],
                  [&](const Domain& domain, int slot) {
                    reject_if(!domain.contains(interpreter_.globals()[slot].array()),
                              "the constraint on " + domain.name);
                  });
    record(BlockName::transformed_parameters);

    interpreter_.observe_below(tree_.data_slots);
    run_block(BlockName::model);
    observe();
    generate();
  }

 private:
  void sample_parameter(const Stmt& stmt) {
    const OriginScope origin(stmt.span.location(), nullptr);
    const std::vector<Domain> domains = interpreter_.domains_of(stmt);
    std::vector<Leaves> parts(domains.size());
    Interpreter::located(stmt.span, [&] {
      for_each_site(stmt.type, stmt.name, 0, {}, domains,
                    [&](const std::string& name, int leaf, const Shape& position) {
                      Domain own = domains[leaf];
                      own.shape = own.shape.drop_first(position.rank());
                      parts[leaf].push_back(sample(name, own.flat()));
                      coordinates_ += own.coordinates().inverse_shape(own.shape).elements();
                    });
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
      const Location where = stmt.span.location();
      const OriginScope origin(where, nullptr);
      const std::string line = text("line ", where.line);
      Array target = std::exchange(outcome_.target, 0.0);
      if (outcome_.known_target != 0) target += std::exchange(outcome_.known_target, 0);
      if (const Array printed = std::exchange(outcome_.printed, 0.0); !printed.is_concrete())
        target += printed;
      add_factor(line, target);
      reject_if(std::exchange(outcome_.rejected, false), "a rejection on " + line);
      const OnProcess mark([](Site& site) { site.infer[jacobian_hint] = "true"; });
      add_factor("the Jacobian on " + line, interpreter_.take_jacobian());
    }
  }

  void add_factor(const std::string& name, const Array& term) {
    if (is_literal(term, 0)) return;
    const int count = ++factors_[name];
    factor(count == 1 ? name : text(name, " (", count, ')'), term);
    interpreter_.count_as_target(term);
  }

  void reject_if(const Array& flag, const std::string& name) {
    if (!known_false(flag)) add_factor(name, where(flag, -infinity, 0.0));
  }

  // A site stands for all that the program says of its variable. So it needs that to be one
  // statement, which no distribution function of its family corrects for truncation.
  void observe() {
    const std::vector<Observation> all = std::move(outcome_.observations);
    std::map<std::string, int> statements;
    for (const Observation& seen : all) ++statements[seen.name];
    for (const Observation& seen : all) {
      if (seen.arguments.empty()) continue;
      const Law& law = *seen.call->builtin->law;
      const Location where = seen.call->span.location();
      const OriginScope origin(where, nullptr);
      Interpreter::located(seen.call->span, [&] {
        const std::vector<Array> given = law.aligned(seen.arguments);
        const Distribution distribution = law.make(given);
        if (statements[seen.name] == 1 && !outcome_.tails.contains(law.name) &&
            given[0].size() > 0 && broadcasts_to(distribution.shape(), given[0].shape())) {
          sample(seen.name, distribution, {.obs = given[0]});
        } else {
          add_factor(text("line ", where.line), sum(law.log_density(seen.arguments)));
        }
      });
    }
  }

  void generate() {
    const std::vector<Stmt>& block = tree_[BlockName::generated_quantities];
    // Asking for a key also lets a program without parameters be sampled.
    if (tree_.generates_draws || coordinates_ == 0) interpreter_.use_key(prng_key());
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
      for_each_site(stmt.type, stmt.name, 0, {}, interpreter_.domains_of(stmt),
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
                      deterministic(name, value);
                    });
    }
  }

  const Tree& tree_;
  Interpreter interpreter_;
  Outcome& outcome_;
  std::map<std::string, int> factors_;
  std::int64_t coordinates_ = 0;
};

}  // namespace

Bindings LoadedProgram::with_transformed_data(const Data& data) const {
  Interpreter interpreter(Bindings(tree.slots), options);
  Leaves given;
  const auto check = [&](const Domain& domain, int slot) {
    domain.contains(interpreter.globals()[slot].array());
  };
  for_each_leaf(interpreter, tree[BlockName::data], [&](const Domain& domain, int slot) {
    const auto [value, original] = read_variable(data, domain);
    interpreter.bind(slot, value);
    given.push_back(original);
    check(domain, slot);
  });

  const std::scoped_lock lock(mutex_);
  if (!last_globals_.empty() && std::ranges::equal(given, last_data_, identical))
    return last_globals_;
  interpreter.use_key(rng::key(static_cast<std::int64_t>(options.seed)));
  for (const Stmt& stmt : tree[BlockName::transformed_data]) interpreter.execute(stmt);
  for_each_leaf(interpreter, tree[BlockName::transformed_data], check);
  if (all_concrete(given)) {
    last_data_ = given;
    last_globals_ = interpreter.globals();
  }
  return interpreter.globals();
}

void LoadedProgram::run(const Data& data) const {
  ModelRun(tree, with_transformed_data(data), options).run();
}

}  // namespace tracery::detail::inline stan
