#include "operation_count.h"

#include <algorithm>
#include <cmath>

namespace tracery::detail::inline compiler {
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
    case Op::replace_row:
    case Op::cumsum:
      return 4;
    default:
      break;
  }
  const auto family = info(op).family;
  if (family == OpFamily::math) return 16;
  if (family == OpFamily::special || family == OpFamily::ordering) return 150;
  if (family == OpFamily::incomplete) return 3000;
  return 0.5;  // fused into a loop, two run at once
}

// The elements that an op works on, each as often as it does.
double steps_of(const Program& program, const Equation& equation) {
  const auto size = [&](ValueId id) {
    return static_cast<double>(program.types[id].shape.elements());
  };
  const auto width = [&] {
    return static_cast<double>(program.types[equation.operands[0]].shape.back());
  };
  const double elements = size(equation.results[0]);
  if (equation.op == Op::matmul) return elements * width();
  if (info(equation.op).family == OpFamily::factorisation) {
    return std::max(elements, size(equation.operands[0])) * width();
  }
  if (info(equation.op).family == OpFamily::reduction) return size(equation.operands[0]);
  if (equation.op == Op::scatter_add || equation.op == Op::add_slice ||
      equation.op == Op::replace_row) {
    return size(equation.operands.back());
  }
  return elements;
}

double cost_of(const Program& program, const Equation& equation) {
  double nested = 0;
  for (const auto& body : equation.attributes.programs()) {
    nested = std::max(nested, count_operations(*body));
  }
  if (!equation.attributes.programs().empty()) return nested * count_turns(equation);

  const double steps = steps_of(program, equation);
  if (equation.op == Op::matmul) return steps;
  if (info(equation.op).family == OpFamily::factorisation) return lanes * steps;
  return weight_of(equation.op) * std::max(steps, lanes);
}

}  // namespace

double count_turns(const Equation& equation) {
  if (equation.op == Op::scan)
    return static_cast<double>(equation.attributes.as<attr::Scan>().length);
  if (equation.op == Op::custom_derivative) return 0;  // its rule is no part of the value
  return equation.op == Op::cond ? 1 : guessed_turns;
}

double count_flops(const Program& program, const Equation& equation) {
  const auto is_real = [&](ValueId id) { return program.types[id].dtype == DType::f64; };
  const bool only_moves = equation.op == Op::gather || equation.op == Op::concatenate;
  if (!equation.attributes.programs().empty() || only_moves ||
      std::ranges::none_of(joined(equation.operands, equation.results), is_real)) {
    return 0;
  }
  const double weight = equation.op == Op::matmul ? 2 : std::ceil(weight_of(equation.op));
  return weight * steps_of(program, equation);
}

double count_operations(const Program& program) {
  double operations = 0;
  for (const Equation& equation : program.equations) operations += cost_of(program, equation);
  return operations;
}

}  // namespace tracery::detail::inline compiler
