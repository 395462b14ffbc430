// The types of expressions other than calls.

#include <algorithm>

#include "check/checker.h"
#include "syntax/declarations.h"

namespace tracery::detail::inline stan {
namespace {

using ExprKind = Expr::Kind;

bool is_single(const Expr& index) { return index.type == int_type; }

bool picks_one_entry(const Expr& expr) {
  return expr.kind == ExprKind::index &&
         std::all_of(expr.operands.begin() + 1, expr.operands.end(), is_single);
}

// A tuple is held member by member, so the member of a variable is a variable itself.
void type_member(Expr& expr) {
  Expr& whole = expr.operands[0];
  const auto number = static_cast<std::size_t>(expr.number);
  if (number < 1 || number > whole.type.members.size()) {
    fail_at(expr.span, "a value of type ", whole.type, " has no member ", number);
  }
  expr.type = whole.type.members[number - 1].in_array(whole.type.dimensions);
  expr.slot = 0;
  for (std::size_t i = 0; i + 1 < number; ++i) {
    expr.slot += static_cast<int>(whole.type.members[i].leaves().size());
  }
  if (whole.kind == ExprKind::index) {
    Expr indexed = std::move(whole);
    whole = std::move(indexed.operands[0]);
    indexed.type = expr.type;
    indexed.span = expr.span;
    type_member(expr);
    indexed.operands[0] = std::move(expr);
    expr = std::move(indexed);
  } else if (whole.kind == ExprKind::variable) {
    expr = {.kind = ExprKind::variable,
            .span = expr.span,
            .name = text(whole.name, ':', number),
            .type = expr.type,
            .slot = whole.slot + expr.slot};
  }
}

StanType common_type_of(std::span<Expr> items) {
  StanType found = items[0].type;
  for (const Expr& item : items) {
    const std::optional<StanType> both = common_type(found, item.type);
    if (!both) fail_at(item.span, "expected ", found, ", as before it, but found ", item.type);
    found = *both;
  }
  for (Expr& item : items) promote(item, found);
  return found;
}

}  // namespace

void promote(Expr& expr, const StanType& wanted) {
  if (expr.type == wanted) return;
  if (expr.kind == ExprKind::integer) {
    expr.kind = ExprKind::real;
  } else {
    const Span span = expr.span;
    expr = {.kind = ExprKind::promotion, .span = span, .operands = list_of(std::move(expr))};
  }
  expr.type = wanted;
}

std::vector<StanType> types_of(const std::vector<Expr>& exprs) {
  std::vector<StanType> types(exprs.size());
  std::ranges::transform(exprs, types.begin(), &Expr::type);
  return types;
}

void type_index(Expr& expr) {
  std::vector<Expr>& operands = expr.operands;
  if (std::cmp_greater(operands.size() - 1, operands[0].type.rank())) {
    fail_at(expr.span, "a value of type ", operands[0].type, " cannot take ",
            operands.size() == 2 ? "an index" : text(operands.size() - 1, " indices"));
  }
  if (picks_one_entry(operands[0])) {  // x[i][j] is x[i, j]
    std::vector<Expr> all = std::move(operands[0].operands);
    std::move(operands.begin() + 1, operands.end(), std::back_inserter(all));
    operands = std::move(all);
  }
  const StanType& whole = operands[0].type;
  const auto is_dropped = [&](std::size_t axis) {
    return axis + 1 < operands.size() && is_single(operands[axis + 1]);
  };
  expr.type = whole;
  for (int axis = 0; axis < whole.dimensions; ++axis)
    expr.type.dimensions -= is_dropped(axis) ? 1 : 0;
  const bool drops_first = is_dropped(whole.dimensions);
  const bool drops_second = is_dropped(whole.dimensions + 1);
  if (drops_first) {
    expr.type.base = whole.base == Base::matrix && !drops_second ? Base::row_vector : Base::real;
  } else if (drops_second) {
    expr.type.base = Base::vector;
  }
}

bool rewrite_as_index(Expr& call) {
  std::vector<Expr>& given = call.operands;
  if (given.size() < 2 || !std::all_of(given.begin() + 1, given.end(), is_single)) return false;
  const auto is = [&](const char* name, std::size_t count) {
    return call.name == name && given.size() == count;
  };
  const auto at = [&](std::size_t i) { return std::move(given[i]); };
  const auto window = [&](Expr first, Expr count) {
    return make_expr(ExprKind::window, call.span, list_of(std::move(first), std::move(count)));
  };
  const bool is_matrix = given[0].type.is(Base::matrix);
  const bool is_list = !is_matrix && given[0].type.rank() > 0;
  if (is_list && is("head", 2)) {
    given = list_of(at(0), window(make_number(ExprKind::integer, call.span, 1), at(1)));
  } else if (is_list && is("tail", 2)) {
    given = list_of(at(0), window({}, at(1)));
  } else if (is_list && is("segment", 3)) {
    given = list_of(at(0), window(at(1), at(2)));
  } else if (is_matrix && is("col", 2)) {
    given = list_of(at(0), Expr(), at(1));
  } else if (is_matrix && is("sub_col", 4)) {
    given = list_of(at(0), window(at(1), at(3)), at(2));
  } else if (is_matrix && is("sub_row", 4)) {
    given = list_of(at(0), at(1), window(at(2), at(3)));
  } else if (is_matrix && is("block", 5)) {
    given = list_of(at(0), window(at(1), at(3)), window(at(2), at(4)));
  } else if (!is_matrix || !is("row", 2)) {
    return false;
  }
  call.kind = ExprKind::index;
  type_index(call);
  return true;
}

void Checker::check_as(Expr& expr, const StanType& wanted, const std::string& what) {
  check(expr);
  if (!promotions(expr.type, wanted)) {
    fail_at(expr.span, what, " must be ", wanted, ", but is ", expr.type);
  }
  promote(expr, wanted);
}

void Checker::check_condition(Expr& expr) {
  check(expr);
  if (!expr.type.is_scalar()) fail_at(expr.span, "a condition must be int, but is ", expr.type);
}

void Checker::check_variable(Expr& expr) {
  const auto found = symbols_.find(expr.name);
  if (found == symbols_.end()) {
    fail_at(expr.span, "'", expr.name, "' is not declared",
            knows(expr.name) ? "; to call the function, add ()" : suggestion(expr.name, names_));
  }
  expr.slot = found->second.slot;
  expr.type = found->second.type;
}

void Checker::check_index(Expr& expr) {
  check(expr.operands[0]);
  for (Expr& index : std::span(expr.operands).subspan(1)) {
    if (index.kind == ExprKind::range) {
      for (Expr& bound : index.operands) {
        if (!bound.is_absent()) check_as(bound, int_type, "an end of a range");
      }
    } else if (!index.is_absent()) {
      check(index);
      if (index.type.base != Base::integer || index.type.dimensions > 1) {
        fail_at(index.span, "an index must be int, array[] int or a range, but is ", index.type);
      }
    }
  }
  type_index(expr);
}

void Checker::check_list(Expr& expr) {
  for (Expr& item : expr.operands) check(item);
  if (expr.kind == ExprKind::tuple) {
    expr.type = checked_rank(expr.span, {Base::tuple, 0, types_of(expr.operands)});
  } else if (expr.kind == ExprKind::array) {
    expr.type = checked_rank(expr.span, common_type_of(expr.operands).in_array());
  } else {
    const StanType item = expr.operands.empty() ? real_type : common_type_of(expr.operands);
    if (!item.is_scalar() && !item.is(Base::row_vector)) {
      fail_at(expr.span, "[...] takes reals or row vectors, but these are ", item);
    }
    for (Expr& operand : expr.operands) promote(operand, item.made_real());
    expr.type = {item.is_scalar() ? Base::row_vector : Base::matrix};
  }
}

void Checker::check(Expr& expr) {
  std::vector<Expr>& operands = expr.operands;
  switch (expr.kind) {
    case ExprKind::string:
      fail_at(expr.span, "a string can only be given to print, reject or fatal_error");
    case ExprKind::variable:
      return check_variable(expr);
    case ExprKind::call:
      check_call(expr);
      if (expr.type.base == Base::nothing) fail_at(expr.span, "'", expr.name, "' returns no value");
      return;
    case ExprKind::index:
      return check_index(expr);
    case ExprKind::member:
      check(operands[0]);
      if (operands[0].type.dimensions > 0) {
        fail_at(expr.span, "a value of type ", operands[0].type, " has no members");
      }
      return type_member(expr);
    case ExprKind::array:
    case ExprKind::row:
    case ExprKind::tuple:
      return check_list(expr);
    case ExprKind::conditional:
      check_condition(operands[0]);
      check(operands[1]);
      check(operands[2]);
      expr.type = common_type_of(std::span(operands).subspan(1));
      return;
    case ExprKind::both:
    case ExprKind::either:
      for (Expr& operand : operands) check_condition(operand);
      expr.type = int_type;
      return;
    case ExprKind::target:
      if (block_ != BlockName::transformed_parameters) require_target(expr.span, "target()");
      expr.type = real_type;
      return;
    default:  // a number has its type
      return;
  }
}

}  // namespace tracery::detail::inline stan
