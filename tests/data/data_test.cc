#include <gtest/gtest.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/data/data.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/model/log_density.h>

#include "helpers/errors.h"
#include "helpers/scratch_folder.h"
#include "support/files.h"

namespace tracery::data_test {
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

TEST(Data, TellsTablesFromJsonWhateverTheFileIsCalled) {
  const ScratchFolder folder;
  for (const char* name : {"a.csv", "A.CSV", "a.txt", "a"}) {
    EXPECT_EQ(Data::read(folder.write(name, "J,y\n8,1\n")).integer("J"), 8) << name;
    EXPECT_EQ(Data::read(folder.write(name, "\xEF\xBB\xBF {\"J\": 9}")).integer("J"), 9) << name;
  }
  EXPECT_EQ(Data::read(folder.write("b", "// schools\n{\"J\": 8}")).integer("J"), 8);
  EXPECT_EQ(Data::read(folder.write("b.csv", "[Na],J\n1,8")).integer("J"), 8);
  EXPECT_THAT([&] { Data::read(folder.write("c.JSON", "J: 8")); }, fails_with("not valid JSON"));
}

TEST(Data, SaysHowToSaveAFileInUtf16) {
  const ScratchFolder folder;
  for (const char* name : {"a.csv", "a.json"}) {
    const std::string path = folder.write(name, std::string("\xFF\xFE{\0}\0", 6));
    EXPECT_THAT([&] { Data::read(path); },
                fails_with(name, "line 1", "UTF-16", "save it", "UTF-8"));
  }
}

TEST(Data, RefusesAnOversizedFileWithoutReadingIt) {
  const ScratchFolder folder;
  const std::string path = folder.write("huge.csv", "x,y\n");
  std::filesystem::resize_file(path, Data::max_file_bytes + 1);
  EXPECT_THAT([&] { Data::read(path); }, fails_with("huge.csv", "limit of 1073741824 bytes"));
}

TEST(Data, OnlyColumnsAreFoundByOtherSpellings) {
  Data data = Data::from_json(R"({"N": 2})");
  data.merge(Data::from_csv("Body Mass,ab,AB\n1,2,3\n"));
  EXPECT_EQ(data.integer("body_mass"), 1);
  EXPECT_TRUE(data.contains("BODY.MASS"));
  EXPECT_FALSE(data.contains("n"));
  EXPECT_EQ(data.integer("ab"), 2);
  EXPECT_EQ(data.integer("AB"), 3);
  EXPECT_THAT([&] { data["Ab"]; }, fails_with("'Ab' could be", "'ab'", "'AB'"));
}

TEST(Data, ALabelTypedInTwoWaysIsAFault) {
  const Data data = Data::from_csv("sex,reply,gene\nmale,yes,Aa\nMale,yes.,AA\n");
  EXPECT_THAT([&] { data["sex"]; }, fails_with("\"male\" in line 2", "\"Male\" in line 3"));
  EXPECT_THAT([&] { data["reply"]; }, fails_with("one category or two"));
  EXPECT_THAT(data.labels("gene"), ElementsAre("AA", "Aa"));
}

TEST(Data, CoordsLeaveOutLabelsWhoseOrderIsInDoubt) {
  const Data data = Data::from_csv("county,sorted,unsorted,y\nb,a,c,1\na,b,a,2\nb,c,b,3\n");
  EXPECT_EQ(data.coords(), Coords({{"county", {"a", "b"}}, {"sorted", {"a", "b", "c"}}}));
}

TEST(Data, AnEmptyMatrixHasLikelihoodOne) {
  const Data data = Data::from_json(R"({"X": [], "y": []})");
  const auto model = [&] {
    sample("y", Normal(matmul(data.at("X", {0, 3}), ones({3})), 1), {.obs = data["y"]});
  };
  EXPECT_EQ(log_density(model, {}).item(), 0);
}

TEST(Data, MissingCellsSuitAMask) {
  const Array y = Data::from_csv("x,y\n1,0\n2,\n3,NA\n")["y"];
  const auto model = [&] { sample("y", Normal(zeros({3}), 1), {.obs = y, .obs_mask = !isnan(y)}); };
  EXPECT_DOUBLE_EQ(log_density(model, Values{{"y_unobserved", array({9.0, 1.0, 2.0})}}).item(),
                   sum(Normal(0, 1).log_prob(array({0.0, 1.0, 2.0}))).item());
}

TEST(Data, ABadIndexSaysWhatIsWrongWithTheData) {
  const Data data = Data::from_csv("from_one,past_end,gap\n3,0,a\n1,3,\n2,1,b\n");
  const Array effects = zeros({3});
  EXPECT_THAT([&] { effects[data["from_one"]]; }, fails_with("index 3", "1-based", "subtract 1"));
  EXPECT_THAT([&] { scatter_add(effects, data["from_one"], 1); }, fails_with("1-based"));
  EXPECT_EQ(effects[data["from_one"] - 1].size(), 3);
  EXPECT_THAT([&] { effects[data["past_end"]]; },
              ::testing::ThrowsMessage<Error>(::testing::Not(::testing::HasSubstr("1-based"))));
  const auto add_effect = [&](Array total, Array group) {
    return std::pair{total + effects[group], none};
  };
  EXPECT_THAT([&] { scan(add_effect, 0.0, data["from_one"]); },
              fails_with("index 3", "subtract 1 if the data counts from 1"));
  EXPECT_THAT([&] { effects[data["gap"]]; }, fails_with("an index is missing"));
}

}  // namespace
}  // namespace tracery::data_test
