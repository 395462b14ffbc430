#include <gmock/gmock.h>
#include <tracery/pytree/frozen_dict.h>
#include <tracery/pytree/pytree.h>

#include "helpers/errors.h"
#include "pytree/nodes.h"

namespace tracery::testing::frozen_dict_test {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;
using Values = FrozenDict<Boxed>;

TEST(FrozenDict, IsWrittenWithBraces) {
  struct Holder {
    explicit Holder(Values given) : values(std::move(given)) {}
    Values values;
  };
  EXPECT_EQ((Values{{"mu", 1.0}}).size(), 1U);
  EXPECT_EQ((Values{{"mu", 0}, {"z", Boxed(2)}}).size(), 2U);
  EXPECT_EQ(Holder({{"mu", 1.0}}).values["mu"], 1.0);
  EXPECT_EQ(Holder({{"mu", 1.0}, {"z", 2.0}}).values["z"], 2.0);
}

TEST(FrozenDict, KeepsItsOrderWhenAValueIsReplaced) {
  FrozenDict<int> dict{{"b", 1}};
  dict.set("a", 2);
  dict.set("b", 3);
  EXPECT_THAT(dict, ElementsAre(Pair("b", 3), Pair("a", 2)));
  EXPECT_EQ(*dict.find("a"), 2);
  EXPECT_EQ(dict.find("c"), nullptr);
  EXPECT_FALSE(FrozenDict<int>().contains("a"));
}

TEST(FrozenDict, SharesNoChangeWithCopiesOrStructures) {
  FrozenDict<int> original{{"a", 1}};
  const auto [leaves, def] = tree::flatten(original);
  FrozenDict<int> copy = original;
  auto rebuilt = tree::unflatten<FrozenDict<int>>(def, leaves);
  original.set("b", 2);
  copy.set("c", 3);
  rebuilt.set("d", 4);
  EXPECT_FALSE(original.contains("c") || copy.contains("b") || copy.contains("d"));
  EXPECT_EQ(rebuilt["a"] + rebuilt["d"], 5);
  EXPECT_EQ(to_string(def), "PyTreeDef(FrozenDict({'a': *}))");
}

TEST(FrozenDict, NamesAMissingKeyAndThosePresent) {
  EXPECT_THAT([] { (Values{{"mu", 1.0}, {"z", 2.0}})["tau"]; }, fails_with("'tau'", "'mu', 'z'"));
  EXPECT_THAT([] { Values().at("tau"); }, fails_with("'tau'", "empty"));
  Values many;
  for (int i = 0; i < 100; ++i) many.set(std::to_string(i), i);
  EXPECT_THAT([&] { many.at("tau"); }, fails_with("'29' and 70 more"));
}

TEST(FrozenDict, RefusesARepeatedKey) {
  EXPECT_THAT([] { (Values{{"mu", 1.0}, {"mu", 2.0}}); }, fails_with("'mu' is given twice"));
}

}  // namespace
}  // namespace tracery::testing::frozen_dict_test
