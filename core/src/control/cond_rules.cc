// The rules of cond. A branch is safe to run when it is not taken, because indexing and while
// loops consult branches_taken() as they are staged; so a batch may run both and select.
#include <tracery/core/ops.h>

#include "core/control.h"
#include "core/interpreter.h"
#include "core/program.h"
#include "core/staging.h"
#include "transforms/batching.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

// One side's program, and where its inputs stand among the operands.
struct Side {
  Side(const Attributes& attributes, bool side)
      : program(*attributes.programs()[side ? 0 : 1]),
        begin(side ? 1 : 1 + attributes.as<attr::Cond>().true_inputs),
        end(begin + program.inputs.size()) {}

  template <class List>
  auto own(const List& operands) const {
    return part(operands, begin, end);
  }

  const Program& program;
  std::size_t begin;
  std::size_t end;
};

// Like choose_branch, for branches whose results have values just where `flags` are set.
Leaves choose_flagged(const Array& predicate, const Flags& flags,
                      const std::function<Leaves(bool)>& branch) {
  const Leaves chosen = choose_branch(predicate, [&](bool side) {
    const Leaves all = branch(side);
    Leaves kept;
    for (std::size_t i = 0; i < flags.size(); ++i) {
      if (flags[i]) kept.push_back(all[i]);
    }
    return kept;
  });
  Leaves results(flags.size());
  auto next = chosen.begin();
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i]) results[i] = *next++;
  }
  return results;
}

class CondRules final : public ControlPrimitive {
  std::vector<Type> types(const Call& call) const override {
    const Program& program = Side(call.attributes, true).program;
    return pick(program.types, program.outputs);
  }

  Leaves evaluate(const Call& call) const override {
    const Side taken(call.attributes, call[0].item<bool>());
    return run(taken.program, taken.own(call.operands));
  }

  Flags needed_operands(const Attributes& attributes, Flags wanted) const override {
    return joined(joined(Flags{true}, needed_inputs(Side(attributes, true).program, wanted)),
                  needed_inputs(Side(attributes, false).program, wanted));
  }

  Flags dependent_results(const Attributes& attributes, Flags marked,
                          Dependence dependence) const override {
    Flags results(attributes.programs()[0]->outputs.size(), marked[0]);
    for (const bool taken : {true, false}) {
      const Side side(attributes, taken);
      const Flags found = dependent_outputs(side.program, side.own(marked), dependence);
      for (std::size_t i = 0; i < found.size(); ++i) results[i] = results[i] || found[i];
    }
    return results;
  }

  Leaves restage(const Call& call, const Flags& wanted, const Runner& runner) const override {
    return choose_flagged(call[0], wanted, [&](bool taken) {
      const Side side(call.attributes, taken);
      return runner.run(side.program, side.own(call.operands), wanted);
    });
  }

  std::pair<Leaves, Leaves> jvp(const Call& call, Arrays tangents) const override {
    const Flags varies =
        dependent_results(call.attributes, having_values(tangents), Dependence::derivative);
    const std::size_t count = varies.size();
    const Leaves all = choose_flagged(call[0], joined(Flags(count, true), varies), [&](bool taken) {
      const Side side(call.attributes, taken);
      auto [outputs, changes] =
          run_jvp(side.program, side.own(call.operands), side.own(tangents), Role::part);
      for (std::size_t i = 0; i < count; ++i) changes[i] = or_zeros(changes[i], outputs[i].shape());
      return joined(outputs, changes);
    });
    return {part(all, 0, count), part(all, count, 2 * count)};
  }

  void vjp(const Call& call, Arrays, std::span<const Cotangent> cotangents,
           Adjoints& into) const override {
    const Flags wanted = into.wanted();
    std::vector<Cotangent> seeds(cotangents.begin(), cotangents.end());
    for (Cotangent& seed : seeds) seed.guard = without_last_step(seed.guard);
    Flags steep(wanted.size());
    const Leaves pulled = choose_flagged(call[0], wanted, [&](bool taken) {
      const Side side(call.attributes, taken);
      const auto found =
          Tape(side.program, side.own(call.operands), side.own(wanted), side.own(into.hazards()))
              .pull_back(seeds);
      for (std::size_t i = 0; i < found.size(); ++i) steep[side.begin + i] = found[i].steep;
      Leaves all;
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        const bool own = i >= side.begin && i < side.end;
        all.push_back(or_zeros(own ? found[i - side.begin].value : Array(), call[i].shape()));
      }
      return all;
    });
    for (std::size_t i = 0; i < pulled.size(); ++i)
      into.add(i, {pulled[i], Guard::always, steep[i]});
  }

  std::vector<Batched> batch(const Call& call, const Flags& batched,
                             std::int64_t size) const override {
    const Flags has_axis = dependent_results(call.attributes, batched, Dependence::value);
    const auto branch = [&](bool taken) {
      const Side side(call.attributes, taken);
      Leaves outputs;
      for (const Batched& output :
           run_batched(side.program, side.own(call.operands), side.own(batched), size)) {
        outputs.push_back(has_axis[outputs.size()] ? output.with_axis(size) : output.value);
      }
      return outputs;
    };
    const Leaves first = batched[0] ? branch(true) : choose_branch(call[0], branch);
    const Leaves second = batched[0] ? branch(false) : Leaves();
    std::vector<Batched> results;
    results.reserve(first.size());
    for (std::size_t i = 0; i < first.size(); ++i) {
      results.push_back({batched[0]
                             ? where(pad_members(call[0], first[i].rank() - 1), first[i], second[i])
                             : first[i],
                         has_axis[i]});
    }
    return results;
  }
};

}  // namespace

const ControlPrimitive& cond_rules() {
  static const CondRules rules;
  return rules;
}

Leaves choose_branch(const Array& predicate, const std::function<Leaves(bool)>& branch) {
  if (predicate.is_concrete()) return branch(predicate.item<bool>());
  const auto staged = [&](bool side) {
    StageScope stage(Hoisting::barred);
    return stage.finish({}, branch(side));
  };
  const Closure if_true = staged(true);
  const Closure if_false = staged(false);
  return apply_control(
      {Op::cond, joined(joined(Leaves{predicate}, if_true.captures), if_false.captures),
       attr::Cond{std::ssize(if_true.captures), if_true.program, if_false.program}});
}

}  // namespace tracery::detail::inline core
