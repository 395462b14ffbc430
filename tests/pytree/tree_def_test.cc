// Comparing structures, their key paths and the description of a mismatch.
#include <gmock/gmock.h>
#include <tracery/pytree/pytree.h>

#include <unordered_set>

#include "helpers/errors.h"
#include "pytree/nodes.h"

namespace tracery::testing::tree_def_test {
namespace {

using std::pair;
using std::tuple;
using std::vector;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using tree::TreeDef;

TreeDef def_of(const auto& value) { return tree::flatten<Boxed>(value).def; }

vector<std::string> path_texts(const TreeDef& def) {
  vector<std::string> texts;
  for (const tree::KeyPath& path : def.paths()) texts.push_back(to_string(path));
  return texts;
}

vector<TreeDef> distinct_structures() {
  return {def_of(1),
          def_of(none),
          def_of(tuple<>()),
          def_of(vector<int>()),
          def_of(std::optional<int>()),
          def_of(FrozenDict<int>()),
          def_of(pair{1, tuple{2}}),
          def_of(pair{tuple{1}, 2}),
          def_of(std::map<int, int>{{1, 1}}),
          def_of(std::map<std::string, int>{{"1", 1}}),
          def_of(FrozenDict<int>{{"a", 1}, {"b", 2}}),
          def_of(FrozenDict<int>{{"b", 1}, {"a", 2}}),
          def_of(Family{"normal", 1.0, {}}),
          def_of(Family{"cauchy", 1.0, {}}),
          def_of(Branch{{1}, 0, {}}),
          def_of(Branch{{2}, 0, {}})};
}

TEST(TreeDef, IsEqualOnlyToTheSameStructure) {
  const vector<TreeDef> first = distinct_structures();
  const vector<TreeDef> second = distinct_structures();
  std::unordered_set<std::size_t> hashes;
  for (std::size_t i = 0; i < first.size(); ++i) {
    EXPECT_EQ(first[i].hash(), std::hash<TreeDef>()(second[i]));
    hashes.insert(first[i].hash());
    for (std::size_t j = 0; j < second.size(); ++j) {
      EXPECT_EQ(first[i] == second[j], i == j) << first[i] << second[j];
      EXPECT_EQ(describe_mismatch(first[i], second[j]).empty(), i == j);
    }
  }
  EXPECT_EQ(hashes.size(), first.size());
}

TEST(TreeDef, DoesNotTellContainersOfOneKindApart) {
  EXPECT_EQ(def_of(pair{1, 2}), def_of(tuple{3.0, 4.0}));
  EXPECT_EQ(def_of(vector{1, 2}), def_of(std::array{3, 4}));
}

TEST(TreeDef, IsNoneByDefault) {
  EXPECT_EQ(TreeDef(), def_of(none));
  EXPECT_EQ(TreeDef().hash(), def_of(none).hash());
  EXPECT_EQ(TreeDef().kind(), tree::NodeKind::none);
  EXPECT_EQ(TreeDef().num_leaves(), 0U);
}

TEST(TreeDef, PathsUseEachKindOfKey) {
  const FrozenDict<Family> families{{"a", {"normal", 1.0, {2.0}}}};
  EXPECT_THAT(path_texts(def_of(tuple{families, none, Branch(), std::optional(1)})),
              ElementsAre("[0]['a'].loc", "[0]['a'].rest[0]", "[2][<flat index 0>]", "[3].value"));
}

TEST(TreeDef, QuotesKeysAsPythonDoes) {
  EXPECT_THAT(path_texts(def_of(FrozenDict<int>{{"it's", 1}, {"\"'\\\n", 2}, {"σ", 3}})),
              ElementsAre(R"(["it's"])", R"(['"\'\\\n'])", "['σ']"));
}

TEST(TreeDef, ReportsACustomNodeWithTheWrongNumberOfKeys) {
  EXPECT_THAT([] { def_of(Faulty{1}).paths(); }, fails_with("Faulty gives 2 keys for its 1"));
}

TEST(Mismatch, NamesTheFirstDifferenceAndBothStructures) {
  using Dict = FrozenDict<vector<int>>;
  EXPECT_EQ(
      describe_mismatch(def_of(pair{Dict{{"a", {1}}}, 1}), def_of(pair{Dict{{"a", {1, 2}}}, none})),
      "the structures differ at [0]['a']: expected [*] but found [*, *] (length 2 instead of "
      "1); in all, expected PyTreeDef((FrozenDict({'a': [*]}), *)) but found "
      "PyTreeDef((FrozenDict({'a': [*, *]}), None))");
}

TEST(Mismatch, SaysWhatDiffersInTheStaticPart) {
  const TreeDef a = def_of(FrozenDict<int>{{"a", 1}});
  const TreeDef ab = def_of(FrozenDict<int>{{"a", 1}, {"b", 2}});
  const TreeDef ba = def_of(FrozenDict<int>{{"b", 1}, {"a", 2}});
  EXPECT_THAT(describe_mismatch(ab, a), HasSubstr("['b'] is missing"));
  EXPECT_THAT(describe_mismatch(a, ab), HasSubstr("['b'] is extra"));
  EXPECT_THAT(describe_mismatch(ab, ba), HasSubstr("another order"));
  EXPECT_THAT(describe_mismatch(def_of(Branch{{1}, 0, {}}), def_of(Branch{{2}, 0, {}})),
              HasSubstr("static data differ"));
}

TEST(Mismatch, StaysShortForHugeTrees) {
  const vector<std::optional<int>> full(5000, 1);
  auto holed = full;
  holed[4321].reset();
  const std::string text = describe_mismatch(def_of(full), def_of(holed));
  EXPECT_THAT(text, HasSubstr("at [4321]: expected Optional(*) but found Optional()"));
  EXPECT_LT(text.size(), 600U);
}

}  // namespace
}  // namespace tracery::testing::tree_def_test
