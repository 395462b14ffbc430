#include "passes/reroll/pack_values.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <unordered_map>

#include "passes/passes.h"
#include "passes/reroll/row_lookup.h"

namespace tracery::detail::inline compiler {
namespace {

// Fewer are quicker one by one.
constexpr std::size_t fewest_batched = 4;

template <class T>
bool are_all_equal(std::span<const T> items) {
  return std::ranges::adjacent_find(items, std::not_equal_to()) == items.end();
}

Array stack_of_constants(const Leaves& constants) {
  const Type& type = type_of(constants[0]);
  NewArray all({type.dtype, Shape{constants.size()} + type.shape});
  for (const Array& one : constants)
    all.words = std::copy_n(packed_words(one), one.size(), all.words);
  return all.array;
}

Array apply_node(const PackNode& node, Arrays operands) {
  const Equation& equation = *node.equation;
  if (node.kind == PackNode::Kind::sum) {
    Array total = node.subtracted[0] ? -operands[0] : operands[0];
    for (std::size_t k = 1; k < operands.size(); ++k)
      total = node.subtracted[k] ? total - operands[k] : total + operands[k];
    return total;
  }
  if (operands.size() == node.operands.size())
    return apply_op({equation.op, operands, equation.attributes});
  const auto window = equation.attributes.as<attr::Window>();
  const Array rows = apply_op(Op::gather, {moveaxis(operands[0], window.axis, 0),
                                           operands[1] + window.step * arange(window.count)});
  return moveaxis(rows, 0, window.axis);
}

std::vector<Batched> apply_batched(const std::function<Leaves(Arrays)>& f,
                                   const std::vector<Batched>& operands, std::int64_t count) {
  Leaves arrays;
  Flags batched;
  std::vector<Type> types;
  for (const auto& [value, has_axis] : operands) {
    arrays.push_back(value);
    batched.push_back(has_axis);
    types.push_back({value.dtype(), value.shape().drop_first(has_axis ? 1 : 0)});
  }
  if (any_of(batched)) {
    const Closure single = stage_function(types, f);
    return run_batched(*single.program, joined(arrays, single.captures), batched, count);
  }
  std::vector<Batched> results;
  for (const Array& result : f(arrays)) results.push_back({result});
  return results;
}

}  // namespace

PackValues::PackValues(const Program& program, const Packs& packs, Arrays inputs)
    : program_(program),
      packs_(packs),
      alone_(environment(program, inputs)),
      homes_(alone_.size()) {}

Array PackValues::one(ValueId id) {
  return homes_[id].array < 0 ? alone_[id] : arrays_[homes_[id].array][homes_[id].row];
}

Batched PackValues::many(std::span<const ValueId> ids) {
  if (are_all_equal(ids)) return {one(ids[0])};
  // The rows come from the arrays of packs, from constants, and from values that stand alone.
  constexpr int constants = -1;
  constexpr int loose = -2;
  struct Group {
    std::vector<std::int64_t> lanes;
    std::vector<std::int64_t> rows;
    Leaves members;
  };
  std::map<int, Group> groups;
  std::unordered_map<ValueId, std::int64_t> loose_rows;
  for (std::int64_t lane = 0; lane < std::ssize(ids); ++lane) {
    const ValueId id = ids[lane];
    auto [source, row] = homes_[id];
    if (source < 0) source = alone_[id].is_concrete() ? constants : loose;
    Group& group = groups[source];
    if (source < 0) {
      row = std::ssize(group.members);
      if (source == loose) row = loose_rows.try_emplace(id, row).first->second;
      if (row == std::ssize(group.members)) group.members.push_back(alone_[id]);
    }
    group.lanes.push_back(lane);
    group.rows.push_back(row);
  }

  Leaves parts;
  std::vector<std::int64_t> order(ids.size());
  std::int64_t first = 0;
  for (auto& [source, group] : groups) {
    Array part = source >= 0       ? arrays_[source]
                 : source == loose ? stack(group.members)
                                   : stack_of_constants(group.members);
    if (source == constants && groups.size() == 1) {
      const Word* words = packed_words(part);
      const std::int64_t width = group.members[0].size();
      if (std::equal(words + width, words + part.size(), words)) return {group.members[0]};
    }
    // A few rows of a long array are taken out first, or all of it would be copied.
    if (groups.size() > 1 && part.shape()[0] > 2 * std::ssize(group.rows)) {
      part = rows_of(part, group.rows);
      std::iota(group.rows.begin(), group.rows.end(), 0);
    }
    for (std::size_t i = 0; i < group.lanes.size(); ++i)
      order[group.lanes[i]] = first + group.rows[i];
    first += part.shape()[0];
    parts.push_back(part);
  }
  return {rows_of(parts.size() == 1 ? parts[0] : concatenate(parts), order), true};
}

Batched PackValues::starts(std::span<const int> nodes) const {
  if (packs_.nodes[nodes[0]].equation->op != Op::slice) return {};
  std::vector<std::int64_t> found;
  found.reserve(nodes.size());
  for (const int node : nodes)
    found.push_back(packs_.nodes[node].equation->attributes.as<attr::Window>().start);
  return are_all_equal<std::int64_t>(found) ? Batched() : Batched{array(found), true};
}

Batched PackValues::apply(const PackNode& node, const std::vector<Batched>& operands,
                          std::int64_t count) const {
  const OriginScope origin(node.equation->origin);
  return apply_batched([&](Arrays given) { return Leaves{apply_node(node, given)}; }, operands,
                       count)[0];
}

void PackValues::place(std::span<const int> nodes, const Array& rows, std::size_t result) {
  for (std::int64_t row = 0; row < std::ssize(nodes); ++row) {
    if (nodes[row] >= 0)
      homes_[packs_.nodes[nodes[row]].equation->results[result]] = {
          static_cast<int>(arrays_.size()), row};
  }
  arrays_.push_back(rows);
}

void PackValues::compute(std::span<const int> nodes) {
  if (nodes.size() < fewest_batched) {
    for (const int node : nodes) compute_alone(packs_.nodes[node]);
    return;
  }
  const PackNode& first = packs_.nodes[nodes[0]];
  const OriginScope origin(first.equation->origin);
  if (first.kind == PackNode::Kind::sum) return place(nodes, totals(nodes));
  std::vector<Batched> operands;
  std::vector<ValueId> ids(nodes.size());
  for (std::size_t k = 0; k < first.operands.size(); ++k) {
    std::ranges::transform(nodes, ids.begin(),
                           [&](int node) { return packs_.nodes[node].operands[k]; });
    operands.push_back(many(ids));
  }
  if (first.equation->op == Op::scan) return compute_scans(nodes, operands);
  if (const Batched moved = starts(nodes); moved.has_axis) operands.push_back(moved);
  place(nodes, apply(first, operands, std::ssize(nodes)).with_axis(std::ssize(nodes)));
}

// They run side by side, as one scan.
void PackValues::compute_scans(std::span<const int> nodes, const std::vector<Batched>& operands) {
  const Attributes& attributes = packs_.nodes[nodes[0]].equation->attributes;
  const std::vector<Batched> results =
      apply_batched([&](Arrays given) { return apply_control({Op::scan, given, attributes}); },
                    operands, std::ssize(nodes));
  for (std::size_t k = 0; k < results.size(); ++k)
    place(nodes, results[k].with_axis(std::ssize(nodes)), k);
}

void PackValues::compute_alone(const PackNode& node) {
  const Equation& equation = *node.equation;
  const OriginScope origin(equation.origin);
  if (node.kind != PackNode::Kind::plain) {
    alone_[equation.results[0]] = node.kind == PackNode::Kind::sum ? total(node) : join(node);
    return;
  }
  Leaves operands;
  for (const ValueId id : node.operands) operands.push_back(one(id));
  const Call call{equation.op, operands, equation.attributes};
  assign(alone_, equation.results, apply_equation(call));
}

// Of several sums, which may differ in length.
Array PackValues::totals(std::span<const int> nodes) {
  std::vector<ValueId> ids;
  std::vector<double> signs;
  std::vector<std::int64_t> owners;
  std::vector<std::size_t> lengths;
  for (const int index : nodes) {
    const PackNode& node = packs_.nodes[index];
    ids.insert(ids.end(), node.operands.begin(), node.operands.end());
    for (const bool is_subtracted : node.subtracted) signs.push_back(is_subtracted ? -1 : 1);
    owners.resize(ids.size(), std::ssize(lengths));
    lengths.push_back(node.operands.size());
  }
  const Shape& shape = type(ids[0]).shape;
  Array terms = stacked(ids);
  if (std::ranges::min(signs) < 0)
    terms *= Array(signs, Shape{ids.size()} + Shape().padded(shape.rank()));
  if (are_all_equal<std::size_t>(lengths))
    return sum(reshape(terms, Shape{nodes.size(), lengths[0]} + shape), 1);
  return scatter_add(zeros(Shape{nodes.size()} + shape), array(owners), terms);
}

// The terms from each array are summed there, in any order.
Array PackValues::total(const PackNode& node) {
  std::map<std::pair<int, bool>, std::vector<ValueId>> groups;
  std::map<ValueId, double> loose;  // with how often each is added
  Array total = zeros(type(node.operands[0]).shape);
  for (std::size_t k = 0; k < node.operands.size(); ++k) {
    const ValueId id = node.operands[k];
    if (homes_[id].array >= 0) {
      groups[{homes_[id].array, node.subtracted[k]}].push_back(id);
    } else if (alone_[id].is_concrete()) {
      total = node.subtracted[k] ? total - alone_[id] : total + alone_[id];
    } else {
      loose[id] += node.subtracted[k] ? -1 : 1;
    }
  }
  for (const auto& [id, count] : loose) total += count * alone_[id];
  for (auto& [key, ids] : groups) {
    std::ranges::sort(ids, {}, [&](ValueId id) { return homes_[id].row; });
    // A term that stands several times is counted, not looked up again.
    std::vector<double> counts;
    for (std::size_t i = 0; i < ids.size(); ++i)
      i > 0 && ids[i] == ids[i - 1] ? ++counts.back() : counts.emplace_back(1);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    Array terms = stacked(ids);
    if (std::ranges::max(counts) > 1)
      terms *= Array(counts, Shape{ids.size()} + Shape().padded(total.rank()));
    total = key.second ? total - sum(terms, 0) : total + sum(terms, 0);
  }
  return total;
}

Array PackValues::join(const PackNode& node) {
  const int axis = node.equation->attributes.as<attr::Join>().axis;
  Leaves parts;
  for (std::span rest(node.operands); !rest.empty();) {
    const Type& alike = type(rest[0]);
    const auto end = std::ranges::find_if(rest, [&](ValueId id) { return type(id) != alike; });
    const std::span<const ValueId> run(rest.begin(), end);
    rest = rest.subspan(run.size());
    if (std::ranges::all_of(
            run, [&](ValueId id) { return homes_[id].array < 0 && !alone_[id].is_concrete(); })) {
      for (const ValueId id : run) parts.push_back(alone_[id]);
      continue;
    }
    parts.push_back(reshape(moveaxis(stacked(run), 0, axis),
                            alike.shape.with(axis, std::ssize(run) * alike.shape[axis])));
  }
  return parts.size() == 1 ? parts[0] : concatenate(parts, axis);
}

}  // namespace tracery::detail::inline compiler
