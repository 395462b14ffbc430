#include <tracery/core/ops.h>

#include <algorithm>
#include <bit>

#include "core/interpreter.h"
#include "passes/passes.h"

namespace tracery::detail::inline compiler {
namespace {

bool is_data_of(const Array& x, double number) {
  if (!x.is_concrete() || x.dtype() != DType::f64 || x.size() == 0) return false;
  // The first element spares most data from being packed.
  if (std::bit_cast<double>(*node_of(x).data) != number) return false;
  const Array distinct = without_repeats(x);
  return std::ranges::all_of(distinct.reals(), [&](double element) { return element == number; });
}

// A term that the data make zero is zero even where its other factor is not finite.
class IdentityDropper final : public Runner {
  Array on_op(const Call& call) const override {
    if (all_concrete(call.operands) || call.operands.size() < 2) return apply_op(call);
    const Shape shape = result_type(call).shape;
    const Op op = call.op;
    for (const int k : {0, 1}) {
      if ((op == Op::multiply || op == Op::matmul) && is_data_of(call[k], 0)) return zeros(shape);
      const bool changes_nothing =
          (op == Op::add || (op == Op::subtract && k == 1))
              ? is_data_of(call[k], 0)
              : (op == Op::multiply || (op == Op::divide && k == 1)) && is_data_of(call[k], 1);
      if (changes_nothing) return broadcast_to(call[1 - k], shape);
    }
    return apply_op(call);
  }
};

}  // namespace

Closure drop_identities(const Closure& closure) { return restage(closure, IdentityDropper()); }

}  // namespace tracery::detail::inline compiler
