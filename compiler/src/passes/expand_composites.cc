#include <tracery/core/ops.h>

#include "compiler/src/passes/passes.h"
#include "core/src/interpreter.h"
#include "core/src/ops/matmul.h"

namespace tracery::detail {
namespace {

// Fusion never stores the products, which only the sum uses.
Array expand_matmul(const Call& call) {
  const Array left = expand_dims(call[0], -1);
  const Array right = expand_dims(call[1], -3);
  switch (static_cast<MatmulGuard>(call.attribute(0))) {
    case MatmulGuard::left:
      return sum(guarded_multiply(left, right), -2);
    case MatmulGuard::right:
      return sum(guarded_multiply(right, left), -2);
    default:
      return sum(left * right, -2);
  }
}

class Expander final : public Runner {
  Array on_op(const Call& call) const override {
    if (all_concrete(call.operands)) return apply_op(call);
    if (call.op == Op::matmul) return expand_matmul(call);
    if (call.op != Op::sigmoid && call.op != Op::softplus) return apply_op(call);
    // Both, of x and of -x, share this one exponential.
    const Array& x = call[0];
    const Array small = exp(-abs(x));
    return call.op == Op::sigmoid ? where(x >= 0.0, 1.0, small) * (1.0 / (1.0 + small))
                                  : where(x > 0.0, x, 0.0) + log1p(small);
  }
};

}  // namespace

Closure expand_composites(const Closure& closure) { return restage(closure, Expander()); }

}  // namespace tracery::detail
