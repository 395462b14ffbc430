// Flatten plus unflatten, for each leaf, on trees of 1,000 doubles.
#include <benchmark/benchmark.h>
#include <tracery/pytree/tree.h>

#include <unordered_map>

namespace tracery {
namespace {

constexpr int num_leaves = 1000;

struct Point {
  double x, y;
  TRACERY_NAMED_TUPLE(Point, x, y);
};

struct Layer {
  double weight, bias;
  int width;
  TRACERY_DATACLASS(Layer, (weight, bias), (width));
};

using Rows = std::vector<std::vector<double>>;

Rows rows() { return {num_leaves / 10, std::vector<double>(10)}; }

template <class Dict>
Dict named() {
  Dict dict;
  for (int i = 0; i < num_leaves; ++i) {
    const std::string key = "site_" + std::to_string(i);
    if constexpr (requires { dict.set(key, i); }) {
      dict.set(key, i);
    } else {
      dict.emplace(key, i);
    }
  }
  return dict;
}

template <class T>
void pytree_round_trip(benchmark::State& state, const T& value) {
  for ([[maybe_unused]] auto iteration : state) {
    auto [leaves, def] = tree::flatten(value);
    T rebuilt = tree::unflatten<T>(def, std::move(leaves));
    benchmark::DoNotOptimize(rebuilt);
  }
  state.counters["per_leaf"] = {
      num_leaves, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

BENCHMARK_CAPTURE(pytree_round_trip, list, std::vector<double>(num_leaves));
BENCHMARK_CAPTURE(pytree_round_trip, lists_of_10, rows());
BENCHMARK_CAPTURE(pytree_round_trip, pairs,
                  (std::vector<std::pair<double, double>>(num_leaves / 2)));
BENCHMARK_CAPTURE(pytree_round_trip, named_tuples, std::vector<Point>(num_leaves / 2));
BENCHMARK_CAPTURE(pytree_round_trip, dataclasses, std::vector<Layer>(num_leaves / 2));
BENCHMARK_CAPTURE(pytree_round_trip, dynamic_tree, tree::Tree<double>::of(rows()));
BENCHMARK_CAPTURE(pytree_round_trip, frozen_dict, named<FrozenDict<double>>());
BENCHMARK_CAPTURE(pytree_round_trip, map, (named<std::map<std::string, double>>()));
BENCHMARK_CAPTURE(pytree_round_trip, hash_map, (named<std::unordered_map<std::string, double>>()));

}  // namespace
}  // namespace tracery
