// The blocks and functions of a program, and the names in scope.

#include <algorithm>

#include "check/checker.h"

namespace tracery::detail::inline stan {
namespace {

bool always_leaves(const Stmt& stmt) {
  using Kind = Stmt::Kind;
  switch (stmt.kind) {
    case Kind::return_value:
    case Kind::reject:
    case Kind::fatal_error:
      return true;
    case Kind::block:
      return std::ranges::any_of(stmt.body, always_leaves);
    case Kind::if_else:
      return stmt.body.size() == 2 && std::ranges::all_of(stmt.body, always_leaves);
    case Kind::for_range:  // stanc takes it that there is a first turn
      return always_leaves(stmt.body[0]);
    case Kind::while_loop:
      return stmt.operands[0].kind == Expr::Kind::integer && stmt.operands[0].number != 0;
    default:
      return false;
  }
}

bool takes_the_same(const Function& a, const Function& b) {
  return std::ranges::equal(a.arguments, b.arguments, {}, &Argument::type, &Argument::type);
}

}  // namespace

Checker::Scope::~Scope() {
  for (; checker_.names_.size() > outer_; checker_.names_.pop_back()) {
    checker_.symbols_.erase(checker_.names_.back());
  }
}

int Checker::declare(const Span& span, const std::string& name, const StanType& type,
                     const char* fixed_as) {
  if (name.ends_with("__")) fail_at(span, "a name may not end in two underscores");
  if (!symbols_.emplace(name, Symbol{*slots_, type, block_, fixed_as}).second) {
    fail_at(span, "'", name, "' is already declared");
  }
  names_.push_back(name);
  return std::exchange(*slots_, *slots_ + static_cast<int>(type.leaves().size()));
}

bool Checker::in_function(std::string_view suffix) const {
  return function_ != nullptr && function_->name.ends_with(suffix);
}

void Checker::require_target(const Span& span, const std::string& what) const {
  if (block_ == BlockName::model || in_function("_lp")) return;
  fail_at(span, what, " belongs in the model block, or in a function whose name ends in _lp");
}

void Checker::require_jacobian(const Span& span, const std::string& what) const {
  if (block_ == BlockName::transformed_parameters || in_function("_jacobian")) return;
  fail_at(span, what, " belongs in the transformed parameters block, or in a function whose name ",
          "ends in _jacobian");
}

void Checker::declare_function(const Function& function) {
  constexpr std::size_t most_overloads = 100;
  const std::string& name = function.name;
  const bool is_mass = name.ends_with("_lpmf");
  if (is_mass || name.ends_with("_lpdf")) {
    if (function.result != real_type) fail_at(function.span, "a density must return real");
    if (function.arguments.empty() ||
        (function.arguments[0].type.base == Base::integer) != is_mass) {
      fail_at(function.span, is_mass ? "the first argument of an _lpmf function must be of ints"
                                     : "the first argument of an _lpdf function must be of reals");
    }
  }
  if (name.ends_with("_lupdf") || name.ends_with("_lupmf")) {
    fail_at(function.span, "define it as _lpdf or _lpmf, and this form comes with it");
  }
  if (functions_.count(name) == most_overloads) {
    fail_at(function.span, "a function may have at most ", most_overloads, " overloads");
  }
  for (auto [other, end] = functions_.equal_range(name); other != end; ++other) {
    if (!takes_the_same(*other->second, function)) continue;
    if (function.is_defined)
      fail_at(function.span, "'", name, "' is already defined for these types");
    return;
  }
  if (!function.is_defined) fail_at(function.span, "'", name, "' is declared, but never defined");
  functions_.emplace(name, &function);
}

void Checker::check_function(Function& function) {
  const Scope scope(*this);
  function_ = &function;
  slots_ = &function.slots;
  for (const Argument& argument : function.arguments) {
    declare(argument.span, argument.name, argument.type, "an argument of the function");
  }
  check(function.body);
  if (function.result.base != Base::nothing && !always_leaves(function.body)) {
    fail_at(function.span, "'", function.name, "' must return ", function.result,
            " on every path through it");
  }
  replace_exits(function.body, &function, function.slots);
  find_usage(function.body);
  function_ = nullptr;
}

void Checker::check_program() {
  for (const bool defined : {true, false}) {
    for (const Function& function : tree_.functions) {
      if (function.is_defined == defined) declare_function(function);
    }
  }
  for (Function& function : tree_.functions) {
    if (function.is_defined) check_function(function);
  }

  slots_ = &tree_.slots;
  for (std::size_t place = 1; place < tree_.blocks.size(); ++place) {
    block_ = static_cast<BlockName>(place);
    const bool only_declares = block_ == BlockName::data || block_ == BlockName::parameters;
    if (block_ == BlockName::parameters) tree_.data_slots = tree_.slots;
    if (block_ == BlockName::transformed_parameters) tree_.given_slots = tree_.slots;
    std::optional<Scope> locals;
    if (block_ == BlockName::model) locals.emplace(*this);
    for (Stmt& stmt : tree_.blocks[place]) {
      const bool declares = stmt.kind == Stmt::Kind::declaration;
      const bool is_empty = stmt.kind == Stmt::Kind::block && stmt.body.empty();
      if (only_declares && !is_empty && !(declares && stmt.operands.empty())) {
        fail_at(declares ? stmt.operands[0].span : stmt.span, "the ", block_names[place],
                " block only declares variables; compute them in transformed ", block_names[place]);
      }
      if (declares) {
        check_declaration(stmt, !locals);
      } else {
        check(stmt);
        replace_exits(stmt, nullptr, tree_.slots);
        find_usage(stmt);
      }
    }
  }
}

void check(Tree& tree) { Checker(tree).check_program(); }

}  // namespace tracery::detail::inline stan
