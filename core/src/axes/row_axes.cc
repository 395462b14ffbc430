#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/axes.h"
#include "core/control.h"

namespace tracery::detail::inline core {

// Sorts all the axes of a program, and of those nested in it, into classes by union-find. Two share
// a class if they are equally long and some op walks them together.
class AxisClasses {
 public:
  using Chosen = std::function<bool(int axis_class)>;

  explicit AxisClasses(const Program& program) : top_(add(program)) {}

  std::int64_t extent(int axis) const { return extents_[axis]; }

  // The classes of each extent in that range, the longest first.
  auto by_extent(std::int64_t fewest, std::int64_t beyond) {
    std::map<std::int64_t, std::vector<int>, std::greater<>> classes;
    for (int axis = 0; axis < std::ssize(parents_); ++axis) {
      if (parents_[axis] != axis || extent(axis) < fewest || extent(axis) >= beyond) continue;
      classes[extent(axis)].push_back(axis);
    }
    return classes;
  }

  // The pairs of classes of which some value has both, such as the two of a square matrix.
  std::set<std::pair<int, int>> crossings() {
    std::set<std::pair<int, int>> pairs;
    for (const auto& [first, second] : twins_) pairs.insert(std::minmax(root(first), root(second)));
    return pairs;
  }

  RowAxes rows(std::int64_t count, const Chosen& is_chosen) { return rows(top_, count, is_chosen); }

 private:
  // One occurrence of a program. Its axes are numbered value by value.
  struct Scope {
    const Program* program;
    std::vector<int> first_axes{};
    std::vector<std::vector<Scope>> nested{};  // by equation

    int rank(ValueId id) const { return program->types[id].shape.rank(); }
  };

  int root(int axis) {
    while (parents_[axis] != axis) axis = parents_[axis] = parents_[parents_[axis]];
    return axis;
  }

  void unite(int one, int other) {
    if (extent(one) != extent(other)) return;
    const int first = root(one);
    const int second = root(other);
    parents_[std::max(first, second)] = std::min(first, second);
  }

  // The outer value may have one more axis, in front.
  void unite(const Scope& outer, ValueId outside, const Scope& inner, ValueId inside) {
    const int added = outer.rank(outside) - inner.rank(inside);
    for (int axis = 0; axis < inner.rank(inside); ++axis) {
      unite(outer.first_axes[outside] + added + axis, inner.first_axes[inside] + axis);
    }
  }

  Scope add(const Program& program) {
    Scope scope{&program};
    for (const Type& type : program.types) {
      const auto first = static_cast<int>(parents_.size());
      scope.first_axes.push_back(first);
      for (const std::int64_t length : type.shape) {
        const auto axis = static_cast<int>(parents_.size());
        for (int before = first; before < axis; ++before) {
          if (extent(before) == length) twins_.emplace_back(before, axis);
        }
        parents_.push_back(axis);
        extents_.push_back(length);
      }
    }
    for (const Equation& equation : program.equations) {
      std::vector<Scope> bodies;
      for (const auto& body : equation.attributes.programs()) bodies.push_back(add(*body));
      if (equation.op == Op::scan) follow_scan(scope, equation, bodies[0]);
      if (equation.op == Op::cond) follow_cond(scope, equation, bodies);
      if (!is_control(equation.op)) follow_op(scope, equation);
      scope.nested.push_back(std::move(bodies));
    }
    return scope;
  }

  void follow_op(const Scope& scope, const Equation& equation) {
    const AxisRule rule = axis_rule(*scope.program, equation);
    std::vector<int> seen(rule.roles.size(), -1);  // an axis for each index
    const auto follow = [&](ValueId id, const Shape& indices) {
      for (int axis = 0; axis < indices.rank(); ++axis) {
        if (indices[axis] == AxisRule::no_index) continue;
        int& other = seen[indices[axis]];
        if (other >= 0) unite(other, scope.first_axes[id] + axis);
        if (other < 0) other = scope.first_axes[id] + axis;
      }
    };
    follow(equation.results[0], rule.result);
    for (std::size_t k = 0; k < rule.operands.size(); ++k)
      follow(equation.operands[k], rule.operands[k]);
  }

  void follow_scan(const Scope& scope, const Equation& scan, const Scope& body) {
    const LoopLayout layout(scan.op, scan.attributes);
    for (std::size_t i = 0; i < scan.operands.size(); ++i) {
      unite(scope, scan.operands[i], body, layout.body.inputs[1 + i]);
    }
    for (std::size_t i = 0; i < scan.results.size(); ++i) {
      unite(scope, scan.results[i], body, layout.body.outputs[i]);
      if (i < layout.carries) unite(scope, scan.results[i], scope, scan.operands[i]);
    }
    const std::vector<ValueId> stacked =
        joined(part(scan.operands, layout.carries, layout.first_constant()),
               part(scan.results, layout.carries, scan.results.size()));
    for (const ValueId id : stacked) unite(scope.first_axes[id], scope.first_axes[stacked[0]]);
  }

  void follow_cond(const Scope& scope, const Equation& cond, const std::vector<Scope>& branches) {
    auto operand = cond.operands.begin() + 1;
    for (const Scope& branch : branches) {
      for (const ValueId input : branch.program->inputs) unite(scope, *operand++, branch, input);
      for (std::size_t i = 0; i < cond.results.size(); ++i) {
        unite(scope, cond.results[i], branch, branch.program->outputs[i]);
      }
    }
  }

  RowAxes rows(const Scope& scope, std::int64_t count, const Chosen& is_chosen) {
    RowAxes found;
    found.program_ = scope.program;
    found.count_ = count;
    for (ValueId id = 0; id < std::ssize(scope.first_axes); ++id) {
      std::vector<int>& axes = found.axes_.emplace_back();
      for (int axis = 0; axis < scope.rank(id); ++axis) {
        if (is_chosen(root(scope.first_axes[id] + axis))) axes.push_back(axis);
      }
    }
    for (const std::vector<Scope>& bodies : scope.nested) {
      std::vector<RowAxes>& own = found.nested_.emplace_back();
      for (const Scope& body : bodies) own.push_back(rows(body, count, is_chosen));
    }
    return found;
  }

  std::vector<int> parents_;  // by axis, as is the next
  std::vector<std::int64_t> extents_;
  std::vector<std::pair<int, int>> twins_;  // two axes of one value that are equally long
  Scope top_;
};

std::vector<RowAxes> RowAxes::choices(const Program& program, std::int64_t fewest,
                                      std::int64_t beyond) {
  const auto is_long = [&](const Type& type) {
    return std::ranges::any_of(type.shape, [&](auto n) { return n >= fewest && n < beyond; });
  };
  if (std::ranges::none_of(program.types, is_long)) return {};

  AxisClasses classes(program);
  const std::set<std::pair<int, int>> crossings = classes.crossings();
  std::vector<RowAxes> found;
  for (auto& [count, left] : classes.by_extent(fewest, beyond)) {
    // Unrelated classes of one length can be cut into blocks together, unless they cross.
    while (!left.empty()) {
      std::set<int> chosen;
      std::erase_if(left, [&](int next) {
        const auto crosses = [&](int other) {
          return crossings.contains(std::minmax(next, other));
        };
        return std::ranges::none_of(chosen, crosses) && chosen.insert(next).second;
      });
      found.push_back(
          classes.rows(count, [&](int axis_class) { return chosen.contains(axis_class); }));
    }
  }
  return found;
}

RowAxes RowAxes::marked_by(const Program& program, std::int64_t count) {
  AxisClasses classes(program);
  return classes.rows(count, [&](int axis_class) { return classes.extent(axis_class) == count; });
}

std::optional<int> RowAxes::axis_of(ValueId id) const {
  return axes_[id].size() == 1 ? std::optional(axes_[id][0]) : std::nullopt;
}

RowUse RowAxes::use(std::size_t equation) const {
  const Equation& own = program_->equations[equation];
  std::size_t most_axes = 0;
  for (const ValueId id : joined(own.operands, own.results)) {
    most_axes = std::max(most_axes, axes_[id].size());
  }
  if (most_axes > 1) return RowUse::other;
  if (most_axes == 0) {
    const auto has_none = [](const RowAxes& body) {
      return std::ranges::all_of(body.axes_, &std::vector<int>::empty);
    };
    return std::ranges::all_of(nested_[equation], has_none) ? RowUse::none : RowUse::other;
  }
  if (is_control(own.op)) return use_in_control(equation);

  const AxisRule rule = axis_rule(*program_, own);
  std::set<std::int64_t> indices;
  if (const auto axis = axis_of(own.results[0])) indices.insert(rule.result[*axis]);
  for (std::size_t k = 0; k < own.operands.size(); ++k) {
    if (const auto axis = axis_of(own.operands[k])) indices.insert(rule.operands[k][*axis]);
  }
  if (indices.size() > 1) return RowUse::other;
  const AxisRole role = rule.roles[*indices.begin()];
  return role == AxisRole::parallel  ? RowUse::row_wise
         : role == AxisRole::reduced ? RowUse::total
                                     : RowUse::other;
}

RowUse RowAxes::use_in_control(std::size_t equation) const {
  const Equation& own = program_->equations[equation];
  if (own.op != Op::scan && own.op != Op::cond) return RowUse::other;
  if (own.op == Op::scan) {
    const LoopLayout layout(own.op, own.attributes);
    const auto steps_are_rows = [&](ValueId id) { return axis_of(id) == 0; };
    if (std::ranges::any_of(part(own.operands, layout.carries, layout.first_constant()),
                            steps_are_rows) ||
        std::ranges::any_of(part(own.results, layout.carries, own.results.size()),
                            steps_are_rows)) {
      return RowUse::other;
    }
  }
  for (const RowAxes& body : nested_[equation]) {
    for (std::size_t i = 0; i < body.program_->equations.size(); ++i) {
      if (body.use(i) > RowUse::row_wise) return RowUse::other;
    }
  }
  return RowUse::row_wise;
}

Program RowAxes::resized(std::int64_t count) const {
  Program program = *program_;
  for (ValueId id = 0; id < std::ssize(axes_); ++id) {
    for (const int axis : axes_[id]) program.types[id].shape[axis] = count;
  }
  for (std::size_t i = 0; i < program.equations.size(); ++i) {
    Equation& equation = program.equations[i];
    if (equation.op == Op::broadcast || equation.op == Op::reshape) {
      equation.attributes = attr::NewShape{program.types[equation.results[0]].shape};
    }
    Attributes::Programs bodies;
    for (const RowAxes& body : nested_[i])
      bodies.push_back(std::make_shared<const Program>(body.resized(count)));
    equation.attributes.set_programs(std::move(bodies));
  }
  return program;
}

}  // namespace tracery::detail::inline core
