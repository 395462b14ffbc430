// Walks a checked program and applies ops, which are staged where they depend on the parameters.
#pragma once

#include <tracery/stan/stan_model.h>

#include <set>

#include "library/builtin.h"
#include "library/domain.h"
#include "run/binding.h"

namespace tracery::detail::inline stan {

using Bindings = std::vector<Binding>;

// A density of a data variable or a parameter, which may become its site.
struct Observation {
  const Expr* call;
  std::string name;
  int slot;
  std::vector<Value> arguments{};  // none if it is in the target already
};

// What statements do besides assigning.
struct Outcome {
  Array target = 0.0;
  double known_target = 0;  // the part of it that the data give
  Array rejected = false;
  Array printed = 0.0;  // always zero, but what uses it makes the prints happen
  std::vector<Observation> observations{};
  std::set<std::string> tails{};  // the families whose distribution functions were called
};

class Interpreter final : private Context {
 public:
  static constexpr std::int64_t max_unrolled_turns = 100'000;
  static constexpr int max_depth = 2 * StanModel::max_nesting;

  Interpreter(Bindings globals, const StanOptions& options);

  Bindings& globals() { return globals_; }
  Outcome& outcome() { return outcome_; }
  void use_key(const Array& key) { key_ = key; }
  // From now on, densities of the variables in slots below this are kept as observations.
  void observe_below(int slot) { observed_slots_ = slot; }
  // Adds a term to the target that target() gives, but that the outcome does not have.
  void count_as_target(const Array& term) { earlier_target_ = earlier_target_ + term; }
  // Takes the terms of `jacobian +=`.
  Array take_jacobian();

  // Errors are SourceErrors.
  void execute(const Stmt& stmt);
  // For each leaf of a declaration.
  std::vector<Domain> domains_of(const Stmt& declaration);
  void bind(int slot, const Array& value);
  // Runs `act`, and gives any Error the span.
  static void located(const Span& span, const std::function<void()>& act);

 private:
  using Action = std::function<void()>;

  struct Snapshot {
    Bindings frame;
    Outcome outcome;
    Array jacobian;
    std::int64_t unrolled_turns;
  };

  // The turns of a for loop.
  struct Turns {
    const Stmt& loop;
    Array first;
    Array counts;  // in each lane
    std::int64_t most;
    // The counters that are known for all turns: their values as each starts, by slot.
    std::map<int, Array> counted{};

    std::vector<int> carried() const;  // the slots of the other variables that it writes
  };

  // interpreter.cc
  std::int64_t uniform(const Array& number) override;
  Array inside(const Value& padded, const Array& other) override;
  void require(const Array& holds, const std::string& message) override;
  Array single(const Value& value) override;
  bool is_masked() const override { return lanes_->active().has_value(); }
  Shape lane_shape() const override { return lanes_->shape(); }
  Array fresh_key() override;
  void add_jacobian(const Array& term) override;
  Array total_of(const Value& term);
  Array where_active(const Array& flags) const;
  Value whole(Value value);  // without padding

  // branches.cc
  Snapshot snapshot() const { return {*frame_, outcome_, jacobian_, unrolled_turns_}; }
  void restore(const Snapshot& saved);
  void within(const Lanes& lanes, const Action& body);
  void branch(const Array& flags, const Action& body);
  Parts choose(const Array& flags, const StanType& type, const std::function<Parts(bool)>& side);
  Array and_then(const Array& flags, const std::function<Array()>& next);

  // statements.cc
  void run(const Stmt& stmt);
  void declare(const Stmt& stmt);
  void add_domains(const SizedType& declared, const std::string& name, Shape around,
                   std::vector<Domain>& domains);
  void assign(const Stmt& stmt);
  void increment(const Expr& term);
  bool observe(const Expr& call);

  // messages.cc
  void say(const Stmt& stmt);

  // loops.cc
  void run_for(const Stmt& loop);
  void run_all_turns(const Turns& turns, const Lanes& lanes);
  void count_ahead(Turns& turns, const Stmt& counter);
  bool run_at_once(Turns turns, bool is_known, std::string& cause);
  void run_side_by_side(const Turns& turns);
  void run_as_scan(const Turns& turns);
  void run_compiled(const Turns& turns);
  void run_one_by_one(const Turns& turns, bool is_known, const std::string& cause);
  bool is_known(const LoopUsage& usage) const;
  void count_unrolled(const std::string& cause);
  // Returns why it failed, if it did, and has then changed nothing.
  std::optional<std::string> attempt(const Action& way);
  Leaves carry(Loop& loop, const std::vector<int>& slots, const Lanes& inner, Leaves state,
               const std::function<Leaves(Leaves)>& step, bool is_scan);
  void repeat(const Stmt& loop, const std::function<Array()>& condition, const Action& body);

  // expressions.cc
  Parts evaluate(const Expr& expr);
  Parts compute(const Expr& expr);
  Value value_of(const Expr& expr) { return evaluate(expr)[0]; }
  Array flags_of(const Expr& condition);
  std::vector<Value> values_of(std::span<const Expr> exprs);
  Parts make_list(const Expr& expr);
  Value call_builtin(const Expr& call, std::vector<Value> values);
  Parts call_function(const Function& function, const std::vector<Value>& arguments);

  // subscripts.cc
  Parts index(const Expr& expr);
  Subscript subscript_of(const Expr& expr, const Shape& shape, bool may_pad);
  Pick pick_run(const Expr& expr, const Expr& range, std::int64_t size, int axis, int rank,
                bool may_pad, Subscript& entries);
  Array checked(const Expr& expr, const Array& indices, int rank, std::int64_t size,
                Subscript& entries, const Array& counts = true);

  // solvers.cc
  Value solve(const Expr& call);
  Array apply_alone(const Function& function, const std::vector<Value>& arguments);

  const StanOptions& options_;
  const Stage* outermost_ = Stage::innermost();
  Bindings globals_;
  Bindings* frame_ = &globals_;
  const Lanes no_lanes_{};
  const Lanes* lanes_ = &no_lanes_;
  Outcome outcome_;
  Array jacobian_ = 0.0;
  Array earlier_target_ = 0.0;
  int observed_slots_ = 0;

  Array key_;
  std::int64_t keys_ = 0;
  std::vector<Array> steps_;  // the positions in the staged loops that are open

  std::set<const Stmt*> dependent_loops_;
  std::int64_t copies_ = 1;  // of the current statement, that unrolling makes
  std::int64_t unrolled_turns_ = 0;
  int depth_ = 0;
};

// Gives a variable another value for the length of a scope.
template <class T>
class Temporarily {
 public:
  Temporarily(T& variable, std::type_identity_t<T> value)
      : variable_(variable), outer_(std::exchange(variable, std::move(value))) {}
  ~Temporarily() { variable_ = std::move(outer_); }
  Temporarily(const Temporarily&) = delete;
  Temporarily& operator=(const Temporarily&) = delete;

 private:
  T& variable_;
  T outer_;
};

}  // namespace tracery::detail::inline stan
