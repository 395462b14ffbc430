// Statements other than loops.

#include <algorithm>

#include "core/internal_ops.h"
#include "core/origin.h"
#include "library/law.h"
#include "run/interpreter.h"
#include "syntax/declarations.h"

namespace tracery::detail::inline stan {
namespace {

const Expr& without_promotion(const Expr& expr) {
  return expr.kind == Expr::Kind::promotion ? expr.operands[0] : expr;
}

}  // namespace

void Interpreter::add_domains(const SizedType& declared, const std::string& name, Shape around,
                              std::vector<Domain>& domains) {
  const auto append_sizes = [&](const std::vector<Expr>& sizes) {
    for (const Expr& size : sizes) {
      located(size.span, [&] { around.push_back(uniform(value_of(size).array)); });
      if (around.back() < 0)
        fail_at(size.span, "a size must be at least 0, but this is ", around.back());
    }
  };
  append_sizes(declared.array_sizes);
  for (std::size_t i = 0; i < declared.members.size(); ++i) {
    add_domains(declared.members[i], text(name, ':', i + 1), around, domains);
  }
  if (!declared.members.empty()) return;
  const StanType element{find_type(declared.name)->base};
  append_sizes(declared.sizes);
  if (element.rank() > std::ssize(declared.sizes)) around.push_back(around.back());
  check_extents(around);
  const auto bound = [&](const Expr& expr) {
    return expr.is_absent() ? Array() : value_of(expr).array;
  };
  domains.push_back({name, declared.name, element, around, bound(declared.lower),
                     bound(declared.upper), bound(declared.offset), bound(declared.multiplier)});
  domains.back().check_sizes();
}

std::vector<Domain> Interpreter::domains_of(const Stmt& declaration) {
  std::vector<Domain> domains;
  located(declaration.span,
          [&] { add_domains(*declaration.declared, declaration.name, {}, domains); });
  return domains;
}

void Interpreter::declare(const Stmt& stmt) {
  Binding* leaves = &(*frame_)[stmt.slot];
  if (stmt.type.is_scalar()) {
    *leaves = {stmt.operands.empty() ? Binding::undefined({}, dtype_for(stmt.type))
                                     : value_of(stmt.operands[0]),
               *lanes_};
    return;
  }
  if (stmt.declared) {
    for (Binding* leaf = leaves; const Domain& domain : domains_of(stmt)) {
      *leaf++ = {Binding::undefined(domain.shape, dtype_for(domain.element)), *lanes_};
    }
  } else {
    for (Binding* leaf = leaves; const StanType& type : stmt.type.leaves())
      *leaf++ = {{{}, type.rank()}, *lanes_};
  }
  if (stmt.operands.empty()) return;
  for (const Value& value : evaluate(stmt.operands[0])) leaves++->store(*lanes_, whole(value));
}

void Interpreter::assign(const Stmt& stmt) {
  const Expr& place = stmt.operands[0];
  const bool adds = stmt.name == "+=";
  int slot = root_of(place).slot;
  for (const Value& part : evaluate(stmt.operands[1])) {
    const Value value = whole(part);
    Binding& variable = (*frame_)[slot++];
    if (place.kind == Expr::Kind::variable && !adds) {
      variable.store(*lanes_, value);
      continue;
    }
    const Subscript entries = subscript_of(place, variable.shape(), false);
    if (adds) {
      variable.add(*lanes_, entries, value);
    } else {
      variable.store(*lanes_, entries, value);
    }
  }
}

// Returns whether it has kept the density of a variable out of the target.
bool Interpreter::observe(const Expr& call) {
  if (call.builtin == nullptr || call.builtin->law == nullptr || frame_ != &globals_) return false;
  const Expr& variable = root_of(without_promotion(call.operands[0]));
  if (variable.kind != Expr::Kind::variable || variable.slot >= observed_slots_) return false;
  Observation seen{&call, variable.name, variable.slot};
  if (!is_masked() && !lanes_->is_selection() && steps_.empty()) {
    std::vector<Value> values = values_of(call.operands);
    const auto is_padded = [](const Value& value) { return value.length.has_value(); };
    if (values[0].lanes() == lanes_->shape() && std::ranges::none_of(values, is_padded)) {
      call_builtin(call, values);  // for its errors, which belong to this statement
      seen.arguments = std::move(values);
    }
  }
  // The outermost loop gets the first axis, as it mostly has in the data.
  for (Value& value : seen.arguments) {
    const auto loops = static_cast<int>(lanes_->axes().size());
    if (loops < 2 || value.lanes().empty()) continue;
    Shape order;
    for (int axis = 0; axis < loops + value.rank; ++axis)
      order.push_back(axis < loops ? loops - 1 - axis : axis);
    value.array = transpose(reshape(value.array, value.array.shape().padded(order.rank())), order);
  }
  outcome_.observations.push_back(seen);
  return !seen.arguments.empty();
}

void Interpreter::increment(const Expr& term) {
  if (observe(term)) return;
  const Array total = total_of(value_of(term));
  if (total.is_concrete()) {
    outcome_.known_target += total.item();
  } else {
    outcome_.target = is_literal(outcome_.target, 0) ? total : outcome_.target + total;
  }
}

void Interpreter::run(const Stmt& stmt) {
  switch (stmt.kind) {
    case Stmt::Kind::block:
      for (const Stmt& inner : stmt.body) execute(inner);
      return;
    case Stmt::Kind::declaration:
      return declare(stmt);
    case Stmt::Kind::assignment:
      return assign(stmt);
    case Stmt::Kind::increment:
      return increment(stmt.operands[0]);
    case Stmt::Kind::jacobian: {
      const Value term = whole(value_of(stmt.operands[0]));
      return add_jacobian(sum(term.array, Axes::last(term.rank)));
    }
    case Stmt::Kind::call:
      evaluate(stmt.operands[0]);
      return;
    case Stmt::Kind::for_range:
      return run_for(stmt);
    case Stmt::Kind::while_loop:
      return repeat(
          stmt, [&] { return flags_of(stmt.operands[0]); }, [&] { execute(stmt.body[0]); });
    case Stmt::Kind::if_else: {
      const Array flags = flags_of(stmt.operands[0]);
      branch(flags, [&] { execute(stmt.body[0]); });
      if (stmt.body.size() > 1) branch(!flags, [&] { execute(stmt.body[1]); });
      return;
    }
    default:
      return say(stmt);
  }
}

void Interpreter::execute(const Stmt& stmt) {
  const Temporarily deeper(depth_, depth_ + 1);
  const OriginScope origin(stmt.span.location(), nullptr);
  located(stmt.span, [&] { run(stmt); });
}

}  // namespace tracery::detail::inline stan
