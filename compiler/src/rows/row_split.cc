#include "rows/row_split.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <bit>
#include <set>

#include "core/axes.h"
#include "core/interpreter.h"
#include "core/op_traits.h"
#include "core/program.h"
#include "core/staging.h"
#include "operation_count.h"
#include "passes/passes.h"

namespace tracery::detail::inline compiler {
namespace {

// About a tenth of a millisecond. Less would not repay waking a thread.
constexpr double least_operations = 5e5;
// A word that passes between parts goes through memory, where one fused loop would have kept it.
constexpr double least_operations_a_passed_word = 8;
// What a block reads stays in a second-level cache, for the way back.
constexpr std::int64_t block_words = 1 << 15;
constexpr std::int64_t shortest_block = 64;
constexpr std::int64_t longest_block = 2048;

// Each block can then add to zeros of its own.
class BaseRemover final : public Runner {
  Array on_op(const Call& call) const override {
    if (call.op != Op::scatter_add || literal_value(call[0]) == 0 ||
        call[1].size() < fewest_shared_rows)
      return apply_op(call);
    return apply_op(Op::add, {call[0], apply_op(call.op, {zeros_like(call[0]), call[1], call[2]})});
  }
};

// A phase is the work on rows that needs no total, and no other use of all rows, from itself.
class Splitter {
 public:
  Splitter(const Closure& closure, const RowAxes& axes, Switches switches, const Machine& machine)
      : split_{closure, axes.count()},
        program_(*closure.program),
        axes_(axes),
        rows_(axes.count()),
        switches_(switches),
        machine_(machine),
        makers_(program_.types.size(), -1),
        captures_(environment<Array>(
            program_, joined(Leaves(argument_types(closure).size()), closure.captures))),
        stored_(program_.types.size()),
        done_(program_.equations.size()) {
    split_.data.resize(program_.types.size());
    for (ValueId id = 0; id < std::ssize(program_.types); ++id)
      split_.row_words.push_back(axis_of(id) ? program_.types[id].shape.elements() / rows_ : 0);
    for (const ValueId id : program_.inputs) stored_[id] = true;
    number_phases();
  }

  std::shared_ptr<const RowSplit> run() {
    if (!std::ranges::all_of(program_.inputs, [&](ValueId id) { return can_pass(id); }))
      return nullptr;
    for (const int phase : std::set(phases_.begin(), phases_.end())) add_phase(phase);
    if (split_.parts.empty()) return nullptr;
    const std::vector<ValueId> inputs = boundary(program_.outputs);
    split_.parts.push_back({without_captures(inputs), {}, whole(inputs, program_.outputs, false)});
    return std::make_shared<RowSplit>(std::move(split_));
  }

 private:
  bool runs_by_blocks(std::size_t equation) const {
    return uses_[equation] == RowUse::row_wise || uses_[equation] == RowUse::total;
  }
  bool is_total(ValueId id) const {
    return makers_[id] >= 0 && uses_[makers_[id]] == RowUse::total;
  }
  std::optional<int> axis_of(ValueId id) const { return axes_.axis_of(id); }
  // An argument is read where the caller has it.
  bool can_pass(ValueId id) const {
    return captures_[id].has_value() ||
           program_.types[id].shape.first(axis_of(id).value_or(0)).elements() == 1;
  }

  void number_phases() {
    for (const Equation& equation : program_.equations) {
      const auto index = static_cast<int>(uses_.size());
      uses_.push_back(axes_.use(index));
      int phase = 0;
      for (const ValueId id : equation.operands) {
        const int maker = makers_[id];
        if (maker < 0) continue;
        const bool waits = runs_by_blocks(maker) && (is_total(id) || !runs_by_blocks(index));
        phase = std::max(phase, phases_[maker] + (waits ? 1 : 0));
      }
      phases_.push_back(phase);
      for (const ValueId id : equation.results) makers_[id] = index;
    }
  }

  // Views cost nothing to make again, so what is stored is what they are views of.
  ValueId viewed(ValueId id) const {
    while (!stored_[id] && is_view(program_.equations[makers_[id]].op))
      id = program_.equations[makers_[id]].operands[0];
    return id;
  }
  bool is_literal(ValueId id) const {
    return makers_[id] >= 0 && program_.equations[makers_[id]].op == Op::literal;
  }

  // The values that the outputs, or the equations that `counts`, use.
  Flags used_by(const std::function<bool(std::size_t)>& counts) const {
    Flags used(program_.types.size());
    for (const ValueId id : program_.outputs) used[viewed(id)] = true;
    for (std::size_t i = 0; i < program_.equations.size(); ++i) {
      if (!counts(i)) continue;
      for (const ValueId id : program_.equations[i].operands) used[viewed(id)] = true;
    }
    return used;
  }

  // The values of `stops` at which the way back from the targets ends.
  std::vector<ValueId> boundary(const std::vector<ValueId>& targets, const Flags& stops) const {
    const Flags reached = needed_values(program_, targets, stops);
    std::vector<ValueId> found;
    for (ValueId id = 0; id < std::ssize(reached); ++id) {
      if (reached[id] && stops[id]) found.push_back(id);
    }
    return found;
  }
  std::vector<ValueId> boundary(const std::vector<ValueId>& targets) const {
    return boundary(targets, stored_);
  }

  std::vector<ValueId> without_captures(std::vector<ValueId> ids) const {
    std::erase_if(ids, [&](ValueId id) { return captures_[id].has_value(); });
    return ids;
  }

  void add_phase(int phase) {
    // Later phases compute the rows that they need again, which is cheaper than storing them.
    const Flags used = used_by([&](std::size_t i) { return !runs_by_blocks(i); });
    Program work{program_.types, {}, {}, {}};
    std::vector<ValueId> row_results;
    std::vector<ValueId> totals;
    std::vector<Op> combining;
    std::int64_t total_words = 0;
    for (std::size_t i = 0; i < program_.equations.size(); ++i) {
      const Equation& equation = program_.equations[i];
      if (phases_[i] != phase || !runs_by_blocks(i) || done_[i]) continue;
      work.equations.push_back(equation);
      for (const ValueId id : equation.results) {
        if (!is_total(id)) {
          if (used[id] && axis_of(id)) row_results.push_back(id);
          continue;
        }
        totals.push_back(id);
        combining.push_back(is_reduction(equation.op) ? combining_op(equation.op) : Op::add);
        total_words += program_.types[id].shape.elements();
      }
    }
    const std::vector<ValueId> targets = joined(row_results, totals);
    const double operations = count_operations(work);
    if (operations < least_operations || targets.empty()) return;

    Flags outside = stored_;
    for (ValueId id = 0; id < std::ssize(outside); ++id) {
      outside[id] =
          outside[id] || (!is_literal(id) && (!runs_by_blocks(makers_[id]) ||
                                              (is_total(id) && phases_[makers_[id]] < phase)));
    }
    const std::vector<ValueId> inputs = boundary(targets, outside);
    const std::int64_t block = block_for(joined(inputs, row_results), total_words, operations);
    const auto passed = static_cast<double>(words_not_stored(joined(inputs, row_results)));
    if (block * 4 > rows_ || operations < least_operations_a_passed_word * passed) return;
    store_whole(inputs);

    RowSplit::Part part{{}, targets, by_block(inputs, targets, block), block, combining};
    if (rows_ % block != 0) part.for_the_rest = by_block(inputs, targets, rows_ % block);
    for (const ValueId id : inputs) {
      if (!is_constant(id)) part.inputs.push_back(id);
      if (captures_[id].has_value() && axis_of(id)) split_.data[id] = rows_first(id, captures_[id]);
    }
    split_.parts.push_back(std::move(part));
    for (const ValueId id : targets) stored_[id] = true;
  }

  std::int64_t words_not_stored(const std::vector<ValueId>& ids) const {
    std::int64_t words = 0;
    for (const ValueId id : ids)
      words += axis_of(id) && !stored_[id] ? program_.types[id].shape.elements() : 0;
    return words;
  }

  // Each block starts and adds its own totals, which must stay a small share of its work.
  std::int64_t block_for(const std::vector<ValueId>& ids, std::int64_t total_words,
                         double operations) const {
    std::int64_t row_words = 1;
    for (const ValueId id : ids) row_words += split_.row_words[id];
    const auto cached =
        static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(block_words / row_words));
    std::int64_t block = std::clamp(cached, shortest_block, longest_block);
    while (operations * static_cast<double>(block) <
           16 * static_cast<double>(total_words) * static_cast<double>(rows_))
      block *= 2;
    return block;
  }

  // Adds a part for those that are not stored yet. It also stores what later parts would compute
  // again.
  void store_whole(std::vector<ValueId> targets) {
    std::erase_if(targets, [&](ValueId id) -> bool { return stored_[id]; });
    if (targets.empty()) return;
    const Flags needed = needed_values(program_, targets, stored_);
    std::vector<ValueId> computed;
    for (std::size_t i = 0; i < program_.equations.size(); ++i) {
      const std::vector<ValueId>& results = program_.equations[i].results;
      if (std::ranges::none_of(results, [&](ValueId id) { return needed[id] && !stored_[id]; }))
        continue;
      done_[i] = true;
      computed = joined(computed, results);
    }
    const Flags used = used_by([&](std::size_t i) { return !done_[i]; });
    for (const ValueId id : computed) {
      if (used[id] && !stored_[id] && !is_literal(id) && std::ranges::count(targets, id) == 0)
        targets.push_back(id);
    }
    const std::vector<ValueId> inputs = boundary(targets);
    split_.parts.push_back({without_captures(inputs), targets, whole(inputs, targets, true)});
    for (const ValueId id : targets) stored_[id] = true;
  }

  bool is_constant(ValueId id) const { return captures_[id].has_value() && !axis_of(id); }
  Array rows_first(ValueId id, const Array& x) const {
    const std::optional<int> axis = axis_of(id);
    return axis ? moveaxis(x, *axis, 0) : x;
  }

  // `passed` are the inputs that the part takes as arguments, with `count` rows.
  Closure stage(const std::vector<ValueId>& passed, const std::vector<ValueId>& targets,
                std::int64_t count, bool stores) const {
    std::vector<Type> types;
    for (const ValueId id : passed) {
      Type& type = types.emplace_back(program_.types[id]);
      if (const auto axis = axis_of(id))
        type.shape = Shape{count} + type.shape.first(*axis) + type.shape.drop_first(*axis + 1);
    }
    return stage_function(types, [&](Arrays arguments) {
      Leaves values = captures_;
      for (std::size_t i = 0; i < passed.size(); ++i) {
        const std::optional<int> axis = axis_of(passed[i]);
        values[passed[i]] = axis ? moveaxis(arguments[i], 0, *axis) : arguments[i];
      }
      Leaves results = Runner().complete(axes_.resized(count), values, targets);
      for (std::size_t i = 0; i < results.size() && stores; ++i)
        results[i] = rows_first(targets[i], results[i]);
      return results;
    });
  }

  Executable whole(const std::vector<ValueId>& inputs, const std::vector<ValueId>& targets,
                   bool stores) const {
    return {stage(without_captures(inputs), targets, rows_, stores), switches_, machine_, rows_};
  }

  Executable by_block(std::vector<ValueId> inputs, const std::vector<ValueId>& targets,
                      std::int64_t count) const {
    std::erase_if(inputs, [&](ValueId id) { return is_constant(id); });
    return {stage(inputs, targets, count, true), switches_, machine_, 0};
  }

  RowSplit split_;
  const Program& program_;
  const RowAxes& axes_;
  std::int64_t rows_;
  Switches switches_;
  const Machine& machine_;
  std::vector<int> makers_;  // by value, as are the next two
  Leaves captures_;
  Flags stored_;
  std::vector<RowUse> uses_;  // by equation, as are the next two
  std::vector<int> phases_;
  Flags done_;  // by a part that is not run by blocks
};

}  // namespace

std::shared_ptr<const RowSplit> split_rows(const Closure& closure, Switches switches,
                                           const Machine& machine, std::int64_t longest) {
  if (RowAxes::choices(*closure.program, fewest_shared_rows, longest).empty()) return nullptr;
  const Closure prepared =
      run_pass("share_rows", run_pass(Pass::split_scans, closure, switches),
               [](const Closure& given) { return restage(given, BaseRemover()); });
  for (const RowAxes& rows : RowAxes::choices(*prepared.program, fewest_shared_rows, longest)) {
    if (auto split = Splitter(prepared, rows, switches, machine).run()) return split;
  }
  return nullptr;
}

}  // namespace tracery::detail::inline compiler
