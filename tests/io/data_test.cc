#include <gtest/gtest.h>
#include <tracery/io/data.h>

#include "io/src/files.h"
#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"

namespace tracery {
namespace {

using ::testing::ElementsAre;
using testing::fails_with;
using testing::ScratchFolder;

TEST(Data, HoldsWhatItIsGiven) {
  Data data{{"J", 8}, {"y", array({1.5, 2.5})}};
  EXPECT_EQ(data.integer("J"), 8);
  EXPECT_THAT(data[std::string("y")].to_vector(), ElementsAre(1.5, 2.5));
  EXPECT_FALSE(data.contains("z"));
  data.set("z", 1.0);
  data.set("J", 9);
  EXPECT_EQ(data.integer("J"), 9);
  EXPECT_THAT(data.keys(), ElementsAre("J", "y", "z"));
  EXPECT_FALSE(Data({{"J", 1}}).empty());
  EXPECT_TRUE(Data().empty());
  EXPECT_THAT([&] { data.set("x", Array()); }, fails_with("'x'", "no value"));
}

TEST(Data, MissingKeyNamesFilesKeysAndCaller) {
  Data data = Data::from_json(R"({"J": 8})", "a.json");
  data.merge(Data::from_json(R"({"y": 1})", "b.json"));
  const std::string caller = "data_test.cc:" + std::to_string(__LINE__ + 1);
  const auto ask = [&] { data["sigma"]; };
  EXPECT_THAT(ask, fails_with("'sigma'", "'a.json', 'b.json'", "'J', 'y'", caller));
  EXPECT_THAT([] { Data().integer("J"); }, fails_with("'J'", "pass --data"));
  EXPECT_THAT([] { Data::from_json("{}", "a.json")["J"]; }, fails_with("'a.json'", "no keys"));
}

TEST(Data, RefusesAKeyGivenTwice) {
  EXPECT_THAT([] { Data({{"J", 1}, {"J", 2}}); }, fails_with("'J' is given twice"));
  EXPECT_THAT([] { Data::from_json(R"({"J": 1, "J": 1})", "a.json"); },
              fails_with("'J' is given twice, in 'a.json'"));
  Data data = Data::from_json(R"({"y": 1, "note": "one"})", "a.json");
  EXPECT_THAT([&] { data.merge(Data::from_json(R"({"x": 1, "y": 2})", "b.json")); },
              fails_with("'y' is given twice, in 'a.json' and in 'b.json'"));
  EXPECT_FALSE(data.contains("x"));
  data.merge(Data::from_json(R"({"x": 1, "note": "two"})"));
  EXPECT_EQ(data.integer("x"), 1);
}

TEST(Data, IntegerTakesAnyOneWholeNumber) {
  const Data data =
      Data::from_json(R"({"a": 8.0, "b": [8], "c": 8.0000001, "d": [1, 2], "e": null})");
  EXPECT_EQ(data.integer("a"), 8);
  EXPECT_EQ(data.integer("b"), 8);
  EXPECT_THAT([&] { data.integer("c"); }, fails_with("'c'", "integer, not 8.000000"));
  EXPECT_THAT([&] { data.integer("d"); }, fails_with("'d'", "shape [2]"));
  EXPECT_THAT([&] { data.integer("e"); }, fails_with("'e'", "not nan"));
}

TEST(Data, AtChecksTheShapeAndGivesOneToEmptyEntries) {
  const Data data = Data::from_json(R"({"none": [], "y": [1, 2]})");
  EXPECT_EQ(data.at("none", {0, 3}).shape(), Shape({0, 3}));
  EXPECT_THAT(data.at("y", {2}).to_vector(), ElementsAre(1, 2));
  EXPECT_THAT([&] { data.at("y", {3}); }, fails_with("'y'", "shape [2]", "needs [3]"));
  EXPECT_THAT([&] { data.at("none", {1, 3}); }, fails_with("'none'", "shape [0]"));
}

TEST(Data, ReadsAFileOrSaysWhyNot) {
  const ScratchFolder folder;
  const std::string padded = std::string(100000, ' ') + R"({"J": 8})";
  EXPECT_EQ(Data::read(folder.write("good.json", padded)).integer("J"), 8);
  EXPECT_THAT([&] { Data::read(folder / "none.json"); }, fails_with("none.json", "No such file"));
  EXPECT_THAT([&] { Data::read(folder.path()); }, fails_with(folder.path(), "Is a directory"));
  EXPECT_THAT([&] { Data::read(folder.write("e.json", "")); }, fails_with("e.json", "is empty"));
  EXPECT_THAT([&] { detail::read_file(folder / "good.json", 99); },
              fails_with("good.json", "limit of 99 bytes"));
}

}  // namespace
}  // namespace tracery
