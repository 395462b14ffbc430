#include <gtest/gtest.h>
#include <tracery/data/data.h>

#include <cmath>
#include <random>

#include "helpers/errors.h"
#include "json_data.h"

namespace tracery::json_data_test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using testing::fails_with;

Data with_x(const std::string& value) {
  return Data::from_json("{\"x\": " + value + "}", "f.json");
}
Array read(const std::string& value) { return with_x(value)["x"]; }

TEST(JsonData, TypeFollowsTheSpelling) {
  EXPECT_EQ(read("[1, -2]").dtype(), DType::i64);
  EXPECT_EQ(read("[1, 2.0]").dtype(), DType::f64);
  EXPECT_EQ(read("1e3").dtype(), DType::f64);
  EXPECT_EQ(read("[true, false]").dtype(), DType::boolean);
  EXPECT_THAT(read("[true, 2]").integers(), ElementsAre(1, 2));
  EXPECT_THAT(read("[1, 0.5, false]").reals(), ElementsAre(1, 0.5, 0));
}

TEST(JsonData, ShapeFollowsTheNesting) {
  const Array matrix = read("[[1, 2, 3], [4, 5, 6]]");
  EXPECT_EQ(matrix.shape(), Shape({2, 3}));
  EXPECT_THAT(matrix.integers(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(read("3").shape(), Shape());
  EXPECT_EQ(read("[]").shape(), Shape({0}));
  EXPECT_EQ(read("[]").dtype(), DType::i64);
  EXPECT_EQ(read("[[], []]").shape(), Shape({2, 0}));
}

TEST(JsonData, KeepsEveryDigit) {
  EXPECT_THAT(read("[5000000000, 0.5]").reals(), ElementsAre(5e9, 0.5));
  EXPECT_THAT(read("[9223372036854775807, -9223372036854775808]").integers(),
              ElementsAre(INT64_MAX, INT64_MIN));
  EXPECT_EQ(read("0.3333333333333333").item(), 1.0 / 3);
  EXPECT_THAT(read("[100000000000000000000, 0.5]").reals(), ElementsAre(1e20, 0.5));
  EXPECT_THAT([] { read("[1, 9223372036854775808]"); },
              fails_with("9223372036854775808 at [1]", "64-bit"));
  EXPECT_THAT([] { read("-9223372036854775809"); }, fails_with("64-bit"));
}

TEST(JsonData, ReadsQuotedNumbers) {
  EXPECT_THAT(read(R"(["9007199254740993", 2])").integers(), ElementsAre(9007199254740993, 2));
  EXPECT_THAT(read(R"(["-1.5e2", "2"])").reals(), ElementsAre(-150, 2));
  EXPECT_THAT([] { read(R"(["1,5"])"); }, fails_with("the text \"1,5\""));
}

TEST(JsonData, ReadsNonFiniteSpellings) {
  EXPECT_THAT(read(R"([NaN, "NaN", nan, -nan, NA, "NA", "n/a", null])").reals(),
              Each(::testing::IsNan()));
  EXPECT_THAT(read(R"([Infinity,Inf,+inf,"Inf","+Infinity"])").reals(), Each(INFINITY));
  EXPECT_THAT(read(R"([-Infinity, -Inf, "-Inf", "-infinity"])").reals(), Each(-INFINITY));
  EXPECT_THAT([] { read("Info"); }, fails_with("not valid JSON"));
}

TEST(JsonData, ReadsFilesAsPeopleTypeThem) {
  const Data data = Data::from_json(
      "\xEF\xBB\xBF{ // a lone \" here\r\n"
      R"("a \" NaN,]": [1, 2, /* NaN, " */ ], "url": "http://x", "b": NaN, })");
  EXPECT_THAT(data["a \" NaN,]"].integers(), ElementsAre(1, 2));
  EXPECT_TRUE(std::isnan(data["b"].item()));
  for (const char* gap : {"[,]", "[1,,]", "[1,,2]"}) {
    EXPECT_THAT([&] { read(gap); }, fails_with("not valid JSON"));
  }
}

TEST(JsonData, NonNumbersFailOnlyWhenUsed) {
  const Data data = Data::from_json(
      R"({"about": "schools", "meta": {"J": [1, [2]]}, "mixed": [[1, "b"], 2], "J": 8})", "f.json");
  EXPECT_EQ(data.integer("J"), 8);
  EXPECT_THAT([&] { data["about"]; }, fails_with("'about' in 'f.json'", "text \"schools\""));
  EXPECT_THAT([&] { data["meta"]; }, fails_with("'meta'", "an object"));
  EXPECT_THAT([&] { data["mixed"]; }, fails_with("\"b\" at [0][1]"));
}

TEST(JsonData, RaggedArraysNameThePlace) {
  EXPECT_THAT([] { with_x("[[1, 2], [3]]"); },
              fails_with("'x' in 'f.json' is ragged", "length 1 at [1]", "length 2"));
  EXPECT_THAT([] { with_x("[1, [2]]"); }, fails_with("ragged", "a list at [1]"));
  EXPECT_THAT([] { with_x("[[1], 2]"); }, fails_with("ragged", "a number at [1]"));
  for (const char* value : {"[[], 1]", "[1, []]", "[[], [1]]", "[[], [[]]]", "[[[]], []]"}) {
    EXPECT_THAT([&] { with_x(value); }, fails_with("ragged")) << value;
  }
}

TEST(JsonData, SyntaxErrorsNameTheLine) {
  EXPECT_THAT([] { Data::from_json("{\"a\": NaN,\n\"b\": [1 2]\n}", "f.json"); },
              fails_with("'f.json'", "line 2", "'b'", "unexpected number"));
  EXPECT_THAT([] { read("1e999"); }, fails_with("line 1", "overflow", "1e999"));
  EXPECT_THAT([] { Data::from_json("{\"a\": [1,"); }, fails_with("end of input"));
  EXPECT_THAT([] { Data::from_json("{} {}"); }, fails_with("expected end of input"));
  for (const char* top : {"[1]", "3", "\"x\""}) {
    EXPECT_THAT([&] { Data::from_json(top); }, fails_with("one JSON object"));
  }
}

TEST(JsonData, LimitsNesting) {
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(read(nested(10)).rank(), 10);
  EXPECT_THAT([&] { with_x(nested(11)); }, fails_with("'x'", "limit of 10"));
  EXPECT_THAT([&] { with_x(nested(20000)); }, fails_with("'x'", "limit of 10"));
}

TEST(JsonData, LimitsEachArray) {
  EXPECT_EQ(detail::parse_json_data(R"({"x": [1, 2], "y": [1, 2.5]})", "f.json", 2).size(), 2);
  EXPECT_THAT([] { detail::parse_json_data(R"({"x": [[1, 2], [3.5, unread)", "f.json", 2); },
              fails_with("'x' in 'f.json'", "limit of 2 elements"));
}

TEST(JsonData, DamagedTextGivesDataOrAnErrorThatNamesIt) {
  const std::string whole = R"({"a": [[1, 2.5], [NaN, -3]], /* c */ "b": {"c": "d\""}, "e": true})";
  std::mt19937 bits(3);
  for (int trial = 0; trial < 1000; ++trial) {
    std::string damaged = whole;
    damaged[bits() % whole.size()] = whole[bits() % whole.size()];
    if (trial % 4 == 0) damaged.resize(bits() % whole.size());
    try {
      EXPECT_FALSE(Data::from_json(damaged, "f.json").empty()) << damaged;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("'f.json'")) << damaged;
    }
  }
}

}  // namespace
}  // namespace tracery::json_data_test
