#include <gtest/gtest.h>
#include <tracery/fit/summary.h>

#include <cmath>
#include <random>

#include "helpers/errors.h"

namespace tracery::summary_test {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using testing::fails_with;

Fit fit_of(const Array& draws) {
  return Fit({{"x", draws.shape().drop_first(2), draws.dtype()}}, {draws},
             std::vector<ChainRecord>(draws.shape()[0]));
}

TEST(Summary, GivesMomentsAndQuantilesOfAllDraws) {
  const Summary summary = summarize(fit_of(array({{1, 2, 10, 4, 5}, {6, 7, 8, 9, 3}})),
                                    {.probabilities = {0, 0.25, 0.5, 1}});
  const ElementSummary& x = summary["x"].elements.at(0);
  EXPECT_DOUBLE_EQ(x.mean, 5.5);
  EXPECT_DOUBLE_EQ(x.sd, std::sqrt(82.5 / 9));
  EXPECT_THAT(x.quantiles, ElementsAre(1, DoubleEq(3.25), DoubleEq(5.5), 10));
}

TEST(Summary, DiagnosesEachElementOnItsOwn) {
  constexpr std::size_t elements = 21;
  std::mt19937_64 bits(2);
  std::vector<double> values(elements * 2 * 31);
  for (double& value : values) value = std::normal_distribution<double>()(bits);
  const Summary summary = summarize(fit_of(Array(values, {2, 31, 3, 7})));
  ASSERT_EQ(summary["x"].elements.size(), elements);
  for (std::size_t element = 0; element < elements; ++element) {
    std::vector<double> column;
    for (std::size_t i = element; i < values.size(); i += elements) column.push_back(values[i]);
    const Diagnostics alone = diagnose(Array(column, {2, 31}));
    const ElementSummary& found = summary["x"].elements[element];
    EXPECT_DOUBLE_EQ(found.rhat, alone.rhat);
    EXPECT_DOUBLE_EQ(found.ess_tail, alone.ess_tail);
    EXPECT_DOUBLE_EQ(found.mcse_sd, alone.mcse_sd);
  }
  EXPECT_EQ(summary["x"].element_name(15), "x[2,1]");
}

TEST(Summary, KeepsTheValueOfAConstantButClaimsNoPrecision) {
  const Summary summary = summarize(fit_of(Array(std::vector(200, 0.1), {2, 100})));
  const ElementSummary& x = summary["x"].elements.at(0);
  EXPECT_EQ(x.mean, 0.1);
  EXPECT_EQ(x.sd, 0);
  EXPECT_THAT(x.quantiles, ElementsAre(0.1, 0.1, 0.1));
  EXPECT_TRUE(std::isnan(x.ess_bulk));
  EXPECT_EQ(summary["x"].element_name(0), "x");
}

TEST(Summary, AllowsEmptyVariables) {
  EXPECT_TRUE(summarize(fit_of(Array(std::vector<double>{}, {2, 5, 0})))["x"].elements.empty());
}

TEST(Summary, NamesBadArguments) {
  const Fit fit = fit_of(array({{1, 2}, {3, 4}}));
  EXPECT_THAT([&] { summarize(fit, {.probabilities = {95}}); }, fails_with("0 to 1", "95"));
  EXPECT_THAT([&] { summarize(fit)["y"]; }, fails_with("'y'"));
  EXPECT_THAT([&] { summarize(fit)["x"].element_name(1); }, fails_with("no element 1"));
}

}  // namespace
}  // namespace tracery::summary_test
