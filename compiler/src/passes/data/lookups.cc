#include "passes/data/lookups.h"

#include <absl/container/flat_hash_map.h>
#include <absl/types/span.h>
#include <tracery/core/ops.h>

#include <algorithm>
#include <optional>

#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "passes/reroll/row_lookup.h"

namespace tracery::detail::inline compiler {
namespace {

// With each axis along which they do not change cut to length one.
Array distinct_indices(const Array& given) {
  Array indices = without_repeats(given);
  for (int axis = 0; axis < indices.rank(); ++axis) {
    const ArrayNode& node = node_of(indices);
    const std::int64_t last = indices.shape()[axis] - 1;
    if (last == 0 || node.data[0] != node.data[last * node.strides[axis]]) continue;
    const Array first = slice(indices, {.stop = 1, .axis = axis});
    if (all(indices == first).item<bool>()) indices = first;
  }
  return indices;
}

struct RepeatedLines {
  Array distinct;  // [kinds, length]
  Array kinds;
};

// Lines of indices that come again and again are looked up once, and then read as whole vectors.
std::optional<RepeatedLines> repeated_lines(const Array& indices) {
  constexpr std::int64_t shortest_line = 8;
  constexpr std::int64_t fewest_repeats = 3;
  if (indices.rank() < 2 || indices.shape().back() < shortest_line) return std::nullopt;
  const std::int64_t length = indices.shape().back();
  const std::int64_t count = indices.size() / length;
  const auto numbers = indices.integers();
  absl::flat_hash_map<absl::Span<const std::int64_t>, std::int64_t> known;
  std::vector<std::int64_t> distinct;
  std::vector<std::int64_t> kinds;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto line = absl::MakeConstSpan(numbers.data() + i * length, length);
    const auto [found, is_new] = known.try_emplace(line, std::ssize(known));
    if (is_new) distinct.insert(distinct.end(), line.begin(), line.end());
    if (fewest_repeats * std::ssize(known) > count) return std::nullopt;
    kinds.push_back(found->second);
  }
  return RepeatedLines{reshape(array(distinct), {-1, length}),
                       reshape(array(kinds), indices.shape().drop_last(1))};
}

}  // namespace

Array readdressed(const Array& positions, const Shape& shape, const Addressing& view) {
  if (view.offset == 0 && is_row_major(shape, view.strides)) return positions;
  NewArray found(type_of(positions));
  for (std::int64_t rest : positions.integers()) {
    std::int64_t address = view.offset;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      address += rest % shape[axis] * view.strides[axis];
      rest /= shape[axis];
    }
    *found.words++ = address;
  }
  return found.array;
}

Array look_up(const Array& table, const Array& given) {
  const Array indices = distinct_indices(given);
  const Shape row = table.shape().drop_first(1);
  if (const auto lines = repeated_lines(indices)) {
    const Array rows = apply_op(Op::gather, {look_up(table, lines->distinct), lines->kinds});
    return broadcast_to(rows, given.shape() + row);
  }
  const auto numbers = indices.integers();
  const bool is_even = std::ranges::adjacent_find(numbers, [&](auto a, auto b) {
                         return b - a != numbers[1] - numbers[0];
                       }) == numbers.end();
  const Array rows = is_even ? reshape(rows_of(table, numbers), indices.shape() + row)
                             : apply_op(Op::gather, {table, indices});
  return broadcast_to(rows, given.shape() + row);
}

std::vector<std::int64_t> true_positions(const Array& flags) {
  std::vector<std::int64_t> found;
  for (std::int64_t i = 0; const std::int64_t flag : flags.integers()) {
    if (flag != 0) found.push_back(i);
    ++i;
  }
  return found;
}

bool looks_up_constants(const Producer& producer) {
  return producer.op == Op::gather && producer.operands[1].is_concrete();
}

Array through_broadcast(const Array& positions, const Shape& shape, const Shape& from) {
  return readdressed(positions, shape, {broadcast_strides(from, row_major_strides(from), shape)});
}

Array through_move(const Array& positions, const Shape& shape, const Producer& producer) {
  const Shape& from = producer.operands[0].shape();
  if (is_view(producer.op)) {
    return readdressed(
        positions, shape,
        *address_view(producer.op, producer.attributes, from, row_major_strides(from)));
  }
  const std::int64_t width = from.drop_first(1).elements();
  const Array rows = reshape(producer.operands[1], {-1})[floor_divide(positions, width)];
  return rows * width + positions % width;
}

bool is_costly(Op op) {
  const OpFamily family = info(op).family;
  return family == OpFamily::math || family == OpFamily::special || family == OpFamily::incomplete;
}

}  // namespace tracery::detail::inline compiler
