// A model's sites, the plates and loops around them, and which of them each one uses directly.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tracery::detail::inline report {

// A plate, a scan or a vmap.
struct GraphPlate {
  std::string name{};
  std::int64_t size = 0;
};

struct GraphNode {
  std::string name{};
  // "latent", "observed", "partly observed", "factor", "deterministic" or "param"
  std::string role{};
  std::string distribution{};
  std::vector<std::size_t> plates{};
  // In ascending order. One that is not before this node gives it the value of an earlier step.
  std::vector<std::size_t> parents{};
};

struct ModelGraph {
  static constexpr std::size_t max_nodes = 100;  // more is an error: nobody could read them

  std::vector<GraphNode> nodes{};  // in the model's order
  std::vector<GraphPlate> plates{};
};

ModelGraph model_graph(const std::function<void()>& model);

}  // namespace tracery::detail::inline report
