// An equation of a file, in its writer's names and not yet checked, with its operands staged.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/program.h"

namespace tracery::detail::inline exchange {

// A nested program.
struct Body {
  // As the file declares them. `run` fails if they are not so.
  std::vector<Type> input_types{};
  std::vector<Type> output_types{};
  // Applies its equations to arrays of those types, or fails.
  std::function<Leaves(Arrays)> run{};
};

struct Attribute {
  std::vector<std::int64_t> integers{};
  std::vector<double> reals{};
  std::string text{};
  std::vector<Body> bodies{};
};

struct NamedCall {
  std::string op{};
  Leaves operands{};
  std::vector<std::string> operand_names{};  // one for each, or none
  std::map<std::string, Attribute, std::less<>> attributes{};
  std::vector<Type> result_types{};  // as the file declares them, and within its limits

  // Each fails if there is no such thing.
  const Array& operator[](std::size_t operand) const;
  const Attribute& attribute(std::string_view name) const;
  const std::vector<std::int64_t>& integers(std::string_view name) const;
  std::int64_t integer(std::string_view name) const;
  double real(std::string_view name) const;
  const std::string& text(std::string_view name) const;
  const Body& body(std::string_view name, std::size_t index = 0) const;
};

}  // namespace tracery::detail::inline exchange
