// The reads of a stored array become short carries, and the array itself is put together after the
// loop.
#include <tracery/core/ops.h>

#include <algorithm>
#include <map>

#include "core/internal_ops.h"
#include "passes/passes.h"
#include "passes/reroll/inner_window.h"
#include "passes/reroll/row_lookup.h"
#include "passes/reroll/stored_array.h"

namespace tracery::detail::inline compiler {
namespace {

class ScanWithoutArray {
 public:
  ScanWithoutArray(const Call& call, std::size_t carry, const StoredArray& array)
      : call_(call),
        layout_(call.op, call.attributes),
        carry_(carry),
        array_(array),
        first_(reshape(call[carry], {-1})),
        loop_(layout_.length, layout_.reverse),
        lagged_(loop_, layout_.length, [this](int write, int lag) { return before(write, lag); }),
        values_(layout_.body.types.size()) {
    values_[layout_.body.inputs[0]] = loop_.position();
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
      if (i == carry) continue;
      values_[layout_.body.inputs[1 + i]] = i < layout_.carries            ? loop_.carry(call[i])
                                            : i < layout_.first_constant() ? loop_.element(call[i])
                                                                           : call[i];
    }
    for (const EntryAccess& access : array.accesses) {
      if (access.kind != EntryAccess::Kind::read) writes_.push_back(&access);
    }
  }

  Leaves run() {
    const Program& body = layout_.body;
    Leaves stored;
    for (const EntryAccess& access : array_.accesses) {
      if (access.kind == EntryAccess::Kind::read) {
        values_[access.result] = reshape(read(access), body.types[access.result].shape);
      } else {
        stored.push_back(write(access));
      }
    }
    std::vector<ValueId> others = body.outputs;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(carry_));
    const Leaves made = Runner().complete(body, values_, others);
    const std::size_t kept = layout_.carries - 1;
    const Leaves next = joined(part(made, 0, kept), lagged_.next_carries());
    const Leaves all = loop_.finish_scan(next, joined(part(made, kept, made.size()), stored));

    Leaves results = joined(part(all, 0, kept), part(all, next.size(), all.size() - stored.size()));
    const Array last = put_together(Arrays(all).last(stored.size()));
    results.insert(results.begin() + static_cast<std::ptrdiff_t>(carry_),
                   reshape(last, call_[carry_].shape()));
    return results;
  }

 private:
  Batched before(int write, int lag) const {
    const auto found = array_.before.find({write, lag});
    std::vector<std::int64_t> addresses = found == array_.before.end()
                                              ? std::vector<std::int64_t>(writes_[write]->width())
                                              : found->second;
    std::ranges::replace(addresses, -1, 0);
    return addresses.size() == 1 ? Batched{first_[addresses[0]]}
                                 : Batched{rows_of(first_, addresses), true};
  }

  // A scalar, or a vector of the lanes.
  Array read(const EntryAccess& access) {
    const bool has_lanes = access.width() > 1;
    Batched outside;
    if (std::ranges::count(access.sources, LaggedSource::outside, &LaggedSource::producer) > 0) {
      const Array all = rows_of(first_, access.addresses.integers());
      outside = {loop_.element(has_lanes ? reshape(all, access.addresses.shape()) : all),
                 has_lanes};
    }
    const Batched found = lagged_.read(access.sources, outside);
    return has_lanes ? found.with_axis(access.width()) : found.value;
  }

  Array write(const EntryAccess& access) {
    Array value = access.stored_lanes(layout_.body, values_);
    if (access.width() == 1) value = value[0];
    if (access.kind == EntryAccess::Kind::add && !array_.only_sums) value = read(access) + value;
    lagged_.produce(access.after, {value, access.width() > 1});
    return value;
  }

  Array put_together(Arrays stored) const {
    Leaves parts{first_};
    for (const Array& all : stored) parts.push_back(reshape(all, {-1}));
    if (!array_.only_sums) return rows_of(concatenate(parts), array_.last);
    Array total = first_;
    for (std::size_t i = 0; i < writes_.size(); ++i)
      total = scatter_add(total, reshape(writes_[i]->addresses, {-1}), parts[1 + i]);
    return total;
  }

  const Call& call_;
  LoopLayout layout_;
  std::size_t carry_;
  const StoredArray& array_;
  Array first_;  // the array before the loop, as a vector
  Loop loop_;
  LaggedValues lagged_;
  Leaves values_;
  std::vector<const EntryAccess*> writes_;
};

// No value unless the call is where(arange(rows) == i, row, array), which is how an entry is set.
Array as_replaced_row(const Call& call) {
  if (call.op != Op::where || call[2].size() < shortest_forwarded_array) return {};
  const Shape& shape = call[2].shape();
  const std::optional<Leaves> sides = operands_of(call[0], Op::equal);
  if (!sides || result_type(call).shape != shape || call[1].shape().padded(shape.rank())[0] != 1 ||
      !numbers_the_rows(sides->front(), shape) || sides->back().size() != 1) {
    return {};
  }
  const Array wanted = reshape(sides->back(), {});
  const Array row = broadcast_to(call[1], shape.with(0, 1))[0];
  const std::optional<Leaves> checked = operands_of(wanted, Op::check_index);
  if (checked && literal_value(checked->back()) == shape[0])
    return replace_row(call[2], wanted, row);
  const Array index = clip(wanted, 0, shape[0] - 1);
  return replace_row(call[2], index,
                     where(index == wanted, row, apply_op(Op::gather, {call[2], index})));
}

// For the arrays that stay in a loop's carry, since their reads reach far back or depend on
// latents.
class RowReplacer final : public Runner {
  Array on_op(const Call& call) const override {
    const Array replaced = depth_ > 0 ? as_replaced_row(call) : Array();
    return replaced.has_value() ? replaced : apply_op(call);
  }
  Leaves on_control(const Call& call, const Flags& wanted) const override {
    const int deeper = call.op == Op::scan || call.op == Op::while_loop ? 1 : 0;
    depth_ += deeper;
    Leaves results = Runner::on_control(call, wanted);
    depth_ -= deeper;
    return results;
  }

  mutable int depth_ = 0;
};

// x[i][j] reads one entry, and not all of a row that changes with every step.
class LookupJoiner final : public Runner {
  Array on_op(const Call& call) const override {
    const std::optional<Leaves> row =
        call.op == Op::gather ? operands_of(call[0], Op::gather) : std::nullopt;
    if (!row || (*row)[0].is_concrete() || (*row)[1].rank() != 0 || call[1].is_concrete() ||
        node_of((*row)[0]).stage != node_of(call[1]).stage)
      return apply_op(call);
    const Shape& shape = (*row)[0].shape();
    return apply_op(Op::gather,
                    {reshape((*row)[0], Shape{shape[0] * shape[1]} + shape.drop_first(2)),
                     (*row)[1] * shape[1] + call[1]});
  }
};

class StoreForwarder final : public Runner {
 public:
  bool has_changed() const { return has_changed_; }

 private:
  Leaves on_control(const Call& call, const Flags& wanted) const override {
    const bool is_whole =
        call.op == Op::scan && !std::ranges::count(having_values(call.operands), false);
    for (std::size_t i = 0; is_whole && i < LoopLayout(call.op, call.attributes).carries; ++i) {
      if (const std::optional<StoredArray> array = as_stored_array(call, i)) {
        has_changed_ = true;
        return ScanWithoutArray(call, i, *array).run();
      }
    }
    if (std::optional<Leaves> results = is_whole ? with_a_window(call) : std::nullopt) {
      has_changed_ = true;
      return *results;
    }
    return Runner::on_control(call, wanted);
  }

  mutable bool has_changed_ = false;
};

}  // namespace

// Each round takes one array out of each scan, and drops what no result needs, which may free
// another.
Closure forward_stores(const Closure& closure) {
  const auto is_loop = [](Op op) { return op == Op::scan || op == Op::while_loop; };
  if (!contains_op(*closure.program, is_loop)) return closure;
  const StoreForwarder forwarder;
  const Closure next = restage(restage(closure, LookupJoiner()), forwarder);
  return forwarder.has_changed() ? forward_stores(next) : restage(next, RowReplacer());
}

}  // namespace tracery::detail::inline compiler
