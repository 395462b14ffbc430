#include "effects/links.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <map>

#include "core/control.h"
#include "effects/graph.h"
#include "effects/nesting.h"

namespace tracery::detail::inline model {
namespace {

// A running total is affine in each of its terms, to its very end.
constexpr std::size_t most_links = 12;
constexpr std::int64_t most_matrix_elements = 1 << 22;

// The one matrix that a batch of them repeats.
std::optional<ValueId> shared_matrix(const Graph& graph, ValueId id, std::int64_t size) {
  while (graph.shape(id).rank() >= 2 && graph.shape(id).last(2) == Shape{size, size}) {
    if (graph.shape(id).elements() == size * size) return id;
    const Equation* maker = graph.makers[id];
    if (maker == nullptr || (maker->op != Op::broadcast && maker->op != Op::reshape)) break;
    id = maker->operands[0];
  }
  return std::nullopt;
}

// The axis of `whole`, from its end, that runs as that one of `places`: an array of its flat
// positions.
std::optional<int> matching_axis(const Shape& whole, const Array& places, int axis) {
  const Array vectors = moveaxis(places, axis, 0);
  const std::int64_t size = vectors.shape()[0];
  std::int64_t stride = 1;
  for (int k = whole.rank(); k-- > 0; stride *= whole[k]) {
    if (whole[k] == size && all(diff(vectors, 0) == stride).item<bool>() &&
        all(vectors[0] % (stride * size) < stride).item<bool>())
      return k - whole.rank();
  }
  return std::nullopt;
}

class Finder {
 public:
  explicit Finder(const ModelProgram& model)
      : model_(model),
        top_(*model.density.program,
             joined(Flags(model.coordinates.size(), true), Flags(model.density.captures.size()))) {}

  const Graph& graph() const { return top_; }

  std::optional<Effect> effect_of(std::size_t latent) {
    const ValueId id = top_.program.inputs[latent];
    if (top_.shape(id).elements() == 0) return std::nullopt;
    std::vector<Graph::Use> own;
    std::vector<Graph::Use> others;
    for (const Graph::Use& use : top_.uses[id]) {
      if (use.equation == nullptr) continue;
      (belongs_to(*use.equation, model_.coordinates[latent].name) ? own : others).push_back(use);
    }
    const auto series = std::ranges::find_if(others, std::bind_front(&Finder::is_series, this));

    std::optional<Effect> walk;  // with a fixed scale
    for (const Graph::Use& use : own) {
      Effect effect = follow({latent, true}, use);
      if (series != others.end()) effect.scan = series->equation;
      if (effect.matters()) return effect;
      effect.is_series = effect.scan && std::ranges::any_of(effect.links, &Link::varies);
      if (effect.is_series && !walk) walk = effect;
    }
    if (own.empty()) return std::nullopt;  // it has no prior of its own to tell from the rest
    for (const Graph::Use& use : others) {
      if (Effect effect = follow({latent, false}, use); effect.matters()) return effect;
    }
    return walk || others.size() != 1 ? walk : scaled_later(latent, others[0]);
  }

 private:
  bool is_series(const Graph::Use& use) const {
    if (use.equation->op != Op::scan) return false;
    const LoopLayout loop(Op::scan, use.equation->attributes);
    return use.operand >= loop.carries && use.operand < loop.first_constant() && loop.length > 0 &&
           top_.shape(use.equation->operands[use.operand])[0] == loop.length;
  }

  const Graph& body_of(const Equation& scan) {
    if (const auto known = bodies_.find(&scan); known != bodies_.end()) return known->second;
    const LoopLayout loop(Op::scan, scan.attributes);
    Flags varying{false};
    for (const ValueId id : scan.operands)
      varying.push_back(varying.size() <= loop.carries || top_.varies[id]);
    return bodies_.try_emplace(&scan, loop.body, varying).first->second;
  }

  // As far as each value has one use, and that use is affine and keeps the number of elements. A
  // prior's view ends with its scale.
  Effect follow(Effect effect, Graph::Use first) {
    const Shape whole = top_.shape(top_.program.inputs[effect.latent]);
    const Graph* graph = &top_;
    Array places = reshape(arange(whole.elements()), whole);
    std::optional<Graph::Use> use = first;
    while (use && effect.links.size() < most_links) {
      const Equation& equation = *use->equation;
      if (graph == &top_ && !effect.is_centred && !effect.is_series && is_series(*use)) {
        if (places.shape() != whole || !std::ranges::is_sorted(places.to_vector()) || effect.axis)
          break;
        effect.scan = &equation;
        graph = &body_of(equation);
        places = places[0];
        use = graph->only_use(graph->program.inputs[1 + use->operand]);
        continue;
      }
      std::optional<Link> link = link_of(*graph, *use, effect, whole, places);
      if (!link) break;
      link->in_body = graph != &top_;
      effect.links.push_back(*link);
      effect.is_series |= link->op() == Op::cumsum || (link->in_body && link->varies);
      if (effect.is_centred && link->is_scale()) break;
      places = link->op() == Op::transpose ? apply_op(Op::transpose, {places}, equation.attributes)
                                           : reshape(places, graph->shape(equation.results[0]));
      use = graph->only_use(equation.results[0]);
    }
    return effect;
  }

  static std::optional<Link> link_of(const Graph& graph, const Graph::Use& use, Effect& effect,
                                     const Shape& whole, const Array& places) {
    const Equation& equation = *use.equation;
    Link link{&equation, places.shape(), use.operand == 0};
    if (is_control(equation.op) || graph.shape(equation.results[0]).elements() != places.size())
      return std::nullopt;
    if (equation.operands.size() == 2) {
      link.side = equation.operands[1 - use.operand];
      link.varies = graph.varies[*link.side];
      if (*link.side == equation.operands[use.operand]) return std::nullopt;
    }
    const auto when = [&](bool holds) { return holds ? std::optional(link) : std::nullopt; };
    switch (equation.op) {
      case Op::add:
      case Op::subtract:
      case Op::multiply:
      case Op::guarded_multiply:
      case Op::negative:
      case Op::reshape:
      case Op::transpose:
        return link;
      case Op::divide:
        return when(link.is_first);
      case Op::abs:  // Laplace's density takes it before it scales
        return when(effect.is_centred);
      case Op::cumsum:
        return when(!effect.is_centred && !effect.scan && !effect.axis && whole.rank() == 1 &&
                    link.shape == whole);
      case Op::matmul:
      case Op::solve_lower: {
        const int axis = link.is_first ? -1 : -2;
        const std::int64_t size = link.shape[link.shape.rank() + axis];
        if (!link.varies || size < 2 || whole.elements() * size > most_matrix_elements ||
            (link.op() == Op::solve_lower && link.is_first) || (effect.is_series && !effect.scan))
          return std::nullopt;
        link.side = shared_matrix(graph, *link.side, size);
        const std::optional<int> mixed = matching_axis(whole, places, axis);
        if (!link.side || !mixed || effect.axis.value_or(*mixed) != *mixed) return std::nullopt;
        effect.axis = mixed;
        return link;
      }
      default:
        return std::nullopt;
    }
  }

  // A scale of one number may follow any linear op, as in `scale * z[group]`.
  std::optional<Effect> scaled_later(std::size_t latent, Graph::Use first) const {
    std::optional<Graph::Use> use = first;
    for (std::size_t count = 0; use && count < most_links; ++count) {
      const Equation& equation = *use->equation;
      const bool is_product = equation.op == Op::multiply || equation.op == Op::matmul;
      if (is_product && top_.varies[equation.operands[1 - use->operand]]) {
        const ValueId side = equation.operands[1 - use->operand];
        if (equation.op == Op::matmul || top_.shape(side).elements() != 1) break;
        const Shape& whole = top_.shape(top_.program.inputs[latent]);
        return Effect{latent, false, {{&equation, whole, true, side, true}}};
      }
      if (!is_product && !is_view(equation.op) && equation.op != Op::gather) break;
      use = top_.only_use(equation.results[0]);
    }
    return std::nullopt;
  }

  const ModelProgram& model_;
  Graph top_;
  std::map<const Equation*, Graph> bodies_;
};

}  // namespace

bool Effect::matters() const { return is_series || std::ranges::any_of(links, &Link::is_scale); }

bool Effect::has_loc() const {
  const auto is_loc = [](const Link& link) { return link.varies && !link.is_scale(); };
  return !parents.empty() || std::ranges::any_of(links, is_loc);
}

void Effect::shorten(std::size_t count) {
  links.resize(count);
  if (std::ranges::none_of(links, &Link::is_matrix)) axis.reset();
  is_series = std::ranges::any_of(links, [&](const Link& link) {
    return link.op() == Op::cumsum || (link.varies && (link.in_body || (is_centred && scan)));
  });
}

bool belongs_to(const Equation& equation, const std::string& site) {
  return !is_control(equation.op) && equation.origin.site && *equation.origin.site == site;
}

std::vector<Effect> find_effects(const ModelProgram& model) {
  Finder finder(model);
  std::vector<Effect> effects;
  for (std::size_t latent = 0; latent < model.coordinates.size(); ++latent) {
    if (std::optional<Effect> effect = finder.effect_of(latent)) effects.push_back(*effect);
  }
  find_nesting(finder.graph(), model.density.captures, effects);
  return effects;
}

}  // namespace tracery::detail::inline model
