// The families of one real number against their reference values.
#include <gtest/gtest.h>
#include <tracery/distributions/continuous.h>

#include "tests/distributions/reference_harness.h"

namespace tracery::testing {
namespace {

TEST(DistributionsReference, Normal) {
  expect_reference_cases("Normal", [](const Values& p) { return Normal(p["loc"], p["scale"]); });
}

TEST(DistributionsReference, HalfNormal) {
  expect_reference_cases("HalfNormal", [](const Values& p) { return HalfNormal(p["scale"]); });
}

TEST(DistributionsReference, LogNormal) {
  expect_reference_cases("LogNormal",
                         [](const Values& p) { return LogNormal(p["loc"], p["scale"]); });
}

TEST(DistributionsReference, Cauchy) {
  expect_reference_cases("Cauchy", [](const Values& p) { return Cauchy(p["loc"], p["scale"]); });
}

TEST(DistributionsReference, HalfCauchy) {
  expect_reference_cases("HalfCauchy", [](const Values& p) { return HalfCauchy(p["scale"]); });
}

TEST(DistributionsReference, StudentT) {
  expect_reference_cases("StudentT",
                         [](const Values& p) { return StudentT(p["df"], p["loc"], p["scale"]); });
}

}  // namespace
}  // namespace tracery::testing
