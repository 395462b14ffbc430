// What sets while_loop apart from scan: nobody knows how often it runs.
#include "control/loop_rules.h"
#include "core/interpreter.h"

namespace tracery::detail::inline core {
namespace {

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

  void vjp(const Call&, Arrays, std::span<const Cotangent>, Adjoints&) const override {
    fail("while_loop: reverse mode (grad, and so NUTS) cannot pass through a loop of unknown ",
         "length. Use scan or fori_loop with concrete bounds, or forward mode (jvp)");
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
