#include "program/named_call.h"

namespace tracery::detail::inline exchange {
namespace {

template <class T>
const T& only(const std::vector<T>& list, std::string_view name, const char* kind) {
  if (list.size() != 1) fail("the attribute '", name, "' must be one ", kind);
  return list[0];
}

}  // namespace

const Array& NamedCall::operator[](std::size_t operand) const {
  if (operand >= operands.size()) fail("it needs more than ", operands.size(), " operands");
  return operands[operand];
}

const Attribute& NamedCall::attribute(std::string_view name) const {
  const auto found = attributes.find(name);
  if (found == attributes.end()) fail("the attribute '", name, "' is missing");
  return found->second;
}

const std::vector<std::int64_t>& NamedCall::integers(std::string_view name) const {
  return attribute(name).integers;
}

std::int64_t NamedCall::integer(std::string_view name) const {
  return only(integers(name), name, "integer");
}

double NamedCall::real(std::string_view name) const {
  return only(attribute(name).reals, name, "real number");
}

const std::string& NamedCall::text(std::string_view name) const { return attribute(name).text; }

const Body& NamedCall::body(std::string_view name, std::size_t index) const {
  const std::vector<Body>& bodies = attribute(name).bodies;
  if (index >= bodies.size()) fail("the attribute '", name, "' lacks a program");
  return bodies[index];
}

}  // namespace tracery::detail::inline exchange
