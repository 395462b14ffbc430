#include <tracery/data/data.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::days_test {
namespace {

Array days_of(const std::string& first, const std::string& second) {
  return Data::from_csv("when;y\n" + first + ";1\nNA;2\n" + second + ";3\n").days("when");
}

TEST(Days, AreTheSameInEverySpelling) {
  const Array expected = array({19783.0, std::nan(""), 19753.0});
  for (const auto& [march, january] : {std::pair{"2024-03-01", "2024-01-31"},
                                       {"3/1/2024", "1/31/2024"},
                                       {"01/03/2024", "31/01/2024"},
                                       {"1.3.2024", "31.1.2024"},
                                       {"1 March 2024", "Jan 31, 2024"},
                                       {"March 2024", "2024-01-31"}})
    EXPECT_TRUE(same(days_of(march, january), expected)) << march;
  EXPECT_TRUE(close(days_of("2024-03-01 06:00", "2024-01-31T18:00:00+06:00"),
                    expected + array({0.25, 0.0, 0.5})));
  EXPECT_TRUE(same(days_of("Q2 1970", "1970-Q1"), array({90.0, std::nan(""), 0.0})));
}

TEST(Days, RefuseWhatCouldBeAnotherDay) {
  EXPECT_THAT([] { days_of("01/02/2024", "01/03/2024"); },
              fails_with("'when'", "01/02/2024", "line 2", "either of two"));
  EXPECT_THAT([] { days_of("2024-02-01", "2024-02-30"); },
              fails_with("2024-02-30", "line 4", "no date"));
  EXPECT_THAT([] { days_of("45000", "45001"); }, fails_with("holds numbers"));
}

}  // namespace
}  // namespace tracery::testing::days_test
