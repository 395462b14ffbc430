// Structs, hash maps, Tree, registries and the functions over them.
#include <tracery/pytree/ravel.h>
#include <tracery/pytree/registry.h>

#include <atomic>
#include <thread>
#include <unordered_map>

#include "helpers/errors.h"
#include "pytree/structs.h"

namespace tracery::testing::tree_test {
namespace {

using std::pair;
using std::vector;
using ::testing::ElementsAre;
using tree::NodeKind;
using tree::TreeDef;
using Ints = tree::Tree<int>;

TEST(Dataclass, KeepsStaticFieldsInTheStructure) {
  const Layer layer{"relu", {{1, 2}}, 0.5, 3};
  const auto [leaves, def] = tree::flatten(layer);
  EXPECT_THAT(leaves, ElementsAre(1, 2, 3));
  EXPECT_EQ(to_string(def),
            "PyTreeDef(CustomNode(Layer[activation=relu, rate=0.5], "
            "[[CustomNode(namedtuple[Point], [*, *])], Optional(*)]))");
  EXPECT_EQ(to_string(def.paths()[1]), ".points[0].y");
  EXPECT_EQ(tree::unflatten<Layer>(def, leaves), layer);
  EXPECT_EQ(def.hash(), tree::structure(layer).hash());
  EXPECT_NE(def, tree::structure(Layer{"tanh", {{1, 2}}, 0.5, 3}));
  EXPECT_EQ(std::get<0>(*def.node_data().aux<std::tuple<std::string, double>>()), "relu");
  EXPECT_EQ(def.node_data().aux<int>(), nullptr);
}

TEST(Dataclass, IsNotTakenForAnotherOfItsName) {
  const TreeDef other = tree::structure(Point());
  struct Point {
    double y, x;
    TRACERY_NAMED_TUPLE(Point, y, x);
  };
  EXPECT_NE(tree::structure(Point()), other);
  EXPECT_THAT([&] { tree::unflatten<Point>(other, vector{1.0, 2.0}); }, fails_with("other fields"));
}

TEST(HashMap, IsADictWithSortedKeys) {
  const std::unordered_map<std::string, int> table{{"b", 2}, {"c", 3}, {"a", 1}};
  EXPECT_THAT(tree::leaves(table), ElementsAre(1, 2, 3));
  EXPECT_EQ(to_string(tree::structure(table)), "PyTreeDef({'a': *, 'b': *, 'c': *})");
  EXPECT_EQ(tree::map([](int x) { return x / 2.0; }, table).at("c"), 1.5);
}

TEST(Tree, IsBuiltIndexedAndConverted) {
  const Ints value = Ints::dict({{"b", Ints::list({2, 3})}, {"a", Ints::list({1})}});
  EXPECT_EQ(value["b"][1].leaf(), 3);
  EXPECT_THAT((value.as<std::map<std::string, vector<int>>>().at("b")), ElementsAre(2, 3));
  EXPECT_EQ(Ints::frozen_dict({{"z", 1}, {"a", 2}}).as<FrozenDict<int>>()["a"], 2);
  EXPECT_EQ(tree::map([](int x) { return x / 2.0; }, pair{1, value}).second["b"][1].leaf(), 1.5);
  EXPECT_THAT(tree::leaves(pair{0.5, value}), ElementsAre(0.5, 1, 2, 3));
  EXPECT_THAT([&] { value["c"]; }, fails_with("no child ['c']", "{'a': [*]"));
  EXPECT_THAT([&] { value.leaf(); }, fails_with("not a leaf"));
  EXPECT_THAT([] { Ints::dict({{"a", 1}, {"a", 2}}); }, fails_with("'a' is given twice"));
  EXPECT_THAT([] { Ints::dict({{"a", 1}, {0, 2}}); }, fails_with("mix strings and integers"));
}

TEST(Tree, RefusesNestingPastTheLimit) {
  Ints deep = 7;
  for (int i = 0; i < tree::max_depth; ++i) deep = Ints::list({deep});
  EXPECT_THAT(tree::flatten<double>(deep).leaves, ElementsAre(7));
  EXPECT_EQ(tree::flatten(deep, [](const Ints&) { return false; }).def, deep.def());
  EXPECT_EQ(tree::deserialize(tree::serialize(deep.def())), tree::structure(deep));
  const auto too_deep = fails_with("more than 1000 levels");
  EXPECT_THAT([&] { Ints::list({deep}); }, too_deep);
  EXPECT_THAT([&] { tree::flatten(vector{deep, deep}); }, too_deep);
  EXPECT_THAT([&] { deep.def().compose(deep.def()); }, too_deep);
}

TEST(Subtrees, APredicateStopsFlatten) {
  const Layer layer{"relu", {{1, 2}, {3, 4}}, 0.5, 5};
  const auto is_point = [](const auto& node) { return node.def().node_data().name() == "Point"; };
  const auto [leaves, def] = tree::flatten(layer, is_point);
  ASSERT_EQ(leaves.size(), 3U);
  EXPECT_EQ(leaves[1].as<Point>(), (Point{3, 4}));
  EXPECT_EQ(tree::unflatten<Layer>(def, leaves), layer);
  EXPECT_EQ(to_string(tree::flatten_with_path(layer, is_point).leaves[1].first), ".points[1]");
}

TEST(Subtrees, OneLevelIsRebuiltFromItsNode) {
  const auto level = tree::flatten_one_level(Point{1, 2});
  EXPECT_THAT(level.keys, ElementsAre(tree::Key::attribute("x"), tree::Key::attribute("y")));
  EXPECT_EQ(tree::Tree<double>::from_node_data(level.node, level.children).as<Point>(),
            (Point{1, 2}));
  EXPECT_THAT([&] { TreeDef::from_node_data(level.node, {TreeDef::leaf()}); },
              fails_with("Point cannot have 1 child"));
  EXPECT_THAT([] { tree::flatten_one_level(1); }, fails_with("is a leaf"));
  EXPECT_THAT([] { TreeDef::from_node_data(NodeKind::dict, {}); }, fails_with("static data"));
  EXPECT_EQ(TreeDef::tuple({TreeDef::leaf(), TreeDef()}), tree::structure(pair{1, none}));
}

TEST(Subtrees, AllLeaves) {
  EXPECT_TRUE(tree::all_leaves(vector{1, 2}));
  EXPECT_TRUE(tree::all_leaves(vector<int>()));
  EXPECT_FALSE(tree::all_leaves(pair{1, none}));
  EXPECT_FALSE(tree::all_leaves(pair{vector{1, 2}, none}));
}

TEST(Subtrees, FromIterableTreeTakesTheNodesOfTheStructure) {
  const TreeDef def = tree::structure(Point());
  EXPECT_EQ(tree::from_iterable_tree(def, vector{1.0, 2.0}).as<Point>(), (Point{1, 2}));
  EXPECT_THAT([&] { tree::from_iterable_tree(def, vector{1.0}); },
              fails_with("Point", "found [*]"));
}

TEST(Leaves, AreVisitedWithPathsAndFolded) {
  const pair value{1, vector{2, 3}};
  EXPECT_EQ(tree::flatten_with_path(value).leaves[2].second, 3);
  const auto label = [](const tree::KeyPath& path, int a, int b) {
    return to_string(path) + std::to_string(a + b);
  };
  EXPECT_EQ(tree::map_with_path(label, value, value).second[1], "[1][1]6");
  EXPECT_EQ(tree::reduce(std::minus<>(), value), -4);
  EXPECT_EQ(tree::reduce(std::plus<>(), vector{0.5, 0.25}, 0), 0.75);
  EXPECT_THAT([] { tree::reduce(std::plus<>(), vector<int>()); }, fails_with("no leaves"));
  const auto join = [](const vector<std::string>& parts, const tree::NodeData& node) {
    return parts[0] + (node == NodeKind::list ? "+" : "*") + parts[1];
  };
  const auto text = [](int x) { return std::to_string(x); };
  EXPECT_EQ(tree::walk(tree::structure(value), join, text, vector{4, 5, 6}), "4*5+6");
}

TEST(Ravel, JoinsNumbers) {
  const auto raveled = tree::ravel(pair{1, Point{2.5, 3}});
  EXPECT_THAT(raveled.flat, ElementsAre(1, 2.5, 3));
  EXPECT_EQ(raveled.unravel({4, 5, 6}), (pair{4, Point{5, 6}}));
  EXPECT_THAT([&] { raveled.unravel({4}); }, fails_with("is 1", "has 3"));
  EXPECT_TRUE(tree::ravel(none).flat.empty());
}

struct Length {
  bool operator==(const Length&) const = default;
  int amount;
  std::string unit;
};

void add_length(tree::Registry<int>& registry) {
  registry.add<Length>(
      "Length", [](const Length& x) { return pair{std::tuple{x.amount}, x.unit}; },
      [](const std::string& unit, std::tuple<int> children) {
        return Length{std::get<0>(children), unit};
      });
}

TEST(Registry, OpensOnlyItsOwnTypes) {
  tree::Registry<int> registry;
  add_length(registry);
  const vector<Length> lengths{{3, "m"}};
  const auto [leaves, def] = registry.flatten(lengths);
  EXPECT_EQ(to_string(def), "PyTreeDef([CustomNode(Length[m], [*])])");
  EXPECT_EQ(registry.unflatten<vector<Length>>(def, leaves), lengths);
  EXPECT_EQ(registry.deserialize(tree::serialize(def)), def);
  EXPECT_THAT([&] { tree::Registry<int>().flatten(lengths); },
              fails_with("Length is not registered"));
  EXPECT_THAT([&] { add_length(registry); }, fails_with("Length is registered already"));
  const auto apart = [](const auto&) { return pair{std::tuple<>(), none}; };
  EXPECT_THAT([&] { registry.add<Point>("P", apart, [](auto, auto) { return Point(); }); },
              fails_with("Point is registered already"));
  EXPECT_THAT([&] { registry.add<char>("Length", apart, [](auto, auto) { return 'a'; }); },
              fails_with("'Length' is taken"));
}

TEST(Registry, TreatsBuiltInKindsAsLeaves) {
  const tree::Registry<int> registry({NodeKind::none, NodeKind::list});
  const pair value{none, vector{1, 2}};
  const auto [leaves, def] = registry.flatten(value);
  EXPECT_EQ(to_string(def), "PyTreeDef((*, *))");
  EXPECT_EQ((registry.unflatten<pair<None, vector<int>>>(def, leaves)), value);
  EXPECT_FALSE(registry.is_node<vector<int>>());
  EXPECT_TRUE(registry.is_node<FrozenDict<int>>());
}

TEST(Registry, LetsOneOfManyThreadsRegisterAType) {
  tree::Registry<int> registry;
  std::atomic<int> refused = 0;
  vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      try {
        add_length(registry);
      } catch (const Error&) {
        ++refused;
      }
      EXPECT_THAT(registry.to_tree(Length{3, "m"}).leaves(), ElementsAre(3));
    });
  }
  threads.clear();
  EXPECT_EQ(refused, 7);
}

}  // namespace
}  // namespace tracery::testing::tree_test
