#include "fit_report/model_graph.h"

#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>

#include <cmath>

#include "helpers/errors.h"

namespace tracery::testing::model_graph_test {
namespace {

using ::testing::ElementsAre;

// "name role [plates] < parents" for each node.
std::vector<std::string> described(const std::function<void()>& model) {
  const detail::ModelGraph graph = detail::model_graph(model);
  std::vector<std::string> lines;
  for (const detail::GraphNode& node : graph.nodes) {
    std::string line = node.name + " " + node.role;
    for (const std::size_t i : node.plates) {
      line += " [" + graph.plates[i].name + " " + std::to_string(graph.plates[i].size) + "]";
    }
    if (!node.parents.empty()) line += " <";
    for (const std::size_t i : node.parents) line += " " + graph.nodes[i].name;
    lines.push_back(line);
  }
  return lines;
}

TEST(ModelGraph, EdgesEndAtTheNearestSite) {
  const auto model = [] {
    const Array mu = sample("mu", Flat());
    const Array tau = param("tau", 1.0, constraints::positive);
    const Plate schools("school", 3);
    const Array theta = deterministic("theta", mu + tau * sample("z", Normal(0, 1)));
    const Array y = sample("y", Normal(theta, 1), {.obs = zeros({3})});
    factor("penalty", -square(y - mu));
  };
  EXPECT_THAT(described(model),
              ElementsAre("mu latent", "tau param", "z latent [school 3]",
                          "theta deterministic [school 3] < mu tau z",
                          "y observed [school 3] < theta", "penalty factor [school 3] < mu y"));
}

TEST(ModelGraph, FollowsEachCarryOfAScanApart) {
  const auto model = [] {
    const auto step = [](std::pair<Array, Array> carry, Array y) {
      const Array level = sample("level", Normal(carry.first + carry.second, 1));
      const Array slope = sample("slope", Normal(carry.second, 1));
      sample("y", Normal(level, 1), {.obs = y});
      return std::pair{std::pair{level, slope}, none};
    };
    const Array start = sample("start", Normal(0, 1));
    const auto last = scan(step, std::pair{start, Array(0.0)}, zeros({5})).first;
    deterministic("last_slope", last.second);
  };
  EXPECT_THAT(described(model),
              ElementsAre("start latent", "level latent [scan 5] < start level slope",
                          "slope latent [scan 5] < slope", "y observed [scan 5] < level",
                          "last_slope deterministic < slope"));
}

TEST(ModelGraph, GivesEachLoopItsOwnPlate) {
  const detail::ModelGraph graph = detail::model_graph([] {
    for (const char* name : {"a", "b"}) {
      const auto step = [&](Array x, None) { return std::pair{sample(name, Normal(x, 1)), none}; };
      scan(step, Array(0.0), none, {.length = 4});
    }
  });
  EXPECT_THAT(graph.nodes[0].plates, ElementsAre(0));
  EXPECT_THAT(graph.nodes[1].plates, ElementsAre(1));
}

TEST(ModelGraph, JoinsTheHalvesOfAPartlyObservedSite) {
  const auto model = [] {
    const Array y = array({1.0, NAN});
    const Array mu = sample("mu", Normal(0, 1));
    const Plate rows("row", 2);
    deterministic("twice", 2 * sample("y", Normal(mu, 1), {.obs = y, .obs_mask = !isnan(y)}));
  };
  EXPECT_THAT(described(model), ElementsAre("mu latent", "y partly observed [row 2] < mu",
                                            "twice deterministic [row 2] < y"));
}

TEST(ModelGraph, CountsIndicesAndBranches) {
  const auto model = [] {
    const Array means = sample("means", Normal(0, 1).expand({2}));
    const Array pick = sample("pick", Categorical(array({0.5, 0.5})));
    sample("x", Normal(means[pick], 1));
    cond(
        pick == 0, [] { return sample("w", Normal(0, 1)); },
        [] { return sample("w", Normal(5, 1)); });
  };
  EXPECT_THAT(described(model), ElementsAre("means latent", "pick latent", "x latent < means pick",
                                            "w latent < pick"));
}

TEST(ModelGraph, RefusesMoreSitesThanCanBeRead) {
  const auto model = [] {
    for (int i = 0; i < 101; ++i) sample("x" + std::to_string(i), Normal(0, 1));
  };
  EXPECT_THAT([&] { detail::model_graph(model); }, fails_with("more than 100 sites"));
}

TEST(ModelGraph, LeavesOutWhatIsRemembered) {
  const detail::ModelGraph graph =
      detail::model_graph([] { sample("x", Normal(remembered("centre", 2.0).item(), 1)); });
  ASSERT_EQ(graph.nodes.size(), 1);
  EXPECT_EQ(graph.nodes[0].name, "x");
}

}  // namespace
}  // namespace tracery::testing::model_graph_test
