// No family of the reference file goes untested.
#include <gtest/gtest.h>

#include <set>

#include "helpers/reference.h"

namespace tracery::testing::reference_coverage_test {
namespace {

TEST(DistributionsReference, EveryFamilyHasATest) {
  const nlohmann::json reference = read_reference("distributions.json");
  std::set<std::string> untested;
  for (const auto& test : reference["cases"]) {
    untested.insert(test["distribution"].get<std::string>());
  }
  ASSERT_FALSE(untested.empty());
  const ::testing::UnitTest& program = *::testing::UnitTest::GetInstance();
  for (int i = 0; i < program.total_test_suite_count(); ++i) {
    const ::testing::TestSuite& suite = *program.GetTestSuite(i);
    if (!std::string(suite.name()).ends_with("Reference")) continue;
    for (int k = 0; k < suite.total_test_count(); ++k) untested.erase(suite.GetTestInfo(k)->name());
  }
  EXPECT_EQ(untested, std::set<std::string>{});
}

}  // namespace
}  // namespace tracery::testing::reference_coverage_test
