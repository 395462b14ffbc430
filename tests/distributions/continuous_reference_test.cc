// The families of one real number against their reference values.
#include <gtest/gtest.h>
#include <tracery/distributions/continuous.h>

#include "distributions/reference_harness.h"

namespace tracery::testing::continuous_reference_test {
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

TEST(DistributionsReference, Laplace) {
  expect_reference_cases("Laplace", [](const Values& p) { return Laplace(p["loc"], p["scale"]); });
}

TEST(DistributionsReference, Logistic) {
  expect_reference_cases("Logistic",
                         [](const Values& p) { return Logistic(p["loc"], p["scale"]); });
}

TEST(DistributionsReference, Gumbel) {
  expect_reference_cases("Gumbel", [](const Values& p) { return Gumbel(p["loc"], p["scale"]); });
}

TEST(DistributionsReference, Exponential) {
  expect_reference_cases("Exponential", [](const Values& p) { return Exponential(p["rate"]); });
}

TEST(DistributionsReference, Gamma) {
  expect_reference_cases("Gamma",
                         [](const Values& p) { return Gamma(p["concentration"], p["rate"]); });
}

TEST(DistributionsReference, InverseGamma) {
  expect_reference_cases(
      "InverseGamma", [](const Values& p) { return InverseGamma(p["concentration"], p["rate"]); });
}

TEST(DistributionsReference, Chi2) {
  expect_reference_cases("Chi2", [](const Values& p) { return Chi2(p["df"]); });
}

TEST(DistributionsReference, Weibull) {
  expect_reference_cases("Weibull",
                         [](const Values& p) { return Weibull(p["scale"], p["concentration"]); });
}

TEST(DistributionsReference, Pareto) {
  expect_reference_cases("Pareto", [](const Values& p) { return Pareto(p["scale"], p["alpha"]); });
}

TEST(DistributionsReference, Beta) {
  expect_reference_cases(
      "Beta", [](const Values& p) { return Beta(p["concentration1"], p["concentration0"]); });
}

TEST(DistributionsReference, BetaProportion) {
  expect_reference_cases("BetaProportion", [](const Values& p) {
    return BetaProportion(p["mean"], p["concentration"]);
  });
}

TEST(DistributionsReference, Kumaraswamy) {
  expect_reference_cases("Kumaraswamy", [](const Values& p) {
    return Kumaraswamy(p["concentration1"], p["concentration0"]);
  });
}

TEST(DistributionsReference, Uniform) {
  expect_reference_cases("Uniform", [](const Values& p) { return Uniform(p["low"], p["high"]); });
}

TEST(DistributionsReference, LogUniform) {
  expect_reference_cases("LogUniform",
                         [](const Values& p) { return LogUniform(p["low"], p["high"]); });
}

TEST(DistributionsReference, VonMises) {
  expect_reference_cases("VonMises",
                         [](const Values& p) { return VonMises(p["loc"], p["concentration"]); });
}

TEST(DistributionsReference, AsymmetricLaplace) {
  expect_reference_cases("AsymmetricLaplace", [](const Values& p) {
    return AsymmetricLaplace(p["loc"], p["scale"], p["asymmetry"]);
  });
}

TEST(DistributionsReference, Gompertz) {
  expect_reference_cases("Gompertz",
                         [](const Values& p) { return Gompertz(p["concentration"], p["rate"]); });
}

}  // namespace
}  // namespace tracery::testing::continuous_reference_test
