#include "core/control.h"

#include <tracery/core/shaping.h>

#include <algorithm>

#include "control/loop_rules.h"
#include "core/interpreter.h"
#include "core/program.h"
#include "transforms/batching.h"

namespace tracery::detail::inline core {
namespace {

std::size_t find_identical(const Leaves& list, const Array& array) {
  return std::ranges::find_if(list, [&](const Array& x) { return identical(x, array); }) -
         list.begin();
}

Array padded_to(const Array& series, std::int64_t length) {
  const std::int64_t missing = length - series.shape()[0];
  if (missing == 0) return series;
  return concatenate({series, zeros(series.shape().with(0, missing), series.dtype())});
}

// The row of a series that repeats one row, or no value.
Array repeated_row(const Array& series) {
  const Shape row = series.shape().drop_first(1);
  if (series.is_concrete()) {
    const bool repeats = series.shape()[0] > 0 && node_of(series).strides[0] == 0;
    return repeats ? series[0] : Array();
  }
  // Only a lookup: an op applied here could land in a branch inside the loop.
  const auto source = operands_of(series, Op::broadcast);
  return source && (*source)[0].shape() == row ? (*source)[0] : Array();
}

// Outputs that depend on concrete operands alone are computed now, so that masks and observations
// made from data are still concrete when they leave the loop.
Leaves apply_scan(const Call& call) {
  if (all_concrete(call.operands)) return apply_control(call);
  const ControlPrimitive& rules = scan_rules();
  Flags symbolic;
  for (const Array& operand : call.operands) symbolic.push_back(!operand.is_concrete());
  Flags staged = rules.dependent_results(call.attributes, symbolic, Dependence::value);
  std::fill_n(staged.begin(), LoopLayout(call.op, call.attributes).carries, true);
  Flags known = staged;
  known.flip();
  if (!any_of(known)) return apply_control(call);
  Leaves results = rules.restage(call, known, Runner());
  const Leaves others = rules.restage(call, staged, Runner());
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (staged[i]) results[i] = others[i];
  }
  return results;
}

}  // namespace

std::vector<Batched> one_member_at_a_time(const Call& call, const Flags& batched,
                                          std::int64_t size) {
  Loop members(size);
  Leaves operands;
  for (std::size_t i = 0; i < batched.size(); ++i) {
    operands.push_back(batched[i] ? members.element(call[i]) : call[i]);
  }
  std::vector<Batched> results;
  for (const Array& stacked :
       members.finish_scan({}, apply_control({call.op, operands, call.attributes}))) {
    results.push_back({stacked, true});
  }
  return results;
}

LoopLayout::LoopLayout(Op op, const Attributes& attributes) : body(*attributes.programs()[0]) {
  if (op == Op::while_loop) {
    carries = attributes.as<attr::While>().carries;
    return;
  }
  const auto scan = attributes.as<attr::Scan>();
  carries = scan.carries;
  series = scan.series;
  length = scan.length;
  reverse = scan.reverse;
}

Loop::Loop(std::int64_t length, bool reverse)
    : length_(length), reverse_(reverse), position_(stage_->add_input({DType::i64, {}})) {}

Array Loop::carry(const Array& init) {
  inits_.push_back(init);
  return carries_.emplace_back(stage_->add_input(type_of(init)));
}

Array Loop::element(const Array& series) {
  if (Array row = repeated_row(series); row.has_value()) return row;
  const std::size_t index = find_identical(series_, series);
  if (index == series_.size()) {
    series_.push_back(series);
    elements_.push_back(stage_->add_input({series.dtype(), series.shape().drop_first(1)}));
  }
  return elements_[index];
}

Closure Loop::close(Arrays outputs) {
  Closure closure = stage_.finish(joined(joined(Leaves{position_}, carries_), elements_), outputs);
  for (Array& series : series_) series = padded_to(series, length_);
  return closure;
}

Array Loop::stacked_outright(const Array& output) const {
  const Shape shape = Shape{length_} + output.shape();
  if (length_ == 0) return zeros(shape, output.dtype());
  if (!stage_->owns(output)) return broadcast_to(output, shape);
  const std::size_t index = find_identical(elements_, output);
  return index < series_.size() ? padded_to(series_[index], length_) : Array();
}

Leaves Loop::finish_scan(Arrays next_carries, Arrays outputs) {
  stage_.close();
  Leaves stacked;
  Leaves computed;
  for (const Array& output : outputs) {
    stacked.push_back(stacked_outright(output));
    if (!stacked.back().has_value() && find_identical(computed, output) == computed.size()) {
      computed.push_back(output);
    }
  }
  if (length_ == 0 || (inits_.empty() && computed.empty())) return joined(inits_, stacked);

  const Closure body = close(joined(next_carries, computed));
  const attr::Scan attributes{std::ssize(inits_), std::ssize(series_), length_, reverse_,
                              body.program};
  const Leaves results =
      apply_scan({Op::scan, joined(joined(inits_, series_), body.captures), attributes});
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (stacked[i].has_value()) continue;
    stacked[i] = results[inits_.size() + find_identical(computed, outputs[i])];
  }
  return joined(part(results, 0, inits_.size()), stacked);
}

Leaves Loop::finish_while(Arrays next_carries) {
  const Closure body = close(next_carries);
  return apply_control({Op::while_loop, joined(inits_, body.captures),
                        attr::While{std::ssize(inits_), body.program}});
}

Leaves Loop::finish_map(Arrays outputs) {
  const Closure body = close(outputs);
  const Program& program = *body.program;
  const bool uses_position = needed_inputs(program, Flags(outputs.size(), true))[0];
  const Leaves mapped = joined(Leaves{uses_position ? arange(length_) : Array()}, series_);
  Leaves stacked;
  for (const Batched& output :
       run_batched(program, joined(mapped, body.captures), Flags(mapped.size(), true), length_)) {
    stacked.push_back(output.with_axis(length_));
  }
  return stacked;
}

}  // namespace tracery::detail::inline core
