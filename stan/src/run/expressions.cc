// Expressions other than indexing and solvers.

#include <algorithm>

#include "core/internal_ops.h"
#include "core/origin.h"
#include "library/law.h"
#include "run/interpreter.h"

namespace tracery::detail::inline stan {

Array Interpreter::flags_of(const Expr& condition) {
  const Array number = value_of(condition).array;
  // A comparison is an int to Stan, and that round trip would hide it from the passes.
  const std::optional<Leaves> flags = operands_of(number, Op::relabel);
  return flags && (*flags)[0].dtype() == DType::boolean ? (*flags)[0] : number != 0;
}

std::vector<Value> Interpreter::values_of(std::span<const Expr> exprs) {
  std::vector<Value> values;
  values.reserve(exprs.size());
  for (const Expr& expr : exprs) std::ranges::move(evaluate(expr), std::back_inserter(values));
  return values;
}

Parts Interpreter::make_list(const Expr& expr) {
  if (expr.operands.empty()) return {{zeros({0}), 1}};
  std::vector<Value> items = values_of(expr.operands);
  const std::size_t leaves = items.size() / expr.operands.size();
  Parts lists;
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
    std::vector<Value> rows;
    const int rank = items[leaf].rank + 1;
    for (std::size_t i = leaf; i < items.size(); i += leaves) {
      rows.push_back({expand_dims(whole(items[i]).array, -rank), rank});
    }
    lanes_->unify(rows);
    lists.push_back({join(rows, -rank), rank});
  }
  return lists;
}

Value Interpreter::call_builtin(const Expr& call, std::vector<Value> values) {
  const Builtin& builtin = *call.builtin;
  Array length;
  bool is_staged = call.name.ends_with("_rng");
  for (Value& value : values) {
    if (builtin.padding == Padding::refused) value = whole(value);
    if (builtin.padding == Padding::passed_on && value.length.has_value()) length = value.length;
    is_staged = is_staged || !value.array.is_concrete() ||
                (value.length.has_value() && !value.length.is_concrete());
  }
  if (!lanes_->axes().empty()) {
    Shape lanes;
    std::int64_t widest = 0;
    std::int64_t largest = 0;
    for (Value& value : values) {
      if (is_staged) value.array = lanes_->staged(value.array, value.rank);
      lanes = broadcast_shapes(lanes, value.lanes());
      if (!value.lanes().empty() || builtin.padding != Padding::refused)
        widest = std::max(widest, value.shape().elements());
      largest = std::max(largest, value.array.size());
    }
    lanes_->require_room(static_cast<double>(lanes.elements()) * static_cast<double>(widest),
                         largest);
  }
  if (builtin.tail_of != nullptr && is_staged) outcome_.tails.insert(builtin.tail_of);
  const Array result = astype(builtin.apply({values, call, *this}), dtype_for(call.type));
  return {result, call.type.rank(), length};
}

Parts Interpreter::call_function(const Function& function, const std::vector<Value>& arguments) {
  Bindings frame(function.slots);
  auto given = arguments.begin();
  for (const Argument& argument : function.arguments) {
    for (const StanType& leaf : argument.type.leaves()) {
      const Value value = whole(*given);
      frame[given++ - arguments.begin()] = {{astype(value.array, dtype_for(leaf)), value.rank},
                                            *lanes_};
    }
  }
  const Temporarily entered(frame_, &frame);
  execute(function.body);
  Parts results;
  for (const StanType& leaf : function.result.leaves()) {
    const Binding& result = frame[function.result_slot + results.size()];
    // It has no value if it only rejected.
    results.push_back(result.has_value()
                          ? result.load(*lanes_)
                          : Binding::undefined(Shape().padded(leaf.rank()), dtype_for(leaf)));
  }
  return results;
}

Parts Interpreter::compute(const Expr& expr) {
  using Kind = Expr::Kind;
  const std::vector<Expr>& operands = expr.operands;
  Parts parts;
  switch (expr.kind) {
    case Kind::call:
      if (expr.builtin == nullptr) return call_function(*expr.function, values_of(operands));
      return {call_builtin(expr, values_of(operands))};
    case Kind::solver:
      return {solve(expr)};
    case Kind::decomposition: {
      const Value matrix = value_of(operands[0]);
      for (const Expr& member : std::span(operands).subspan(1))
        parts.push_back(call_builtin(member, {matrix}));
      return parts;
    }
    case Kind::index:
      return index(expr);
    case Kind::member: {
      const Parts all = evaluate(operands[0]);
      return {all.begin() + expr.slot, all.begin() + expr.slot + expr.type.leaves().size()};
    }
    case Kind::tuple:
      std::ranges::move(values_of(operands), std::back_inserter(parts));
      return parts;
    case Kind::conditional:
      return choose(flags_of(operands[0]), expr.type,
                    [&](bool taken) { return evaluate(operands[taken ? 1 : 2]); });
    case Kind::both:
      return {{astype(and_then(flags_of(operands[0]), [&] { return flags_of(operands[1]); }),
                      DType::i64)}};
    case Kind::either:
      return {{astype(!and_then(!flags_of(operands[0]), [&] { return !flags_of(operands[1]); }),
                      DType::i64)}};
    case Kind::promotion:
      parts = evaluate(operands[0]);
      for (Value* part = parts.data(); const StanType& leaf : expr.type.leaves()) {
        part->array = astype(part->array, dtype_for(leaf));
        ++part;
      }
      return parts;
    case Kind::target: {
      if (lanes_->first_parallel()) throw Unfit{*lanes_->first_parallel(), "it reads the target"};
      Array total = earlier_target_ + jacobian_ + outcome_.target + outcome_.known_target;
      for (const Observation& seen : outcome_.observations) {
        if (!seen.arguments.empty())
          total += sum(seen.call->builtin->law->log_density(seen.arguments));
      }
      return {{total}};
    }
    default:
      return make_list(expr);
  }
}

Parts Interpreter::evaluate(const Expr& expr) {
  if (expr.kind == Expr::Kind::integer) return {{static_cast<std::int64_t>(expr.number)}};
  if (expr.kind == Expr::Kind::real) return {{expr.number}};
  Parts parts;
  if (expr.kind == Expr::Kind::variable) {
    const std::size_t leaves = expr.type.members.empty() ? 1 : expr.type.leaves().size();
    for (std::size_t i = 0; i < leaves; ++i)
      parts.push_back((*frame_)[expr.slot + i].load(*lanes_));
    return parts;
  }
  const Temporarily deeper(depth_, depth_ + 1);
  if (depth_ > max_depth) {
    fail_at(expr.span, "calls, statements and expressions are nested more than ", max_depth,
            " levels deep here, which is the limit. The depth of a recursion must follow from the "
            "data");
  }
  located(expr.span, [&] { parts = compute(expr); });
  return parts;
}

}  // namespace tracery::detail::inline stan
