// Keys and draws. Element i of a draw comes from the Threefry block with counter i.
#include <tracery/core/ops.h>

#include "ops/elementwise.h"
#include "support/random_bits.h"

namespace tracery {
namespace detail::inline core {
namespace {

using Bits = std::uint64_t;

Bits threefry_block(Bits key_high, Bits key_low, Bits counter) {
  const auto word = [](Bits bits) { return static_cast<std::uint32_t>(bits); };
  const auto block =
      threefry_2x32({word(counter >> 32U), word(counter)}, {word(key_high), word(key_low)});
  return Bits{block[0]} << 32U | block[1];
}

Array blocks(const Array& key, const Array& counters) {
  if (key.dtype() != DType::u32 || key.shape() != Shape{2}) {
    fail("a random key is a u32[2] array from rng::key or rng::split, not ", type_of(key));
  }
  if (counters.rank() > 0 || !key.is_concrete() || !counters.is_concrete()) {
    return apply_op(Op::threefry, {key[0], key[1], counters});
  }
  // One concrete block is most of an eager site's work, and taking the key apart would triple it.
  NewArray block({DType::i64, {}});
  const auto words = key.integers();
  *block.words = static_cast<Word>(threefry_block(words[0], words[1], counters.integers()[0]));
  return std::move(block.array);
}

Array blocks(const Array& key, const Shape& shape) {
  check_extents(shape);
  return blocks(key, shape.empty() ? Array(0) : reshape(arange(shape.elements()), shape));
}

// The high and low halves of each integer, on a new last axis.
Array as_keys(const Array& integers) {
  if (integers.rank() == 0 && integers.is_concrete()) {
    const Word both = integers.integers()[0];
    return {std::vector<Word>{both >> 32, both}, {2}, DType::u32};
  }
  static const Array shifts = array({32, 0});
  return apply_op(Op::word_at,
                  {integers.rank() == 0 ? integers : expand_dims(integers, -1), shifts});
}

void require_integer(const char* op, const Array& x) {
  if (x.dtype() == DType::f64 || x.rank() != 0) fail(op, ": needs one integer, not ", type_of(x));
}

}  // namespace

const Primitive* random_rules(Op op) {
  static const std::vector<Elementwise> family{
      {{.op = Op::threefry,
        .integer = each([](Bits high, Bits low, Bits i) { return threefry_block(high, low, i); }),
        .result = DType::i64}},
      {{.op = Op::word_at,
        .integer =
            each([](Bits bits, Bits shift) { return (bits >> (shift & 63U)) & 0xffffffffU; }),
        .result = DType::u32}},
      {{.op = Op::bits_to_uniform,
        .integer = each([](Bits bits) { return uniform_from_bits(bits); }),
        .result = DType::f64}},
  };
  return find_rules(family, op);
}

}  // namespace detail::inline core

namespace rng {

using detail::as_keys;
using detail::blocks;

Array key(const Operand& seed) {
  detail::require_integer("rng::key", seed);
  return as_keys(seed);
}

Array split(const Operand& key, std::int64_t count) { return as_keys(blocks(key, Shape{count})); }

Array fold_in(const Operand& key, const Operand& data) {
  detail::require_integer("rng::fold_in", data);
  return as_keys(blocks(key, data));
}

Array bits(const Operand& key, const Shape& shape, DType dtype) {
  Array both = blocks(key, shape);
  if (dtype == DType::i64) return both;
  if (dtype != DType::u32) detail::fail("rng::bits: gives u32 or i64, not ", dtype);
  return astype(bitwise_xor(right_shift(both, 32), both), DType::u32);
}

Array uniform(const Operand& key, const Shape& shape) {
  return detail::apply_op(detail::Op::bits_to_uniform, {blocks(key, shape)});
}

Array normal(const Operand& key, const Shape& shape) {
  return detail::apply_op(detail::Op::bits_to_normal, {blocks(key, shape)});
}

Array randint(const Operand& key, const Shape& shape, const Operand& low, const Operand& high) {
  if (low.dtype() == DType::f64 || high.dtype() == DType::f64) {
    detail::fail("rng::randint: the bounds must be integers");
  }
  if (const Array empty = any(high <= low); empty.is_concrete() && empty.item<bool>()) {
    detail::fail("rng::randint: no integer lies in [", low, ", ", high, ")");
  }
  // With 63 bits, the remainder's bias is below 2^-63 times the range.
  return low + right_shift(blocks(key, shape), 1) % (high - low);
}

}  // namespace rng
}  // namespace tracery
