// Writes a program as lines of text.
#include "inspect/inspected_program.h"

#include <absl/strings/str_join.h>

#include <array>
#include <charconv>

#include "core/control.h"
#include "core/interpreter.h"
#include "inspect/sources.h"
#include "operation_count.h"

namespace tracery::detail::inline compiler {
namespace {

std::string real_text(std::int64_t bits) {
  std::array<char, 32> buffer{};
  const std::string digits(
      buffer.data(),
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), std::bit_cast<double>(bits)).ptr);
  return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + ".0" : digits;
}

std::string literal_text(DType dtype, std::int64_t bits) {
  if (dtype == DType::boolean) return bits != 0 ? "true" : "false";
  return dtype == DType::f64 ? real_text(bits) : std::to_string(bits);
}

// " axis=0 start=1", under the names of ops.yaml.
std::string attributes_text(const Equation& equation) {
  std::string all;
  for (const AttributeField& field : equation.attributes.fields()) {
    using enum AttributeType;
    // The result's type says the first two, and a program follows in lines of its own.
    if (field.type == dtype || field.type == shape || field.type == program) continue;
    const std::span<const std::int64_t> words = equation.attributes.words_of(field);
    all += text(' ', field.name, '=',
                field.is_list()      ? text('[', absl::StrJoin(words, ", "), ']')
                : field.type == real ? real_text(words[0])
                                     : text(words[0]));
  }
  return all;
}

// Values are numbered through the whole listing. A nested program calls what it captures by the
// outer name, and a literal stands where it is used.
class Lister {
 public:
  Lister(std::vector<ListingLine>& lines, std::vector<Origin>& origins)
      : lines_(lines), origins_(origins) {}

  void add_closure(const Closure& closure, const std::vector<std::string>& arguments) {
    const Program& program = *closure.program;
    std::vector<Value> inputs;
    for (std::size_t i = 0; i < program.inputs.size(); ++i) {
      const Type& type = program.types[program.inputs[i]];
      inputs.push_back(i < arguments.size() ? declare("argument", type, {arguments[i]}, {})
                                            : declare("constant", type, {}, {}));
    }
    add_program(program, inputs, {});
  }

 private:
  struct Value {
    std::string name{};
    int line = -1;  // that defines it
  };
  struct Nesting {
    int depth = 0;
    double turns = 1;
    Origin origin{};  // of the equation around

    Nesting inner(const Equation& equation) const {
      return {depth + 1, turns * count_turns(equation), equation.origin};
    }
  };

  Value next_value() { return {text('v', values_++), static_cast<int>(lines_.size())}; }

  void add(ListingLine line, std::span<const Value> operands, const Origin& origin) {
    for (const Value& operand : operands) {
      if (operand.line >= 0) line.inputs.push_back(operand.line);
    }
    if (origin.site) line.site = *origin.site;
    lines_.push_back(std::move(line));
    origins_.push_back(origin);
  }

  static std::string names_of(const std::vector<Value>& values) {
    std::string names;
    for (const Value& value : values) names += ' ' + value.name;
    return names;
  }

  Value declare(const char* kind, const Type& type, const Value& source, const Nesting& nesting) {
    Value value = next_value();
    add({.text =
             text(kind, ' ', value.name, ": ", type, source.name.empty() ? "" : " = ", source.name),
         .depth = nesting.depth},
        {&source, 1}, nesting.origin);
    return value;
  }

  void add_program(const Program& program, const std::vector<Value>& inputs,
                   const Nesting& nesting) {
    std::vector<Value> values = environment<Value>(program, inputs);
    for (const Equation& equation : program.equations) {
      if (equation.op == Op::literal) {
        const ValueId id = equation.results[0];
        values[id] = {
            literal_text(program.types[id].dtype, equation.attributes.as<attr::Literal>().bits)};
      } else {
        add_equation(program, equation, values, nesting);
      }
    }
    const std::vector<Value> outputs = pick(values, program.outputs);
    add({.text = "return" + names_of(outputs), .depth = nesting.depth}, outputs, nesting.origin);
  }

  void add_equation(const Program& program, const Equation& equation, std::vector<Value>& values,
                    const Nesting& nesting) {
    std::vector<std::string> types;
    std::vector<std::string> results;
    for (const ValueId id : equation.results) {
      values[id] = next_value();
      types.push_back(text(program.types[id]));
      results.push_back(text(values[id].name, ": ", types.back()));
    }
    const std::vector<Value> operands = pick(values, equation.operands);
    const std::string op(info(equation.op).name);
    add({.text = text(absl::StrJoin(results, ", "), " = ", op, names_of(operands),
                      attributes_text(equation)),
         .depth = nesting.depth,
         .is_equation = true,
         .op = op,
         .result_type = types.size() == 1 ? types[0] : text('(', absl::StrJoin(types, ", "), ')'),
         .flops = nesting.turns * count_flops(program, equation)},
        operands, equation.origin);

    if (equation.op == Op::cond) {
      add_branches(equation, operands, nesting.inner(equation));
    } else if (equation.op == Op::ode_flow) {
      add_rate(*equation.attributes.programs()[0], operands, nesting.inner(equation));
    } else if (equation.op == Op::scan || equation.op == Op::while_loop) {
      add_body(LoopLayout(equation.op, equation.attributes), operands, nesting.inner(equation));
    }
  }

  void add_branches(const Equation& cond, const std::vector<Value>& operands,
                    const Nesting& nesting) {
    std::size_t first = 1;
    for (const bool side : {true, false}) {
      const Program& branch = *cond.attributes.programs()[side ? 0 : 1];
      const std::size_t end = first + branch.inputs.size();
      add({.text = text(side ? "if " : "if not ", operands[0].name), .depth = nesting.depth},
          {operands.data(), 1}, nesting.origin);
      add_program(branch, part(operands, first, end), nesting.inner(cond));
      first = end;
    }
  }

  void add_rate(const Program& rate, std::vector<Value> operands, const Nesting& nesting) {
    const Value start = operands[0];
    operands[0] = declare("time", rate.types[rate.inputs[0]], {}, nesting);
    operands[1] = declare("state", rate.types[rate.inputs[1]], start, nesting);
    add_program(rate, operands, nesting);
  }

  void add_body(const LoopLayout& loop, const std::vector<Value>& operands,
                const Nesting& nesting) {
    const std::vector<Type> types = pick(loop.body.types, loop.body.inputs);
    std::vector<Value> inputs{declare("position", types[0], {}, nesting)};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const char* kind = i < loop.carries ? "carry" : "row";
      inputs.push_back(i < loop.first_constant() ? declare(kind, types[1 + i], operands[i], nesting)
                                                 : operands[i]);
    }
    add_program(loop.body, inputs, nesting);
  }

  std::vector<ListingLine>& lines_;
  std::vector<Origin>& origins_;
  int values_ = 0;
};

}  // namespace

Inspection inspect_listing(Listing listing) {
  return Inspection(std::make_shared<InspectedProgram>(std::move(listing)));
}

Inspection inspect_closure(const Closure& closure, const std::vector<std::string>& arguments) {
  Listing listing;
  std::vector<Origin> origins;
  Lister(listing.lines, origins).add_closure(closure, arguments);
  return Inspection(std::make_shared<InspectedProgram>(std::move(listing), std::move(origins)));
}

const Listing& InspectedProgram::with_sources() {
  std::call_once(symbolising_, [&] {
    add_sources(listing_, origins_);
    origins_.clear();
  });
  return listing_;
}

}  // namespace tracery::detail::inline compiler
