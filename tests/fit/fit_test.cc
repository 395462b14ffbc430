#include <gmock/gmock.h>
#include <tracery/fit/fit.h>

#include "helpers/errors.h"

namespace tracery::fit_test {
namespace {

using testing::fails_with;

Array filled(const Shape& shape) { return {std::vector<double>(shape.elements(), 1.0), shape}; }

TEST(Fit, SharesTheDrawsOfAVariableByName) {
  const Array theta = filled({2, 5, 3});
  const Fit fit({{"mu"}, {"theta", {3}}}, {filled({2, 5}), theta}, {{}, {}});
  EXPECT_EQ(fit["theta"].reals().data(), theta.reals().data());
  EXPECT_EQ(fit.draws_per_chain(), 5);
  EXPECT_TRUE(fit.contains("mu"));
  EXPECT_FALSE(fit.contains("tau"));
  EXPECT_THAT([&] { fit["tau"]; }, fails_with("'tau'", "mu, theta"));
}

TEST(Fit, RefusesPartsThatDisagree) {
  const Array draws = filled({1, 5});
  const ChainRecord four_draws{.stats = std::vector<DrawStats>(4)};
  EXPECT_THAT([&] { Fit({{"mu"}}, {draws}, {}); }, fails_with("at least one chain"));
  EXPECT_THAT([&] { Fit({{"mu"}}, {}, {{}}); }, fails_with("1 variables", "draws of 0"));
  EXPECT_THAT([&] { Fit({{"mu", {3}}}, {draws}, {{}}); }, fails_with("'mu'", "[1, 5, 3]"));
  EXPECT_THAT([&] { Fit({{"mu"}, {"mu"}}, {draws, draws}, {{}}); }, fails_with("two", "'mu'"));
  EXPECT_THAT([&] { Fit({{"mu"}}, {draws}, {four_draws}); }, fails_with("statistics of 4"));
}

}  // namespace
}  // namespace tracery::fit_test
