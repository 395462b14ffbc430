// Turns an equation in another program's names, or in those of an earlier release, into ours.
#pragma once

#include <string_view>

#include "program/named_call.h"

namespace tracery::detail::inline exchange {

// One way to write an op; core/ops.yaml explains the fields.
struct Spelling {
  using Renames = std::vector<std::pair<std::string_view, std::string_view>>;

  std::string_view dialect;
  std::string_view name;
  Op op;
  Renames operands;
  Renames attributes;
  std::string_view ignored;  // with spaces between
  std::vector<std::pair<std::string_view, std::int64_t>> constants;
  std::string_view runtime_attributes;  // likewise
};

// Those of core/ops.yaml.
std::span<const Spelling> op_spellings();

// With as many operands and attributes as the op has, in its order, but of any value.
struct NormalCall {
  Op op{};
  Leaves operands{};
  Attributes attributes{};  // its programs have just the inputs and outputs of the bodies
  std::vector<Body> bodies{};
  // The value of a run-time attribute that is not known yet. `attributes` has 0 in its place.
  Array symbolic_attribute{};
};

// An op's nested programs are this attribute.
inline constexpr std::string_view programs_attribute = "programs";

// The names in a list such as that of OpInfo::operands. A last one that stands for a list has
// `is_list`.
struct Parameter {
  std::string_view name;
  bool is_list = false;
};
std::vector<Parameter> parameters_in(std::string_view names);

NormalCall normalise(const NamedCall& call, std::string_view dialect,
                     std::span<const Spelling> spellings = op_spellings());

}  // namespace tracery::detail::inline exchange
