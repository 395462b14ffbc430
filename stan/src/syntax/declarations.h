// The types that a declaration may name, and how the parser puts declarations together.
#pragma once

#include <string_view>

#include "syntax/tree.h"

namespace tracery::detail::inline stan {

struct TypeName {
  std::string_view name;
  Base base;
  int fewest_sizes;
  int most_sizes;
  bool is_plain;  // it has no constraint of its own, so it may have bounds
};

// Null for another word.
const TypeName* find_type(std::string_view name);

StanType unsized_type(const Span& span, const std::string& name);
// Refuses a type with too many axes, or too many tuples in tuples.
StanType checked_rank(const Span& span, StanType type);
StanType type_of(const SizedType& declared);

SizedType sized_tuple(const Span& span, std::vector<SizedType> members);
void set_bound(SizedType& type, const Span& span, const std::string& name, Expr bound);
// `sizes` follow the name, as they did before Stan 2.33.
Stmt declarator(const Span& span, std::string name, std::vector<Expr> sizes,
                std::vector<Expr> value);
std::vector<Stmt> declarations(const SizedType& type, std::vector<Stmt> declarators);

}  // namespace tracery::detail::inline stan
