#include "passes/reroll/packs.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>

#include "core/op_traits.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

using NodeKind = PackNode::Kind;

// Makes nodes of a program's equations, with each long tree of additions or concatenations as one.
class TreeFlattener {
 public:
  TreeFlattener(const Program& program, const std::vector<int>& uses)
      : program_(program), inner_(program.types.size()), leaves_(program.types.size(), 1) {
    std::vector<const Equation*> makers(program.types.size());
    for (const Equation& equation : program.equations) {
      if (kind_of(equation) == NodeKind::plain) continue;
      const ValueId result = equation.results[0];
      makers[result] = &equation;
      leaves_[result] = 0;
      for (const ValueId id : equation.operands) {
        const Equation* maker = makers[id];
        if (maker != nullptr && uses[id] == 1 && maker->attributes == equation.attributes)
          inner_[id] = maker;
        leaves_[result] += inner_[id] != nullptr ? leaves_[id] : 1;
      }
    }
  }

  std::vector<PackNode> nodes() const {
    std::vector<PackNode> found;
    Flags absorbed(program_.types.size());
    for (auto at = program_.equations.rbegin(); at != program_.equations.rend(); ++at) {
      if (!at->results.empty() && absorbed[at->results[0]]) continue;
      const bool is_long = !at->results.empty() && leaves_[at->results[0]] >= fewest_rerolled_turns;
      found.push_back(is_long ? flattened(*at, absorbed)
                              : PackNode{&*at, NodeKind::plain, at->operands});
    }
    std::ranges::reverse(found);
    return found;
  }

 private:
  NodeKind kind_of(const Equation& equation) const {
    if (equation.op == Op::concatenate) return NodeKind::join;
    if (equation.op != Op::add && equation.op != Op::subtract) return NodeKind::plain;
    const Type& type = program_.types[equation.results[0]];
    const auto is_alike = [&](ValueId id) { return program_.types[id] == type; };
    return type.dtype == DType::f64 && std::ranges::all_of(equation.operands, is_alike)
               ? NodeKind::sum
               : NodeKind::plain;
  }

  PackNode flattened(const Equation& root, Flags& absorbed) const {
    PackNode node{&root, kind_of(root)};
    std::vector<std::pair<ValueId, bool>> waiting;
    const auto open = [&](const Equation& equation, bool subtracted) {
      for (std::size_t k = equation.operands.size(); k-- > 0;)
        waiting.emplace_back(equation.operands[k],
                             subtracted != (equation.op == Op::subtract && k == 1));
    };
    open(root, false);
    while (!waiting.empty()) {
      const auto [id, subtracted] = waiting.back();
      waiting.pop_back();
      if (inner_[id] != nullptr) {
        absorbed[id] = true;
        open(*inner_[id], subtracted);
      } else {
        node.operands.push_back(id);
        node.subtracted.push_back(subtracted);
      }
    }
    return node;
  }

  const Program& program_;
  std::vector<const Equation*> inner_;  // by value: its maker, if it is inside a tree
  std::vector<std::int64_t> leaves_;
};

void append_type(const Type& type, std::vector<std::int64_t>& key) {
  key.insert(key.end(), {static_cast<int>(type.dtype), type.shape.rank()});
  key.insert(key.end(), type.shape.begin(), type.shape.end());
}

// Each turn stages the body of a scan anew, so bodies are compared by what they say.
void append_op(const Equation& equation, std::string_view ignored_field,
               std::vector<std::int64_t>& key) {
  const auto append = [&](const auto& numbers) {
    key.push_back(std::ssize(numbers));
    key.insert(key.end(), numbers.begin(), numbers.end());
  };
  key.push_back(static_cast<int>(equation.op));
  for (const AttributeField& field : equation.attributes.fields()) {
    if (field.name != ignored_field) append(equation.attributes.words_of(field));
  }
  for (const auto& body : equation.attributes.programs()) {
    append(body->inputs);
    append(body->outputs);
    key.insert(key.end(), {std::ssize(body->types), std::ssize(body->equations)});
    for (const Type& type : body->types) append_type(type, key);
    for (const Equation& inner : body->equations) {
      append_op(inner, "", key);
      append(inner.operands);
      append(inner.results);
    }
  }
}

// A union-find that also unites the operands of what it unites.
class PackFinder {
 public:
  PackFinder(const Program& program, std::size_t captures)
      : program_(program), uses_(count_uses(program)) {
    packs_.nodes = TreeFlattener(program, uses_).nodes();
    packs_.makers.assign(program.types.size(), -1);
    varies_ = dependent_values(
        program, joined(Flags(program.inputs.size() - captures, true), Flags(captures)),
        Dependence::value);
    for (const PackNode& node : packs_.nodes) {
      for (const ValueId id : node.equation->results)
        packs_.makers[id] = static_cast<int>(forms_.size());
      forms_.push_back(form_of(node));
    }
    parents_.resize(forms_.size());
    std::iota(parents_.begin(), parents_.end(), 0);
    sizes_.assign(forms_.size(), 1);
  }

  Packs run() && {
    find_shapes();
    for (const PackNode& node : packs_.nodes) {
      if (node.kind != NodeKind::plain) seed(node.operands);
    }
    seed(program_.outputs);
    seed_by_shape();
    if (std::ranges::max(sizes_) < fewest_rerolled_turns) return {};
    std::vector<int> numbers(forms_.size(), -1);
    for (int node = 0; node < std::ssize(forms_); ++node) {
      int& number = numbers[root(node)];
      if (number < 0) number = static_cast<int>(packs_.members.size());
      packs_.members.resize(std::max<std::size_t>(packs_.members.size(), number + 1));
      packs_.members[number].push_back(node);
      packs_.nodes[node].pack = number;
    }
    return std::move(packs_);
  }

 private:
  static constexpr int no_form = -1;
  using Operands =
      absl::flat_hash_map<std::pair<std::size_t, int>, int>;  // a node, by place and form

  bool is_wide(ValueId id) const {
    return program_.types[id].shape.elements() > widest_rerolled_value;
  }
  bool is_shared(ValueId id) const { return uses_[id] >= fewest_rerolled_turns; }
  int form_at(ValueId id) const {
    return packs_.makers[id] < 0 ? no_form : forms_[packs_.makers[id]];
  }

  // Nodes of one form can run as one batched op.
  int form_of(const PackNode& node) {
    const Equation& equation = *node.equation;
    if ((is_control(equation.op) && equation.op != Op::scan) || equation.op == Op::external)
      return no_form;
    const ValueId result = equation.results[0];
    if (!any_of(pick(varies_, equation.results)) ||
        std::ranges::any_of(equation.results, [&](ValueId id) { return is_wide(id); }))
      return no_form;
    // What all turns share stays apart from what belongs to one, even if it has the same op.
    std::vector<std::int64_t> key{static_cast<int>(node.kind), is_shared(result) ? 1 : 0};
    append_type(program_.types[result], key);
    if (node.kind != NodeKind::sum) {
      append_op(equation, equation.op == Op::slice ? "start" : "", key);
      for (const ValueId id : node.operands) {
        append_type(program_.types[id], key);
        key.push_back(is_wide(id) && (varies_[id] || uses_[id] > 1) ? id : -1);
      }
    }
    return known_forms_.try_emplace(std::move(key), known_forms_.size()).first->second;
  }

  int root(int node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }

  void note(Operands& operands, const Operands::key_type& place, int node) {
    if (const auto [known, is_new] = operands.try_emplace(place, node); !is_new)
      pending_.emplace_back(known->second, node);
  }

  // Adds the operands of a pack, which is then one no more.
  void move_operands(int pack, Operands& into) {
    if (sizes_[pack] > 1) {
      const auto own = operands_.extract(pack);
      for (const auto& [place, node] : own.mapped()) note(into, place, node);
      return;
    }
    const PackNode& node = packs_.nodes[pack];
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      const ValueId id = node.operands[k];
      if (form_at(id) != no_form)
        note(into, {node.kind == NodeKind::plain ? k : 0, form_at(id)}, packs_.makers[id]);
    }
  }

  void unite(const std::vector<int>& nodes) {
    for (const int node : nodes) pending_.emplace_back(nodes[0], node);
    while (!pending_.empty()) {
      int large = root(pending_.back().first);
      int small = root(pending_.back().second);
      pending_.pop_back();
      if (large == small) continue;
      if (sizes_[large] < sizes_[small]) std::swap(large, small);
      Operands both = std::move(operands_[large]);
      if (sizes_[large] == 1) move_operands(large, both);
      move_operands(small, both);
      operands_[large] = std::move(both);
      parents_[small] = large;
      sizes_[large] += sizes_[small];
    }
  }

  // Nodes have one shape if they are made in the same way from the same shared values, some levels
  // deep.
  void find_shapes() {
    constexpr int levels = 6;
    shapes_ = forms_;
    for (int level = 0; level < levels; ++level) {
      absl::flat_hash_map<std::vector<int>, int> known;
      std::vector<int> deeper(shapes_.size(), no_form);
      std::vector<int> key;
      for (std::size_t node = 0; node < shapes_.size(); ++node) {
        if (shapes_[node] == no_form) continue;
        key = {shapes_[node]};
        for (const ValueId id : packs_.nodes[node].operands) {
          const int maker = packs_.makers[id];
          key.push_back(varies_[id] && is_shared(id) ? -2 - id
                        : maker < 0                  ? no_form
                                                     : shapes_[maker]);
        }
        deeper[node] = known.try_emplace(key, known.size()).first->second;
      }
      shapes_ = std::move(deeper);
    }
  }

  // A common shape is most likely a statement of its own. Rare ones, as where numbers in the data
  // have been folded away, are packed by their form alone.
  void seed(const std::vector<ValueId>& values) {
    std::map<int, std::vector<int>> by_shape;
    for (const ValueId id : values) {
      if (form_at(id) != no_form) by_shape[shapes_[packs_.makers[id]]].push_back(packs_.makers[id]);
    }
    std::map<int, std::vector<int>> by_form;
    for (const auto& [shape, nodes] : by_shape) {
      if (std::ssize(nodes) >= std::max(fewest_rerolled_turns, std::ssize(values) / 6)) {
        unite(nodes);
      } else {
        std::ranges::copy(nodes, std::back_inserter(by_form[forms_[nodes[0]]]));
      }
    }
    for (const auto& [form, nodes] : by_form) {
      if (std::ssize(nodes) >= fewest_rerolled_turns) unite(nodes);
    }
  }

  // A loop that leaves only its last value has no such seed, but shows as many nodes of one shape.
  void seed_by_shape() {
    std::vector<std::vector<int>> alike(shapes_.size());
    for (int node = 0; node < std::ssize(shapes_); ++node) {
      if (shapes_[node] != no_form && sizes_[root(node)] == 1) alike[shapes_[node]].push_back(node);
    }
    for (const std::vector<int>& nodes : alike) {
      if (std::ssize(nodes) >= 4 * fewest_rerolled_turns) unite(nodes);
    }
  }

  const Program& program_;
  std::vector<int> uses_;
  Flags varies_;
  Packs packs_;
  absl::flat_hash_map<std::vector<std::int64_t>, int> known_forms_;
  std::vector<int> forms_;  // by node, as are the next three
  std::vector<int> shapes_;
  std::vector<int> parents_;
  std::vector<int> sizes_;
  absl::flat_hash_map<int, Operands> operands_;  // of the packs with several nodes
  std::vector<std::pair<int, int>> pending_;
};

}  // namespace

Packs find_packs(const Program& program, const Leaves& captures) {
  if (std::ssize(program.equations) < fewest_rerolled_turns) return {};
  return PackFinder(program, captures.size()).run();
}

std::vector<std::vector<int>> pack_components(const Packs& packs) {
  using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;
  Graph reads(packs.members.size());
  std::vector<int> last_reader(packs.members.size(), -1);
  for (int pack = 0; pack < std::ssize(packs.members); ++pack) {
    for (const int node : packs.members[pack]) {
      for (const ValueId id : packs.nodes[node].operands) {
        if (packs.makers[id] < 0) continue;
        const int source = packs.nodes[packs.makers[id]].pack;
        if (std::exchange(last_reader[source], pack) != pack) add_edge(pack, source, reads);
      }
    }
  }
  // Tarjan's algorithm numbers a component after all that it can reach.
  std::vector<int> numbers(packs.members.size());
  std::vector<std::vector<int>> components(strong_components(reads, numbers.data()));
  for (int pack = 0; pack < std::ssize(numbers); ++pack) components[numbers[pack]].push_back(pack);
  return components;
}

}  // namespace tracery::detail::inline compiler
