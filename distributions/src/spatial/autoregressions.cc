#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/spatial.h>

#include <cmath>
#include <numbers>

#include "core/internal_ops.h"
#include "prior.h"
#include "recipe.h"
#include "spatial/area_graph.h"

namespace tracery {
namespace detail::inline distributions {
namespace {

using SharedGraph = std::shared_ptr<const AreaGraph>;

double log_normal_constant(std::int64_t size) {
  return -0.5 * static_cast<double>(size) * std::log(2 * std::numbers::pi);
}

class OnGraph : public PriorFamily, public HasRecipe {
 public:
  OnGraph(std::string name, std::vector<Parameter> parameters, SharedGraph graph,
          bool is_scaled = false)
      : PriorFamily(std::move(name), std::move(parameters)),
        graph_(std::move(graph)),
        is_scaled_(is_scaled) {}

  Shape event_shape(Parameters) const override { return {graph_->areas}; }
  Recipe recipe() const final {
    Recipe recipe{.kind = name(), .numbers = {is_scaled_ ? 1 : 0, graph_->areas}};
    for (const auto& [from, to] : graph_->edges)
      recipe.numbers.insert(recipe.numbers.end(), {from, to});
    return recipe;
  }
  bool equals(const Family& other) const final {
    return Family::equals(other) &&
           recipe().numbers == dynamic_cast<const OnGraph&>(other).recipe().numbers;
  }

 protected:
  const AreaGraph& graph() const { return *graph_; }
  bool is_scaled() const { return is_scaled_; }
  Array squared_steps(const Array& x) const {
    return square(take(x, graph_->from, -1) - take(x, graph_->to, -1));
  }

 private:
  SharedGraph graph_;
  bool is_scaled_;
};

class IcarFamily final : public OnGraph {
 public:
  IcarFamily(SharedGraph graph, bool is_scaled)
      : OnGraph("ICAR", {{"scale", constraints::positive}}, std::move(graph), is_scaled) {}

  Constraint support(Parameters) const override {
    return constraints::zero_sum_within(graph().parts);
  }
  Array log_prob(Parameters p, const Array& x) const override {
    const AreaGraph& map = graph();
    const Array weights = 1.0 / square(units());
    const Array islands = argsort(map.parts >= 0).slice(0, sum(map.parts < 0).item<std::int64_t>());
    const Array squares =
        sum(weights[map.from] * squared_steps(x), -1) + sum(square(take(x, islands, -1)), -1);
    const Array sizes =
        segment_sum(ones({map.areas}), map.parts + 1, map.part_count + 1)[map.parts + 1];
    const Array log_det = map.intrinsic().log_det + sum(log(weights) * (1.0 - 1.0 / sizes));
    const std::int64_t free = map.areas - map.part_count;
    return -0.5 * squares / square(p[0]) - free * log(p[0]) +
           (0.5 * log_det + log_normal_constant(free));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array normals = rng::normal(key, {graph().areas, shape.elements()});
    const Array draws = graph().centred(cholesky(graph().pinned_precision()).color(normals));
    return expand_dims(p[0], -1) * units() *
           reshape(transpose(draws), shape + Shape{graph().areas});
  }
  Array mean(Parameters) const override { return 0.0; }
  Array variance(Parameters p) const override {
    return square(expand_dims(p[0], -1) * units()) * graph().intrinsic().variances;
  }

 private:
  Array units() const {
    return is_scaled() ? 1.0 / sqrt(graph().intrinsic().typical) : ones({graph().areas});
  }
};

class CarFamily final : public OnGraph {
 public:
  explicit CarFamily(SharedGraph graph)
      : OnGraph("CAR",
                {{"loc", constraints::real_vector},
                 {"correlation", constraints::real},
                 {"conditional_precision", constraints::positive}},
                std::move(graph)) {}

  Shape event_shape(Parameters p) const override {
    if (p[0].shape().back() != graph().areas)
      fail("CAR: loc has shape ", p[0].shape(), ", but the map has ", graph().areas, " areas");
    return {graph().areas};
  }
  Constraint support(Parameters) const override { return constraints::real_vector; }
  std::vector<Requirement> requirements(Parameters p) const override {
    return {{abs(p[1]) < 1.0, "the correlation must be between -1 and 1; for 1, use ICAR"}};
  }
  // In this form nothing cancels as the correlation nears 1.
  Array log_prob(Parameters p, const Array& x) const override {
    const AreaGraph& map = graph();
    const Array deviations = x - p[0];
    const Array weights = (1.0 - expand_dims(p[1], -1)) * map.neighbours + (map.neighbours == 0.0);
    const Array squares =
        p[1] * sum(squared_steps(deviations), -1) + sum(weights * square(deviations), -1);
    return 0.5 * (map.areas * log(p[2]) + map.log_det(p[1]) - p[2] * squares) +
           log_normal_constant(map.areas);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Shape whole = shape + Shape{graph().areas};
    const Array normals = rng::normal(key, {shape.elements(), graph().areas});
    const auto color = [&](const Array& correlation, const Array& z) {
      return cholesky(graph().precision(correlation)).color(z);
    };
    const Array draws =
        p[1].size() == 1
            ? transpose(color(reshape(p[1], {}), transpose(normals)))
            : tracery::vmap(color)(reshape(broadcast_to(p[1], shape), {shape.elements()}), normals);
    return p[0] + reshape(draws, whole) / expand_dims(sqrt(p[2]), -1);
  }
  Array mean(Parameters p) const override { return p[0]; }
  // The diagonal of an inverse is the gradient of the log determinant.
  Array variance(Parameters p) const override {
    const auto of_correlation = [&](const Array& correlation) {
      const auto log_det = [&](const Array& added) {
        return cholesky(graph().precision(correlation) + SparseMatrix::diagonal(added)).log_det();
      };
      return grad(log_det)(zeros({graph().areas}));
    };
    return reshape(tracery::vmap(of_correlation)(reshape(p[1], {p[1].size()})),
                   p[1].shape() + Shape{graph().areas}) /
           expand_dims(p[2], -1);
  }
};

}  // namespace

SharedFamily make_spatial(const Recipe& recipe) {
  constexpr std::int64_t most_areas = 100'000'000;
  if (recipe.number(1) > most_areas || recipe.numbers.size() % 2 != 0)
    throw Error("the saved family '" + recipe.kind + "' is damaged");
  const Array ends = array(recipe.numbers).slice(2, std::ssize(recipe.numbers));
  const Array pairs = transpose(reshape(ends, {ends.size() / 2, 2}));
  const Adjacency map(recipe.number(1), pairs[0], pairs[1]);
  if (recipe.kind == "CAR") return std::make_shared<const CarFamily>(map.graph());
  return std::make_shared<const IcarFamily>(map.graph(), recipe.flag(0));
}

}  // namespace detail::inline distributions

Adjacency::Adjacency(std::int64_t areas, const Operand& from, const Operand& to) {
  using detail::fail;
  if (areas < 1) fail("Adjacency: the number of areas is ", areas, ", but must be at least 1");
  if (from.rank() != 1 || from.shape() != to.shape())
    fail("Adjacency: the ends of the edges must be vectors of one length, not shapes ",
         from.shape(), " and ", to.shape());
  if (!from.is_concrete() || !to.is_concrete())
    fail("Adjacency: the edges must depend on the data alone");
  const Array both = concatenate({from, to});
  if (const Array absent = !(both >= 0 && both < areas && both == floor(both));
      any(absent).item<bool>()) {
    const std::int64_t place = argmax(absent).item<std::int64_t>();
    const bool counts_from_one =
        all(both >= 1 && both <= areas && both == floor(both)).item<bool>();
    fail("Adjacency: edge ", place % from.size(), " leads to area ", both[place],
         ", but the areas are 0 to ", areas - 1,
         counts_from_one ? "; the data looks 1-based, so subtract 1" : "");
  }
  const Array ends = astype(both, DType::i64);
  detail::AreaGraph::Edges edges(from.size());
  for (std::int64_t k = 0; k < from.size(); ++k) {
    edges[k] = {ends.integers()[k], ends.integers()[from.size() + k]};
    if (edges[k].first == edges[k].second)
      fail("Adjacency: edge ", k, " joins area ", edges[k].first, " to itself");
  }
  graph_ = detail::AreaGraph::of(areas, std::move(edges));
}

std::int64_t Adjacency::areas() const { return graph_->areas; }

ICAR::ICAR(const Adjacency& map, const Operand& scale)
    : Distribution(std::make_shared<const detail::IcarFamily>(map.graph(), false), {scale}) {}

ICAR ICAR::scaled(const Adjacency& map, const Operand& scale) {
  return {std::make_shared<const detail::IcarFamily>(map.graph(), true), std::vector<Array>{scale}};
}

CAR::CAR(const Operand& loc, const Operand& correlation, const Operand& conditional_precision,
         const Adjacency& map)
    : Distribution(std::make_shared<const detail::CarFamily>(map.graph()),
                   {loc.rank() == 0 ? broadcast_to(loc, {map.areas()}) : Array(loc), correlation,
                    conditional_precision}) {}

}  // namespace tracery
