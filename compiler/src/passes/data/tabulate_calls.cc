// A costly function of entries that constant indices pick is computed once for each distinct entry,
// and looked up afterwards.
#include <tracery/core/ops.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "core/interpreter.h"
#include "passes/data/lookups.h"
#include "passes/passes.h"

namespace tracery::detail::inline compiler {
namespace {

// Some elements of an array, by their row-major positions.
struct Picked {
  Array table;
  Array positions;
  bool is_lookup = false;  // and not just a view
};

// sum(where(mask, x, 0), -1) with one term in each sum is how a short last axis is indexed.
std::optional<Picked> only_terms(const Producer& sum, const Array& positions) {
  const Array& terms = sum.operands[0];
  const std::optional<Leaves> sides = operands_of(terms, Op::where);
  if (!sides || !(*sides)[0].is_concrete() || literal_value((*sides)[2]) != 0 ||
      sum.attributes.as<attr::Reduction>().axes != Shape{terms.rank() - 1})
    return std::nullopt;
  const Array mask = broadcast_to((*sides)[0], terms.shape());
  if (!all(tracery::sum(mask, -1) == 1).item<bool>()) return std::nullopt;
  const Array& x = (*sides)[1];
  return Picked{
      x, through_broadcast(array(true_positions(mask))[positions], terms.shape(), x.shape()), true};
}

bool may_be_looked_up(Array x) {
  for (auto producer = producer_of(x, 3); producer; producer = producer_of(x, 3)) {
    if (producer->op == Op::reduce_sum)
      return operands_of(producer->operands[0], Op::where).has_value();
    if (!is_view(producer->op)) return looks_up_constants(*producer);
    x = producer->operands[0];
  }
  return false;
}

Picked source_of(const Array& x) {
  Picked found{x, reshape(arange(x.size()), x.shape())};
  while (const std::optional<Producer> producer = producer_of(found.table, 3)) {
    if (is_view(producer->op) || looks_up_constants(*producer)) {
      found = {producer->operands[0], through_move(found.positions, found.table.shape(), *producer),
               found.is_lookup || !is_view(producer->op)};
      continue;
    }
    const auto terms =
        producer->op == Op::reduce_sum ? only_terms(*producer, found.positions) : std::nullopt;
    if (!terms) break;
    found = *terms;
  }
  return found;
}

// No value unless that pays.
Array tabulated(const Call& call) {
  const auto is_long = [](const Array& x) { return x.size() > 1; };
  const auto varying = std::ranges::find_if(call.operands, is_long);
  if (std::ranges::count_if(call.operands, is_long) != 1 ||
      varying->size() < fewest_tabulated_calls || !may_be_looked_up(*varying))
    return {};
  const auto [table, positions, is_lookup] = source_of(*varying);
  if (!is_lookup) return {};
  // Probabilities and scales are often exponentials, whose logarithms are at hand.
  if (const auto exponent = operands_of(table, Op::exp); exponent && call.op == Op::log)
    return look_up(reshape(exponent->front(), {-1}), positions);

  // An entry that is not picked might spoil the gradient, so it stays out of the function.
  const Array is_picked = scatter_add(zeros({table.size()}), reshape(positions, {-1}), 1.0) > 0.0;
  const std::vector<std::int64_t> distinct = true_positions(is_picked);
  if (2 * std::ssize(distinct) > positions.size()) return {};
  Leaves operands;
  for (const Array& x : call.operands)
    operands.push_back(is_long(x) ? look_up(reshape(table, {-1}), array(distinct))
                                  : reshape(x, {}));
  const Array ranks = cumsum(astype(is_picked, DType::i64)) - 1;
  return look_up(apply_op({call.op, operands, call.attributes}), ranks[positions]);
}

class Tabulator final : public Runner {
  Array on_op(const Call& call) const override {
    if (!is_costly(call.op) || all_concrete(call.operands)) return apply_op(call);
    const Array shorter = tabulated(call);
    return shorter.has_value() ? reshape(shorter, result_type(call).shape) : apply_op(call);
  }
};

}  // namespace

Closure tabulate_calls(const Closure& closure) {
  const bool has_lookup = contains_op(*closure.program, [](Op op) { return op == Op::gather; });
  return has_lookup ? restage(closure, Tabulator()) : closure;
}

}  // namespace tracery::detail::inline compiler
