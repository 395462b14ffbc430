// JAX's random primitives. A key is one i64, so that every other op takes arrays of keys as they
// are.
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>

#include "core/staging.h"
#include "jax/rules.h"

namespace tracery::detail::inline exchange::jax {
namespace {

const Array& keys_of(const NamedCall& call) {
  require(call[0].dtype() == DType::i64, "its keys are ", type_of(call[0]));
  return call[0];
}

Array block_of(const Array& keys, const Array& counters) {
  return apply_op(Op::threefry, {astype(right_shift(keys, 32), DType::u32),
                                 astype(keys, DType::u32), astype(counters, DType::i64)});
}

// Each key gives one block for each element of the axes that the result has beyond the keys'.
Array blocks(const NamedCall& call) {
  const Array& keys = keys_of(call);
  const Shape& shape = result_of(call).shape;
  require(shape.rank() >= keys.rank() && shape.first(keys.rank()) == keys.shape(),
          "its result does not fit its keys");
  return block_of(reshape(keys, {keys.size(), 1}), arange(shape.elements() / keys.size()));
}

Array bits(const NamedCall& call) {
  return right_shift(blocks(call), 64 - count_in(call, "bit_width", 64));
}

Array fold_in(const NamedCall& call) {
  expect_result(call, broadcast_shapes(call[0].shape(), call[1].shape()));
  return block_of(keys_of(call), call[1]);
}

Array wrap(const NamedCall& call) {
  expect_result(call, call[0].shape().drop_last(std::min(1, call[0].rank())));
  const Array halves = transpose(reshape(astype(call[0], DType::i64), {call[0].size() / 2, 2}));
  return left_shift(halves[0], 32) + halves[1];
}

Array unwrap(const NamedCall& call) {
  return astype(stack({right_shift(keys_of(call), 32), call[0]}, -1), DType::u32);
}

// One key serves the whole batch, whose draws are independent either way. In logarithms, by
// Gamma(a) = Gamma(a + 1) U^(1 / a), a draw for a small a does not round to zero.
Array gamma(const NamedCall& call) {
  const Array& a = call[1];
  expect_result(call, a.shape());
  const Array keys = rng::split(rng::key(reshape(keys_of(call), {call[0].size()})[0]));
  if (!flag(call, "log_space")) return Gamma(a, 1.0).sample(keys[0]);
  return log(Gamma(a + 1.0, 1.0).sample(keys[0])) + log1p(-rng::uniform(keys[1], a.shape())) / a;
}

}  // namespace

Lowered lower_random(const NamedCall& call) {
  static const Rules<Array> rules{
      {"random_bits", bits},
      {"random_clone", [](const NamedCall& c) { return c[0]; }},
      {"random_fold_in", fold_in},
      {"random_gamma", gamma},
      {"random_seed", [](const NamedCall& c) { return c[0]; }},
      {"random_split", blocks},
      {"random_unwrap", unwrap},
      {"random_wrap", wrap},
  };
  return apply_rule(rules, call.op, call);
}

}  // namespace tracery::detail::inline exchange::jax
