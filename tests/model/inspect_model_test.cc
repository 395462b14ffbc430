// The sites and call stacks of a model's equations. This file has debug information.
#include <gmock/gmock.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/model/inspect_model.h>

#include "helpers/inspections.h"

namespace tracery::inspect_model_test {
namespace {

using testing::Stacks;

constexpr int base = __LINE__;
Array spread() { return sample("sigma", HalfCauchy(2)); }
Array scoped_spread() {
  const Scope scope("a");
  return spread();
}
void model() {
  const Array first = scoped_spread();
  const Array second = spread();
  const auto step = [&](const Array& level, const Array& y) {
    sample("y", Normal(level, second), {.obs = y});
    return std::pair{tanh(level * first), none};
  };
  scan(step, first, array({0.5, 1.5, 2.5}));
}

std::map<std::string, Stacks> stacks_by_site(const Inspection& inspection) {
  const detail::Listing& listing = detail::listing_of(inspection);
  std::map<std::string, Stacks> found;
  for (const detail::ListingLine& line : listing.lines) {
    if (line.is_equation)
      found[line.site].insert(testing::lines_of(listing, line, "inspect_model_test.cc", base));
  }
  return found;
}

TEST(InspectModel, ADensityHasTheStackOfItsSite) {
  for (const bool gradient : {false, true}) {
    auto stacks = stacks_by_site(inspect_model(model, {.gradient = gradient}));
    EXPECT_EQ(stacks["a/sigma"], (Stacks{{1, 4, 7}}));
    EXPECT_EQ(stacks["sigma"], (Stacks{{1, 8}}));
    EXPECT_EQ(stacks["y"], (Stacks{{10, 13}}));
    EXPECT_THAT(stacks[""], ::testing::IsSupersetOf(Stacks{{11, 13}, {13}}));
  }
}

TEST(InspectModel, CountsBySite) {
  const auto two_sites = [] { factor("tilt", sin(sample("x", Flat()))); };
  const Inspection density = inspect_model(two_sites);
  EXPECT_EQ(testing::counts_of(density, GroupBy::site), (testing::Counts{{"", 1}}));
  EXPECT_THAT(density.program(), ::testing::StartsWith("argument v0: f64[] = unconstrained 'x'\n"));
  EXPECT_EQ(testing::counts_of(inspect_model(two_sites, {.gradient = true}), GroupBy::primitive),
            (testing::Counts{{"sin", 1}, {"cos", 1}}));
}

}  // namespace
}  // namespace tracery::inspect_model_test
