// How each loop uses the variables from outside it, as far as its text tells.

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "check/check.h"

namespace tracery::detail::inline stan {
namespace {

constexpr std::size_t most_counters = 8;

void for_each_size(const SizedType& declared, const std::function<void(const Expr&)>& act) {
  std::ranges::for_each(declared.array_sizes, act);
  std::ranges::for_each(declared.sizes, act);
  for (const SizedType& member : declared.members) for_each_size(member, act);
}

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
      if (written_.contains(slot)) found.written.emplace_back(slot, use_of(accesses));
    }
    return found;
  }

  bool may_count(int slot) const {
    return std::ranges::all_of(accesses_.at(slot), [](const Access& access) {
      return access.expr->kind == Expr::Kind::variable && access.expr->type.is_scalar() &&
             access.writes == access.adds;
    });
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
      return written_.contains(expr.slot);
    }
    return std::ranges::any_of(expr.operands,
                               [&](const Expr& operand) { return may_change(operand); });
  }

  void note(const Access& access) {
    const Expr& variable = root_of(*access.expr);
    for (std::size_t leaf = 0; leaf < variable.type.leaves().size(); ++leaf) {
      const int slot = variable.slot + static_cast<int>(leaf);
      accesses_[slot].push_back(access);
      if (access.writes) written_.insert(slot);
    }
    for (std::size_t i = 1; i < access.expr->operands.size(); ++i) read(access.expr->operands[i]);
  }

  void read(const Expr& expr) {
    if (root_of(expr).kind == Expr::Kind::variable) return note({&expr});
    draws_ = draws_ || expr.name.ends_with("_rng");
    for (const Expr& operand : expr.operands) read(operand);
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
    if (stmt.declared) for_each_size(*stmt.declared, [&](const Expr& size) { read(size); });
    for (const Expr& operand : stmt.operands) read(operand);
    for (const Stmt& inner : stmt.body) visit(inner);
  }

  const Stmt& loop_;
  std::map<int, std::vector<Access>> accesses_;
  std::set<int> written_;
  std::set<int> locals_;
  std::set<int> inner_turns_;
  bool draws_ = false;
};

void add_slots(const Expr& expr, std::set<int>& slots) {
  for (std::size_t leaf = 0; expr.kind == Expr::Kind::variable && leaf < expr.type.leaves().size();
       ++leaf) {
    slots.insert(expr.slot + static_cast<int>(leaf));
  }
  for (const Expr& operand : expr.operands) add_slots(operand, slots);
}

// The program slice: all that sets the `needed` variables. What that reads becomes needed too.
std::optional<Stmt> slice_of(const Stmt& stmt, std::set<int>& needed) {
  Stmt kept{stmt.kind,     stmt.span,  stmt.name, {},        {},
            stmt.declared, stmt.depth, stmt.type, stmt.slot, stmt.stop};
  const int target =
      stmt.kind == Stmt::Kind::assignment ? root_of(stmt.operands[0]).slot : stmt.slot;
  const std::size_t leaves =
      (stmt.kind == Stmt::Kind::assignment ? stmt.operands[0].type : stmt.type).leaves().size();
  const auto first_needed = needed.lower_bound(target);
  bool matters = first_needed != needed.end() && std::cmp_less(*first_needed - target, leaves);
  for (const Stmt& inner : stmt.body) {
    std::optional<Stmt> part = slice_of(inner, needed);
    matters = matters || part;
    kept.body.push_back(part ? std::move(*part) : Stmt{.span = inner.span});
  }
  if (!matters) return std::nullopt;
  kept.operands = stmt.operands;
  for (const Expr& operand : stmt.operands) add_slots(operand, needed);
  if (stmt.declared)
    for_each_size(*stmt.declared, [&](const Expr& size) { add_slots(size, needed); });
  return kept;
}

bool is_loop(const Stmt& stmt) {
  return stmt.kind == Stmt::Kind::for_range || stmt.kind == Stmt::Kind::while_loop;
}

void fill_in_usage(Stmt& stmt) {
  if (is_loop(stmt)) stmt.usage = UsageFinder(stmt).usage();
  for (Stmt& inner : stmt.body) fill_in_usage(inner);
}

std::optional<Stmt> counter_in(const Stmt& loop, int slot) {
  constexpr int most_rounds = 8;
  std::set<int> needed{slot};
  for (int round = 0; round < most_rounds; ++round) {
    const std::size_t before = needed.size();
    std::optional<Stmt> slice = slice_of(loop, needed);
    if (needed.size() > before) continue;
    const LoopUsage usage = UsageFinder(*slice).usage();
    if (usage.draws || usage.written != std::vector{std::pair{slot, LoopUsage::Use::added_to}})
      break;
    fill_in_usage(*slice);
    return slice;
  }
  return std::nullopt;
}

void find_counters(Stmt& stmt) {
  for (Stmt& inner : stmt.body) find_counters(inner);
  if (stmt.kind != Stmt::Kind::for_range) return;
  const UsageFinder finder(stmt);
  std::size_t tries = 0;
  for (const auto& [slot, use] : stmt.usage.written) {
    if (use == LoopUsage::Use::added_to || !finder.may_count(slot) || ++tries > most_counters)
      continue;
    if (std::optional<Stmt> counter = counter_in(stmt, slot))
      stmt.counters.push_back(std::move(*counter));
  }
}

}  // namespace

void find_usage(Stmt& stmt) {
  fill_in_usage(stmt);
  find_counters(stmt);
}

}  // namespace tracery::detail::inline stan
