#include "passes/reroll/recurrence.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "passes/reroll/lagged_values.h"
#include "passes/reroll/schedule.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

class Recurrence {
 public:
  Recurrence(PackValues& values, RecurrenceSchedule schedule)
      : values_(values),
        all_(values.packs()),
        slots_(std::move(schedule.slots)),
        steps_(std::move(schedule.steps)) {}

  void compute() {
    end_ = std::ssize(steps_);
    const std::vector<LaggedSource> usual = pattern_of(end_ / 2);
    while (begin_ < std::min(most_peeled_steps, end_ / 2) && pattern_of(begin_) != usual) ++begin_;
    while (std::ssize(steps_) - end_ < most_peeled_steps && pattern_of(end_ - 1) != usual) --end_;

    if (!suits_scan()) begin_ = end_ = 0;
    compute_steps(0, begin_);
    if (begin_ < end_) compute_scan();
    compute_steps(end_, std::ssize(steps_));
  }

 private:
  using Slot = RecurrenceSchedule::Slot;

  const Slot* slot_of(ValueId id) const {
    const auto found = slots_.find(all_.makers[id]);
    return found == slots_.end() ? nullptr : &found->second;
  }

  LaggedSource source_of(ValueId id, std::int64_t step) const {
    const Slot* slot = slot_of(id);
    if (slot == nullptr) return {LaggedSource::outside};
    return {slot->stage, static_cast<int>(step - slot->step), slot->lane};
  }

  std::vector<LaggedSource> pattern_of(std::int64_t step) const {
    std::vector<LaggedSource> pattern;
    for (const auto& [stage, nodes] : steps_[step]) {
      pattern.push_back({stage});
      for (const int node : nodes) {
        for (const ValueId id : all_.nodes[node].operands) pattern.push_back(source_of(id, step));
      }
    }
    return pattern;
  }

  // Also finds the widths. A stage that a step lacks is computed all the same, and masked.
  bool suits_scan() {
    std::int64_t nodes = 0;
    bool looks_up = false;
    for (std::int64_t step = begin_; step < end_; ++step) {
      for (const auto& [stage, lanes] : steps_[step]) {
        auto& [width, example] = stages_.try_emplace(stage, StageSize{0, lanes[0]}).first->second;
        width = std::max(width, std::ssize(lanes));
        nodes += std::ssize(lanes);
        const PackNode& first = all_.nodes[example];
        if (is_control(first.equation->op) || first.equation->op == Op::external) return false;
        looks_up = looks_up || values_.type(first.equation->results[0]).dtype == DType::i64;
        for (const int node : lanes) {
          const auto is_too_old = [&](ValueId id) {
            const int lag = source_of(id, step).lag;
            return lag > longest_lag && step - lag >= begin_;
          };
          if (all_.nodes[node].subtracted != first.subtracted ||
              std::ranges::any_of(all_.nodes[node].operands, is_too_old))
            return false;
        }
      }
    }
    std::int64_t slots = 0;
    for (const auto& entry : stages_) slots += entry.second.width * (end_ - begin_);
    // A masked lane could make an index that is out of range.
    return end_ - begin_ >= fewest_rerolled_turns && slots <= (looks_up ? 1 : 4) * nodes;
  }

  void compute_steps(std::int64_t begin, std::int64_t end) {
    for (std::int64_t step = begin; step < end; ++step) {
      for (const auto& entry : steps_[step]) values_.compute(entry.second);
    }
  }

  // For each of those steps and each lane: the node, or -1.
  std::vector<int> table_of(int stage, std::int64_t begin, std::int64_t end) const {
    const std::int64_t width = stages_.at(stage).width;
    std::vector<int> table((end - begin) * width, -1);
    for (std::int64_t step = std::max<std::int64_t>(begin, 0); step < end; ++step) {
      const auto found = steps_[step].find(stage);
      if (found == steps_[step].end()) continue;
      std::copy_n(found->second.begin(), std::min(width, std::ssize(found->second)),
                  &table[(step - begin) * width]);
    }
    return table;
  }

  Batched before_the_scan(int stage, int lag) {
    const auto [width, example] = stages_.at(stage);
    const Type& type = values_.type(all_.nodes[example].equation->results[0]);
    std::vector<ValueId> ids;
    for (const int node : table_of(stage, begin_ - lag, begin_ - lag + 1)) {
      if (node >= 0) ids.push_back(all_.nodes[node].equation->results[0]);
    }
    const Array padding = zeros(Shape{width - std::ssize(ids)} + type.shape, type.dtype);
    const Array lanes = ids.empty()
                            ? padding
                            : concatenate({values_.many(ids).with_axis(std::ssize(ids)), padding});
    return {width > 1 ? lanes : lanes[0], width > 1};
  }

  // This step's part of what has a row for each step and lane.
  Batched step_of(Loop& loop, const Batched& all, std::int64_t width) const {
    if (!all.has_axis) return all;
    if (width == 1) return {loop.element(all.value)};
    return {loop.element(
                reshape(all.value, Shape{end_ - begin_, width} + all.value.shape().drop_first(1))),
            true};
  }

  Batched operand(Loop& loop, LaggedValues& lagged, const std::vector<int>& table, std::size_t k) {
    const std::int64_t width = std::ssize(table) / (end_ - begin_);
    std::vector<LaggedSource> sources(table.size());
    std::vector<ValueId> outside(table.size(), -1);
    for (std::int64_t i = 0; i < std::ssize(table); ++i) {
      if (table[i] < 0) continue;
      const ValueId id = all_.nodes[table[i]].operands[k];
      const auto [stage, lag, lane] = sources[i] = source_of(id, begin_ + i / width);
      if (lag <= longest_lag && stages_.contains(stage) && lane < stages_.at(stage).width) continue;
      sources[i] = {LaggedSource::outside};
      outside[i] = id;
    }
    const ValueId any = std::ranges::max(outside);
    if (any < 0) return lagged.read(sources, {});
    std::ranges::replace(outside, -1, any);
    return lagged.read(sources, step_of(loop, values_.many(outside), width));
  }

  void compute_scan() {
    Loop loop(end_ - begin_);
    LaggedValues lagged(loop, end_ - begin_,
                        [&](int stage, int lag) { return before_the_scan(stage, lag); });
    Leaves outputs;
    for (const auto& [stage, about] : stages_) {
      const PackNode& node = all_.nodes[about.example];
      const OriginScope origin(node.equation->origin);
      std::vector<int> table = table_of(stage, begin_, end_);
      std::vector<Batched> operands;
      operands.reserve(node.operands.size() + 1);
      for (std::size_t k = 0; k < node.operands.size(); ++k)
        operands.push_back(operand(loop, lagged, table, k));
      const Array is_used = array(table) >= 0;
      std::ranges::replace(table, -1, about.example);
      if (const Batched starts = values_.starts(table); starts.has_axis)
        operands.push_back(step_of(loop, starts, about.width));
      const Batched made = values_.apply(node, operands, about.width);
      Array lanes = about.width > 1 ? made.with_axis(about.width) : made.value;
      if (!all(is_used).item<bool>()) {
        const Array flags = step_of(loop, {is_used, true}, about.width).value;
        lanes = where(reshape(flags, flags.shape() + Shape().padded(lanes.rank() - flags.rank())),
                      lanes, zeros({}, lanes.dtype()));
      }
      lagged.produce(stage, {lanes, about.width > 1});
      outputs.push_back(lanes);
    }
    const Leaves next = lagged.next_carries();
    const Leaves results = loop.finish_scan(next, outputs);
    auto stacked = results.begin() + std::ssize(next);
    for (const auto& [stage, about] : stages_) {
      const std::vector<int> table = table_of(stage, begin_, end_);
      const Shape& shape = values_.type(all_.nodes[about.example].equation->results[0]).shape;
      values_.place(table, reshape(*stacked++, Shape{table.size()} + shape));
    }
  }

  struct StageSize {
    std::int64_t width;
    int example;  // one of its nodes
  };

  PackValues& values_;
  const Packs& all_;
  std::unordered_map<int, Slot> slots_;  // by node
  std::vector<std::map<int, std::vector<int>>> steps_;
  std::int64_t begin_ = 0;  // the steps of the scan
  std::int64_t end_ = 0;
  std::map<int, StageSize> stages_;  // those that the scan has
};

}  // namespace

void compute_recurrence(PackValues& values, const std::vector<int>& packs) {
  Recurrence(values, schedule_recurrence(values.packs(), packs)).compute();
}

}  // namespace tracery::detail::inline compiler
