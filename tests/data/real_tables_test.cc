// Tables as spreadsheets and R save them: with totals, notes, dates and numbered groups.
#include <tracery/data/data.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>

#include <random>

#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/scratch_folder.h"

namespace tracery::testing::real_tables_test {
namespace {

using ::testing::ElementsAre;
using Cells = std::vector<std::string>;

Data table(const std::string& text) { return Data::from_csv(text, "t.csv"); }

Data with_x(const Cells& cells) {
  std::string text = "id;x\n";
  for (const std::string& cell : cells) text += "0;" + cell + '\n';
  return table(text);
}

const std::string names = "farm,area,yield\n";
const std::string rows = "Ash,12.5,310\nElm,7.25,198\nFir,20,551\nOak,3.75,87\nYew,9,244\n";

TEST(SummaryRows, AreNeverObservations) {
  const std::string body = names + rows;
  for (const std::string& text :
       {body + "Total,52.5,1390\n", body + "Gesamt,52.5,1390\n", body + "Average,10.5,278\n",
        body + ",52.5,1390\n", body + "All farms,52.5,1390\n\nSource: the survey,,\n",
        body + "Sum,52.5,1390\nMean,10.5,278\n", (names + "Total,52.5,1390\n").append(rows),
        body + "Total,,1390\n"}) {
    EXPECT_TRUE(same(table(text)["yield"], array({310, 198, 551, 87, 244}))) << text;
  }
  for (const char* unclear : {"Kokku,52.5,1390\n", "Total,50,1000\n"}) {
    EXPECT_THAT([&] { table(body + unclear); }, fails_with("line 7", "totals")) << unclear;
  }
}

TEST(SummaryRows, SubtotalsAreFoundToo) {
  const std::string text = "g,y\na,1.5\na,2.25\nSubtotal,3.75\nb,4.5\nb,7.75\nSubtotal,12.25\n";
  EXPECT_THAT([&] { table(text); }, fails_with("line 4", "line 7"));
}

TEST(SummaryRows, ANumberedRowIsAnObservation) {
  EXPECT_EQ(table("n,y\n1,1.5\n2,2.25\n3,4.5\n4,7.75\n5,16\n")["y"].size(), 5);
}

TEST(SummaryRows, AreNotSeenInRandomTables) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const unsigned count = 3 + random() % 30;
    const unsigned range = trial % 2 == 0 ? 5 : 1000;
    std::string text = "group,a,b\n";
    for (unsigned row = 0; row < count; ++row) {
      text += std::string(1, static_cast<char>('p' + random() % 4));
      for (int column = 0; column < 2; ++column) text += ',' + std::to_string(random() % range);
      text += '\n';
    }
    Data data;
    ASSERT_NO_THROW(data = table(text)) << text;
    ASSERT_EQ(data["a"].size(), count) << text;
  }
}

TEST(Labels, NumberedGroupsKeepTheirSpelling) {
  EXPECT_THAT(with_x({"1.10", "1.1", "1.2", "1.1"}).labels("x"), ElementsAre("1.1", "1.10", "1.2"));
  EXPECT_THAT(with_x({"2.0", "10.0", "NA"}).labels("x"), ElementsAre("2", "10"));
  EXPECT_EQ(with_x({"9007199254740993", "9007199254740992"}).labels("x").size(), 2);
}

TEST(Labels, TimesFollowTheCalendar) {
  for (const Cells& rising :
       std::vector<Cells>{{"9/30/2023", "10/1/2023", "1/15/2024"},
                          {"30.09.2023", "01.10.2023", "15.01.2024"},
                          {"2023-9-30", "2023-10-1", "2024-1-15"},
                          {"30-Sep-23", "1-Oct-23", "15-Jan-24"},
                          {"September 30, 2023", "October 1, 2023", "January 15, 2024"},
                          {"Sep 2023", "Oct 2023", "Jan 2024"},
                          {"Q3 2023", "Q4 2023", "Q1 2024"},
                          {"March", "April", "August"},
                          {"9:30", "10:15", "1:00 PM"},
                          {"week 2", "week 9", "week 10"}}) {
    const Data data = with_x({rising[2], rising[0], rising[1]});
    EXPECT_EQ(data.labels("x"), rising);
    EXPECT_TRUE(same(data.codes("x"), array({2, 0, 1})));
  }
  EXPECT_THAT([] { with_x({"1/2/2024", "2/1/2024"}).codes("x"); },
              fails_with("before or after", "2024-12-31"));
}

TEST(FromR, WriteTableIsRead) {
  for (const char* text : {"\"g\" \"y\"\n\"1\" \"a b\" 1.5\n\"2\" \"c\" NA\n",
                           "\"g\" \"y\"\n\"a b\" 1.5\n\"c\" NA\n", "g y\n1 a 1.5\n2 c NA\n"}) {
    EXPECT_TRUE(same(table(text)["y"], array({1.5, NAN}))) << text;
    EXPECT_TRUE(same(table(text)["g"], array({0, 1}))) << text;
  }
}

TEST(FromR, ADumpIsReadByColumns) {
  const ScratchFolder folder;
  const Data data = Data::read(
      folder.write("data.txt",
                   "# sizes\nN <- 2L\n\"y\" <-\nc(1.5, -2e-1,\n NA)\nk <- 3:1; e <- integer(0)\n"
                   "m <- structure(c(1, 2, 3, 4, 5, 6), .Dim = c(2L, 3L))\nf <- c(\"a\")\n"));
  EXPECT_EQ(data.integer("N"), 2);
  EXPECT_TRUE(same(data["y"], array({1.5, -0.2, NAN})));
  EXPECT_TRUE(same(data["k"], array({3, 2, 1})));
  EXPECT_EQ(data["e"].size(), 0);
  EXPECT_TRUE(same(data["m"], array({{1, 3, 5}, {2, 4, 6}})));
  EXPECT_THAT([&] { data["f"]; }, fails_with("must be numbers", "line 8"));
  EXPECT_THAT([] { Data::from_r_dump("y <- c(1, 2"); }, fails_with("line 1", "'y'", "ends"));
  EXPECT_THAT([] { Data::from_r_dump("y <- 1:1e12"); }, fails_with("limit"));
}

TEST(Titles, ALineOfSettingsAboveTheNamesIsSkipped) {
  for (const char* title : {"Exported,2024-03-01\n", "Site:,North\n", "Farm survey,final\n"}) {
    EXPECT_TRUE(same(table(title + std::string("x,y\n1,2\n3,5\n"))["y"], array({2, 5}))) << title;
  }
}

TEST(Gaps, AreCitedByColumnAndLine) {
  const Data data = table("g,x,y\na,1,1\n\nb,,2\n,3,4\n");
  const auto slope = [&] {
    sample("y", Normal(sample("b", Normal()) * data["x"], 1), {.obs = data["y"]});
  };
  EXPECT_THAT([&] { nuts(slope); }, fails_with("'x' in 't.csv' is missing in line 4"));
  const auto groups = [&] { deterministic("d", sample("e", Normal().expand({2}))[data["g"]]); };
  EXPECT_THAT([&] { nuts(groups); }, fails_with("'g' in 't.csv' is missing in line 5"));
}

}  // namespace
}  // namespace tracery::testing::real_tables_test
