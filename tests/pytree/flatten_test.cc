// flatten, unflatten and map on every kind of node.
#include <gmock/gmock.h>
#include <tracery/pytree/pytree.h>

#include <memory>
#include <span>

#include "helpers/errors.h"
#include "pytree/nodes.h"

namespace tracery::testing::flatten_test {
namespace {

using std::pair;
using std::tuple;
using std::vector;
using ::testing::ElementsAre;

template <class T>
void expect_round_trip(const T& value, const std::string& structure) {
  const auto [leaves, def] = tree::flatten(value);
  EXPECT_EQ(to_string(def), "PyTreeDef(" + structure + ")");
  EXPECT_TRUE(tree::unflatten<T>(def, leaves) == value) << structure;
}

TEST(Flatten, EveryKindIsRebuilt) {
  expect_round_trip(1.5, "*");
  expect_round_trip(std::string("text"), "*");
  expect_round_trip(none, "None");
  expect_round_trip(tuple<>(), "()");
  expect_round_trip(tuple{1}, "(*,)");
  expect_round_trip(tuple<tuple<int>>(tuple{1}), "((*,),)");
  expect_round_trip(pair{1, none}, "(*, None)");
  expect_round_trip(vector<vector<int>>{{1, 2}, {}, {3}}, "[[*, *], [], [*]]");
  expect_round_trip(vector<bool>{true, false}, "[*, *]");
  expect_round_trip(std::array<Boxed, 2>{1.0, 2.0}, "[*, *]");
  expect_round_trip(std::array<int, 0>{}, "[]");
  expect_round_trip(vector<std::optional<int>>{1, std::nullopt}, "[Optional(*), Optional()]");
  expect_round_trip(std::optional<std::optional<int>>(std::in_place), "Optional(Optional())");
  expect_round_trip(std::map<std::string, Boxed>{{"b", 1.0}, {"a", 2.0}}, "{'a': *, 'b': *}");
  expect_round_trip(std::map<int, int, std::greater<>>{{2, 1}, {-1, 2}}, "{-1: *, 2: *}");
  expect_round_trip(FrozenDict<Boxed>{{"b", 1.0}, {"a", 2.0}}, "FrozenDict({'b': *, 'a': *})");
  expect_round_trip(FrozenDict<int>(), "FrozenDict({})");
  expect_round_trip(Family{"normal", 1.0, {2.0}}, "CustomNode(Family[normal], [*, [*]])");
  expect_round_trip(Branch{{7}, 1, {Branch{{8}, 2, {}}}},
                    "CustomNode(Branch, [*, [CustomNode(Branch, [*, []])]])");
}

TEST(Flatten, LeavesComeDepthFirst) {
  const std::map<int, int, std::greater<>> descending{{1, 4}, {2, 5}};
  EXPECT_THAT(tree::flatten(tuple{1, pair{vector{2, 3}, none}, descending}).leaves,
              ElementsAre(1, 2, 3, 4, 5));
}

TEST(Flatten, DeducesTheLeafTypeThatHoldsTheOthers) {
  ::testing::StaticAssertTypeEq<tree::LeafOf<tuple<int, double, None>>, double>();
  ::testing::StaticAssertTypeEq<tree::LeafOf<pair<double, Family>>, Boxed>();
  ::testing::StaticAssertTypeEq<tree::LeafOf<vector<Branch>>, int>();
  expect_round_trip(pair{1, 2.5}, "(*, *)");
}

TEST(Flatten, ConvertsToAGivenLeafType) {
  const pair<double, vector<Boxed>> value{1.0, {2.0}};
  const auto [leaves, def] = tree::flatten<Boxed>(value);
  const auto rebuilt = tree::unflatten<tree::WithLeaf<decltype(value), Boxed>>(def, leaves);
  EXPECT_EQ(rebuilt, (pair<Boxed, vector<Boxed>>{1.0, {2.0}}));
}

TEST(Flatten, AContainerOfTheLeafTypeIsALeaf) {
  const vector<vector<int>> rows{{1, 2}, {3}};
  const auto [leaves, def] = tree::flatten<vector<int>>(rows);
  EXPECT_EQ(to_string(def), "PyTreeDef([*, *])");
  EXPECT_EQ(tree::unflatten<vector<vector<int>>>(def, leaves), rows);
}

TEST(Flatten, LooksThroughReferencesInATuple) {
  int first = 1;
  const vector second{2, 3};
  EXPECT_THAT(tree::flatten(std::tie(first, second)).leaves, ElementsAre(1, 2, 3));
}

TEST(Flatten, RefusesNestingPastTheLimit) {
  const auto [leaves, def] = tree::flatten(Faulty{tree::max_depth - 1});
  EXPECT_EQ(tree::unflatten<Faulty>(def, leaves).descendants, tree::max_depth - 1);
  EXPECT_THAT([] { tree::flatten(Faulty{tree::max_depth}); }, fails_with("more than 1000 levels"));
}

TEST(Unflatten, TakesASpanAndLeavesItAlone) {
  vector<std::string> leaves{"skipped", "a", "b"};
  const auto rebuilt = tree::unflatten<vector<std::string>>(tree::flatten(vector{1, 2}).def,
                                                            std::span(leaves).subspan(1));
  EXPECT_THAT(rebuilt, ElementsAre("a", "b"));
  EXPECT_THAT(leaves, ElementsAre("skipped", "a", "b"));
}

TEST(Unflatten, MovesFromAVectorThatItIsGiven) {
  vector<std::unique_ptr<int>> leaves;
  leaves.push_back(std::make_unique<int>(3));
  const auto rebuilt =
      tree::unflatten<tuple<std::unique_ptr<int>>>(tree::flatten(tuple{1}).def, std::move(leaves));
  EXPECT_EQ(*std::get<0>(rebuilt), 3);
}

TEST(Unflatten, RebuildsAnotherTypeOfTheSameNode) {
  const Member member{{"normal", 1.0, {}}};
  const auto [leaves, def] = tree::flatten(member);
  EXPECT_EQ(tree::unflatten<Family>(def, leaves), member);
}

template <class T>
auto rebuilding(const auto& value) {
  return [flat = tree::flatten<double>(value)] { tree::unflatten<T>(flat.def, flat.leaves); };
}

TEST(Unflatten, NamesWhereTheTypeDoesNotFit) {
  EXPECT_THAT([] { tree::unflatten<vector<int>>(tree::flatten(vector{1, 2}).def, vector{1}); },
              fails_with("leaves is 1", "PyTreeDef([*, *]) has 2"));
  EXPECT_THAT((rebuilding<pair<int, int>>(pair{1, vector{2}})),
              fails_with("at [1]", "has a leaf", "has [*]"));
  EXPECT_THAT((rebuilding<std::array<int, 2>>(vector{1, 2, 3})),
              fails_with("at the root", "a list of length 2", "[*, *, *]"));
  EXPECT_THAT(rebuilding<Family>(Branch()), fails_with("the node Family", "CustomNode(Branch"));
  EXPECT_THAT(rebuilding<Family>(1), fails_with("the node Family", "has *"));
  EXPECT_THAT((rebuilding<std::map<int, int>>(std::map<std::string, int>{{"a", 1}})),
              fails_with("keys of another type", "{'a': *}"));
}

TEST(Map, ChangesTheLeafType) {
  const auto names = tree::map([](int x) { return std::to_string(x); },
                               pair{FrozenDict<int>{{"a", 1}}, std::optional(vector{2})});
  EXPECT_EQ(names.first["a"], "1");
  EXPECT_THAT(*names.second, ElementsAre("2"));
}

TEST(Map, CombinesTreesAndKeepsCustomNodes) {
  const Family x{"normal", 1.0, {2.0}};
  EXPECT_EQ(tree::map([](Boxed a, Boxed b) { return a.value + b.value; }, x, x),
            (Family{"normal", 2.0, {4.0}}));
}

TEST(Map, ResultsMayBeContainers) {
  EXPECT_THAT(tree::map([](int x) { return pair{x, -x}; }, vector{1}), ElementsAre(pair{1, -1}));
  EXPECT_EQ(tree::map([](int) { return none; }, pair{none, 1}), (pair{none, none}));
}

TEST(Map, PassesOverATreeWithoutLeaves) {
  EXPECT_EQ(tree::map([](int x) { return x; }, none), none);
}

TEST(Map, RefusesDifferentStructures) {
  EXPECT_THAT([] { tree::map(std::plus<>(), vector{1, 2}, vector{1}); },
              fails_with("tree::map", "expected [*, *] but found [*]"));
}

}  // namespace
}  // namespace tracery::testing::flatten_test
