#include <absl/container/flat_hash_map.h>
#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string_view>
#include <vector>

#include "core/axes.h"
#include "core/interpreter.h"
#include "passes/passes.h"

namespace tracery::detail::inline compiler {
namespace {

struct RowData {
  std::size_t capture;
  int axis;
};

struct RowKinds {
  std::vector<std::int64_t> firsts;  // a row of each kind
  std::vector<std::int64_t> counts;
};

// Of arrays that have their rows first. It gives up past `most` kinds.
RowKinds kinds_of(const Leaves& data, std::int64_t most) {
  const std::int64_t rows = data[0].shape()[0];
  const auto bytes = [&](const Array& x, std::int64_t row) {
    const std::int64_t width = x.size() / rows;
    return std::string_view(reinterpret_cast<const char*>(packed_words(x) + row * width),
                            width * sizeof(Word));
  };
  const auto hash = [&](std::int64_t row) {
    std::size_t mixed = 0;
    for (const Array& x : data) mixed = absl::HashOf(mixed, bytes(x, row));
    return mixed;
  };
  const auto equal = [&](std::int64_t a, std::int64_t b) {
    return std::ranges::all_of(data, [&](const Array& x) { return bytes(x, a) == bytes(x, b); });
  };
  absl::flat_hash_map<std::int64_t, std::size_t, decltype(hash), decltype(equal)> known(0, hash,
                                                                                        equal);
  RowKinds kinds;
  for (std::int64_t row = 0; row < rows && std::ssize(kinds.firsts) <= most; ++row) {
    const auto [kind, is_new] = known.try_emplace(row, kinds.firsts.size());
    if (is_new) {
      kinds.firsts.push_back(row);
      kinds.counts.push_back(0);
    }
    ++kinds.counts[kind->second];
  }
  return kinds;
}

// Rows that are worth pooling have at least half as many equal pairs, and so some 32 of those among
// 8 sqrt(n) that are drawn at random. Other data are then spared a pass over all of them.
bool may_repeat(const Leaves& data) {
  constexpr std::size_t fewest_repeats = 8;
  const std::int64_t rows = data[0].shape()[0];
  std::vector<std::int64_t> drawn(static_cast<std::size_t>(8 * std::sqrt(rows)));
  std::mt19937_64 random;  // with its fixed seed, so that the choice is repeatable
  for (std::int64_t& row : drawn) row = static_cast<std::int64_t>(random() % rows);
  std::ranges::sort(drawn);
  drawn.erase(std::unique(drawn.begin(), drawn.end()), drawn.end());
  Leaves sample;
  for (const Array& x : data) sample.push_back(x[array(drawn)]);
  return rows < 1024 || kinds_of(sample, rows).firsts.size() + fewest_repeats <= drawn.size();
}

// Empty unless the rows differ by data alone, and reach the outputs only through totals.
std::vector<RowData> data_of_rows(const Closure& closure, const RowAxes& axes) {
  const Program& program = *closure.program;
  for (std::size_t i = 0; i < program.equations.size(); ++i) {
    if (axes.use(i) == RowUse::other) return {};
  }
  const std::size_t arguments = program.inputs.size() - closure.captures.size();
  const auto has_rows = [&](ValueId id) { return axes.has_rows(id); };
  if (std::ranges::any_of(joined(part(program.inputs, 0, arguments), program.outputs), has_rows))
    return {};
  std::vector<RowData> data;
  for (std::size_t i = 0; i < closure.captures.size(); ++i) {
    const ValueId id = program.inputs[arguments + i];
    if (!has_rows(id)) continue;
    if (!closure.captures[i].is_concrete() || !axes.axis_of(id)) return {};
    data.push_back({i, *axes.axis_of(id)});
  }
  return data;
}

Closure pooled(Closure closure, const RowAxes& axes, const std::vector<RowData>& data,
               const RowKinds& kinds) {
  for (const auto [capture, axis] : data)
    closure.captures[capture] = take(closure.captures[capture], array(kinds.firsts), axis);
  const Program program = axes.resized(std::ssize(kinds.firsts));
  const Array counts = array(kinds.counts);
  return stage_equations(closure, program, [&](std::size_t index, const Call& call) {
    if (axes.use(index) != RowUse::total || call.op == Op::reduce_max || call.op == Op::reduce_min)
      return apply_equation(call);
    Leaves operands(call.operands.begin(), call.operands.end());
    const int after =
        operands.back().rank() - 1 - *axes.axis_of(program.equations[index].operands.back());
    operands.back() *= reshape(counts, counts.shape() + Shape().padded(after));
    return apply_equation({call.op, operands, call.attributes});
  });
}

}  // namespace

Closure pool_rows(const Closure& closure) {
  for (const RowAxes& axes :
       RowAxes::choices(*closure.program, fewest_pooled_rows, Array::max_size)) {
    const std::vector<RowData> data = data_of_rows(closure, axes);
    Leaves columns;
    for (const auto [capture, axis] : data)
      columns.push_back(moveaxis(closure.captures[capture], axis, 0));
    if (data.empty() || !may_repeat(columns)) continue;
    const RowKinds kinds = kinds_of(columns, axes.count() / 2);
    if (std::ssize(kinds.firsts) <= axes.count() / 2)
      return pool_rows(pooled(closure, axes, data, kinds));
  }
  return closure;
}

}  // namespace tracery::detail::inline compiler
