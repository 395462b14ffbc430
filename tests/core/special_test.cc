// Special functions against mpmath at 50 digits, also where the plain formulas fail.
#include <tracery/core/transforms.h>

#include "helpers/op_edges.h"

namespace tracery::testing::special_test {
namespace {

::testing::AssertionResult precise(const Array& actual, double expected) {
  return close(actual, expected, 1e-12, 0);
}

TEST(Special, ErrorFunctions) {
  EXPECT_TRUE(precise(erfcx(0.5), 0.6156903441929259));
  EXPECT_TRUE(precise(erfcx(20.1), 0.028034523526966875));
  EXPECT_TRUE(precise(erfcx(26), 0.021683584850562907));
  EXPECT_TRUE(precise(log_ndtr(-40), -804.6084420137538));
  EXPECT_TRUE(precise(log_ndtr(9), -1.1285884059538405e-19));
  EXPECT_TRUE(precise(ndtr(-30), 4.906713927148187e-198));
  EXPECT_TRUE(precise(grad([](Array x) { return log_ndtr(x); })(-40.0), 40.02496884720726));
}

TEST(Special, GammaFunctions) {
  EXPECT_TRUE(precise(digamma(0.3), -3.502524222200133));
  EXPECT_TRUE(precise(polygamma(2, 1.5), -0.82879664423432));
  EXPECT_TRUE(precise(log_rising_factorial(1e15, 7), 241.77143476437482));
  EXPECT_TRUE(precise(log_rising_factorial(31, 0.5), 1.71296151895261));
  EXPECT_TRUE(precise(betaln(1e10, 0.5), -10.940560522033028));
  EXPECT_TRUE(precise(grad([](Array x) { return log_rising_factorial(x, 7); })(1e15),
                      6.999999999999979e-15));
}

TEST(Special, IncompleteFunctions) {
  EXPECT_TRUE(precise(gammainc(2.5, 1.2), 0.20852587940567532));
  EXPECT_TRUE(precise(log_gammainc(200, 0.5), -1002.358932673867));
  EXPECT_TRUE(precise(log_gammaincc(3.5, 900), -884.1922081477956));
  EXPECT_TRUE(precise(log_gammainc(3.5, 60), -7.66124646335302e-23));
  EXPECT_TRUE(precise(betainc(2.5, 4, 0.3), 0.3521975859067672));
  EXPECT_TRUE(precise(log_betainc(300, 2.5, 0.01), -1373.2888539675055));
  EXPECT_TRUE(precise(log_betaincc(2.5, 900, 0.75), -1238.1749021628389));
  EXPECT_TRUE(precise(grad([](Array a) { return gammainc(a, 9); })(3.0), -0.008695466419742526));
  EXPECT_TRUE(precise(grad([](Array a) { return gammainc(a, 95); })(100.0), -0.035991134792831114));
  EXPECT_TRUE(precise(grad([](Array b) { return betainc(2, b, 0.2); })(3.0), 0.08039919723660063));
  EXPECT_TRUE(
      precise(grad([](Array a) { return betainc(a, 3, 0.8); })(2.0), -0.025074046718463236));
}

TEST(Special, BesselFunctions) {
  EXPECT_TRUE(precise(i0(1.5), 1.646723189772891));
  EXPECT_TRUE(precise(i1(-1.5), -0.9816664285779075));
  EXPECT_TRUE(precise(i0e(39), 0.06408967575058333));
  EXPECT_TRUE(precise(i1e(800), 0.014098125406526997));
  EXPECT_TRUE(precise(iv(2.5, 7), 104.61336757234871));
  EXPECT_TRUE(precise(log_ive(300, 2), -1416.9025277042053));
  EXPECT_TRUE(precise(log_ive(30, 500), -4.926622953896557));
}

TEST(Special, InversesInvertFarIntoTheTails) {
  const Array x = array({-1e4, -40.0, -3.0, 0.3, 7.0, 30.0});
  EXPECT_TRUE(close(ndtri_exp(log_ndtr(x)), x, 1e-13, 0));
  const Array p = array({1e-200, 0.025, 0.9});
  EXPECT_TRUE(close(ndtr(ndtri(p)), p, 1e-12, 0));
  EXPECT_TRUE(close(gammainc(3.5, gammaincinv(3.5, p)), p, 1e-12, 0));
  EXPECT_TRUE(close(gammaincc(3.5, gammainccinv(3.5, p)), p, 1e-12, 0));
  EXPECT_TRUE(close(betainc(2.5, 4, betaincinv(2.5, 4, p)), p, 1e-12, 0));
}

TEST(Special, EndsOfDomainsGiveLimitsAndTheOutsideGivesNan) {
  const Array ends = array({0.0, INFINITY, -1.0, NAN});
  EXPECT_TRUE(same(gammainc(2, ends), array({0.0, 1.0, NAN, NAN})));
  EXPECT_TRUE(same(log_gammaincc(2, ends), array({0.0, -INFINITY, NAN, NAN})));
  EXPECT_TRUE(same(betainc(2, 3, array({0.0, 1.0, 1.5})), array({0.0, 1.0, NAN})));
  EXPECT_TRUE(same(betainc(-1, 3, 0.5), NAN));
  EXPECT_TRUE(same(log_ndtr(array({-INFINITY, INFINITY, NAN})), array({-INFINITY, 0.0, NAN})));
  EXPECT_TRUE(same(ndtri(array({0.0, 1.0, 2.0})), array({-INFINITY, INFINITY, NAN})));
  EXPECT_TRUE(same(i0e(ends.slice(0, 2)), array({1.0, 0.0})));
  EXPECT_TRUE(same(log_ive(array({1.0, NAN, INFINITY}), array({NAN, 1.0, 1.0})), full({3}, NAN)));
  EXPECT_TRUE(same(grad([](Array x) { return i1(x) + i0(x); })(0.0), 0.5));
}

TEST(Edges, HaveTheirValuesAndSlopesInBothModes) {
  for (const OpEdges& op : op_edges()) {
    op.expect_matched_by(op.in_reverse(op.arguments()));
    SCOPED_TRACE("forwards");
    op.expect_matched_by(op.forwards(op.arguments()));
  }
}

TEST(Edges, PowersOfTheBaseHaveWholeLogarithms) {
  const Array exponents = 1.0 * arange(-300, 300);
  EXPECT_TRUE(same(log10(pow(10, exponents)), exponents));
  EXPECT_TRUE(same(log2(pow(2, exponents)), exponents));
}

}  // namespace
}  // namespace tracery::testing::special_test
