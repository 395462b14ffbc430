// The rules of the ops trust their callers. This states what they trust, for the programs that
// passes make and for those that files hold.
#include <algorithm>
#include <utility>

#include "core/control.h"
#include "ode/flow.h"
#include "primitive.h"

namespace tracery::detail::inline core {
namespace {

const Type condition{DType::boolean, {}};

void need(bool holds, const char* what) {
  if (!holds) fail("it needs ", what);
}

bool is_within(std::int64_t number, std::int64_t least, std::int64_t most) {
  return number >= least && number <= most;
}

bool is_number(const Array& x) { return x.dtype() >= DType::i64; }

void verify_axis(const Array& x, std::int64_t axis) {
  if (!is_within(axis, 0, x.rank() - 1)) fail(type_of(x), " has no axis ", axis);
}

void verify_axes(const Array& x, const Shape& axes) {
  for (const std::int64_t axis : axes) {
    verify_axis(x, axis);
    need(std::ranges::count(axes, axis) == 1, "distinct axes");
  }
}

void verify_signature(const Call& call) {
  const OpInfo& op = info(call.op);
  const bool has_list = op.operands.ends_with("...");
  const std::int64_t named = op.operands.empty() ? 0 : std::ranges::count(op.operands, ' ') + 1;
  const std::int64_t count = std::ssize(call.operands);
  if (has_list ? count < named - 1 : count != named) fail("it cannot have ", count, " operands");
  need(call.attributes.fields().data() == op.attributes.data(), "other attributes");

  const Attributes::Programs& programs = call.attributes.programs();
  if (std::ssize(programs) !=
      std::ranges::count(op.attributes, AttributeType::program, &AttributeField::type)) {
    fail("it cannot have ", programs.size(), " programs");
  }
  for (const AttributeField& field : op.attributes) {
    using enum AttributeType;
    for (const std::int64_t word : call.attributes.words_of(field)) {
      if (field.type == axis) verify_axis(call.operands.empty() ? Array(0) : call[0], word);
      need(field.type != flag || is_within(word, 0, 1), "0 or 1");
      need(field.type != dtype || is_within(word, 0, static_cast<int>(DType::f64)), "a type");
      need(field.type != guard || is_within(word, 0, static_cast<int>(MatmulGuard::both)),
           "a guard");
    }
  }
}

void verify_elementwise(const Call& call) {
  const Op op = call.op;
  Arrays alike = call.operands;
  if (op == Op::where || op == Op::patch) {
    need(call[0].dtype() == DType::boolean, "a boolean condition");
    alike = alike.subspan(1);
  }
  // The last operand chooses the kernel, for which u32 is an integer like i64.
  const auto kind = [](DType dtype) { return dtype == DType::u32 ? DType::i64 : dtype; };
  const DType last = kind(alike.back().dtype());
  for (const Array& x : alike) need(kind(x.dtype()) == last, "operands of one type");
  if (info(op).family == OpFamily::random || op == Op::bits_to_normal) {
    need(last == DType::i64, "integers");
  }
  if (op != Op::convert && op != Op::relabel) return;
  const bool crosses = (last == DType::f64) != (call.get<attr::Conversion>().dtype == DType::f64);
  need(crosses == (op == Op::convert), "another type to convert to");
}

void verify_window(const Call& call) {
  const auto [axis, start, step, count] = call.get<attr::Window>();
  const std::int64_t size = call[0].shape()[axis];
  const std::int64_t longest_step = count > 1 ? (size - 1) / (count - 1) : size;
  need(is_within(count, 0, size) && step != 0 &&
           (count == 0 ||
            (is_within(step, -longest_step, longest_step) && is_within(start, 0, size - 1) &&
             is_within(start + (count - 1) * step, 0, size - 1))),
       "a window that fits");
  if (call.op == Op::slice) return;
  need(is_number(call[0]) &&
           type_of(call[1]) == Type{call[0].dtype(), call[0].shape().with(axis, count)},
       "numbers to add, in the window's shape");
}

// That the indices are in range is for check_index to see, as the program runs.
void verify_indexing(const Call& call) {
  verify_axis(call[0], 0);
  need(call[1].dtype() == DType::i64, "integer indices");
  need(call[0].shape()[0] > 0 || call[1].size() == 0, "rows to index");
  if (call.op == Op::gather) return;
  const Type rows{call[0].dtype(), call[1].shape() + call[0].shape().drop_first(1)};
  if (call.op == Op::replace_row) return need(type_of(call[2]) == rows, "a row for each index");
  need(is_number(call[0]) && type_of(call[2]) == rows, "numbers to add, a row for each index");
}

void verify_matrices(const Call& call) {
  for (const Array& x : call.operands) {
    need(x.dtype() == DType::f64 && x.rank() >= 2, "real matrices");
  }
  const Shape& left = call[0].shape();
  const Shape& right = call.operands.back().shape();
  need(left.drop_last(2) == right.drop_last(2) && left.back() == right.last(2)[0],
       "matrices that fit");
  if (call.op == Op::matmul) return;
  need(left.back() == left.last(2)[0] && left.back() > 0, "a square matrix");
}

// Whatever this leaves out, the op's type rule refuses by itself.
void verify_plain(const Call& call) {
  if (is_elementwise(call.op)) return verify_elementwise(call);
  switch (call.op) {
    case Op::literal: {
      const auto [dtype, bits] = call.get<attr::Literal>();
      need(dtype != DType::boolean || is_within(bits, 0, 1), "0 or 1");
      return need(dtype != DType::u32 || is_within(bits, 0, UINT32_MAX), "32 bits");
    }
    case Op::broadcast:
    case Op::reshape:
      return;
    case Op::transpose:
      verify_axes(call[0], call.get<attr::Permutation>().axes);
      return need(call.get<attr::Permutation>().axes.rank() == call[0].rank(), "every axis");
    case Op::concatenate:
      for (const Array& part : call.operands) {
        need(part.dtype() == call[0].dtype(), "parts of one type");
      }
      return;
    case Op::slice:
    case Op::add_slice:
      return verify_window(call);
    case Op::gather:
    case Op::scatter_add:
    case Op::replace_row:
      return verify_indexing(call);
    case Op::reduce_sum:
      need(is_number(call[0]), "numbers to add");
      [[fallthrough]];
    case Op::reduce_max:
    case Op::reduce_min:
      return verify_axes(call[0], call.get<attr::Reduction>().axes);
    case Op::cumsum:
      need(is_number(call[0]), "numbers to add");
      [[fallthrough]];
    case Op::argsort:
      return verify_axis(call[0], 0);
    case Op::external:
      return need(call[0].dtype() == DType::f64 && call[0].rank() > 0, "a real vector");
    default:
      need(call.op == Op::matmul || info(call.op).family == OpFamily::factorisation,
           "a rule in the verifier");
      return verify_matrices(call);
  }
}

std::vector<Type> types_of(Arrays arrays) {
  std::vector<Type> types;
  for (const Array& array : arrays) types.push_back(type_of(array));
  return types;
}

std::vector<Type> output_types(const Program& program) {
  return pick(program.types, program.outputs);
}

void verify_inputs(const Program& program, const std::vector<Type>& given) {
  if (pick(program.types, program.inputs) == given) return;
  fail("its operands and the inputs of its program do not agree in type");
}

std::size_t count_within(std::int64_t count, std::size_t most) {
  if (count < 0 || std::cmp_greater(count, most)) fail("it cannot have ", count, " operands");
  return static_cast<std::size_t>(count);
}

void verify_loop(const Call& call) {
  const LoopLayout layout(call.op, call.attributes);
  const std::size_t carries =
      count_within(static_cast<std::int64_t>(layout.carries), call.operands.size());
  count_within(static_cast<std::int64_t>(layout.series), call.operands.size() - carries);
  if (layout.length < 0) fail("it cannot have ", layout.length, " steps");

  std::vector<Type> operands = types_of(call.operands);
  for (std::size_t i = carries; i < layout.first_constant(); ++i) {
    Shape& shape = operands[i].shape;
    if (shape.empty() || shape[0] != layout.length) fail("a series needs ", layout.length, " rows");
    shape = shape.drop_first(1);
  }
  verify_inputs(layout.body, joined(std::vector{Type{DType::i64, {}}}, operands));

  std::vector<Type> next = output_types(layout.body);
  if (call.op == Op::scan) next.resize(std::min(next.size(), carries));
  if (next != part(operands, 0, carries)) fail("the first and next carries do not agree in type");
  need(call.op == Op::scan || (carries > 0 && operands[0] == condition), "a condition");
}

void verify_cond(const Call& call) {
  need(type_of(call[0]) == condition, "a boolean predicate");
  const auto [true_inputs, if_true, if_false] = call.get<attr::Cond>();
  const Arrays inputs = call.operands.subspan(1);
  const std::size_t split = count_within(true_inputs, inputs.size());
  verify_inputs(*if_true, types_of(inputs.first(split)));
  verify_inputs(*if_false, types_of(inputs.subspan(split)));
  if (output_types(*if_true) != output_types(*if_false)) fail("the branches do not agree in type");
}

// Symbolic arrays of those types, in the open stage.
Leaves stand_ins(const std::vector<Type>& types) {
  Leaves arrays;
  for (const Type& type : types) arrays.push_back(Stage::innermost()->add_input(type));
  return arrays;
}

void verify_ode(const Call& call) {
  const Program& system = *call.get<attr::Flow>().system;
  const StageScope stage;
  verify_flow(call, stand_ins(output_types(system)));
  verify_inputs(system, joined(std::vector{clock_type(call[1]), type_of(call[0])},
                               types_of(call.operands.subspan(OdeFlow::first_constant))));
}

void verify_rule(const Call& call) {
  const RuleLayout layout(call);
  count_within(static_cast<std::int64_t>(layout.arguments),
               call.operands.size() - RuleLayout::first_argument);
  const std::vector<Type> operands = types_of(call.operands);
  need(std::ranges::all_of(part(operands, 0, RuleLayout::first_argument + layout.arguments),
                           [](const Type& type) { return type.dtype == DType::f64; }),
       "a real value and real arguments");
  verify_inputs(layout.rule, layout.inputs(operands, operands[0], layout.side(operands, true)));
  if (output_types(layout.rule) != layout.side(operands, false))
    fail("its rule gives other types than it should");
}

}  // namespace

std::vector<Type> verify(const Call& call) {
  verify_signature(call);
  if (!is_control(call.op)) {
    verify_plain(call);
    const Type type = result_type(call);
    check_extents(type.shape);
    return {type};
  }
  call.op == Op::cond                ? verify_cond(call)
  : call.op == Op::ode_flow          ? verify_ode(call)
  : call.op == Op::custom_derivative ? verify_rule(call)
                                     : verify_loop(call);
  return control_rules(call.op).types(call);
}

void verify(const Program& program) {
  const StageScope stage;
  const Leaves values = stand_ins(program.types);
  Flags is_defined(values.size());
  const auto exists = [&](ValueId id) { return is_within(id, 0, std::ssize(values) - 1); };
  const auto define = [&](const std::vector<ValueId>& ids) {
    for (const ValueId id : ids) {
      if (!exists(id) || is_defined[id]) fail("the value ", id, " cannot be defined here");
      is_defined[id] = true;
    }
  };
  const auto use = [&](const std::vector<ValueId>& ids) {
    for (const ValueId id : ids) {
      if (!exists(id) || !is_defined[id]) fail("the value ", id, " is used before it is defined");
    }
  };

  define(program.inputs);
  for (const Equation& equation : program.equations) {
    for (const auto& nested : equation.attributes.programs()) verify(*nested);
    const OriginScope origin(equation.origin);
    try {
      use(equation.operands);
      define(equation.results);
      const Leaves operands = pick(values, equation.operands);
      const std::vector<Type> types = verify({equation.op, operands, equation.attributes});
      const std::vector<Type> declared = pick(program.types, equation.results);
      if (types.size() != declared.size()) fail("it cannot have ", declared.size(), " results");
      for (std::size_t i = 0; i < types.size(); ++i) {
        if (types[i] != declared[i]) fail("it gives ", types[i], ", not ", declared[i]);
      }
    } catch (const Error& error) {
      throw Error(text("at '", info(equation.op).name, "': ", error.what()));
    }
  }
  use(program.outputs);
}

}  // namespace tracery::detail::inline core
