#include "syntax/declarations.h"

#include <algorithm>

namespace tracery::detail::inline stan {
namespace {

// An array has ten, and a fit adds two for chains and draws.
constexpr int most_axes = 8;
constexpr std::size_t most_leaves = 100;
// Each gets its own copy of the type.
constexpr std::size_t most_declarators = 1000;

constexpr auto type_names = std::to_array<TypeName>({
    {"int", Base::integer, 0, 0, true},
    {"real", Base::real, 0, 0, true},
    {"vector", Base::vector, 1, 1, true},
    {"row_vector", Base::row_vector, 1, 1, true},
    {"matrix", Base::matrix, 2, 2, true},
    {"simplex", Base::vector, 1, 1, false},
    {"unit_vector", Base::vector, 1, 1, false},
    {"sum_to_zero_vector", Base::vector, 1, 1, false},
    {"ordered", Base::vector, 1, 1, false},
    {"positive_ordered", Base::vector, 1, 1, false},
    {"cov_matrix", Base::matrix, 1, 1, false},
    {"corr_matrix", Base::matrix, 1, 1, false},
    {"cholesky_factor_cov", Base::matrix, 1, 2, false},
    {"cholesky_factor_corr", Base::matrix, 1, 1, false},
    {"sum_to_zero_matrix", Base::matrix, 2, 2, false},
    {"column_stochastic_matrix", Base::matrix, 2, 2, false},
    {"row_stochastic_matrix", Base::matrix, 2, 2, false},
});

}  // namespace

const TypeName* find_type(std::string_view name) {
  const auto* found = std::ranges::find(type_names, name, &TypeName::name);
  return found == type_names.end() ? nullptr : found;
}

StanType unsized_type(const Span& span, const std::string& name) {
  const TypeName& type = *find_type(name);
  if (!type.is_plain) {
    fail_at(span, "a function's types have no constraints: write ", StanType{type.base}, " for ",
            name);
  }
  return {type.base};
}

StanType checked_rank(const Span& span, StanType type) {
  const std::vector<StanType> leaves = type.leaves();
  if (leaves.size() > most_leaves)
    fail_at(span, "a tuple may have ", most_leaves, " members in all");
  for (const StanType& leaf : leaves) {
    if (leaf.rank() > most_axes)
      fail_at(span, "a value may have at most ", most_axes, " dimensions");
  }
  return type;
}

StanType type_of(const SizedType& declared) {
  StanType type{declared.members.empty() ? find_type(declared.name)->base : Base::tuple,
                static_cast<int>(declared.array_sizes.size())};
  for (const SizedType& member : declared.members) type.members.push_back(type_of(member));
  return type;
}

SizedType sized_tuple(const Span& span, std::vector<SizedType> members) {
  SizedType tuple{.span = span, .name = "tuple", .members = std::move(members)};
  checked_rank(span, type_of(tuple));
  return tuple;
}

void set_bound(SizedType& type, const Span& span, const std::string& name, Expr bound) {
  Expr* place = name == "lower"        ? &type.lower
                : name == "upper"      ? &type.upper
                : name == "offset"     ? &type.offset
                : name == "multiplier" ? &type.multiplier
                                       : nullptr;
  if (place == nullptr) {
    fail_at(span, "expected 'lower', 'upper', 'offset' or 'multiplier', but found '",
            shortened(name), "'");
  }
  if (!place->is_absent()) fail_at(span, "'", name, "' is given twice");
  *place = std::move(bound);
  if (!(type.lower.is_absent() && type.upper.is_absent()) &&
      !(type.offset.is_absent() && type.multiplier.is_absent())) {
    fail_at(span, "a variable may have bounds, or an offset and a multiplier, but not both");
  }
}

Stmt declarator(const Span& span, std::string name, std::vector<Expr> sizes,
                std::vector<Expr> value) {
  Stmt stmt = make_stmt(Stmt::Kind::declaration, span, std::move(value), {}, std::move(name));
  stmt.declared = std::make_shared<SizedType>(SizedType{.array_sizes = std::move(sizes)});
  return stmt;
}

std::vector<Stmt> declarations(const SizedType& type, std::vector<Stmt> declarators) {
  if (declarators.size() > most_declarators) {
    fail_at(type.span, "one declaration may name at most ", most_declarators, " variables");
  }
  for (Stmt& stmt : declarators) {
    std::vector<Expr> sizes = std::move(stmt.declared->array_sizes);
    if (!sizes.empty() && !type.array_sizes.empty()) {
      fail_at(sizes[0].span, "an array's sizes go after 'array' or after its name, but not both");
    }
    *stmt.declared = type;
    if (!sizes.empty()) stmt.declared->array_sizes = std::move(sizes);
    stmt.type = checked_rank(stmt.span, type_of(*stmt.declared));
  }
  return declarators;
}

}  // namespace tracery::detail::inline stan
