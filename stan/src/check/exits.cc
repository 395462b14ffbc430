// Turns that run side by side cannot jump, so an exit sets flags, and what it skips tests them.

#include <algorithm>

#include "check/check.h"

namespace tracery::detail::inline stan {
namespace {

class ExitRewriter {
 public:
  ExitRewriter(Function* function, int& slots) : function_(function), slots_(slots) {}

  void rewrite_body(Stmt& body) {
    if (function_ != nullptr) {
      function_->result_slot = slots_;
      slots_ += static_cast<int>(function_->result.leaves().size());
    }
    levels_.emplace_back();
    rewrite(body, true);
    if (levels_[0].goes_on >= 0) declare_before(body, levels_[0].goes_on);
    if (function_ == nullptr || function_->result.base == Base::nothing) return;
    const Span span = body.span;
    Stmt result{.kind = Stmt::Kind::declaration,
                .span = span,
                .type = function_->result,
                .slot = function_->result_slot};
    body = make_stmt(Stmt::Kind::block, span, {}, list_of(std::move(result), std::move(body)));
  }

 private:
  // The function, or a loop in it. Its flags start as 1, and get slots when an exit needs them.
  struct Level {
    int goes_on = -1;  // with this turn
    int repeats = -1;
  };

  static Expr flag(int slot, const Span& span) {
    return {.kind = Expr::Kind::variable, .span = span, .type = int_type, .slot = slot};
  }

  static Stmt guarded(int slot, Stmt stmt) {
    const Span span = stmt.span;
    return make_stmt(Stmt::Kind::if_else, span, list_of(flag(slot, span)),
                     list_of(std::move(stmt)));
  }

  static void declare_before(Stmt& stmt, int slot) {
    const Span span = stmt.span;
    Stmt declaration = make_stmt(Stmt::Kind::declaration, span,
                                 list_of(make_number(Expr::Kind::integer, span, 1)));
    declaration.type = int_type;
    declaration.slot = slot;
    stmt = make_stmt(Stmt::Kind::block, span, {}, list_of(std::move(declaration), std::move(stmt)));
  }

  Stmt cleared(int& slot, const Span& span) {
    if (slot < 0) slot = slots_++;
    return make_stmt(Stmt::Kind::assignment, span,
                     list_of(flag(slot, span), make_number(Expr::Kind::integer, span, 0)), {}, "=");
  }

  // Nothing follows a statement that `is_last` of its level, so it needs no flag for that.
  void rewrite_exit(Stmt& stmt, bool is_last) {
    const Span span = stmt.span;
    std::vector<Stmt> steps;
    if (!stmt.operands.empty()) {
      Expr result = flag(function_->result_slot, span);
      result.type = function_->result;
      steps.push_back(make_stmt(Stmt::Kind::assignment, span,
                                list_of(std::move(result), std::move(stmt.operands[0])), {}, "="));
    }
    const bool returns = stmt.kind == Stmt::Kind::return_value;
    for (std::size_t i = returns ? 0 : levels_.size() - 1; i < levels_.size(); ++i) {
      if (!is_last || i + 1 < levels_.size()) steps.push_back(cleared(levels_[i].goes_on, span));
      if (i > 0 && stmt.kind != Stmt::Kind::continue_loop)
        steps.push_back(cleared(levels_[i].repeats, span));
    }
    if (returns) ++returns_;
    stmt = make_stmt(Stmt::Kind::block, span, {}, std::move(steps));
  }

  // Returns whether it may leave the level around it.
  bool rewrite_loop(Stmt& loop) {
    const int returns = returns_;
    levels_.emplace_back();
    rewrite(loop.body[0], true);
    const Level level = levels_.back();
    levels_.pop_back();
    if (level.goes_on >= 0) declare_before(loop.body[0], level.goes_on);
    if (level.repeats < 0) return false;
    if (loop.kind == Stmt::Kind::while_loop) {
      Expr& condition = loop.operands[0];
      condition = make_expr(Expr::Kind::both, loop.span,
                            list_of(flag(level.repeats, loop.span), std::move(condition)));
      condition.type = int_type;
    } else {
      loop.body[0] = guarded(level.repeats, std::move(loop.body[0]));
      loop.stop = level.repeats;
    }
    declare_before(loop, level.repeats);
    return returns_ > returns;
  }

  bool rewrite_block(Stmt& block, bool is_last) {
    std::vector<Stmt>& body = block.body;
    for (auto stmt = body.begin(); stmt != body.end(); ++stmt) {
      const bool ends = stmt + 1 == body.end();
      if (!rewrite(*stmt, is_last && ends)) continue;
      if (ends) return true;
      Stmt rest =
          make_stmt(Stmt::Kind::block, (stmt + 1)->span, {},
                    {std::make_move_iterator(stmt + 1), std::make_move_iterator(body.end())});
      body.erase(stmt + 1, body.end());
      check_depth(rest.span, ++guards_);
      rewrite(rest, is_last);
      --guards_;
      body.push_back(guarded(levels_.back().goes_on, std::move(rest)));
      return true;
    }
    return false;
  }

  bool rewrite(Stmt& stmt, bool is_last) {
    switch (stmt.kind) {
      case Stmt::Kind::break_loop:
      case Stmt::Kind::continue_loop:
      case Stmt::Kind::return_value:
        rewrite_exit(stmt, is_last);
        return true;
      case Stmt::Kind::for_range:
      case Stmt::Kind::while_loop:
        return rewrite_loop(stmt);
      case Stmt::Kind::block:
        return rewrite_block(stmt, is_last);
      default:
        return std::ranges::count_if(stmt.body,
                                     [&](Stmt& side) { return rewrite(side, is_last); }) > 0;
    }
  }

  Function* function_;
  int& slots_;
  std::vector<Level> levels_;
  int returns_ = 0;
  int guards_ = 0;
};

}  // namespace

void replace_exits(Stmt& stmt, Function* function, int& slots) {
  ExitRewriter(function, slots).rewrite_body(stmt);
}

}  // namespace tracery::detail::inline stan
