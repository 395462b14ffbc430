// How each loop uses the variables from outside it, as far as its text tells.

#include <algorithm>
#include <map>
#include <set>

#include "check/check.h"

namespace tracery::detail::inline stan {
namespace {

class UsageFinder {
 public:
  explicit UsageFinder(const Stmt& loop) : loop_(loop) {
    locals_.insert(loop.slot);
    if (loop.kind == Stmt::Kind::while_loop) read(loop.operands[0]);
    visit(loop.body[0]);
  }

  LoopUsage usage() const {
    LoopUsage found{.draws = draws_};
    for (const auto& [slot, accesses] : accesses_) {
      if (locals_.contains(slot)) continue;
      found.mentioned.push_back(slot);
      if (std::ranges::any_of(accesses, &Access::writes))
        found.written.emplace_back(slot, use_of(accesses));
    }
    return found;
  }

 private:
  struct Access {
    const Expr* expr;  // a variable, with or without indices
    bool writes = false;
    bool adds = false;
  };

  LoopUsage::Use use_of(const std::vector<Access>& accesses) const {
    if (std::ranges::all_of(accesses, &Access::adds)) return LoopUsage::Use::added_to;
    for (std::size_t place = 1; place < accesses[0].expr->operands.size(); ++place) {
      const auto has_turn = [&](const Access& access) {
        const std::vector<Expr>& operands = access.expr->operands;
        return place < operands.size() && operands[place].kind == Expr::Kind::variable &&
               operands[place].slot == loop_.slot;
      };
      if (std::ranges::all_of(accesses, has_turn)) return LoopUsage::Use::own_part;
    }
    const auto moves = [&](const Access& access) {
      const std::vector<Expr>& operands = access.expr->operands;
      return access.writes && !operands.empty() &&
             std::any_of(operands.begin() + 1, operands.end(),
                         [&](const Expr& index) { return may_change(index); });
    };
    return std::ranges::any_of(accesses, moves) ? LoopUsage::Use::other : LoopUsage::Use::scratch;
  }

  // From one turn to the next. The variables of inner loops mostly go through the same values.
  bool may_change(const Expr& expr) const {
    if (expr.kind == Expr::Kind::variable) {
      if (locals_.contains(expr.slot)) return !inner_turns_.contains(expr.slot);
      return std::ranges::any_of(accesses_.at(expr.slot), &Access::writes);
    }
    return std::ranges::any_of(expr.operands,
                               [&](const Expr& operand) { return may_change(operand); });
  }

  void note(const Access& access) {
    const Expr& variable = root_of(*access.expr);
    for (std::size_t leaf = 0; leaf < variable.type.leaves().size(); ++leaf) {
      accesses_[variable.slot + static_cast<int>(leaf)].push_back(access);
    }
    for (std::size_t i = 1; i < access.expr->operands.size(); ++i) read(access.expr->operands[i]);
  }

  void read(const Expr& expr) {
    if (root_of(expr).kind == Expr::Kind::variable) return note({&expr});
    draws_ = draws_ || expr.name.ends_with("_rng");
    for (const Expr& operand : expr.operands) read(operand);
  }

  void read(const SizedType& declared) {
    for (const Expr& size : declared.array_sizes) read(size);
    for (const Expr& size : declared.sizes) read(size);
    for (const SizedType& member : declared.members) read(member);
  }

  void visit(const Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::assignment) {
      note({stmt.operands.data(), true, stmt.name == "+="});
      return read(stmt.operands[1]);
    }
    if (stmt.kind == Stmt::Kind::for_range) {
      locals_.insert(stmt.slot);
      inner_turns_.insert(stmt.slot);
    }
    for (std::size_t leaf = 0; leaf < stmt.type.leaves().size(); ++leaf) {
      locals_.insert(stmt.slot + static_cast<int>(leaf));
    }
    if (stmt.declared) read(*stmt.declared);
    for (const Expr& operand : stmt.operands) read(operand);
    for (const Stmt& inner : stmt.body) visit(inner);
  }

  const Stmt& loop_;
  std::map<int, std::vector<Access>> accesses_;
  std::set<int> locals_;
  std::set<int> inner_turns_;
  bool draws_ = false;
};

}  // namespace

void find_usage(Stmt& stmt) {
  if (stmt.kind == Stmt::Kind::for_range || stmt.kind == Stmt::Kind::while_loop) {
    stmt.usage = UsageFinder(stmt).usage();
  }
  for (Stmt& inner : stmt.body) find_usage(inner);
}

}  // namespace tracery::detail::inline stan
