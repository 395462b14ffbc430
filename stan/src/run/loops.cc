// A for loop runs in the first of these ways that works: all turns side by side, as array code; one
// by one, if it is short or of the data alone; as a scan; and else unrolled. Each way checks as it
// goes that it keeps the loop's meaning, and is undone if it does not.

#include <algorithm>

#include "compiler/executable.h"
#include "core/internal_ops.h"
#include "core/origin.h"
#include "run/interpreter.h"

namespace tracery::detail::inline stan {
namespace {

// So many copies of a statement compile about as quickly as a scan.
constexpr std::int64_t longest_unrolled_loop = 8;
constexpr std::int64_t most_copies = 32;
// Loops and the axes of the values in them share the axes of an array.
constexpr std::size_t most_lane_axes = 4;
// A loop of the data alone is compiled if interpreting it would take longer than that does.
constexpr std::int64_t shortest_compiled_loop = 5000;
// A turn of the data alone takes about as long as copying so many entries.
constexpr std::int64_t entries_a_turn = 256;

std::vector<int> written_slots(const LoopUsage& usage) {
  std::vector<int> slots(usage.written.size());
  std::ranges::transform(usage.written, slots.begin(),
                         [](const auto& entry) { return entry.first; });
  return slots;
}

}  // namespace

std::vector<int> Interpreter::Turns::carried() const {
  std::vector<int> slots = written_slots(loop.usage);
  std::erase_if(slots, [&](int slot) { return counted.contains(slot); });
  return slots;
}

bool Interpreter::is_known(const LoopUsage& usage) const {
  return (!usage.draws || (key_.is_concrete() && steps_.empty())) &&
         (!is_masked() || lanes_->active().is_concrete()) &&
         std::ranges::all_of(usage.mentioned,
                             [&](int slot) { return (*frame_)[slot].is_concrete(); });
}

std::optional<std::string> Interpreter::attempt(const Action& way) {
  const Snapshot before = snapshot();
  std::string cause;
  try {
    way();
    return std::nullopt;
  } catch (const Unfit& unfit) {
    if (lanes_->has(unfit.axis)) throw;
    cause = unfit.reason;
  } catch (const Error& error) {
    cause = error.what();
  }
  restore(before);
  return cause;
}

void Interpreter::count_unrolled(const std::string& cause) {
  if (++unrolled_turns_ <= max_unrolled_turns) return;
  fail("this loop must be written out turn by turn, and that is over the limit of ",
       max_unrolled_turns, " turns. The cause: ", cause);
}

// In lanes whose innermost axis is the loop's.
void Interpreter::run_all_turns(const Turns& turns, const Lanes& lanes) {
  const Array numbers = lanes.position(lanes.axes().back().id, 0).positions();
  (*frame_)[turns.loop.slot] = {{turns.first + numbers}, lanes};
  for (const auto& [slot, starts] : turns.counted) (*frame_)[slot] = {{starts}, lanes};
  const Array is_due = turns.counts.size() == 1 ? Array(true) : numbers < turns.counts;
  const bool has_steps = lanes.stepping(is_due.shape(), 0) != nullptr;
  within(is_due.size() == 1 ? lanes
         : has_steps        ? lanes.masked(is_due)
                            : lanes.selected(is_due),
         [&] { execute(turns.loop.body[0]); });
}

// A counter of the data is the running sum of what each turn adds, so no turn need wait for
// another. Its variable is left with the final value.
void Interpreter::count_ahead(Turns& turns, const Stmt& counter) {
  const int slot = counter.usage.written[0].first;
  if (!is_known(counter.usage)) return;
  attempt([&] {
    Binding variable = (*frame_)[slot];
    const Array start = variable.load(*lanes_).array;
    const Lanes lanes = lanes_->with_axis(turns.most);
    const Outcome outcome = outcome_;
    run_all_turns(
        {counter, turns.first, turns.counts, turns.most, {{slot, zeros({}, start.dtype())}}},
        lanes);
    outcome_ = outcome;
    const Array found = (*frame_)[slot].array();
    const Shape shape = found.shape().padded(static_cast<int>(lanes.axes().size()));
    const Array totals = start + cumsum(broadcast_to(found, shape.with(0, turns.most)), 0);
    variable.store(*lanes_, {trimmed(totals[-1], 0)});
    (*frame_)[slot] = variable;
    turns.counted[slot] = concatenate(
        {broadcast_to(start, totals.shape().with(0, 1)), totals.slice(0, turns.most - 1)});
  });
}

void Interpreter::run_side_by_side(const Turns& turns) {
  const Lanes lanes = lanes_->with_axis(turns.most);
  lanes.require_room(static_cast<double>(lanes_->shape(true).elements()) *
                     static_cast<double>(turns.most));
  std::map<int, Binding> outside;
  std::vector<int> shared;
  for (const auto& [slot, use] : turns.loop.usage.written) {
    Binding& variable = (*frame_)[slot];
    if (turns.counted.contains(slot)) continue;
    if (use == LoopUsage::Use::scratch && !variable.is_shared()) {
      variable = outside.emplace(slot, variable).first->second.scratch(lanes);
    } else {
      const bool is_safe = use == LoopUsage::Use::added_to || use == LoopUsage::Use::own_part;
      variable.share(is_safe ? nullptr : std::make_shared<Conflicts>(lanes.axes()));
      shared.push_back(slot);
    }
  }
  run_all_turns(turns, lanes);
  for (const int slot : shared) (*frame_)[slot].end_sharing();
  for (auto& [slot, variable] : outside) {
    variable.take_last(*lanes_, (*frame_)[slot]);
    (*frame_)[slot] = variable;
  }
}

// Stages `step` once, with the variables in `slots` and the outcome as carries after `state`.
Leaves Interpreter::carry(Loop& loop, const std::vector<int>& slots, const Lanes& inner,
                          Leaves state, const std::function<Leaves(Leaves)>& step, bool is_scan) {
  const Bindings before = *frame_;
  const Lanes& outer = *lanes_;
  for (Array& leaf : state) leaf = loop.carry(leaf);
  for (const int slot : slots) {
    Binding& variable = (*frame_)[slot];
    if (!variable.has_value()) fail("a function returns a container from within it");
    variable.enter_loop(outer, inner, loop.carry(variable.carried(outer)));
  }
  const std::array totals{&outcome_.target, &jacobian_, &outcome_.rejected, &outcome_.printed};
  Leaves starts;
  Leaves carries;
  for (Array* total : totals) {
    starts.push_back(*total);
    *total = carries.emplace_back(loop.carry(*total));
  }

  const Temporarily stepping(steps_, joined(steps_, Leaves{loop.position()}));
  const Temporarily entered(lanes_, &inner);
  Leaves next = step(state);
  for (const int slot : slots) next.push_back((*frame_)[slot].carried(inner));
  for (const Array* total : totals) next.push_back(*total);
  const Leaves results = is_scan ? loop.finish_scan(next, {}) : loop.finish_while(next);

  auto result = results.begin() + std::ssize(state);
  for (const int slot : slots) (*frame_)[slot].leave_loop(before[slot], *result++);
  for (std::size_t i = 0; i < totals.size(); ++i, ++result) {
    *totals[i] = identical(*totals[i], carries[i]) ? starts[i] : *result;
  }
  return part(results, 0, state.size());
}

void Interpreter::run_as_scan(const Turns& turns) {
  Loop loop(turns.most);
  const Lanes lanes = lanes_->with_axis(turns.most, &loop);
  const auto step = [&](const Leaves&) {
    run_all_turns(turns, lanes);
    return Leaves();
  };
  const std::vector<int> slots = turns.carried();
  carry(loop, slots, lanes, {}, step, true);
}

// A scan of the data alone, which runs now as machine code.
void Interpreter::run_compiled(const Turns& turns) {
  const Outcome outcome = outcome_;
  const Array jacobian = jacobian_;
  const std::vector<int> slots = turns.carried();
  StageScope stage;
  Leaves starts;
  Leaves inputs;
  for (const int slot : slots) {
    Binding& variable = (*frame_)[slot];
    starts.push_back(variable.carried(*lanes_));
    variable.leave_loop(variable, inputs.emplace_back(stage->add_input(type_of(starts.back()))));
  }
  run_as_scan(turns);
  if (!identical(outcome.target, outcome_.target) ||
      !identical(outcome.rejected, outcome_.rejected) ||
      !identical(outcome.printed, outcome_.printed) || !identical(jacobian, jacobian_)) {
    fail("it does more than assign");
  }
  Leaves ends;
  for (const int slot : slots) ends.push_back((*frame_)[slot].array());
  ends = Executable(stage.finish(inputs, ends))(starts);
  for (std::size_t i = 0; i < slots.size(); ++i)
    (*frame_)[slots[i]].leave_loop((*frame_)[slots[i]], ends[i]);
}

// Side by side or as a scan. If neither serves, nothing has changed, and `cause` may say why.
bool Interpreter::run_at_once(Turns turns, bool is_known, std::string& cause) {
  const Stmt& loop = turns.loop;
  const bool may_be_parallel = loop.stop < 0 && !dependent_loops_.contains(&loop);
  const bool may_scan =
      is_known ? turns.most >= shortest_compiled_loop && lanes_->axes().empty() && steps_.empty() &&
                     loop.stop < 0
               : turns.most > longest_unrolled_loop || copies_ * turns.most > most_copies;
  if (!may_be_parallel && !may_scan) return false;

  const Snapshot before = snapshot();
  for (const Stmt& counter : loop.counters) count_ahead(turns, counter);
  std::map<int, Binding> counted;
  for (const auto& [slot, starts] : turns.counted) counted[slot] = (*frame_)[slot];
  std::optional<std::string> failure = "";
  if (may_be_parallel) failure = attempt([&] { run_side_by_side(turns); });
  if (failure) dependent_loops_.insert(&loop);
  if (failure && may_scan)
    failure = attempt([&] { is_known ? run_compiled(turns) : run_as_scan(turns); });
  if (failure) {
    cause = *failure;
    restore(before);
  } else {
    for (const auto& [slot, variable] : counted) (*frame_)[slot] = variable;
  }
  return !failure;
}

void Interpreter::run_one_by_one(const Turns& turns, bool is_known, const std::string& cause) {
  const Stmt& loop = turns.loop;
  const Temporarily copied(copies_,
                           is_known ? copies_ : std::min(copies_ * turns.most, max_unrolled_turns));
  const bool is_plain = turns.first.size() == 1 && turns.counts.size() == 1;
  for (std::int64_t number = 0; number < turns.most; ++number) {
    if (!is_known) count_unrolled(cause);
    (*frame_)[loop.slot] = {
        {is_plain ? Array(turns.first.integers()[0] + number) : turns.first + number}, *lanes_};
    if (is_plain) {
      execute(loop.body[0]);
    } else {
      branch(number < turns.counts, [&] { execute(loop.body[0]); });
    }
    if (loop.stop >= 0 && known_false((*frame_)[loop.stop].array())) return;
  }
}

void Interpreter::run_for(const Stmt& loop) {
  const Array first = value_of(loop.operands[0]).array;
  const Array last = value_of(loop.operands[1]).array;
  if (!first.is_concrete() || !last.is_concrete()) {
    Binding& number = (*frame_)[loop.slot] = {{first}, *lanes_};
    const Binding end({last}, *lanes_);
    const auto goes_on = [&] {
      const auto [now, until] =
          lanes_->unified(number.load(*lanes_).array, end.load(*lanes_).array);
      return now <= until;
    };
    return repeat(loop, goes_on, [&] {
      execute(loop.body[0]);
      number.add(*lanes_, {}, {1});
    });
  }

  Array counts = maximum(last - first + 1, 0);
  if (is_masked() && lanes_->active().is_concrete() && counts.size() > 1)
    counts = where(lanes_->active(), counts, 0);
  const auto most = max(counts).item<std::int64_t>();
  if (most == 0) return;
  if (known_true(counts == most)) counts = most;
  const Turns turns{loop, first, counts, most};
  lanes_->require_little_padding(counts);

  const bool known = is_known(loop.usage);
  std::int64_t entries = 0;
  for (const int slot : written_slots(loop.usage)) {
    if ((*frame_)[slot].has_value()) entries += (*frame_)[slot].array().size();
  }
  const bool is_quicker_alone = known && lanes_->axes().empty() &&
                                (most < longest_unrolled_loop || most * entries_a_turn < entries);
  std::string cause = "it is nested in too many others";
  const bool has_room = most > 1 && lanes_->axes().size() < most_lane_axes;
  if (has_room && !is_quicker_alone && run_at_once(turns, known, cause)) return;
  run_one_by_one(turns, known, cause);
}

// A while loop runs one turn after another for as long as its condition is known, or it is short.
void Interpreter::repeat(const Stmt& loop, const std::function<Array()>& condition,
                         const Action& body) {
  Array running = where_active(condition());
  const auto turn = [&](const Array& flags) {
    branch(flags, body);
    return and_then(flags, condition);
  };
  const auto stage_rest = [&] {
    Loop staged(0);
    const Shape shape = lanes_->shape();
    const auto state_of = [&](const Array& flags) {
      const Array all = broadcast_to(trimmed(lanes_->staged(flags), 0), shape);
      return Leaves{any(all), all};
    };
    std::vector<int> slots = written_slots(loop.usage);
    if (loop.slot >= 0) slots.push_back(loop.slot);
    carry(
        staged, slots, *lanes_, state_of(running),
        [&](const Leaves& state) { return state_of(turn(state[1])); }, false);
  };
  std::string cause;
  for (std::int64_t turns = 0; !known_false(running); ++turns) {
    if (!running.is_concrete()) return stage_rest();
    if (!is_known(loop.usage)) {
      if (turns == most_copies) {
        const std::optional<std::string> failure = attempt(stage_rest);
        if (!failure) return;
        cause = *failure;
      }
      count_unrolled(cause);
    }
    running = turn(running);
  }
}

}  // namespace tracery::detail::inline stan
