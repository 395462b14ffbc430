#include "transforms/hazards.h"

#include <cmath>

#include "core/control.h"
#include "strided.h"

namespace tracery::detail::inline core {
namespace {

Hazards of_number(double x) {
  return {.zero = x == 0, .minus_infinity = x == -HUGE_VAL, .plus_infinity = x == HUGE_VAL};
}

Hazards with_range(Hazards hazards, bool zero, bool minus_infinity, bool plus_infinity) {
  hazards.zero = zero;
  hazards.minus_infinity = minus_infinity;
  hazards.plus_infinity = plus_infinity;
  return hazards;
}

Hazards negated(const Hazards& x) {
  return with_range(x, x.zero, x.plus_infinity, x.minus_infinity);
}

// Of a function that may be infinite at either end of the positive numbers.
Hazards between_poles(const Hazards& all, const Hazards& argument) {
  const bool infinite = argument.zero || argument.infinite();
  return with_range(all, false, infinite, infinite);
}

std::vector<Hazards> of_outputs(const Program& program, std::span<const Hazards> inputs) {
  return pick(HazardMap(program, inputs, false).all(), program.outputs);
}

}  // namespace

Hazards Hazards::operator|(const Hazards& other) const {
  return {zero || other.zero,
          minus_infinity || other.minus_infinity,
          plus_infinity || other.plus_infinity,
          exponential || other.exponential,
          overflows || other.overflows,
          steep || other.steep};
}

Hazards hazards_of(const Array& input) {
  if (!input.has_value()) return any_hazard;
  if (input.dtype() != DType::f64) return {.zero = true};
  if (!input.is_concrete()) return any_hazard;
  const Array distinct = without_repeats(input);
  const ArrayNode& node = node_of(distinct);
  Hazards found;
  for_each_element(node.type.shape, std::array{node.strides}, [&](auto at) {
    const auto number = std::bit_cast<double>(node.data[at[0]]);
    if (number == 0 || std::isinf(number)) found = found | of_number(number);
  });
  return found;
}

std::vector<Hazards> hazards_of(Arrays inputs, const Flags& active) {
  std::vector<Hazards> found(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (i >= active.size() || !active[i]) found[i] = hazards_of(inputs[i]);
  }
  return found;
}

std::vector<Hazards> hazards_in_loop(Op op, const Attributes& attributes,
                                     std::span<const Hazards> operands) {
  const LoopLayout layout(op, attributes);
  std::vector<Hazards> inputs = joined(std::vector{Hazards{.zero = true}}, operands);
  for (std::vector<Hazards> before; before != inputs;) {
    before = inputs;
    const std::vector<Hazards> next = of_outputs(layout.body, inputs);
    for (std::size_t i = 0; i < layout.carries; ++i) inputs[1 + i] = inputs[1 + i] | next[i];
  }
  return inputs;
}

HazardMap::HazardMap(const Program& program, std::span<const Hazards> inputs, bool finite_outputs)
    : hazards_(program.types.size()), needs_(hazards_.size()), literals_(hazards_.size()) {
  for (const ValueId id : program.outputs) needs_[id].finite = finite_outputs;
  for (auto equation = program.equations.rbegin(); equation != program.equations.rend(); ++equation)
    pass_needs_back(*equation);

  for (std::size_t i = 0; i < inputs.size(); ++i) hazards_[program.inputs[i]] = inputs[i];
  for (const Equation& equation : program.equations) {
    const ValueId id = equation.results[0];
    if (is_control(equation.op)) {
      const std::vector<Hazards> results = of_control(equation);
      for (std::size_t i = 0; i < results.size(); ++i) hazards_[equation.results[i]] = results[i];
    } else if (program.types[id].dtype != DType::f64) {
      hazards_[id].zero = true;
    } else if (equation.op == Op::literal) {
      literals_[id] = std::bit_cast<double>(equation.attributes.as<attr::Literal>().bits);
      hazards_[id] = of_number(*literals_[id]);
    } else {
      hazards_[id] = of_result(equation);
      const Hazards& x = hazards_[equation.operands[0]];
      const bool is_root = equation.op == Op::sqrt || equation.op == Op::pow;
      if (is_root && is_steep(equation, 0) && (x.zero || !x.exponential)) hazards_[id].steep = true;
    }
  }
}

void HazardMap::pass_needs_back(const Equation& equation) {
  if (is_control(equation.op)) return;
  const Needs result = needs_[equation.results[0]];
  const auto need = [&](std::size_t operand, const Needs& more) {
    Needs& needs = needs_[equation.operands[operand]];
    needs = {needs.finite || more.finite, needs.nonzero || more.nonzero};
  };
  const auto of_all = [&](const Needs& more) {
    for (std::size_t k = 0; k < equation.operands.size(); ++k) need(k, more);
  };
  switch (equation.op) {
    case Op::multiply:
    case Op::negative:
    case Op::abs:
    case Op::sqrt:
    case Op::broadcast:
    case Op::reshape:
    case Op::transpose:
    case Op::concatenate:
      return of_all(result);
    case Op::add:
    case Op::subtract:
    case Op::reduce_sum:
    case Op::log1p:
      return of_all({.finite = result.finite});
    case Op::matmul:
      return of_all({.finite = result.finite && equation.attributes == attr::Product{}});
    case Op::divide:
      need(0, result);
      return need(1, {.finite = result.nonzero, .nonzero = result.finite});
    case Op::log:
      return need(0, {.finite = result.finite, .nonzero = result.finite});
    case Op::patch:
      return need(1, {.finite = result.finite});
    default:
      return;
  }
}

Hazards HazardMap::of_result(const Equation& equation) const {
  const std::vector<Hazards> in = pick(hazards_, equation.operands);
  const Hazards& x = in.front();
  const Hazards& y = in.back();
  Hazards all;
  for (const Hazards& operand : in) all = all | operand;
  switch (equation.op) {
    case Op::stop_gradient:
      return {.zero = x.zero};
    case Op::gather:
      return x;
    case Op::patch:
      return in[1];
    case Op::where:
      return in[1] | y;
    case Op::replace_row:
      return x | y;
    case Op::negative:
      return negated(x);
    case Op::add:
      all.zero = x.zero && y.zero;
      all.overflows = all.exponential;
      return all;
    case Op::subtract:
      return x | negated(y) | Hazards{.zero = true};
    case Op::abs:
      return with_range(x, x.zero, false, x.infinite());
    case Op::multiply:
    case Op::guarded_multiply:
    case Op::matmul:
      return with_range(all, all.zero, all.infinite(), all.infinite());
    case Op::divide:
      all.steep = x.steep;
      return with_range(all, x.zero || y.infinite(), x.infinite() || y.zero,
                        x.infinite() || y.zero);
    case Op::pow: {
      const bool inverts = !(literals_[equation.operands[1]].value_or(-1) >= 0);
      all.exponential = true;
      return with_range(all, x.zero || all.infinite(), false,
                        all.infinite() || (x.zero && inverts));
    }
    case Op::exp:
    case Op::softplus:
      all.exponential = true;
      return with_range(all, x.minus_infinity, false, x.plus_infinity);
    case Op::sigmoid:
    case Op::erfc:
      return with_range(all, x.infinite(), false, false);
    case Op::tanh:
    case Op::atan:
    case Op::erf:
      return with_range(all, x.zero, false, false);
    case Op::log:
      return {.minus_infinity = x.zero, .plus_infinity = x.plus_infinity};
    case Op::lgamma:
    case Op::ndtri:
    case Op::slogdet:
      return between_poles(all, x);
    case Op::log_ive:
    case Op::log_gamma_tail:
      return between_poles(all, in[1]);
    case Op::log_beta_tail:
      return between_poles(all, in[2]);
    default:
      return all;
  }
}

std::vector<Hazards> HazardMap::of_control(const Equation& equation) const {
  const std::vector<Hazards> in = pick(hazards_, equation.operands);
  const auto& programs = equation.attributes.programs();
  if (equation.op == Op::scan || equation.op == Op::while_loop) {
    return of_outputs(*programs[0], hazards_in_loop(equation.op, equation.attributes, in));
  }
  std::vector<Hazards> results(equation.results.size(), {.zero = true});
  if (equation.op != Op::cond) return results;
  const std::size_t middle = 1 + programs[0]->inputs.size();
  const std::vector<Hazards> if_true = of_outputs(*programs[0], part(in, 1, middle));
  const std::vector<Hazards> if_false = of_outputs(*programs[1], part(in, middle, in.size()));
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = if_true[i] | if_false[i];
  return results;
}

bool HazardMap::overflows(const Equation& equation, std::size_t operand) const {
  const ValueId id = equation.operands[operand];
  return equation.op == Op::divide && operand == 1 && hazards_[id].overflows && !needs_[id].finite;
}

bool HazardMap::is_steep(const Equation& equation, std::size_t operand) const {
  const bool may_vanish = !needs_[equation.results[0]].nonzero;
  switch (equation.op) {
    case Op::sqrt:
      return may_vanish;
    case Op::pow: {
      const double exponent = literals_[equation.operands[1]].value_or(0);
      return operand == 0 && may_vanish && exponent < 1;
    }
    case Op::log_ive:
    case Op::log_gamma_tail:
    case Op::gamma_quantile:
      return operand == 1;
    case Op::log_beta_tail:
    case Op::beta_quantile:
      return operand == 2;
    default:
      return false;
  }
}

bool HazardMap::has_pole(const Equation& equation) const {
  const Op op = equation.op;
  return (op == Op::log || op == Op::log1p || op == Op::ndtri || op == Op::ndtri_exp ||
          op == Op::erfinv) &&
         !needs_[equation.results[0]].finite;
}

bool HazardMap::is_flattened(const Equation& equation, std::size_t operand,
                             bool other_varies) const {
  const bool is_product = equation.op == Op::multiply || equation.op == Op::matmul;
  if (!is_product && !(equation.op == Op::divide && operand == 1)) return false;
  const Hazards& other = hazards_[equation.operands[1 - operand]];
  return hazards_[equation.operands[operand]].steep && !other.steep &&
         (other.zero || (is_product && other_varies && !other.exponential));
}

}  // namespace tracery::detail::inline core
