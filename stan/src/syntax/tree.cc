#include "syntax/tree.h"

#include <tracery/stan/stan_model.h>

#include <algorithm>

namespace tracery::detail::inline stan {

void check_depth(const Span& span, int depth) {
  if (depth <= StanModel::max_nesting) return;
  fail_at(span, "this is nested more than ", StanModel::max_nesting,
          " levels deep, which is the limit. Each operator in a row counts as a level");
}

Expr make_expr(Expr::Kind kind, const Span& span, std::vector<Expr> operands, std::string name) {
  Expr expr{.kind = kind, .span = span, .name = std::move(name), .operands = std::move(operands)};
  for (const Expr& operand : expr.operands) expr.depth = std::max(expr.depth, operand.depth + 1);
  check_depth(span, expr.depth);
  return expr;
}

Stmt make_stmt(Stmt::Kind kind, const Span& span, std::vector<Expr> operands,
               std::vector<Stmt> body, std::string name) {
  Stmt stmt{kind, span, std::move(name), std::move(operands), std::move(body)};
  for (const Stmt& inner : stmt.body) stmt.depth = std::max(stmt.depth, inner.depth + 1);
  check_depth(span, stmt.depth);
  return stmt;
}

Expr make_number(Expr::Kind kind, const Span& span, double number) {
  return {.kind = kind,
          .span = span,
          .number = number,
          .type = kind == Expr::Kind::integer ? int_type : real_type};
}

Expr make_call(std::string name, const Span& span, std::vector<Expr> operands) {
  return make_expr(Expr::Kind::call, span, std::move(operands), std::move(name));
}

bool same_expr(const Expr& a, const Expr& b) {
  return a.kind == b.kind && a.name == b.name && a.number == b.number && a.slot == b.slot &&
         std::ranges::equal(a.operands, b.operands, same_expr);
}

const Expr& root_of(const Expr& expr) {
  return expr.kind == Expr::Kind::index ? expr.operands[0] : expr;
}

}  // namespace tracery::detail::inline stan
