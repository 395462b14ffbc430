#include "ode/switches.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/control.h"
#include "core/interpreter.h"
#include "core/program.h"
#include "ops/elementwise.h"

namespace tracery::detail::inline core {
namespace {

// A value, and whether it changes continuously with the time and with the state.
struct Moving {
  Array value;
  bool with_time = false;
  bool with_state = false;

  bool moves() const { return with_time || with_state; }
};
using MovingValues = std::vector<Moving>;

Array as_vector(const Array& x) { return reshape(x, {x.size()}); }

bool is_infinite_literal(const Array& x) {
  const auto number = literal_value(x);
  return number && std::isinf(*number);
}

// For each value, the operands of the subtraction that made it, if one did.
std::map<ValueId, std::pair<ValueId, ValueId>> differences_in(const Program& program) {
  std::map<ValueId, std::pair<ValueId, ValueId>> differences;
  for (const Equation& equation : program.equations) {
    if (equation.op != Op::subtract) continue;
    differences[equation.results[0]] = {equation.operands[0], equation.operands[1]};
  }
  return differences;
}

// Runs one program. The body of a scan has a reader of its own, for one step's share of the modes.
class Reader {
 public:
  enum List { arguments, above_lower, below_upper, modes, levels, phases, list_count };

  Reader(const Program& program, const MovingValues& inputs, SwitchModes given)
      : program_(program),
        given_(std::move(given)),
        values_(environment<Moving>(program, inputs)),
        differences_(differences_in(program)) {
    for (const Equation& equation : program.equations) read(equation);
  }

  MovingValues outputs() const { return pick(values_, program_.outputs); }
  const Flags& is_threshold() const { return is_threshold_; }
  Leaves lists() const {
    Leaves whole;
    for (const Leaves& list : lists_)
      whole.push_back(list.empty() ? zeros({0}) : concatenate(list));
    return whole;
  }

 private:
  struct Side {
    Array mode;
    Array is_number;  // comparisons with NaN are false on either side
    std::size_t position;
  };

  void read(const Equation& equation) {
    const OriginScope origin(equation.origin);
    const MovingValues in = pick(values_, equation.operands);
    Leaves operands;
    Moving motion;
    for (const Moving& operand : in) {
      operands.push_back(operand.value);
      motion.with_time = motion.with_time || operand.with_time;
      motion.with_state = motion.with_state || operand.with_state;
    }
    const Call call{equation.op, operands, equation.attributes};
    if (is_control(call.op)) return read_control(equation, call, in);
    if (motion.with_time) note_pace(call, in);
    if (motion.moves() && call[0].size() > 0) motion.value = hold(equation, call, motion);
    if (call.op == Op::check_index && !call[0].is_concrete()) {
      operands[0] = where(given_.clips_indices, clip(call[0], 0, call[1] - 1), call[0]);
    }
    if (!motion.value.has_value()) motion.value = apply_op(call);
    const bool stepwise = motion.value.dtype() != DType::f64 || call.op == Op::floor ||
                          call.op == Op::rint || call.op == Op::floor_divide;
    // Softmax and logsumexp take a maximum this way, and are smooth.
    if (call.op == Op::stop_gradient) motion.with_state = false;
    values_[equation.results[0]] = stepwise ? Moving{motion.value} : motion;
  }

  // The result of a switch in its mode. Other ops give no value.
  Array hold(const Equation& equation, const Call& call, const Moving& motion) {
    const Array& x = call[0];
    if (std::ranges::any_of(call.operands, is_infinite_literal)) return {};
    switch (call.op) {
      case Op::less:
      case Op::less_equal: {
        const Side side = side_of(equation.operands[0], equation.operands[1]);
        std::fill_n(is_threshold_.begin() + static_cast<std::ptrdiff_t>(side.position),
                    side.mode.size(), motion.with_state);
        return side.mode < (call.op == Op::less ? 0.25 : 0.75) && side.is_number;
      }
      case Op::abs:
        return where(side_of(equation.operands[0], zero).mode < 0.25, -x, x);
      case Op::maximum:
      case Op::minimum:
        return extreme(call.op == Op::maximum, x, call[1],
                       side_of(equation.operands[0], equation.operands[1]));
      case Op::reduce_max:
      case Op::reduce_min:
        return motion.with_time ? tournament(call) : Array();
      case Op::floor:
        return whole_number(x, floor(x), 0.0, motion);
      case Op::rint:
        return whole_number(x, round(x), -0.5, motion);
      case Op::floor_divide:
        return whole_number(x / call[1], floor_divide(x, call[1]), 0.0, motion);
      case Op::remainder:
        return x - guarded_multiply(
                       whole_number(x / call[1], floor_divide(x, call[1]), 0.0, motion), call[1]);
      case Op::convert:
        return apply_op(call.op, {truncated(x, motion)}, call.attributes);
      default:
        return {};
    }
  }

  // The next modes in order, for switches with these arguments.
  Array next_modes(const Array& argument, const Array& natural, bool is_threshold) {
    const auto mine = [&](const Array& all) {
      return reshape(share(all, argument.size()), argument.shape());
    };
    Array mode = given_.held.has_value() ? mine(given_.held) : natural;
    if (given_.earlier_arguments.has_value()) {
      mode = where(abs(argument - mine(given_.earlier_arguments)) > 0.0, natural, mode);
    }
    is_threshold_.resize(is_threshold_.size() + argument.size(), is_threshold);
    note(arguments, argument);
    note(modes, mode);
    return mode;
  }

  Array share(const Array& all, std::int64_t count) const {
    return all.slice(is_threshold_.size(), std::ssize(is_threshold_) + count);
  }

  void note(List list, const Array& x) {
    if (x.size() > 0) lists_[list].push_back(as_vector(x));
  }

  Side new_side(const Array& x, const Array& y) {
    const std::size_t position = is_threshold_.size();
    const Array gap = x - y;
    const Array mode = next_modes(gap, where(x == y, 0.5, as_real(x > y)), false);
    note(above_lower, where(mode > 0.25, gap, INFINITY));
    note(below_upper, where(mode < 0.75, -gap, INFINITY));
    return {mode, !isnan(gap), position};
  }

  // If `y < c` and `y >= c` had a mode each, the state could come to rest between the two.
  Side side_of(ValueId x, ValueId y) {
    const auto canonical = [&](ValueId id) {
      return id != zero && values_[id].value.rank() == 0 && is_literal(values_[id].value, 0) ? zero
                                                                                             : id;
    };
    const auto value = [&](ValueId id) { return id == zero ? Array(0.0) : values_[id].value; };
    x = canonical(x);
    y = canonical(y);
    if (x < y) {
      const Side mirrored = side_of(y, x);
      return {1.0 - mirrored.mode, mirrored.is_number, mirrored.position};
    }
    if (const auto terms = differences_.find(x); y == zero && terms != differences_.end()) {
      return side_of(terms->second.first, terms->second.second);
    }
    if (!sides_.contains({x, y})) sides_.emplace(std::pair{x, y}, new_side(value(x), value(y)));
    return sides_.at({x, y});
  }

  static Array extreme(bool greater, const Array& x, const Array& y, const Side& side) {
    return where(side.is_number, where(greater ? side.mode > 0.25 : side.mode < 0.75, x, y), x + y);
  }

  // A maximum or minimum over axes, as rounds of pairs.
  Array tournament(const Call& call) {
    Array players = call[0];
    for (const std::int64_t given : call.get<attr::Reduction>().axes) {
      const auto axis = static_cast<int>(given);
      while (players.shape()[axis] > 1) {
        const std::int64_t half = players.shape()[axis] / 2;
        const Array x = slice(players, {.stop = half, .axis = axis});
        const Array y = slice(players, {.start = half, .stop = 2 * half, .axis = axis});
        const Array winners = extreme(call.op == Op::reduce_max, x, y, new_side(x, y));
        const Array bye = slice(players, {.start = 2 * half, .axis = axis});
        players = bye.size() > 0 ? concatenate({winners, bye}, axis) : winners;
      }
    }
    return players;
  }

  // A rounding whose mode m holds from m + offset to m + offset + 1.
  Array whole_number(const Array& x, const Array& natural, double offset, const Moving& motion) {
    const Array mode = next_modes(x, where(isfinite(natural), natural, 0.0), motion.with_state);
    note(above_lower, x - (mode + offset));
    note(below_upper, (mode + (offset + 1)) - x);
    return where(isfinite(x), mode, stop_gradient(x));
  }

  // Towards zero, so that the mode 0 is twice as wide as the others.
  Array truncated(const Array& x, const Moving& motion) {
    const Array natural = where(isfinite(x), as_real(astype(x, DType::i64)), 0.0);
    const Array mode = next_modes(x, natural, motion.with_state);
    note(above_lower, x - where(mode > 0.0, mode, mode - 1.0));
    note(below_upper, where(mode < 0.0, mode, mode + 1.0) - x);
    return where(isfinite(x), mode, stop_gradient(x));
  }

  // These are the functions with which a smooth rate can be flat, but for a narrow pulse.
  void note_pace(const Call& call, const MovingValues& in) {
    switch (call.op) {
      case Op::exp:
      case Op::expm1:
      case Op::sigmoid:
      case Op::softplus:
      case Op::tanh:
      case Op::atan:
      case Op::erf:
      case Op::erfc:
      case Op::log_ndtr:
        return note(levels, call[0]);
      case Op::pow:
        return note(levels, call[1] * log(abs(call[0])));
      case Op::sin:
      case Op::cos:
      case Op::tan:
        return note(phases, call[0]);
      case Op::divide:
        if (in[1].with_time) note(phases, log(abs(call[1])));
        return;
      default:
        return;
    }
  }

  void read_control(const Equation& equation, const Call& call, const MovingValues& in) {
    const auto reached = [&](bool Moving::* cause) {
      Flags marked;
      for (const Moving& operand : in) marked.push_back(operand.*cause);
      return control_rules(call.op).dependent_results(call.attributes, marked,
                                                      Dependence::derivative);
    };
    const Flags with_time = reached(&Moving::with_time);
    const Flags with_state = reached(&Moving::with_state);
    Leaves results;
    if (call.op == Op::scan) {
      MovingValues motions = in;
      for (std::size_t i = 0; i < LoopLayout(call.op, call.attributes).carries; ++i) {
        motions[i] = {in[i].value, with_time[i], with_state[i]};
      }
      results = read_scan(call, motions);
    } else {
      results = apply_control(call);
    }
    for (std::size_t i = 0; i < equation.results.size(); ++i) {
      values_[equation.results[i]] = {results[i], with_time[i], with_state[i]};
    }
  }

  Leaves read_scan(const Call& call, const MovingValues& in) {
    const LoopLayout layout(call.op, call.attributes);
    const auto enter = [&](Loop& loop) {
      MovingValues inputs = joined(MovingValues{{loop.position()}}, in);
      for (std::size_t i = 0; i < layout.first_constant(); ++i) {
        inputs[1 + i].value = i < layout.carries ? loop.carry(call[i]) : loop.element(call[i]);
      }
      return inputs;
    };
    const Flags thresholds = [&] {
      Loop trial(layout.length);
      return Reader(layout.body, enter(trial), {}).is_threshold();
    }();
    const std::int64_t count = std::ssize(thresholds);
    const auto rows = [&](const Array& all) {
      const bool used = all.has_value() && count > 0;
      return used ? reshape(share(all, layout.length * count), {layout.length, count}) : Array();
    };
    const Array held = rows(given_.held);
    const Array earlier = rows(given_.earlier_arguments);

    Loop loop(layout.length, layout.reverse);
    const auto row = [&](const Array& all) { return all.has_value() ? loop.element(all) : all; };
    const Reader body(layout.body, enter(loop), {row(held), row(earlier), given_.clips_indices});
    Leaves outputs;
    for (const Moving& output : body.outputs()) outputs.push_back(output.value);
    const Leaves stacked =
        loop.finish_scan(Arrays(outputs).first(layout.carries),
                         joined(Arrays(outputs).subspan(layout.carries), body.lists()));
    for (int list = 0; list < list_count; ++list) {
      note(static_cast<List>(list), stacked[outputs.size() + list]);
    }
    for (std::int64_t step = 0; step < layout.length; ++step) {
      is_threshold_.insert(is_threshold_.end(), thresholds.begin(), thresholds.end());
    }
    return part(stacked, 0, outputs.size());
  }

  static constexpr ValueId zero = -1;  // stands for the number 0

  const Program& program_;
  SwitchModes given_;
  MovingValues values_;
  std::map<ValueId, std::pair<ValueId, ValueId>> differences_;
  std::map<std::pair<ValueId, ValueId>, Side> sides_;
  std::array<Leaves, list_count> lists_;
  Flags is_threshold_;
};

// A branch is safe to run when it is not taken.
class BranchInliner final : public Runner {
  Leaves on_control(const Call& call, const Flags& wanted) const override {
    if (call.op != Op::cond) return Runner::on_control(call, wanted);
    const Arrays inputs = call.operands.subspan(1);
    const auto split = static_cast<std::size_t>(call.get<attr::Cond>().true_inputs);
    Leaves results = run(*call.attributes.programs()[0], inputs.first(split), wanted);
    const Leaves others = run(*call.attributes.programs()[1], inputs.subspan(split), wanted);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (wanted[i]) results[i] = where(call[0], results[i], others[i]);
    }
    return results;
  }
};

}  // namespace

RateReading read_rate(const Closure& rate, const Array& t, const Array& y,
                      const SwitchModes& modes) {
  MovingValues inputs{{.value = t, .with_time = true}, {.value = y, .with_state = true}};
  for (const Array& constant : rate.captures) inputs.push_back({constant});
  const Reader reader(*rate.program, inputs, modes);
  const Leaves lists = reader.lists();
  return {.rate = reader.outputs()[0].value,
          .arguments = lists[Reader::arguments],
          .above_lower = lists[Reader::above_lower],
          .below_upper = lists[Reader::below_upper],
          .modes = lists[Reader::modes],
          .levels = lists[Reader::levels],
          .phases = lists[Reader::phases],
          .is_threshold = reader.is_threshold()};
}

Closure without_branches(const Closure& rate) { return restage(rate, BranchInliner()); }

}  // namespace tracery::detail::inline core
