// What sets while_loop apart from scan: nobody knows how often it runs.
#include <tracery/core/ops.h>

#include "control/loop_rules.h"
#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

// Memory is planned ahead, so the way back cannot have the state of every step. At step t it has
// those of the steps that are t without its lowest bits, and runs forward again from the nearest.
// That makes log2(steps) / 2 further runs of the loop.
//
// A state is kept in the slot of its step's lowest bit. Powers of two leave distinct remainders by
// this number up to 2^35.
constexpr std::int64_t slots = 37;

Array slot_of(const Array& step) { return (step & -step) % slots; }

Leaves inputs_at(const Call& loop, Arrays kept, const Array& step) {
  Leaves inputs{step, true};
  for (const Array& states : kept) inputs.push_back(apply_op(Op::gather, {states, slot_of(step)}));
  return joined(inputs, loop.operands.subspan(1 + kept.size()));
}

// Runs the loop from one step to another, and keeps the states on the way.
Leaves replay(const Call& loop, Arrays kept, const Array& from, const Array& to) {
  Loop forward(0);
  forward.carry(from < to);
  Leaves states;
  for (const Array& before : kept) states.push_back(forward.carry(before));
  const Array step = from + forward.position();
  const Leaves next = run(LoopLayout(loop.op, loop.attributes).body, inputs_at(loop, states, step));
  for (std::size_t i = 0; i < states.size(); ++i)
    states[i] = replace_row(states[i], slot_of(step + 1), next[1 + i]);
  const Leaves results = forward.finish_while(joined(Leaves{step + 1 < to}, states));
  return part(results, 1, results.size());
}

class While final : public LoopRules {
 public:
  While() : LoopRules(Op::while_loop) {}

  Leaves evaluate(const Call& call) const override {
    const LoopLayout layout(call.op, call.attributes);
    Leaves inputs = joined(Leaves(1), call.operands);
    for (std::int64_t step = 0; inputs[1].item<bool>(); ++step) {
      inputs[0] = step;
      const Leaves next = run(layout.body, inputs);
      std::copy(next.begin(), next.end(), inputs.begin() + 1);
    }
    return part(inputs, 1, 1 + layout.carries);
  }

  // The results, and how many steps there were.
  Leaves record(const Call& call, const Flags& /*active*/) const override {
    const LoopLayout layout(call.op, call.attributes);
    Loop loop(0);
    const Leaves next = run(layout.body, enter(loop, layout, call.operands));
    return loop.finish_while(joined(next, Leaves{loop.carry(0) + 1}));
  }

  void vjp(const Call& call, Arrays recorded, std::span<const Cotangent> cotangents,
           Adjoints& into) const override {
    const LoopLayout layout(call.op, call.attributes);
    const Flags varies = dependent_results(call.attributes, into.wanted(), Dependence::derivative);
    Loop back(0);
    back.carry(recorded.back() > 0);
    const Array step = back.carry(recorded.back() - 1);
    const Array last_kept = back.carry(0);
    Leaves kept;
    for (std::size_t i = 1; i < layout.carries; ++i)
      kept.push_back(back.carry(broadcast_to(call[i], Shape{slots} + call[i].shape())));
    kept = replay(call, kept, last_kept, step);

    Flags flows(call.operands.size());
    std::vector<Cotangent> seeds(layout.carries);
    std::vector<Cotangent> totals(1 + flows.size());
    for (std::size_t i = 1; i < flows.size(); ++i) {
      const bool is_carry = i < layout.carries;
      flows[i] = call[i].dtype() == DType::f64 && (is_carry ? varies[i] : into.wants(i));
      if (!flows[i]) continue;
      const Array first = or_zeros(is_carry ? cotangents[i].value : Array(), call[i].shape());
      Cotangent& start = is_carry ? seeds[i] : totals[1 + i];
      start = Cotangent{back.carry(first), Guard::always, true};
    }
    const std::vector<Cotangent> pulled =
        Tape(layout.body, inputs_at(call, kept, step), joined(Flags{false}, flows),
             hazards_in_loop(call.op, call.attributes, into.hazards()))
            .pull_back(seeds, totals);

    Leaves next = joined(Leaves{step > 0, step - 1, step & (step - 1)}, kept);
    std::size_t place = next.size();
    for (std::size_t i = 0; i < flows.size(); ++i) {
      if (flows[i]) next.push_back(or_zeros(pulled[1 + i].value, call[i].shape()));
    }
    const Leaves results = back.finish_while(next);
    for (std::size_t i = 0; i < flows.size(); ++i) {
      if (flows[i]) into.add(i, {results[place++], Guard::always, true});
    }
  }

  // Members that stop at different steps run one after another, so none takes a step too many.
  std::vector<Batched> batch(const Call& call, const Flags& batched,
                             std::int64_t size) const override {
    if (!dependent_results(call.attributes, batched, Dependence::value)[0]) {
      return LoopRules::batch(call, batched, size);
    }
    return one_member_at_a_time(call, batched, size);
  }
};

}  // namespace

const ControlPrimitive& while_rules() {
  static const While rules;
  return rules;
}

}  // namespace tracery::detail::inline core
