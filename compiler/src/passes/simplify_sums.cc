// Takes work out of long sums. Logarithms get sums of their own, which a kernel can then compute as
// the logarithm of a product. A number that is added to each term stays, lest the totals cancel.
#include <tracery/core/ops.h>

#include <cmath>

#include "core/interpreter.h"
#include "core/staging.h"
#include "passes/passes.h"

namespace tracery::detail::inline compiler {
namespace {

// Bounds the search, which shared terms would make exponential.
constexpr int deepest_search = 8;

bool is_finite_literal(const Array& x) { return std::isfinite(literal_value(x).value_or(NAN)); }

// rest + the sum of weight * op(argument).
struct Terms {
  struct Logarithm {
    Op op;
    Array argument;
    Array weight = 1.0;
  };

  Array rest;
  std::vector<Logarithm> logs{};

  Terms times(const Array& factor) const {
    Terms scaled{literal_value(rest) == 0 ? rest : factor * rest, logs};
    for (Logarithm& term : scaled.logs) term.weight *= factor;
    return scaled;
  }
};

Terms separate_logs(const Array& x, int depth);

// A logarithm that is not selected is taken of one.
Terms separate_selected(const Producer& choice, int depth) {
  Terms terms = separate_logs(choice.operands[1], depth);
  for (Terms::Logarithm& term : terms.logs) {
    if (!is_finite_literal(term.weight)) return {};
    term.argument = where(choice.operands[0], term.argument, term.op == Op::log ? 1.0 : 0.0);
  }
  terms.rest = where(choice.operands[0], terms.rest, choice.operands[2]);
  return terms;
}

Terms separate_logs(const Array& x, int depth) {
  const auto producer = producer_of(x);
  if (!producer || depth == 0 || x.size() < shortest_product_of_logs) return {x};
  const Leaves& in = producer->operands;
  Terms terms;
  switch (producer->op) {
    case Op::log:
    case Op::log1p:
      return {0.0, {{producer->op, in[0]}}};
    case Op::negative:
      terms = separate_logs(in[0], depth - 1).times(-1.0);
      break;
    case Op::add:
    case Op::subtract: {
      const Terms first = separate_logs(in[0], depth - 1);
      const Terms second =
          separate_logs(in[1], depth - 1).times(producer->op == Op::add ? 1.0 : -1.0);
      terms = {first.rest + second.rest, joined(first.logs, second.logs)};
      break;
    }
    case Op::multiply:
      for (const int k : {0, 1}) {
        if (in[k].rank() == 0) terms = separate_logs(in[1 - k], depth - 1).times(in[k]);
      }
      break;
    case Op::where:
    case Op::patch:
      terms = separate_selected(*producer, depth - 1);
      break;
    default:
      break;
  }
  return terms.logs.empty() ? Terms{x} : terms;
}

// The sum of `x` broadcast to `shape`.
Array total(const Array& x, const Shape& shape, int depth) {
  const auto plain = [&](const Array& terms) { return sum(broadcast_to(terms, shape)); };
  const auto producer = producer_of(x);
  if (!producer || depth == 0) return plain(x);
  const Leaves& in = producer->operands;
  if (producer->op == Op::negative) return -total(in[0], shape, depth - 1);
  for (const int k : {0, 1}) {
    if (producer->op != Op::multiply || in[k].rank() != 0 || !is_finite_literal(in[k])) continue;
    return in[k] * total(in[1 - k], shape, depth - 1);
  }
  const bool selects = producer->op == Op::patch || producer->op == Op::where;
  if (selects && in[0].rank() == 0 && in[2].rank() == 0) {
    return where(in[0], total(in[1], shape, depth - 1), plain(in[2]));
  }
  if (producer->op == Op::add_slice && x.shape() == shape) {
    return total(in[0], shape, depth - 1) + total(in[1], in[1].shape(), depth - 1);
  }
  const Terms terms = separate_logs(x, deepest_search);
  Array result = plain(terms.rest);
  for (const auto& [op, argument, weight] : terms.logs) {
    result += weight * plain(apply_op(op, {argument}));
  }
  return result;
}

class SumSimplifier final : public Runner {
  Array on_op(const Call& call) const override {
    if (call.op == Op::add && call[0].dtype() == DType::f64 && identical(call[0], call[1])) {
      // The derivative of -0.5 * square(x) halves and doubles.
      const auto factors = operands_of(call[0], Op::multiply);
      for (const int k : {0, 1}) {
        if (!factors || (*factors)[k].rank() != 0) break;
        if (std::abs(literal_value((*factors)[k]).value_or(0)) != 0.5) continue;
        return 2.0 * (*factors)[k] * (*factors)[1 - k];
      }
    }
    if (call.op != Op::reduce_sum || call[0].dtype() != DType::f64) return apply_op(call);
    const Shape shape = result_type(call).shape;
    if (shape.elements() != 1) return apply_op(call);
    return reshape(total(call[0], call[0].shape(), deepest_search), shape);
  }
};

}  // namespace

Closure simplify_sums(const Closure& closure) { return restage(closure, SumSimplifier()); }

}  // namespace tracery::detail::inline compiler
