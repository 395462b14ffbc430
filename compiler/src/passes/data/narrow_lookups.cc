// A lookup by constant indices moves back through views, other such lookups and elementwise ops, so
// that the entries which it does not pick are never computed.
#include <tracery/core/ops.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "passes/data/lookups.h"
#include "passes/passes.h"

namespace tracery::detail::inline compiler {
namespace {

// Finds the entries of arrays at row-major positions. A result broadcasts to the positions' shape.
class EntryPicker {
 public:
  // It goes back through the elementwise ops on at least so many elements.
  explicit EntryPicker(std::int64_t fewest_elements) : fewest_elements_(fewest_elements) {}

  bool has_narrowed() const { return has_narrowed_; }
  bool has_spared_a_call() const { return has_spared_a_call_; }

  Array pick(const Array& x, const Array& positions) {
    if (x.size() == 1) return reshape(x, {});
    if (x.is_concrete()) {
      const Array distinct = without_repeats(x);
      return look_up(reshape(distinct, {-1}),
                     through_broadcast(positions, x.shape(), distinct.shape()));
    }
    const auto key = std::tuple(node_of(x).stage.get(), node_of(x).id, &node_of(positions));
    if (!known_.contains(key)) known_[key] = {positions, pick_anew(x, positions)};
    return known_.at(key).second;
  }

 private:
  Array pick_sums(const Producer& reduction, const Shape& shape, const Array& positions) {
    const Array& terms = reduction.operands[0];
    Shape summed = terms.shape();
    for (int axis = 0; axis < shape.rank(); ++axis) summed[axis] /= shape[axis];
    const Addressing whole{row_major_strides(terms.shape())};
    const Array firsts = expand_dims(readdressed(positions, shape, whole), -1);
    Array offsets = readdressed(arange(summed.elements()), summed, whole);
    // A term whose data are zero in every picked sum is left out.
    for (const Array& factor : operands_of(terms, Op::multiply).value_or(Leaves())) {
      if (!factor.is_concrete()) continue;
      const Array all = firsts + offsets;
      const Array data = broadcast_to(pick(broadcast_to(factor, terms.shape()), all), all.shape());
      const std::vector<std::int64_t> kept =
          true_positions(any(reshape(data, {-1, offsets.size()}) != 0, 0));
      if (!kept.empty()) offsets = offsets[array(kept)];
    }
    const Array all = firsts + offsets;
    return sum(broadcast_to(pick(terms, all), all.shape()), -1);
  }

  Array pick_anew(const Array& x, const Array& positions) {
    constexpr int most_steps = 512;  // which also bounds the depth of the calls
    const std::optional<Producer> producer =
        ++steps_ <= most_steps ? producer_of(x, 3) : std::nullopt;
    if (producer && (is_view(producer->op) || looks_up_constants(*producer))) {
      has_narrowed_ = has_narrowed_ || producer->op == Op::broadcast || producer->op == Op::gather;
      return pick(producer->operands[0], through_move(positions, x.shape(), *producer));
    }
    if (producer && producer->op == Op::reduce_sum &&
        x.size() >= fewest_entries_a_pick * positions.size()) {
      has_narrowed_ = true;
      return pick_sums(*producer, x.shape(), positions);
    }
    if (!producer || !is_elementwise(producer->op) || x.size() < fewest_elements_)
      return look_up(reshape(x, {-1}), positions);
    has_narrowed_ = true;
    has_spared_a_call_ = has_spared_a_call_ || is_costly(producer->op);
    Leaves operands;
    for (const Array& operand : producer->operands) {
      operands.push_back(pick(
          operand, operand.size() == 1 ? positions
                                       : through_broadcast(positions, x.shape(), operand.shape())));
    }
    return apply_op({producer->op, operands, producer->attributes});
  }

  std::int64_t fewest_elements_;
  int steps_ = 0;
  bool has_narrowed_ = false;
  bool has_spared_a_call_ = false;
  std::map<std::tuple<const Stage*, ValueId, const ArrayNode*>, std::pair<Array, Array>> known_;
};

Array narrow_gather(const Array& table, const Array& indices) {
  const Shape shape = indices.shape() + table.shape().drop_first(1);
  const std::optional<Producer> producer = producer_of(table, 3);
  if (producer && looks_up_constants(*producer) && producer->operands[1].rank() == 1) {
    return narrow_gather(producer->operands[0], producer->operands[1][indices]);
  }
  if (producer && shape.elements() == indices.size() && indices.size() <= table.size()) {
    EntryPicker picker(fewest_entries_a_pick * indices.size());
    const Array picked = picker.pick(table, indices);
    if (picker.has_narrowed()) return reshape(broadcast_to(picked, indices.shape()), shape);
  }
  return look_up(table, indices);
}

// No value unless the terms are where(data, costly, 0), and the data leave out a quarter of them.
Array sum_of_kept(const Array& terms) {
  const std::optional<Leaves> sides = operands_of(terms, Op::where);
  if (!sides || !(*sides)[0].is_concrete() || literal_value((*sides)[2]) != 0 ||
      terms.dtype() != DType::f64)
    return {};
  const std::vector<std::int64_t> kept = true_positions(broadcast_to((*sides)[0], terms.shape()));
  if (kept.empty() || 4 * std::ssize(kept) > 3 * terms.size()) return {};
  EntryPicker picker(terms.size());
  const Array picked = picker.pick(broadcast_to((*sides)[1], terms.shape()), array(kept));
  if (!picker.has_spared_a_call()) return {};
  return still_selected(sum(broadcast_to(picked, {kept.size()})));
}

// No value unless the operand is a broadcast along axes that the reduction keeps.
Array reduce_before_broadcast(const Call& call) {
  const std::optional<Leaves> source = operands_of(call[0], Op::broadcast);
  if (!source) return {};
  const Shape narrow = source->front().shape().padded(call[0].rank());
  const auto is_repeated = [&](std::int64_t axis) { return narrow[axis] != call[0].shape()[axis]; };
  if (std::ranges::any_of(call.get<attr::Reduction>().axes, is_repeated)) return {};
  return broadcast_to(apply_op(call.op, {reshape(source->front(), narrow)}, call.attributes),
                      result_type(call).shape);
}

// No value unless the operand is a broadcast, and the view only adds or drops axes of length one.
Array reshape_before_broadcast(const Call& call) {
  const std::optional<Leaves> source = operands_of(call[0], Op::broadcast);
  if (!source) return {};
  const Shape& from = call[0].shape();
  const Shape to = result_type(call).shape;
  const Shape narrow = source->front().shape().padded(from.rank());
  Shape kept = to;
  for (int axis = 0, old = 0; axis < to.rank(); ++axis) {
    if (to[axis] == 1) continue;
    while (from[old] == 1) ++old;
    if (from[old] != to[axis]) return {};
    kept[axis] = narrow[old++];
  }
  return broadcast_to(reshape(source->front(), kept), to);
}

class LookupNarrower final : public Runner {
  Array on_op(const Call& call) const override {
    if (all_concrete(call.operands) || result_type(call).shape.elements() == 0)
      return apply_op(call);
    if (call.op == Op::gather && call[1].is_concrete()) return narrow_gather(call[0], call[1]);
    Array narrower;
    if (call.op == Op::reshape) narrower = reshape_before_broadcast(call);
    if (is_reduction(call.op)) narrower = reduce_before_broadcast(call);
    if (call.op == Op::reduce_sum && result_type(call).shape.elements() == 1 &&
        !narrower.has_value()) {
      if (const Array total = sum_of_kept(call[0]); total.has_value())
        return reshape(total, result_type(call).shape);
    }
    return narrower.has_value() ? narrower : apply_op(call);
  }
};

}  // namespace

Closure narrow_lookups(const Closure& closure) { return restage(closure, LookupNarrower()); }

}  // namespace tracery::detail::inline compiler
