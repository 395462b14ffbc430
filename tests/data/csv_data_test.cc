#include <gtest/gtest.h>
#include <tracery/data/data.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <random>

#include "csv/table.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::csv_data_test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using testing::fails_with;
using ::testing::IsNan;
using testing::same;
using Cells = std::vector<std::string>;

Data table(const std::string& text) { return Data::from_csv(text, "t.csv"); }

// The cells are in lines 2, 3, ...
Data with_x(const Cells& cells, const std::string& separator = ",") {
  std::string text = "id" + separator + "x\n";
  for (const std::string& cell : cells) text.append("0").append(separator).append(cell) += '\n';
  return table(text);
}
Array read(const Cells& cells, const std::string& separator = ",") {
  return with_x(cells, separator)["x"];
}

TEST(CsvData, TypeFollowsTheCells) {
  EXPECT_TRUE(same(read({"1", "-2", "+3", "007"}), array({1, -2, 3, 7})));
  EXPECT_TRUE(same(read({"1", "2.0", "1E3", ".5", "\u22124"}), array({1.0, 2.0, 1e3, 0.5, -4.0})));
  EXPECT_TRUE(same(read({"TRUE", "false", "True"}), array({true, false, true})));
  EXPECT_TRUE(same(read({"TRUE", "", "FALSE"}), array({1.0, NAN, 0.0})));
  EXPECT_TRUE(same(read({"1", "NA"}), array({1.0, NAN})));
  EXPECT_EQ(read({}).shape(), Shape({0}));
}

TEST(CsvData, KeepsEveryDigit) {
  EXPECT_THAT(read({"5000000000", "0.5"}).reals(), ElementsAre(5e9, 0.5));
  EXPECT_THAT(read({"9223372036854775807", "-9223372036854775808"}).integers(),
              ElementsAre(INT64_MAX, INT64_MIN));
  EXPECT_THAT(read({"0.3333333333333333", "5e-324", "1e-400"}).reals(),
              ElementsAre(1.0 / 3, 5e-324, 0));
  EXPECT_THAT(read({"100000000000000000000", "0.5"}).reals(), ElementsAre(1e20, 0.5));
  EXPECT_THAT([] { read({"1", "9223372036854775808"}); }, fails_with("line 3", "64-bit integer"));
  EXPECT_THAT([] { read({"9007199254740993", ""}); }, fails_with("line 3", "would round"));
  EXPECT_THAT([] { read({"1e999"}); }, fails_with("line 2", "64-bit real"));
}

TEST(CsvData, ReadsMissingAndNonFiniteSpellings) {
  for (const char* separator : {",", ";"}) {
    EXPECT_THAT(read({"", " ", "\"\"", "NA", "na", "N/A", "#N/A", "<NA>", "NULL", "NaN", "-nan",
                      "-nan(ind)", "-1.#IND", "1.#QNAN"},
                     separator)
                    .reals(),
                Each(IsNan()));
    EXPECT_THAT(read({"Inf", "+inf", "Infinity", "\u221E", "1.#INF"}, separator).reals(),
                Each(INFINITY));
  }
  EXPECT_THAT(read({"-Inf", "-INFINITY", "\u2212\u221E"}).reals(), Each(-INFINITY));
  EXPECT_TRUE(same(read({"1,5", "-Inf", "NaN"}, ";"), array({1.5, -INFINITY, NAN})));
}

TEST(CsvData, TextBecomesCodesOfSortedLabels) {
  const Data data = with_x({"pear", " apple ", "\"fig, \"\"ripe\"\"\"", "pear", "5\" nail"});
  EXPECT_TRUE(same(data["x"], array({3, 1, 2, 3, 0})));
  EXPECT_THAT(data.labels("X"), ElementsAre("5\" nail", "apple", "fig, \"ripe\"", "pear"));
  EXPECT_THAT(with_x({"\"a\r\nb\""}).labels("x"), ElementsAre("a\nb"));
  EXPECT_THAT(with_x({"b", "07", "a"}).labels("x"), ElementsAre("07", "a", "b"));
  EXPECT_THAT(with_x({"2nd", "1st"}).labels("x"), ElementsAre("1st", "2nd"));
  EXPECT_THAT(with_x({"18-25", "<18"}).labels("x"), ElementsAre("18-25", "<18"));
}

TEST(CsvData, UnicodeSpellingsAreOneCategoryOrAFault) {
  const Data data = with_x({"Cafe\u0301", "Cafg", "Caf\u00E9"});
  EXPECT_THAT(data.labels("x"), ElementsAre("Cafg", "Caf\u00E9"));
  EXPECT_TRUE(same(data["x"], array({1, 0, 1})));
  for (const Cells& cells :
       std::vector<Cells>{{"A", "\uFF21"}, {"\uFB01g", "fig"}, {"\u00C4rzte", "\u00E4rzte"}}) {
    EXPECT_THAT([&] { read(cells); }, fails_with("line 2", "line 3", "one category or two"));
  }
  EXPECT_THAT([] { read({"\uFF11", "\uFF12"}); }, fails_with("looks like numbers", "line 2"));
  EXPECT_THAT([] { read({"Bern", "Z\xFCrich"}); }, fails_with("not UTF-8 in line 3", "save"));
  EXPECT_EQ(table("Gro\u0308\u00DFe,\uFF58\n1,2\n").integer("gr\u00F6\u00DFe"), 1);
}

TEST(CsvData, NumbersAreCategoriesOnRequest) {
  const Data ids = with_x({"100000", "7", "007", "-3"});
  EXPECT_TRUE(same(ids.codes("x"), array({3, 2, 1, 0})));
  EXPECT_THAT(ids.labels("x"), ElementsAre("-3", "007", "7", "100000"));
  const Data doses = with_x({"100000", "NA", "0,5"}, ";");
  EXPECT_TRUE(same(doses.codes("x"), array({1.0, NAN, 0.0})));
  EXPECT_THAT(doses.labels("x"), ElementsAre("0.5", "100000"));
  EXPECT_TRUE(same(with_x({"b", "a"}).codes("x"), array({1, 0})));
  EXPECT_EQ(with_x({}).codes("x").shape(), Shape({0}));
}

TEST(CsvData, AColumnThatFailsAsNumbersIsCategoriesOnRequest) {
  const Data counts = with_x({"10+", "2", "none", "1", "", "2"});
  EXPECT_THAT([&] { counts["x"]; }, fails_with("\"10+\" in line 2", "Data::codes"));
  EXPECT_TRUE(same(counts.codes("x"), array({2.0, 1.0, 3.0, 0.0, NAN, 1.0})));
  EXPECT_THAT(counts.labels("x"), ElementsAre("1", "2", "10+", "none"));
  for (const Cells& cells :
       std::vector<Cells>{{"99999999999999999998", "99999999999999999999"}, {"1,234", "987"}}) {
    EXPECT_EQ(with_x(cells, "\t").labels("x"), cells);
  }
  EXPECT_THAT([] { with_x({"Male", "male"}).codes("x"); }, fails_with("'x' in", "one category"));
  EXPECT_THAT([] { table("x,x\n1,2\n").codes("x"); }, fails_with("names both"));
}

TEST(CsvData, AMissingCategoryIsNan) {
  const Data data = with_x({"Na", "", "K", "NA"});
  EXPECT_TRUE(same(data["x"], array({1.0, NAN, 0.0, NAN})));
  EXPECT_THAT(data.labels("x"), ElementsAre("K", "Na"));
}

TEST(CsvData, NumbersWithWordsNeverBecomeCategories) {
  for (const Cells& cells : std::vector<Cells>{{"1.5", "oops", "2"},
                                               {"1", "?", "?", "?"},
                                               {"0", "a", "b", "c", "0", "1", "1"},
                                               {"TRUE", "maybe", "FALSE"},
                                               {"", "12%", "15%"},
                                               {"", "$5", "-$6"},
                                               {"", "70 kg", "81 kg"},
                                               {"1", "(3)", "(4)"}}) {
    const Data data = with_x(cells);
    EXPECT_EQ(data["id"].size(), std::ssize(cells));
    EXPECT_THAT([&] { data["x"]; }, fails_with("'x' in 't.csv'", cells[1] + "\" in line 3"));
  }
}

TEST(CsvData, ReadsDecimalCommasAndThousandsWhereTheyAreClear) {
  EXPECT_THAT(read({"1,5", "1,234", "-2e1"}, ";").reals(), ElementsAre(1.5, 1.234, -20));
  EXPECT_THAT(read({"1,234"}, ";").reals(), ElementsAre(1.234));
  EXPECT_THAT(read({"1.234"}, ";").reals(), ElementsAre(1.234));
  EXPECT_THAT(read({"1.234,5", "2.000"}, ";").reals(), ElementsAre(1234.5, 2000));
  EXPECT_THAT(read({"1\u00A0234,5"}, ";").reals(), ElementsAre(1234.5));
  EXPECT_THAT(read({"\"0,125\""}).reals(), ElementsAre(0.125));
  EXPECT_THAT(read({"\"1,234\"", "\"1,234,567\""}).integers(), ElementsAre(1234, 1234567));
  EXPECT_THAT(table("x\n1,5\n1,25\n3\n")["x"].reals(), ElementsAre(1.5, 1.25, 3));
}

TEST(CsvData, DoesNotGuessWhatAMarkMeans) {
  const auto doubts = [](const char* cell) {
    return fails_with("'x' in 't.csv'", cell, "line 3", "decimal or a thousands");
  };
  EXPECT_THAT([] { read({"987", "\"1,234\""}); }, doubts("1,234"));
  EXPECT_THAT([] { read({"987", "1,234"}, "\t"); }, doubts("1,234"));
  EXPECT_THAT([] { table("x;y\n1;0,5\n1.234;2\n")["x"]; }, doubts("1.234"));
  EXPECT_THAT([] { table("x;y\n1;0.5\n1,234;2\n")["x"]; }, doubts("1,234"));
  EXPECT_THAT([] { read({"1.5", "2,5"}, ";"); }, fails_with("mixes", "line 2", "line 3"));
  EXPECT_THAT([] { table("x\n1,5\n2,7\n"); }, fails_with("line 1", "decimal commas, or row"));
}

TEST(CsvData, ReadsFilesAsPeopleSaveThem) {
  for (const char* text : {
           "x,y\n1.5,3\n2.5,4",
           "\xEF\xBB\xBFx,y\r\n1.5,3\r2.5,4\n",
           "x,y\r\r\n1.5,3\r\r\n2.5,4\r\r\n",
           "x;y\n1,5;3\n2,5;4\n",
           "x|y\n1.5|3\n2.5|4\n",
           "\" X \"\t Y\u00A0\n 1.5\t\"3\" \n2.5 \t4\n",
           "\n\nx,y\n\n1.5,3\n  \n,\n2.5,4\n,,\n\n",
           "x,y,\n1.5,3\n2.5,4,,\n",
           "x,y\n1.5,3,\n2.5,4,\n",
           "Report\nx,y\n1.5,3\n2.5,4\n",
           "Report; final,\n2024,\n,\nx,y\n1.5,3\n2.5,4\n",
           "Report, final\n\nx,y\n1.5,3\n2.5,4\n",
           "Site,North\nYear,2024\nx,y,z\n1.5,3,a\n2.5,4,b\n",
           "Report\nx,y,2024\n1.5,3,0\n2.5,4,0\n",
           "# Exported: Monday, 1 May\n# By: us\nx,y\n1.5,3\n2.5,4\n",
           "# x,y\n1.5,3\n2.5,4\n",
           "sep=:\r\nx:y\r\n1.5:3\r\n2.5:4\r\n",
           "\"\",\"x\",\"y\"\n\"1\",1.5,3\n\"2\",2.5,4\n",
           "\"x\",\"y\"\n\"7\",1.5,3\n\"4\",2.5,4\n",
           "x\ty\nann\t1.5\t3\nbob\t2.5\t4\n",
           "x,y,z,z,w\n1.5,3,1,2,1\n2.5,4,3,4,oops\n",
       }) {
    SCOPED_TRACE(text);
    Data data;
    EXPECT_NO_THROW(data = table(text));
    EXPECT_TRUE(data.contains("x") && same(data["x"], array({1.5, 2.5})));
    EXPECT_TRUE(data.contains("y") && same(data["y"], array({3, 4})));
  }
}

TEST(CsvData, ReadsATableOfOneColumn) {
  EXPECT_TRUE(same(table("y\n1\n\"\"\nNA\n\n")["y"], array({1.0, NAN, NAN})));
  EXPECT_TRUE(same(table("Report\n\ny\n1\n2\n")["y"], array({1, 2})));
  EXPECT_TRUE(same(table("\"y\"\n\"1\",5\n\"2\",7\n")["y"], array({5, 7})));
  EXPECT_THAT([] { table("y\n1\n\n3\n"); }, fails_with("line 3", "could be a missing value"));
}

TEST(CsvData, FaultsNameTheFileLineAndCause) {
  const auto expect_fault = [](const std::string& text, const char* line, const char* cause) {
    EXPECT_THAT([&] { table(text)["x"]; }, fails_with("'t.csv'", line, cause)) << text;
  };
  expect_fault("x,y\n1,2\n3\n", "line 3", "has 1 cell,");
  expect_fault("x,y\r\n1,\"a\r\nb\"\r\n\r\n3,4,5\r\n", "line 5", "has 3 cells");
  expect_fault("sep=;\rx;y\r1;2\r3;4;5\r", "line 4", "header in line 2 has 2");
  expect_fault("x,y\n1.5,2,3\n2.5,3,4\n", "line 2", "has 3 cells");
  expect_fault("x,y\n7,5,3\n9,5,4\n", "line 2", "has 3 cells");
  expect_fault("x,y\na,b\nc,d,e\nf,g\n", "line 3", "has 3 cells");
  expect_fault("g,x\na,1\n\ng,x,y\nb,2,3\n", "line 4", "has 3 cells");
  expect_fault("x,y\n1,2\n\nx,y\n3,4\n", "line 4", "looks like numbers");
  expect_fault("x,y\nkg,m\n1,2\n", "line 2", "\"kg\"");
  expect_fault("x,y,x\n1,2,3\n", "line 1", "column 1 and column 3");
  expect_fault("x,y\n1,\"a\n2,b\n", "line 2", "never closed");
  expect_fault("x,y\n1,\"a\"b\n", "line 2", "quoted cell");
  expect_fault("1.5,2\n3,4\n", "line 1", "column names");
  expect_fault("g,x\na,1\nb,2\nTotal,3\n", "line 4", "totals");
  expect_fault("x\na,b\n1,2\n", "line 2", "taken for the header");
  EXPECT_THAT([] { table(" \n"); }, fails_with("'t.csv' is empty"));
}

TEST(CsvData, LimitsRowsColumnsAndCells) {
  EXPECT_EQ(detail::csv::parse_table("x\n1\n2\n", "t.csv", 2).columns[0].second.value.size(), 2);
  EXPECT_THAT([] { detail::csv::parse_table("x\n1\n2\n3\n4\n", "t.csv", 2); },
              fails_with("line 4", "limit of 2 rows"));
  const std::string longest(Data::max_cell_bytes, 'a');
  EXPECT_EQ(with_x({longest}).labels("x")[0].size(), longest.size());
  EXPECT_THAT([&] { with_x({longest + 'a'}); }, fails_with("line 2", "limit of 1048576 bytes"));
  EXPECT_THAT([&] { with_x({'"' + longest + longest}); }, fails_with("line 2", "limit of"));
  EXPECT_EQ(table("x" + std::string(Data::max_columns - 1, ',')).keys().size(), 1);
  EXPECT_THAT([] { table("x" + std::string(Data::max_columns, ',')); },
              fails_with("line 1", "limit of 100000 columns"));
}

// Random tables, and random ways to save them.
class Tables {
 public:
  explicit Tables(int seed) : bits_(seed) {
    const std::size_t rows = 2 + bits_() % 6;
    columns_.resize(2 + bits_() % 4);
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const auto type = static_cast<Type>(bits_() % 4);
      columns_[c].type = type;
      // An empty first column could leave a blank row.
      for (std::size_t r = 0; r < rows; ++r) {
        columns_[c].cells.push_back(c > 0 && r > 0 && chance(6) ? "" : cell_of(type));
      }
    }
  }

  std::string saved() {
    separator_ = one_of({",", ";", "\t"});
    line_end_ = one_of({"\n", "\r\n", "\r"});
    quotes_all_ = chance(3);
    padding_ = chance(4) ? " " : "";
    const bool decimal_commas = separator_ == ";" && chance(2);
    const auto row_names = bits_() % 4;  // 1: under an empty name; 2: under none
    trailing_ = chance(4) ? separator_ : "";

    std::string text = chance(3) ? "\xEF\xBB\xBF" : "";
    if (chance(5)) text += "sep=" + separator_ + line_end_;
    if (chance(3)) text += "Field notes" + one_of({"", separator_}) + line_end_ + blank_row();
    Cells header(row_names == 1 ? 1 : 0);
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      header.push_back(one_of({"column_", "Column ", "COLUMN."}) + std::to_string(c));
    }
    text += line(header);
    for (std::size_t r = 0; r < columns_[0].cells.size(); ++r) {
      Cells row(row_names == 1 || row_names == 2 ? 1 : 0, std::to_string(r + 1));
      for (const auto& [type, cells] : columns_) {
        row.push_back(cells[r].empty() && chance(2) ? "NA" : cells[r]);
        if (type == real && decimal_commas) std::ranges::replace(row.back(), '.', ',');
      }
      text += line(row) + blank_row();
    }
    return text;
  }

  void expect_equal(const Data& data) const {
    ASSERT_EQ(data.keys().size(), columns_.size());
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const std::string key = "column_" + std::to_string(c);
      const auto& [type, cells] = columns_[c];
      const std::vector<double> values = data[key].to_vector();
      ASSERT_EQ(values.size(), cells.size());
      for (std::size_t r = 0; r < cells.size(); ++r) {
        if (cells[r].empty()) {
          EXPECT_THAT(values[r], IsNan());
        } else if (type == label) {
          EXPECT_EQ(data.labels(key).at(static_cast<std::size_t>(values[r])), cells[r]);
        } else {
          EXPECT_EQ(values[r], type == flag ? double(cells[r] == "TRUE") : std::stod(cells[r]));
        }
      }
    }
  }

 private:
  enum Type { integer, real, flag, label };
  struct Column {
    Type type = integer;
    Cells cells;
  };

  bool chance(unsigned one_in) { return bits_() % one_in == 0; }
  std::string one_of(const Cells& choices) { return choices[bits_() % choices.size()]; }

  std::string cell_of(Type type) {
    if (type == flag) return one_of({"TRUE", "FALSE"});
    if (type == label) return one_of({"a", "B", "a, b", "c;d", "say \"e\"", "f\ng", "\u00E9\th"});
    const auto whole = static_cast<std::int64_t>(bits_()) - 2'000'000'000;
    if (type == integer) return std::to_string(whole);
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), &digits.back(), whole / 7e6).ptr};
  }

  std::string blank_row() { return chance(5) ? one_of({"", " ", separator_}) + line_end_ : ""; }

  std::string line(const Cells& cells) const {
    std::string text;
    for (const std::string& cell : cells) {
      if (&cell != cells.data()) text += separator_ + padding_;
      const bool quoted =
          quotes_all_ || cell.find_first_of(separator_ + "\"\n") != std::string::npos;
      if (quoted) text += '"';
      for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
      if (quoted) text += '"';
    }
    return text + trailing_ + line_end_;
  }

  std::mt19937 bits_;
  std::vector<Column> columns_;
  std::string separator_, line_end_, padding_, trailing_;
  bool quotes_all_ = false;
};

TEST(CsvData, RandomTablesInRandomDialectsReadBackEqual) {
  for (int seed = 0; seed < 500 && !HasFailure(); ++seed) {
    Tables tables(seed);
    const std::string text = tables.saved();
    SCOPED_TRACE(text);
    EXPECT_NO_THROW(tables.expect_equal(table(text)));
  }
}

TEST(CsvData, DamagedTextGivesDataOrAnErrorThatNamesIt) {
  std::mt19937 bits(3);
  for (int seed = 0; seed < 500; ++seed) {
    std::string text = Tables(seed).saved();
    for (int i = 0; i < 3; ++i) {
      const char other = text[bits() % text.size()];
      text[bits() % text.size()] = other;
    }
    if (seed % 4 == 0) text.resize(bits() % text.size());
    try {
      const Data data = table(text);
      for (const std::string& key : data.keys()) {
        EXPECT_EQ(data[key].shape(), data[data.keys()[0]].shape()) << text;
      }
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("'t.csv'")) << text;
    }
  }
}

}  // namespace
}  // namespace tracery::csv_data_test
