#include "enumerate/lagged_run.h"

#include <tracery/core/shaping.h>

#include <algorithm>

#include "core/control.h"
#include "core/interpreter.h"
#include "core/program.h"
#include "enumerate/repeats.h"

namespace tracery::detail::inline model {
namespace {

Array at_lag(const Lags& value, std::size_t lag) {
  if (value.size() == 1) return value[0];
  return lag < value.size() ? value[lag] : Array();
}

std::size_t count_lags(const std::vector<Lags>& values) {
  std::size_t lags = 1;
  for (const Lags& value : values) lags = std::max(lags, value.size());
  return lags;
}

Leaves at_lag(const std::vector<Lags>& values, std::size_t lag) {
  Leaves arrays;
  arrays.reserve(values.size());
  for (const Lags& value : values) arrays.push_back(at_lag(value, lag));
  return arrays;
}

bool all_known(Arrays arrays) { return std::ranges::all_of(arrays, &Array::has_value); }

// A scan with a series that depends on a state, as maps over its steps.
class UntiedScan {
 public:
  UntiedScan(const Equation& scan, const std::vector<Lags>& operands, const Flags& varying)
      : layout_(scan.op, scan.attributes),
        operands_(operands),
        lags_(count_lags(operands)),
        tied_(dependent_results(scan.op, scan.attributes, varying, Dependence::value)),
        incoming_(layout_.carries) {
    Flags untied(tied_.size());
    for (std::size_t i = 0; i < layout_.carries; ++i) untied[i] = !tied_[i];
    if (any_of(untied)) run_untied_carries(needed_operands(scan.op, scan.attributes, untied));
  }

  std::vector<Lags> results() const {
    const std::int64_t length = layout_.length;
    const std::int64_t order = std::min(static_cast<std::int64_t>(lags_) - 1, length);
    // The first steps reach back to the initial carry, and so differ from the others.
    std::vector<std::vector<Lags>> pieces;
    pieces.reserve(order + 1);
    for (std::int64_t step = 0; step < order; ++step) pieces.push_back(steps(step, 1, step, true));
    if (order < length) pieces.push_back(steps(order, length - order, order, false));
    if (layout_.reverse) std::ranges::reverse(pieces);

    std::vector<Lags> stacked = steps(0, length, 0, false);
    for (std::size_t i = 0; i < stacked.size(); ++i) {
      for (std::size_t lag = 0; lag < stacked[i].size(); ++lag) {
        Array& rows = stacked[i][lag];
        Leaves parts;
        for (const std::vector<Lags>& piece : pieces) parts.push_back(at_lag(piece[i], lag));
        if (!rows.has_value() && all_known(parts)) rows = concatenate(parts);
        if (rows.has_value() && i < layout_.carries) {
          rows = squeeze(compact_rows(rows, layout_.reverse ? 0 : length - 1, 1), 0);
        }
      }
    }
    return stacked;
  }

 private:
  // Carries that no such series reaches keep their loop, which stacks what each step receives.
  void run_untied_carries(const Flags& needed) {
    std::vector<Lags> used(operands_.size(), Lags{0});
    for (std::size_t i = 0; i < used.size(); ++i) {
      if (needed[i]) used[i] = operands_[i];
    }
    for (std::size_t lag = 0; lag < count_lags(used); ++lag) {
      const Leaves operands = at_lag(used, lag);
      const Leaves rows = all_known(operands) ? stack_carries(operands, needed) : Leaves();
      auto next = rows.begin();
      for (std::size_t i = 0; i < layout_.carries; ++i) {
        if (needed[i]) incoming_[i].push_back(rows.empty() ? Array() : *next++);
      }
    }
  }

  Leaves stack_carries(const Leaves& operands, const Flags& needed) const {
    Loop loop(layout_.length, layout_.reverse);
    Leaves inputs(1 + operands.size());
    Leaves carries;
    inputs[0] = loop.position();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!needed[i]) continue;
      inputs[1 + i] = i < layout_.carries            ? carries.emplace_back(loop.carry(operands[i]))
                      : i < layout_.first_constant() ? loop.element(operands[i])
                                                     : operands[i];
    }
    Leaves values = environment<Array>(layout_.body, inputs);
    const Leaves next = Runner().complete(
        layout_.body, values, selected(part(layout_.body.outputs, 0, layout_.carries), needed));
    return part(loop.finish_scan(next, carries), carries.size(), 2 * carries.size());
  }

  // The stacked outputs of `count` steps, counted as they are visited. Each runs the `depth` steps
  // before it too, the first of which has the initial carry or an unknown one.
  std::vector<Lags> steps(std::int64_t begin, std::int64_t count, std::int64_t depth,
                          bool from_start) const {
    Loop loop(count);
    std::vector<Lags> outputs(layout_.carries, Lags(lags_));
    if (from_start) outputs = part(operands_, 0, layout_.carries);
    for (std::int64_t back = depth; back >= 0; --back) {
      const std::int64_t first =
          layout_.reverse ? layout_.length - (begin - back) - count : begin - back;
      const auto rows_of = [&](const Lags& series, std::int64_t shift) {
        Lags rows(series.size());
        for (std::size_t lag = 0; lag < rows.size(); ++lag) {
          const Array whole = at_lag(series, lag + shift);
          if (whole.has_value()) rows[lag] = row_of(loop, compact_rows(whole, first, count));
        }
        return rows;
      };
      std::vector<Lags> inputs{rows_of({positions_}, 0)};
      for (std::size_t i = 0; i < operands_.size(); ++i) {
        inputs.push_back(i >= layout_.first_constant() ? operands_[i]
                         : i >= layout_.carries        ? rows_of(operands_[i], back)
                         : tied_[i]                    ? outputs[i]
                                                       : rows_of(incoming_[i], 0));
      }
      outputs = run_lagged(layout_.body, inputs, Flags(layout_.body.outputs.size(), true));
    }
    return stack(loop, std::move(outputs));
  }

  // A row that repeats stays outside the loop, and so does all that is computed from such rows.
  static Array row_of(Loop& loop, const Array& series) {
    const Array small = compact(series);
    return broadcast_to(small.shape()[0] == 1 ? squeeze(small, 0) : loop.element(small),
                        series.shape().drop_first(1));
  }

  static std::vector<Lags> stack(Loop& loop, std::vector<Lags> outputs) {
    std::vector<Array*> places;
    Leaves known;
    for (Lags& output : outputs) {
      for (Array& row : output) {
        if (!row.has_value()) continue;
        places.push_back(&row);
        known.push_back(row);
      }
    }
    const Leaves stacked = loop.finish_map(known);
    for (std::size_t i = 0; i < places.size(); ++i) *places[i] = stacked[i];
    return outputs;
  }

  LoopLayout layout_;
  const std::vector<Lags>& operands_;
  std::size_t lags_;
  Flags tied_;  // by result: whether such a series reaches it
  Array positions_ = arange(layout_.length);
  std::vector<Lags> incoming_;  // of the other carries
};

std::vector<Lags> apply_lagged(const Equation& equation, const std::vector<Lags>& operands) {
  if (equation.op == Op::scan) {
    const LoopLayout layout(equation.op, equation.attributes);
    Flags varying(operands.size());
    for (std::size_t i = layout.carries; i < layout.first_constant(); ++i) {
      varying[i] = operands[i].size() > 1;
    }
    if (any_of(varying)) return UntiedScan(equation, operands, varying).results();
  }
  const std::size_t lags = count_lags(operands);
  std::vector<Lags> results(equation.results.size(), Lags(lags));
  for (std::size_t lag = 0; lag < lags; ++lag) {
    const Leaves arrays = at_lag(operands, lag);
    if (!all_known(arrays)) continue;
    const Call call{equation.op, arrays, equation.attributes};
    const Leaves found = is_control(call.op) ? apply_control(call) : Leaves{apply_compactly(call)};
    for (std::size_t i = 0; i < found.size(); ++i) results[i][lag] = found[i];
  }
  return results;
}

}  // namespace

std::vector<Lags> run_lagged(const Program& program, const std::vector<Lags>& inputs,
                             const Flags& wanted) {
  Flags needed(program.types.size());
  for (const ValueId id : selected(program.outputs, wanted)) needed[id] = true;
  std::vector<const Equation*> work;
  for (auto at = program.equations.rbegin(); at != program.equations.rend(); ++at) {
    if (!any_of(pick(needed, at->results))) continue;
    for (const ValueId id : at->operands) needed[id] = true;
    work.push_back(&*at);
  }
  std::ranges::reverse(work);

  std::vector<Lags> values = environment<Lags>(program, inputs);
  for (const Equation* equation : work) {
    const OriginScope origin(equation->origin);
    assign(values, equation->results, apply_lagged(*equation, pick(values, equation->operands)));
  }
  return pick(values, program.outputs);
}

}  // namespace tracery::detail::inline model
