#include "infer/src/model/operation_count.h"

#include <algorithm>
#include <cmath>

namespace tracery::detail {
namespace {

constexpr double lanes = 4;           // fewer elements take as long as this many
constexpr double guessed_turns = 20;  // of a loop whose length is known only as it runs

double weight_of(Op op) {
  switch (op) {
    case Op::literal:
    case Op::broadcast:
    case Op::reshape:
    case Op::transpose:
    case Op::slice:
    case Op::relabel:
    case Op::stop_gradient:
      return 0;
    case Op::divide:
    case Op::sqrt:
    case Op::gather:
    case Op::scatter_add:
    case Op::cumsum:
      return 4;
    default:
      break;
  }
  const auto family = info(op).rules;
  if (family == math_rules) return 16;
  if (family == special_rules || family == ordering_rules) return 150;
  if (family == incomplete_rules) return 3000;
  return 0.5;  // fused into a loop, two run at once
}

double cost_of(const Program& program, const Equation& equation) {
  const auto size = [&](ValueId id) {
    return static_cast<double>(program.types[id].shape.elements());
  };
  const auto width = [&] {
    return static_cast<double>(program.types[equation.operands[0]].shape.back());
  };
  double nested = 0;
  for (const auto& body : equation.attributes.programs) {
    nested = std::max(nested, count_operations(*body));
  }
  if (equation.op == Op::scan) return nested * static_cast<double>(equation.attributes.ints[2]);
  if (equation.op == Op::cond) return nested;
  if (!equation.attributes.programs.empty()) return nested * guessed_turns;

  double elements = size(equation.results[0]);
  if (equation.op == Op::matmul) return elements * width();
  if (info(equation.op).rules == factorisation_rules) {
    return lanes * std::max(elements, size(equation.operands[0])) * width();
  }
  if (info(equation.op).rules == reduction_rules) elements = size(equation.operands[0]);
  if (equation.op == Op::scatter_add || equation.op == Op::add_slice) {
    elements = size(equation.operands.back());
  }
  return weight_of(equation.op) * std::max(elements, lanes);
}

}  // namespace

double count_operations(const Program& program) {
  double operations = 0;
  for (const Equation& equation : program.equations) operations += cost_of(program, equation);
  return operations;
}

}  // namespace tracery::detail
