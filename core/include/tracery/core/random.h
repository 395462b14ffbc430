// Counter-based random numbers. A key is a u32[2] array; keys and draws equal JAX's
// (Threefry-2x32, partitionable layout).
#pragma once

#include <tracery/core/array.h>

#pragma GCC visibility push(default)
namespace tracery::rng {

Array key(const Operand& seed);
Array split(const Operand& key, std::int64_t count = 2);  // u32[count, 2]
Array fold_in(const Operand& key, const Operand& data);

// With dtype u32, 32 random bits an element; with i64, 64.
Array bits(const Operand& key, const Shape& shape = {}, DType dtype = DType::u32);
Array uniform(const Operand& key, const Shape& shape = {});  // in [0, 1)
Array normal(const Operand& key, const Shape& shape = {});
// Integers with low <= x < high.
Array randint(const Operand& key, const Shape& shape, const Operand& low, const Operand& high);

}  // namespace tracery::rng
#pragma GCC visibility pop
