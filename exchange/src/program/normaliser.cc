#include "program/normaliser.h"

#include <algorithm>
#include <optional>

#include "core/staging.h"

namespace tracery::detail::inline exchange {
namespace {

std::string_view renamed(const Spelling::Renames& renames, std::string_view name) {
  const auto found = std::ranges::find(renames, name, &Spelling::Renames::value_type::first);
  return found == renames.end() ? name : found->second;
}

bool is_among(std::string_view names, std::string_view name) {
  return std::ranges::count(parameters_in(names), name, &Parameter::name) > 0;
}

bool is_empty(const Attribute& attribute) {
  return attribute.integers.empty() && attribute.reals.empty() && attribute.text.empty() &&
         attribute.bodies.empty();
}

std::int64_t dtype_named(const std::string& name) {
  for (const DType dtype : {DType::boolean, DType::u32, DType::i64, DType::f64}) {
    if (name == to_string(dtype)) return static_cast<std::int64_t>(dtype);
  }
  fail("there is no element type '", name, "'");
}

std::shared_ptr<const Program> outline_of(const Body& body) {
  Program outline{joined(body.input_types, body.output_types), {}, {}, {}};
  for (ValueId id = 0; id < std::ssize(outline.types); ++id) {
    (id < std::ssize(body.input_types) ? outline.inputs : outline.outputs).push_back(id);
  }
  return std::make_shared<const Program>(std::move(outline));
}

// A call's operands and attributes under our names, from which each is taken once.
class Arguments {
 public:
  Arguments(const NamedCall& call, const Spelling& spelling) : spelling_(spelling) {
    const Spelling::Renames& order = spelling.operands;
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
      if (call.operand_names.empty() && order.empty()) fail("it takes no operands");
      const std::string_view name = call.operand_names.empty()
                                        ? order[std::min(i, order.size() - 1)].second
                                        : renamed(order, call.operand_names[i]);
      operands_[name].push_back(call.operands[i]);
    }
    for (const auto& [name, attribute] : call.attributes) {
      if (!is_among(spelling.ignored, name)) add(renamed(spelling.attributes, name), attribute);
    }
    for (const auto& [name, number] : spelling.constants) add(name, {.integers = {number}});
  }

  void take_operand(const Parameter& parameter, NormalCall& into) {
    Leaves arrays = take(operands_, parameter.name).value_or(Leaves());
    if (const auto constant = take(attributes_, parameter.name)) {
      arrays.insert(arrays.end(), constant->integers.begin(), constant->integers.end());
      arrays.insert(arrays.end(), constant->reals.begin(), constant->reals.end());
    }
    check_count("operand", parameter, arrays.size());
    into.operands.insert(into.operands.end(), arrays.begin(), arrays.end());
  }

  std::vector<std::int64_t> take_attribute(const AttributeField& field, NormalCall& into) {
    const Parameter parameter{field.name, field.is_list()};
    std::vector<std::int64_t> numbers;
    if (const auto constant = take(attributes_, parameter.name)) {
      numbers = field.type == AttributeType::dtype ? std::vector{dtype_named(constant->text)}
                                                   : constant->integers;
    } else if (is_among(spelling_.runtime_attributes, parameter.name) &&
               operands_.contains(parameter.name)) {
      const Leaves arrays = take(operands_, parameter.name).value_or(Leaves());
      for (const Array& array : arrays) add_runtime_values(parameter, array, numbers, into);
    } else {
      fail("the attribute '", parameter.name, "' is missing");
    }
    check_count("attribute", parameter, numbers.size());
    return numbers;
  }

  std::vector<Body> take_bodies() {
    return take(attributes_, programs_attribute).value_or(Attribute()).bodies;
  }

  void check_nothing_is_left() const {
    if (!operands_.empty()) fail("it has no operand '", operands_.begin()->first, "'");
    for (const auto& [name, attribute] : attributes_) {
      if (!is_empty(attribute)) fail("the attribute '", name, "' is not supported");
    }
  }

 private:
  template <class T>
  static std::optional<T> take(std::map<std::string_view, T>& from, std::string_view name) {
    auto node = from.extract(name);
    return node ? std::optional(std::move(node.mapped())) : std::nullopt;
  }

  static void check_count(const char* kind, const Parameter& parameter, std::size_t count) {
    if (parameter.is_list || count == 1) return;
    fail("it needs one value for the ", kind, " '", parameter.name, "', not ", count);
  }

  static void add_runtime_values(const Parameter& parameter, const Array& array,
                                 std::vector<std::int64_t>& numbers, NormalCall& into) {
    if (array.dtype() != DType::i64 || array.rank() > (parameter.is_list ? 1 : 0)) {
      fail("'", parameter.name, "' cannot be an operand of type ", type_of(array));
    }
    if (array.is_concrete()) {
      numbers.insert(numbers.end(), array.integers().begin(), array.integers().end());
      return;
    }
    if (parameter.is_list) fail("'", parameter.name, "' may depend on the data, not on a latent");
    numbers.push_back(0);
    into.symbolic_attribute = array;
  }

  void add(std::string_view name, const Attribute& attribute) {
    if (!attributes_.emplace(name, attribute).second) fail("'", name, "' is given twice");
  }

  const Spelling& spelling_;
  std::map<std::string_view, Leaves> operands_;
  std::map<std::string_view, Attribute> attributes_;
};

}  // namespace

std::span<const Spelling> op_spellings() {
  static const std::vector<Spelling> spellings{
#include "core/op_spellings.inc"
  };
  return spellings;
}

std::vector<Parameter> parameters_in(std::string_view names) {
  std::vector<Parameter> parameters;
  while (!names.empty()) {
    const std::string_view word = names.substr(0, names.find(' '));
    parameters.push_back({word.substr(0, word.find("...")), word.ends_with("...")});
    names.remove_prefix(std::min(word.size() + 1, names.size()));
  }
  return parameters;
}

NormalCall normalise(const NamedCall& call, std::string_view dialect,
                     std::span<const Spelling> spellings) {
  const auto spelling = std::ranges::find_if(spellings, [&](const Spelling& candidate) {
    return candidate.name == call.op && candidate.dialect == dialect;
  });
  if (spelling == spellings.end()) fail("this primitive is not supported");

  Arguments arguments(call, *spelling);
  NormalCall normal{spelling->op};
  const OpInfo& op = info(normal.op);
  for (const Parameter& each : parameters_in(op.operands)) arguments.take_operand(each, normal);
  std::vector<std::int64_t> words;
  for (const AttributeField& field : op.attributes) {
    if (field.type != AttributeType::program)
      words = joined(words, arguments.take_attribute(field, normal));
  }
  if (is_control(normal.op)) normal.bodies = arguments.take_bodies();
  Attributes::Programs outlines;
  for (const Body& body : normal.bodies) outlines.push_back(outline_of(body));
  normal.attributes = {op.attributes, std::move(words), std::move(outlines)};
  arguments.check_nothing_is_left();
  return normal;
}

}  // namespace tracery::detail::inline exchange
