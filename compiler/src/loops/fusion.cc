// Typed fusion: for one iteration shape at a time, largest first, an equation joins the kernel
// numbered by how often a path to it has to leave a kernel of that shape.
#include "loops/fusion.h"

#include <algorithm>
#include <numeric>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>
#include "core/axes.h"
#include "core/internal_ops.h"
#include "core/op_traits.h"

namespace tracery::detail::inline compiler {
namespace {

// How an equation runs as a loop over elements, by its axis rule.
struct ElementLoop {
  std::optional<Shape> shape{};  // nothing if it is no such loop
  bool streams = false;          // it makes each element of its result in one visit
  Flags needs_whole{};           // by operand: all of it must be in memory before the op starts
};

ElementLoop element_loop_of(const Program& program, const Equation& equation) {
  const Op op = equation.op;
  const bool has_loop = is_elementwise(op) || is_reduction(op) ||
                        (info(op).family == OpFamily::indexing && !is_view(op));
  if (!has_loop) return {.needs_whole = Flags(equation.operands.size(), true)};
  const AxisRule rule = axis_rule(program, equation);
  ElementLoop loop{.streams =
                       !rule.updates_first && !rule.has_role(rule.operands[0], AxisRole::reduced)};
  loop.shape = program.types[loop.streams ? equation.results[0] : equation.operands.back()].shape;
  for (const Shape& indices : rule.operands) {
    loop.needs_whole.push_back(rule.has_role(indices, AxisRole::indexed));
  }
  if (rule.updates_first) loop.needs_whole[0] = true;
  return loop;
}

class Fusion {
 public:
  explicit Fusion(const Program& program)
      : program_(program), consumers_(program.equations.size()), group_(consumers_.size()) {
    std::iota(group_.begin(), group_.end(), 0);
    Flags streams;
    std::vector<int> producer(program.types.size(), -1);
    for (const Equation& equation : program.equations) {
      const auto index = static_cast<int>(shapes_.size());
      const ElementLoop loop = element_loop_of(program, equation);
      shapes_.push_back(loop.shape);
      streams.push_back(loop.streams);
      for (std::size_t k = 0; k < equation.operands.size(); ++k) {
        const int source = producer[equation.operands[k]];
        if (source < 0) continue;
        consumers_[source].push_back(
            {index, streams[source] && shapes_[source] == shapes_[index] && !loop.needs_whole[k]});
      }
      for (const ValueId id : equation.results) producer[id] = index;
    }
    put_reads_before_updates();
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

  // Whether it changes so little of an array that a copy of that would be most of its work.
  bool is_small_update(const Equation& equation, const std::vector<ValueId>& owners) const {
    if (equation.op != Op::scatter_add) return equation.op == Op::replace_row;
    const auto size = [&](ValueId id) { return program_.types[id].shape.elements(); };
    return size(equation.operands[1]) == 1 ||
           4 * size(equation.operands[2]) <= size(owners[equation.operands[0]]);
  }

  // Such an update can then be made in place.
  void put_reads_before_updates() {
    const std::vector<ValueId> owners = owners_of(program_);
    std::vector<std::vector<int>> readers(owners.size());
    for (int index = 0; index < std::ssize(group_); ++index) {
      const Equation& equation = program_.equations[index];
      if (is_small_update(equation, owners)) {
        for (const int reader : std::exchange(readers[owners[equation.operands[0]]], {}))
          consumers_[reader].push_back({index, false});
      }
      for (const ValueId id : equation.operands) readers[owners[id]].push_back(index);
    }
  }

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

std::vector<ValueId> owners_of(const Program& program) {
  std::vector<ValueId> owners(program.types.size());
  std::iota(owners.begin(), owners.end(), 0);
  for (const Equation& equation : program.equations) {
    if (is_view(equation.op)) owners[equation.results[0]] = owners[equation.operands[0]];
  }
  return owners;
}

std::vector<Step> fuse(const Program& program) { return Fusion(program).run(); }

}  // namespace tracery::detail::inline compiler
