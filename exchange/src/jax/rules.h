// What the lowerings of JAX's primitives share: their tables, and checks of what a file says.
#pragma once

#include <optional>

#include "program/named_call.h"

namespace tracery::detail::inline exchange::jax {

// Each gives nothing if the primitive is not of its kind, or if the normaliser's renaming serves.
// Some result has elements.
using Lowered = std::optional<Leaves>;
Lowered lower_elementwise(const NamedCall& call);
Lowered lower_shaping(const NamedCall& call);
Lowered lower_along_axes(const NamedCall& call);
Lowered lower_indexing(const NamedCall& call);
Lowered lower_linalg(const NamedCall& call);
Lowered lower_control(const NamedCall& call, std::int64_t longest_scan);
Lowered lower_bits(const NamedCall& call);
Lowered lower_fourier(const NamedCall& call);
Lowered lower_random(const NamedCall& call);
Lowered lower_function(const NamedCall& call);

template <class Result>
using Rules = std::map<std::string_view, Result (*)(const NamedCall&)>;

template <class Result>
Lowered apply_rule(const Rules<Result>& rules, std::string_view name, const NamedCall& call) {
  const auto rule = rules.find(name);
  if (rule == rules.end()) return std::nullopt;
  return Leaves{rule->second(call)};
}

// The reader adds the primitive's name.
template <class... Parts>
void require(bool holds, const Parts&... complaint) {
  if (!holds) fail(complaint...);
}

// The declared type of the only result.
const Type& result_of(const NamedCall& call);
// The reader has bounded the declared shape, so a rule that checks it first allocates no more.
void expect_result(const NamedCall& call, const Shape& shape);

// Parameters that are None are left out of a file.
inline bool has(const NamedCall& call, std::string_view name) {
  return call.attributes.contains(name);
}
inline bool flag(const NamedCall& call, std::string_view name) { return call.integer(name) != 0; }

// From 0 to `most`.
std::int64_t count_in(const NamedCall& call, std::string_view name, std::int64_t most);
int axis_in(const NamedCall& call, std::string_view name, int rank);
// Distinct axes below `rank`.
Shape axes_in(const NamedCall& call, std::string_view name, int rank);
// One number for each axis of `limits`, from 0 to that limit.
Shape sizes_in(const NamedCall& call, std::string_view name, const Shape& limits);

// The axes below `rank` that are not among `axes`, in order.
Shape other_axes(const Shape& axes, int rank);
Shape extents_at(const Shape& shape, const Shape& axes);
// Undoes `transpose(x, axes)`.
Array transpose_back(const Array& x, const Shape& axes);

}  // namespace tracery::detail::inline exchange::jax
