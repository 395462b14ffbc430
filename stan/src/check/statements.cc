// The rules of statements.

#include <algorithm>

#include "check/checker.h"
#include "syntax/declarations.h"

namespace tracery::detail::inline stan {
namespace {

using StmtKind = Stmt::Kind;

Expr variable_named(const std::string& name, const Span& span) {
  return make_expr(Expr::Kind::variable, span, {}, name);
}

bool draws_anywhere(const Expr& expr) {
  return expr.name.ends_with("_rng") || std::ranges::any_of(expr.operands, draws_anywhere);
}

// Takes `x` out of x + a - b or a + x, if the sum has it there.
bool take_out_of_sum(Expr& sum, const Expr& x) {
  if (sum.kind != Expr::Kind::call || sum.operands.size() != 2) return false;
  if (sum.name != "+" && sum.name != "-") return false;
  if (same_expr(sum.operands[0], x)) {
    sum.operands.erase(sum.operands.begin());
  } else if (sum.name == "+" && same_expr(sum.operands[1], x)) {
    sum.operands.pop_back();
  } else {
    return take_out_of_sum(sum.operands[0], x);
  }
  return true;
}

bool may_repeat_entries(const Expr& place) {
  return place.kind == Expr::Kind::index &&
         std::any_of(place.operands.begin() + 1, place.operands.end(),
                     [](const Expr& index) { return index.type.dimensions > 0; });
}

}  // namespace

void Checker::check_sizes(SizedType& declared, bool is_global) {
  const auto check_size = [&](Expr& size) { check_as(size, int_type, "a size"); };
  std::ranges::for_each(declared.array_sizes, check_size);
  std::ranges::for_each(declared.sizes, check_size);
  for (SizedType& member : declared.members) check_sizes(member, is_global);
  if (!declared.members.empty()) return;

  const TypeName& type = *find_type(declared.name);
  const auto count = std::ssize(declared.sizes);
  if (count < type.fewest_sizes || count > type.most_sizes) {
    fail_at(declared.span, "'", declared.name, "' takes ",
            type.most_sizes == 0 ? text("no size; for an array, write array[N] ", declared.name)
                                 : counted(type.fewest_sizes, "size") + " in square brackets");
  }
  const bool is_parameter =
      block_ == BlockName::parameters || block_ == BlockName::transformed_parameters;
  if (is_global && is_parameter && type.base == Base::integer) {
    fail_at(declared.span, "the ", block_names[static_cast<int>(block_)], " cannot be integers");
  }
  if (!is_global && !type.is_plain) {
    fail_at(declared.span, "a local variable has no constraints: write ", StanType{type.base});
  }
  const StanType whole = type_of(declared);
  for (Expr* bound : {&declared.lower, &declared.upper, &declared.offset, &declared.multiplier}) {
    if (bound->is_absent()) continue;
    if (!is_global) fail_at(bound->span, "a local variable has no constraints");
    if (!type.is_plain) fail_at(bound->span, "'", declared.name, "' takes no further constraint");
    check(*bound);
    const StanType scalar = type.base == Base::integer ? int_type : real_type;
    if (!promotions(bound->type, scalar) && !promotions(bound->type, whole) &&
        !promotions(bound->type, {type.base})) {
      fail_at(bound->span, "this must be ", scalar, whole == scalar ? "" : text(" or ", whole),
              ", but is ", bound->type);
    }
  }
}

void Checker::check_declaration(Stmt& stmt, bool is_global, const char* fixed_as) {
  if (stmt.declared) {
    check_sizes(*stmt.declared, is_global);
    for (Expr& value : stmt.operands)
      check_as(value, stmt.type, "the value of '" + stmt.name + "'");
  } else {
    check(stmt.operands[0]);
    stmt.type = stmt.operands[0].type;
  }
  stmt.slot = declare(stmt.span, stmt.name, stmt.type, fixed_as);
}

void Checker::check_unpacking(Stmt& stmt) {
  if (stmt.name != "=") fail_at(stmt.span, "a tuple can only be assigned with '='");
  const Scope scope(*this);
  Stmt whole = make_stmt(StmtKind::declaration, stmt.span, list_of(std::move(stmt.operands[1])), {},
                         hidden_name());
  check_declaration(whole, false);
  std::vector<Expr> places = std::move(stmt.operands[0].operands);
  if (whole.type.members.size() != places.size() || whole.type.dimensions > 0) {
    fail_at(stmt.span, "expected a tuple of ", places.size(), ", but found ", whole.type);
  }
  const std::string name = whole.name;
  stmt = make_stmt(StmtKind::block, stmt.span, {}, list_of(std::move(whole)));
  for (Expr& place : places) {
    Expr member =
        make_expr(Expr::Kind::member, place.span, list_of(variable_named(name, place.span)));
    member.number = static_cast<double>(stmt.body.size());
    check(stmt.body.emplace_back(make_stmt(StmtKind::assignment, stmt.span,
                                           list_of(std::move(place), std::move(member)), {}, "=")));
  }
}

void Checker::check_assignment(Stmt& stmt) {
  Expr& place = stmt.operands[0];
  Expr& value = stmt.operands[1];
  if (place.kind == Expr::Kind::tuple) return check_unpacking(stmt);
  if (place.name == "jacobian" && !symbols_.contains(place.name)) {
    stmt.kind = StmtKind::jacobian;
    stmt.operands.erase(stmt.operands.begin());
    return check_increment(stmt);
  }
  const Expr* root = &place;
  while (root->kind == Expr::Kind::index || root->kind == Expr::Kind::member)
    root = root->operands.data();
  const auto symbol = symbols_.find(root->name);
  if (root->kind != Expr::Kind::variable) fail_at(place.span, "only a variable can be assigned to");

  // Sums are told apart, since the turns of a loop may add to them in any order.
  if (stmt.name == "=" && !draws_anywhere(place) && take_out_of_sum(value, place)) stmt.name = "+=";
  check(place);
  check(value);
  const std::string& name = symbol->first;
  if (symbol->second.fixed_as != nullptr) {
    fail_at(place.span, "'", name, "' is ", symbol->second.fixed_as,
            ", so it cannot be assigned to");
  }
  if (symbol->second.block != block_) {
    fail_at(place.span, "'", name, "' belongs to the ",
            block_names[static_cast<int>(symbol->second.block)],
            " block, so it cannot be assigned to here");
  }
  if (root_of(place).kind != Expr::Kind::variable) {
    fail_at(place.span,
            "an assignment cannot index what a range has picked; use one pair of brackets");
  }

  StanType type = value.type;
  if (stmt.name != "=") {
    const Span span = value.span;
    const bool only_adds = (stmt.name == "+=" || stmt.name == "-=") && !may_repeat_entries(place);
    value = make_call(stmt.name.substr(0, stmt.name.size() - 1), stmt.span,
                      list_of(place, std::move(value)));
    resolve(value);
    type = value.type;
    if (only_adds) {
      value = make_call(value.name, span, list_of(std::move(value.operands[1])));
      resolve(value);
    }
    stmt.name = only_adds ? "+=" : "=";
  }
  if (!promotions(type, place.type)) {
    fail_at(stmt.span, "cannot assign a value of type ", type, " to one of type ", place.type);
  }
  if (stmt.name == "=") promote(value, place.type);
}

void Checker::check_increment(Stmt& stmt) {
  const bool is_jacobian = stmt.kind == StmtKind::jacobian;
  if (stmt.name != "+=") fail_at(stmt.span, "expected '+=', but found '", stmt.name, "'");
  if (is_jacobian) {
    require_jacobian(stmt.span, "'jacobian +='");
  } else {
    require_target(stmt.span, "'target +='");
  }
  Expr& term = stmt.operands[0];
  check(term);
  if (term.type.base == Base::tuple) fail_at(term.span, "a tuple cannot be added to the target");
}

void Checker::check_tilde(Stmt& stmt) {
  require_target(stmt.span, "a statement with '~'");
  Expr density = std::move(stmt.operands[0]);
  const Span span = stmt.span;
  const std::string family = density.name;
  for (Expr& operand : density.operands) check(operand);
  const bool counts = knows(family + "_lpmf") &&
                      (!knows(family + "_lpdf") || density.operands[0].type.base == Base::integer);
  density.name = family + (counts ? "_lpmf" : "_lpdf");
  if (!knows(density.name) && functions_.contains(family + "_log")) density.name = family + "_log";
  if (!knows(density.name) && knows(family)) {
    fail_at(density.span, "'", family, "' is no distribution. After '~', leave out _lpdf or _lpmf");
  }
  const auto call = [&](const std::string& name, std::vector<Expr> operands) {
    Expr made = make_call(name, density.span, std::move(operands));
    resolve(made);
    return made;
  };
  const auto increment = [&](Expr term) {
    return make_stmt(StmtKind::increment, span, list_of(std::move(term)));
  };
  std::vector<Stmt> terms = list_of(increment(call(density.name, density.operands)));

  if (stmt.operands.size() > 1 && !(stmt.operands[1].is_absent() && stmt.operands[2].is_absent())) {
    Expr& lower = stmt.operands[1];
    Expr& upper = stmt.operands[2];
    for (Expr* bound : {&lower, &upper}) {
      if (!bound->is_absent()) check_as(*bound, counts ? int_type : real_type, "a bound");
    }
    const auto tail = [&](const char* suffix, const Expr& bound) {
      std::vector<Expr> operands = density.operands;
      operands[0] = bound;
      if (counts && &bound == &lower) {
        operands[0] = call("-", list_of(bound, make_number(Expr::Kind::integer, span, 1)));
      }
      return call((functions_.contains(family + suffix) ? "" : "#") + family + suffix, operands);
    };
    Expr mass = upper.is_absent() ? tail("_lccdf", lower)
                : lower.is_absent()
                    ? tail("_lcdf", upper)
                    : call("log_diff_exp", list_of(tail("_lcdf", upper), tail("_lcdf", lower)));
    if (lower.is_absent()) lower = call("negative_infinity", {});
    if (upper.is_absent()) upper = call("positive_infinity", {});
    terms.push_back(increment(
        call("#truncation", list_of(density.operands[0], lower, upper, std::move(mass)))));
  }
  stmt = make_stmt(StmtKind::block, span, {}, std::move(terms));
}

void Checker::check_call_statement(Stmt& stmt) {
  static const std::map<std::string, StmtKind> messages{{"print", StmtKind::print},
                                                        {"reject", StmtKind::reject},
                                                        {"fatal_error", StmtKind::fatal_error}};
  Expr& call = stmt.operands[0];
  if (call.kind != Expr::Kind::call)
    fail_at(call.span, "expected '=' or '~' after this expression");
  if (const auto message = messages.find(call.name); message != messages.end()) {
    stmt.kind = message->second;
    stmt.operands = std::vector(std::move(call.operands));
    for (Expr& part : stmt.operands) {
      if (part.kind != Expr::Kind::string) check(part);
    }
  } else if (call.name == "increment_log_prob" && call.operands.size() == 1 && !knows(call.name)) {
    stmt = make_stmt(StmtKind::increment, stmt.span, std::move(call.operands), {}, "+=");
    check_increment(stmt);
  } else {
    check_call(call);
    if (call.type.base != Base::nothing) {
      fail_at(call.span, "this gives a value of type ", call.type, ", which nothing uses");
    }
  }
}

void Checker::check_loop(Stmt& stmt) {
  const Scope scope(*this);
  if (stmt.kind == StmtKind::while_loop) {
    check_condition(stmt.operands[0]);
  } else {
    for (Expr& bound : stmt.operands) check_as(bound, int_type, "a bound of a loop");
    stmt.slot = declare(stmt.span, stmt.name, int_type, "the variable of a loop");
  }
  ++loops_;
  check(stmt.body[0]);
  --loops_;
}

void Checker::check_for_each(Stmt& stmt) {
  const Scope scope(*this);
  const Span span = stmt.operands[0].span;
  Stmt list = make_stmt(StmtKind::declaration, span, std::move(stmt.operands), {}, hidden_name());
  Expr& items = list.operands[0];
  check(items);
  if (items.type.rank() == 0)
    fail_at(span, "expected a range or a container, but found ", items.type);
  // By rows, as stanc has it, though Stan's manual says by columns.
  for (const char* name : {"transpose", "to_vector"}) {
    if (!items.type.is(Base::matrix)) break;
    items = make_call(name, span, list_of(std::move(items)));
    resolve(items);
  }
  list.type = items.type;
  list.slot = declare(span, list.name, list.type);

  Expr count = make_call("size", span, list_of(variable_named(list.name, span)));
  check(count);
  Stmt loop = make_stmt(StmtKind::for_range, stmt.span,
                        list_of(make_number(Expr::Kind::integer, span, 1), std::move(count)), {},
                        hidden_name());
  loop.slot = declare(span, loop.name, int_type);
  Expr entry = make_expr(Expr::Kind::index, span,
                         list_of(variable_named(list.name, span), variable_named(loop.name, span)));
  Stmt item = make_stmt(StmtKind::declaration, span, list_of(std::move(entry)), {}, stmt.name);
  check_declaration(item, false, "the variable of a loop");
  ++loops_;
  check(stmt.body[0]);
  --loops_;
  loop.body.push_back(
      make_stmt(StmtKind::block, stmt.span, {}, list_of(std::move(item), std::move(stmt.body[0]))));
  stmt = make_stmt(StmtKind::block, stmt.span, {}, list_of(std::move(list), std::move(loop)));
}

void Checker::check_return(Stmt& stmt) {
  if (function_ == nullptr) fail_at(stmt.span, "'return' belongs in a function");
  if (stmt.operands.empty() != (function_->result.base == Base::nothing)) {
    fail_at(stmt.span, "'", function_->name, "' must return ", function_->result);
  }
  for (Expr& value : stmt.operands) check_as(value, function_->result, "the result");
}

void Checker::check(Stmt& stmt) {
  switch (stmt.kind) {
    case StmtKind::declaration:
      return check_declaration(stmt, false);
    case StmtKind::assignment:
      return check_assignment(stmt);
    case StmtKind::increment:
      return check_increment(stmt);
    case StmtKind::tilde:
      return check_tilde(stmt);
    case StmtKind::call:
      return check_call_statement(stmt);
    case StmtKind::for_range:
    case StmtKind::while_loop:
      return check_loop(stmt);
    case StmtKind::for_each:
      return check_for_each(stmt);
    case StmtKind::return_value:
      return check_return(stmt);
    case StmtKind::break_loop:
    case StmtKind::continue_loop:
      if (loops_ == 0) fail_at(stmt.span, "this belongs in a loop");
      return;
    default: {
      const Scope scope(*this);
      for (Expr& condition : stmt.operands) check_condition(condition);
      for (Stmt& inner : stmt.body) check(inner);
    }
  }
}

}  // namespace tracery::detail::inline stan
