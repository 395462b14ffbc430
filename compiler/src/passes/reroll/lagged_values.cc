#include "passes/reroll/lagged_values.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <set>

#include "passes/reroll/row_lookup.h"

namespace tracery::detail::inline compiler {

const Batched& LaggedValues::at(const Key& key) {
  for (int lag = 1; lag <= key.second; ++lag) {
    const Key earlier{key.first, lag};
    if (values_.contains(earlier)) continue;
    const Batched first = initial_(key.first, lag);
    values_[earlier] = {loop_.carry(first.value), first.has_axis};
    carried_.push_back(earlier);
  }
  return values_.at(key);
}

Array LaggedValues::step_of(const Array& table) {
  return loop_.element(table.size() == steps_ ? table : reshape(table, {steps_, -1}));
}

Batched LaggedValues::lanes_of(const Key& key, std::span<const LaggedSource> sources) {
  const Batched& whole = at(key);
  if (!whole.has_axis) return whole;
  const std::size_t width = sources.size() / steps_;
  std::vector<std::int64_t> lanes(sources.size());
  std::vector<std::int64_t> usual(width, -1);
  bool is_fixed = true;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (Key{sources[i].producer, sources[i].lag} != key) continue;
    std::int64_t& first = usual[i % width];
    lanes[i] = sources[i].lane;
    if (first < 0) first = lanes[i];
    is_fixed = is_fixed && first == lanes[i];
  }
  if (!is_fixed) return {apply_op(Op::gather, {whole.value, step_of(array(lanes))}), width > 1};
  std::ranges::replace(usual, -1, 0);
  return {width > 1 ? rows_of(whole.value, usual) : whole.value[usual[0]], width > 1};
}

Batched LaggedValues::read(std::span<const LaggedSource> sources, const Batched& outside) {
  std::set<Key> keys;
  for (const LaggedSource& source : sources) {
    if (source.producer >= 0) keys.emplace(source.producer, source.lag);
  }
  const bool has_lanes = std::ssize(sources) > steps_;
  Batched result = outside;
  for (const Key& key : keys) {
    const Batched next = lanes_of(key, sources);
    if (!result.value.has_value()) {
      result = next;
      continue;
    }
    std::vector<bool> is_its(sources.size());
    for (std::size_t i = 0; i < sources.size(); ++i)
      is_its[i] = Key{sources[i].producer, sources[i].lag} == key;
    const Array flags = step_of(array(is_its));
    const Shape column =
        flags.shape() + Shape().padded(next.value.rank() - (next.has_axis ? 1 : 0));
    result = {where(reshape(flags, column), next.value, result.value), has_lanes};
  }
  return result;
}

Leaves LaggedValues::next_carries() const {
  Leaves next;
  for (const auto& [producer, lag] : carried_)
    next.push_back(values_.at({producer, lag - 1}).value);
  return next;
}

}  // namespace tracery::detail::inline compiler
