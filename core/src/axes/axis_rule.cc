#include <algorithm>

#include "core/axes.h"
#include "core/op_traits.h"

namespace tracery::detail::inline core {
namespace {

class RuleBuilder {
 public:
  RuleBuilder(const Program& program, const Equation& equation)
      : equation_(equation), result_(program.types[equation.results[0]].shape) {
    for (const ValueId id : equation.operands) operands_.push_back(program.types[id].shape);
    // The result's axes come first, so each has its own number for an index.
    rule_.result = fresh(result_.rank(), AxisRole::parallel);
  }

  AxisRule build() && {
    const Op op = equation_.op;
    const Attributes& attributes = equation_.attributes;
    rule_.updates_first = op == Op::add_slice || op == Op::scatter_add || op == Op::replace_row;
    if (is_elementwise(op) || op == Op::broadcast || op == Op::literal) {
      broadcast();
    } else if (is_reduction(op)) {
      reduce(attributes.as<attr::Reduction>().axes);
    } else if (op == Op::transpose) {
      permute(attributes.as<attr::Permutation>().axes);
    } else if (op == Op::reshape) {
      regroup();
    } else if (op == Op::slice || op == Op::add_slice) {
      along(attributes.as<attr::Window>().axis, AxisRole::ordered);
    } else if (op == Op::concatenate) {
      along(attributes.as<attr::Join>().axis, AxisRole::ordered);
    } else if (info(op).family == OpFamily::ordering) {
      along(result_.rank() - 1, op == Op::cumsum ? AxisRole::ordered : AxisRole::mixed);
    } else if (op == Op::gather) {
      gather();
    } else if (op == Op::scatter_add || op == Op::replace_row) {
      scatter();
    } else if (op == Op::matmul) {
      multiply();
    } else {
      // What is safe for any op: only the batch axes of a factorisation are known to be apart.
      mix_after(info(op).family == OpFamily::factorisation ? operands_[0].rank() - 2 : 0);
    }
    return std::move(rule_);
  }

 private:
  Shape fresh(int count, AxisRole role) {
    Shape indices;
    for (int i = 0; i < count; ++i) {
      indices.push_back(std::ssize(rule_.roles));
      rule_.roles.push_back(role);
    }
    return indices;
  }

  void broadcast() {
    for (const Shape& shape : operands_) {
      Shape& indices = rule_.operands.emplace_back(rule_.result.last(shape.rank()));
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] != result_[indices[axis]]) indices[axis] = AxisRule::no_index;
      }
    }
  }

  void reduce(const Shape& axes) {
    rule_.operands = {rule_.result};
    for (const std::int64_t axis : axes) {
      rule_.roles[axis] = AxisRole::reduced;
      rule_.result[axis] = AxisRule::no_index;
    }
  }

  void permute(const Shape& order) {
    Shape& indices = rule_.operands.emplace_back(order);
    for (int axis = 0; axis < order.rank(); ++axis) indices[order[axis]] = axis;
  }

  // An axis survives if it has the same extent, and as many elements before it.
  void regroup() {
    const Shape& from = operands_[0];
    std::ranges::fill(rule_.roles, AxisRole::mixed);
    Shape indices = fresh(from.rank(), AxisRole::mixed);
    for (int axis = 0, next = 0; axis < from.rank(); ++axis) {
      for (int other = next; other < result_.rank(); ++other) {
        if (result_[other] != from[axis] ||
            result_.first(other).elements() != from.first(axis).elements()) {
          continue;
        }
        indices[axis] = other;
        rule_.roles[other] = AxisRole::parallel;
        next = other + 1;
        break;
      }
      if (from[axis] == 1 && indices[axis] >= result_.rank()) indices[axis] = AxisRule::no_index;
    }
    rule_.operands = {indices};
  }

  void along(int axis, AxisRole role) {
    rule_.operands.assign(operands_.size(), rule_.result);
    rule_.roles[axis] = role;
  }

  void gather() {
    const int rank = operands_[1].rank();
    rule_.operands = {fresh(1, AxisRole::indexed) + rule_.result.drop_first(rank),
                      rule_.result.first(rank)};
  }

  void scatter() {
    rule_.roles[0] = AxisRole::indexed;
    const Shape updates = fresh(operands_[1].rank(), AxisRole::reduced);
    rule_.operands = {rule_.result, updates, updates + rule_.result.drop_first(1)};
  }

  void multiply() {
    const Shape inner = fresh(1, AxisRole::reduced);
    rule_.operands = {rule_.result.drop_last(1) + inner,
                      rule_.result.drop_last(2) + inner + rule_.result.last(1)};
  }

  void mix_after(int batch_rank) {
    std::fill(rule_.roles.begin() + batch_rank, rule_.roles.end(), AxisRole::mixed);
    for (const Shape& shape : operands_) {
      rule_.operands.push_back(rule_.result.first(batch_rank) +
                               fresh(shape.rank() - batch_rank, AxisRole::mixed));
    }
  }

  const Equation& equation_;
  const Shape& result_;
  std::vector<Shape> operands_;
  AxisRule rule_;
};

}  // namespace

bool AxisRule::has_role(const Shape& indices, AxisRole role) const {
  return std::ranges::any_of(
      indices, [&](std::int64_t index) { return index != no_index && roles[index] == role; });
}

std::optional<int> AxisRule::result_axis(std::int64_t index) const {
  const auto* found = std::ranges::find(result, index);
  if (index == no_index || found == result.end()) return std::nullopt;
  return static_cast<int>(found - result.begin());
}

AxisRule axis_rule(const Program& program, const Equation& equation) {
  return RuleBuilder(program, equation).build();
}

}  // namespace tracery::detail::inline core
