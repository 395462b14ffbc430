// Sufficient statistics: a sum that holds squares of affine terms is computed from what its data
// reduce to. The parts are in squares/.
#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "passes/passes.h"
#include "passes/squares/cells.h"
#include "passes/squares/short_square.h"

namespace tracery::detail::inline compiler {
namespace {

using Kind = Addend::Kind;

// An addend that is not a square, cell by cell. Each result has no value if the data do not allow
// it.
class CellSum {
 public:
  CellSum(const Elements& elements, const Addend& addend, Rows rows)
      : elements_(elements), addend_(addend), rows_(std::move(rows)), cells_(group()) {}

  Array total() const {
    const Term& weight = addend_.weight;
    const Array weights = sums([&](Row row) { return weight.coefficient(row); });
    Array values = weights;
    if (addend_.kind == Kind::logarithm) {
      const Term& argument = addend_.terms[0];
      const Array logs = sums(
          [&](Row row) { return weight.coefficient(row) * std::log(argument.coefficient(row)); });
      if (!all(isfinite(logs)).item<bool>()) return {};
      values = weights * log(datum(argument.number) * at_cells(argument)) + logs;
    }
    if (!all(isfinite(weights)).item<bool>()) return {};
    return datum(weight.number) * weighted_sum(elements_, weight, cells_.firsts, values);
  }

  // Whether a condition or a bound holds for all rows.
  Array holds() const {
    const Term& weight = addend_.weight;
    const Term& first = addend_.terms[0];
    const auto keeps_sign = [&](Row row) { return weight.number * weight.coefficient(row) > 0; };
    if (!std::ranges::all_of(rows_, keeps_sign)) return {};
    if (addend_.kind == Kind::bound) return bound_holds();
    if (!first.factors.empty()) return all(elements_.at(first.factors[0].parameter, cells_.firsts));
    const auto is_set = [&](Row row) { return first.coefficient(row) != 0; };
    return std::ranges::all_of(rows_, is_set) ? Array(true) : Array();
  }

 private:
  Cells group() {
    std::vector<Element> tables = varying_tables(elements_, addend_.weight, rows_);
    for (const Term& term : addend_.terms) {
      tables = joined(tables, varying_tables(elements_, term, rows_));
    }
    sort_rows(elements_, tables, rows_);
    return {tables, rows_};
  }

  Array at_cells(const Term& term) const { return parameters_at(elements_, term, cells_.firsts); }

  template <class Function>
  Array by_cell(const Function& of_rows) const {
    std::vector<double> results;
    results.reserve(cells_.firsts.size());
    for (std::size_t k = 0; k < cells_.firsts.size(); ++k) {
      results.push_back(static_cast<double>(of_rows(
          std::span(rows_.data() + cells_.starts[k], rows_.data() + cells_.starts[k + 1]))));
    }
    const Shape shape = results.size() == 1 ? Shape() : Shape{results.size()};
    return {std::move(results), shape};
  }

  Array sums(const std::function<long double(Row)>& of_row) const {
    return by_cell([&](std::span<const Row> rows) {
      long double total = 0;
      for (const Row row : rows) total += of_row(row);
      return total;
    });
  }

  // Only one side has data, and it is linear in them, so the least and the greatest decide.
  Array bound_holds() const {
    Array holds = true;
    for (const int sign : {-1, 1}) {
      Leaves sides;
      for (const Term& term : addend_.terms) {
        if (!all(isfinite(sums([&](Row row) { return term.coefficient(row); }))).item<bool>()) {
          return {};
        }
        const Array extreme = by_cell([&](std::span<const Row> rows) {
          const auto key = [&](Row row) { return sign * term.coefficient(row); };
          return term.coefficient(*std::ranges::max_element(rows, {}, key));
        });
        sides.push_back(datum(term.number) * at_cells(term) * extreme);
      }
      holds = holds && all(apply_op(addend_.comparison, {sides[0], sides[1]}));
    }
    return holds;
  }

  const Elements& elements_;
  const Addend& addend_;
  Rows rows_;
  Cells cells_;
};

// No value if the sum is better left as it is.
Array compress(Elements& elements, ValueId sum) {
  std::optional<Expansion> expansion = expand_sum(elements, sum);
  if (!expansion) return {};
  // Squares come first, since they decide whether the rest is worth reading.
  const auto is_square = [](const Addend& addend) { return addend.kind == Kind::square; };
  std::vector<Addend>& addends = expansion->addends;
  if (std::partition(addends.begin(), addends.end(), is_square) == addends.begin()) return {};

  Array total = 0.0;
  Array valid = true;
  for (const Addend& addend : addends) {
    Rows rows = counted_rows(addend);
    if (rows.empty()) continue;
    const bool is_check = addend.kind == Kind::condition || addend.kind == Kind::bound;
    const Array part = is_square(addend) ? short_square(elements, addend, std::move(rows))
                       : is_check        ? CellSum(elements, addend, std::move(rows)).holds()
                                         : CellSum(elements, addend, std::move(rows)).total();
    if (!part.has_value()) return {};
    is_check ? valid = valid&& part : total += part;
  }
  total = patch(valid, total, -std::numeric_limits<double>::infinity());
  return expansion->selects ? still_selected(total) : total;
}

}  // namespace

Closure compress_squares(const Closure& closure) {
  const Program& program = *closure.program;
  return stage_function(argument_types(closure), [&](Arrays arguments) {
    Leaves values = environment<Array>(program, joined(arguments, closure.captures));
    Elements elements(program, values);
    for (const Equation& equation : program.equations) {
      const OriginScope origin(equation.origin);
      const Leaves operands = pick(values, equation.operands);
      const Call call{equation.op, operands, equation.attributes};
      assign(values, equation.results, apply_equation(call));
      elements.note(equation);
      if (call.op != Op::reduce_sum) continue;
      Array& sum = values[equation.results[0]];
      if (sum.is_concrete() || sum.size() != 1 || sum.dtype() != DType::f64) continue;
      const Array shorter = compress(elements, equation.results[0]);
      if (shorter.has_value()) sum = reshape(shorter, sum.shape());
    }
    return pick(values, program.outputs);
  });
}

}  // namespace tracery::detail::inline compiler
