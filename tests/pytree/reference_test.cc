// Every section of JAX's results in pytrees.json.
#include <tracery/pytree/serialize.h>
#include <tracery/pytree/subtrees.h>

#include "helpers/errors.h"
#include "helpers/reference.h"

namespace tracery::testing::reference_test {
namespace {

using nlohmann::json;
using Ints = tree::Tree<int>;

Ints parse(const json& node) {
  if (node.is_null()) return none;
  if (node.is_number()) return node.get<int>();
  if (node.contains("dict")) {
    Ints::Items items;
    for (const json& item : node.front()) {
      items.emplace_back(
          item[0].is_string() ? tree::DictKey(item[0].get<std::string>()) : item[0].get<int>(),
          parse(item[1]));
    }
    return Ints::dict(items);
  }
  std::vector<Ints> children;
  for (const json& child : node.front()) children.push_back(parse(child));
  return node.contains("list") ? Ints::list(children) : Ints::tuple(children);
}

void for_each_case(const char* section, void (*check)(const json&)) {
  const json cases = read_reference("pytrees.json").at(section);
  ASSERT_FALSE(cases.empty());
  for (const json& one : cases) {
    SCOPED_TRACE(one["id"].get<std::string>());
    check(one);
  }
}

void expect_structure(const tree::TreeDef& def, const json& expected) {
  EXPECT_EQ(to_string(def), expected["treedef"].get<std::string>());
  EXPECT_EQ(def.num_leaves(), expected["num_leaves"].get<std::size_t>());
  EXPECT_EQ(def.num_nodes(), expected["num_nodes"].get<std::size_t>());
}

void expect_texts(const auto& values, const json& expected) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const auto& value : values) texts.push_back(to_string(value));
  EXPECT_EQ(texts, expected.get<std::vector<std::string>>());
}

TEST(PytreeReference, Trees) {
  for_each_case("trees", [](const json& one) {
    const Ints value = parse(one["tree"]);
    const auto [leaves, def] = tree::flatten(value);
    EXPECT_EQ(leaves, one["leaves"].get<std::vector<int>>());
    expect_structure(def, one);
    expect_texts(def.paths(), one["paths"]);
    expect_texts(def.children(), one["children"]);
    EXPECT_EQ(tree::unflatten<Ints>(def, leaves), value);
    EXPECT_EQ(tree::TreeDef::from_node_data(def.node_data(), def.children()), def);
    EXPECT_EQ(tree::deserialize(tree::serialize(def)), def);
  });
}

TEST(PytreeReference, FlattenUpTo) {
  for_each_case("flatten_up_to", [](const json& one) {
    const auto run = [&] {
      return tree::flatten_up_to(parse(one["prefix"]).def(), parse(one["tree"]));
    };
    if (one.contains("error")) {
      EXPECT_THAT(run, fails_with("tree::flatten_up_to: the structures differ at"));
    } else {
      EXPECT_EQ(run(), parse({{"list", one["result"]}}).children());
    }
  });
}

TEST(PytreeReference, Compose) {
  for_each_case("compose", [](const json& one) {
    expect_structure(parse(one["outer"]).def().compose(parse(one["inner"]).def()), one);
  });
}

TEST(PytreeReference, Transpose) {
  for_each_case("transpose", [](const json& one) {
    const auto run = [&] {
      return tree::transpose(parse(one["outer"]).def(), parse(one["inner"]).def(),
                             parse(one["tree"]));
    };
    if (one.contains("error")) {
      EXPECT_THAT(run, fails_with("tree::transpose: the structures differ at"));
    } else {
      EXPECT_EQ(run(), parse(one["result"]));
    }
  });
}

}  // namespace
}  // namespace tracery::testing::reference_test
