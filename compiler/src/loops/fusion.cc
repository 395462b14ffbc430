// Typed fusion: for one iteration shape at a time, largest first, an equation joins the kernel
// numbered by how often a path to it has to leave a kernel of that shape.
#include "loops/fusion.h"

#include <algorithm>
#include <numeric>

#include "core/internal_ops.h"
#include "core/op_traits.h"

namespace tracery::detail::inline compiler {
namespace {

// Whether the op makes each element of its result in one visit.
bool streams(Op op) { return op == Op::gather || is_elementwise(op); }

std::optional<Shape> iteration_shape(const Program& program, const Equation& equation) {
  if (streams(equation.op)) return program.types[equation.results[0]].shape;
  if (is_reduction(equation.op) || equation.op == Op::add_slice || equation.op == Op::scatter_add) {
    return program.types[equation.operands.back()].shape;
  }
  return std::nullopt;
}

// Whether the op needs all of this operand in memory before it starts.
bool needs_whole(Op op, std::size_t operand) {
  return operand == 0 && (op == Op::gather || op == Op::add_slice || op == Op::scatter_add);
}

class Fusion {
 public:
  explicit Fusion(const Program& program)
      : program_(program), consumers_(program.equations.size()), group_(consumers_.size()) {
    std::iota(group_.begin(), group_.end(), 0);
    std::vector<int> producer(program.types.size(), -1);
    for (const Equation& equation : program.equations) {
      const auto index = static_cast<int>(shapes_.size());
      shapes_.push_back(iteration_shape(program, equation));
      for (std::size_t k = 0; k < equation.operands.size(); ++k) {
        const int source = producer[equation.operands[k]];
        if (source < 0) continue;
        consumers_[source].push_back({index, streams(program.equations[source].op) &&
                                                 shapes_[source] == shapes_[index] &&
                                                 !needs_whole(equation.op, k)});
      }
      for (const ValueId id : equation.results) producer[id] = index;
    }
  }

  std::vector<Step> run() {
    std::vector<Shape> distinct;
    for (const auto& shape : shapes_) {
      if (shape && std::ranges::find(distinct, *shape) == distinct.end())
        distinct.push_back(*shape);
    }
    std::ranges::sort(distinct, std::greater(), &Shape::elements);
    for (const Shape& shape : distinct) merge(shape);

    std::vector<Step> steps;
    for (const std::vector<int>& members : ordered_groups()) {
      Step& step = steps.emplace_back(Step{shapes_[members[0]], {}});
      for (const int member : members) step.equations.push_back(&program_.equations[member]);
    }
    return steps;
  }

 private:
  struct Edge {
    int consumer;
    bool fusable;
  };

  // The members of each group, producers first.
  std::vector<std::vector<int>> ordered_groups() const {
    std::vector<std::vector<int>> members(group_.size());
    std::vector<int> waiting(group_.size());
    for (int index = 0; index < std::ssize(group_); ++index) {
      members[group_[index]].push_back(index);
      for (const Edge& edge : consumers_[index]) {
        if (group_[edge.consumer] != group_[index]) ++waiting[group_[edge.consumer]];
      }
    }
    // Depth first, so that a value is used soon after it is made.
    std::vector<int> ready;
    for (auto group = static_cast<int>(group_.size()) - 1; group >= 0; --group) {
      if (!members[group].empty() && waiting[group] == 0) ready.push_back(group);
    }
    std::vector<std::vector<int>> ordered;
    while (!ready.empty()) {
      const int group = ready.back();
      ready.pop_back();
      for (const int member : members[group]) {
        for (const Edge& edge : consumers_[member]) {
          const int next = group_[edge.consumer];
          if (next != group && --waiting[next] == 0) ready.push_back(next);
        }
      }
      ordered.push_back(std::move(members[group]));
    }
    return ordered;
  }

  void merge(const Shape& shape) {
    std::vector<int> depth(group_.size());  // by group
    for (const std::vector<int>& members : ordered_groups()) {
      for (const int member : members) {
        for (const Edge& edge : consumers_[member]) {
          const int leaves_kernel = shapes_[member] == shape && !edge.fusable ? 1 : 0;
          int& later = depth[group_[edge.consumer]];
          later = std::max(later, depth[group_[member]] + leaves_kernel);
        }
      }
    }
    // What only later kernels use moves to the first of them, instead of being stored.
    std::vector<int> kernels(group_.size(), -1);  // by depth
    for (auto index = static_cast<int>(group_.size()) - 1; index >= 0; --index) {
      if (shapes_[index] != shape) continue;
      const std::vector<Edge>& edges = consumers_[index];
      if (!edges.empty() && std::ranges::all_of(edges, &Edge::fusable)) {
        depth[index] = depth[edges[0].consumer];
        for (const Edge& edge : edges) depth[index] = std::min(depth[index], depth[edge.consumer]);
      }
      int& kernel = kernels[depth[index]];
      if (kernel < 0) kernel = index;
      group_[index] = kernel;
    }
  }

  const Program& program_;
  std::vector<std::optional<Shape>> shapes_;
  std::vector<std::vector<Edge>> consumers_;
  std::vector<int> group_;  // named after one of its members
};

}  // namespace

std::vector<Step> fuse(const Program& program) { return Fusion(program).run(); }

}  // namespace tracery::detail::inline compiler
