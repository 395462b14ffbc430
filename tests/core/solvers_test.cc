// Roots and integrals, against closed forms.
#include <tracery/compiler/jit.h>
#include <tracery/core/solvers.h>
#include <tracery/core/transforms.h>

#include <cmath>
#include <numbers>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::solvers_test {
namespace {

using Function = std::function<Array(Array)>;
using std::numbers::pi;

void expect_like(const Function& found, const Function& exact, const Array& at,
                 double tolerance = 1e-9) {
  const auto [value, slope] = jit(value_and_grad(found))(at);
  EXPECT_TRUE(close(value, exact(at), tolerance, 0));
  EXPECT_TRUE(close(found(at), exact(at), tolerance, 0));
  EXPECT_TRUE(close(slope, grad(exact)(at), tolerance, 0));
}

TEST(FindRoot, IsFoundAtAnyScaleWithItsDerivative) {
  const Function cube_root = [](const Array& c) {
    return find_root([&](const Array& x) { return x * x * x - c; }, 1.0);
  };
  for (const double cube : {1e-45, 0.3, 8.0, 1e20})
    expect_like(cube_root, [](const Array& c) { return pow(c, 1.0 / 3); }, cube);
  EXPECT_TRUE(close(grad(grad(grad(cube_root)))(8.0), 10.0 / 27 * std::pow(8.0, -8.0 / 3)));
}

TEST(FindRoot, ShortensAStepThatOvershootsOrLeavesTheDomain) {
  expect_like(
      [](const Array& c) { return find_root([&](const Array& x) { return atan(x - c); }, 30.0); },
      [](const Array& c) { return c; }, 2.0);
  expect_like(
      [](const Array& c) { return find_root([&](const Array& x) { return log(x) - c; }, 50.0); },
      [](const Array& c) { return exp(c); }, -6.0);
  EXPECT_TRUE(
      close(find_root([](const Array& x) { return (x + 0.1) + 0.2 - 0.3 + x * x * x; }, 1.0), 0.0,
            0, 1e-15));
}

TEST(FindRoot, SolvesASystem) {
  // A point with this distance and this ratio of its coordinates.
  const auto found = [](const Array& p) {
    const auto f = [&](const Array& x) {
      return stack({sum(square(x)) - square(p[0]), x[1] - p[1] * x[0]});
    };
    return find_root(f, ones({2}))[1];
  };
  expect_like(
      found, [](const Array& p) { return p[0] * p[1] / sqrt(1 + square(p[1])); },
      array({5.0, 0.75}));
}

TEST(FindRoot, WithoutARootIsAnErrorOrNanAndAddsNothingIfMasked) {
  const auto root = [](const Array& c) {
    return find_root([&](const Array& x) { return x * x - c; }, 1.0);
  };
  EXPECT_THAT([&] { root(-2.0); }, fails_with("find_root: no root", "solvers_test.cc"));
  EXPECT_THAT([] { find_root([](const Array& x) { return sqrt(x); }, -1.0); },
              fails_with("no root"));
  EXPECT_THAT([] { find_root([](const Array& x) { return sum(x); }, ones({2})); },
              fails_with("2 unknowns", "1 numbers"));
  EXPECT_TRUE(isnan(jit(root)(Array(-2.0))).item<bool>());
  const auto masked = [&](const Array& c) { return sum(where(c > 0, vmap(root)(c), 0.0)); };
  EXPECT_TRUE(close(jit(grad(masked))(array({4.0, -2.0})), array({0.25, 0.0})));
}

TEST(Integrate, TakesInfiniteLimitsAndSingularEnds) {
  for (const double shape : {0.2, 1.0, 6.5}) {
    expect_like(
        [](const Array& a) {
          return integrate([&](const Array& x) { return pow(x, a - 1) * exp(-x); }, 0, INFINITY);
        },
        [](const Array& a) { return exp(lgamma(a)); }, shape);
  }
  const auto bell = [](const Array& p) {
    return [=](const Array& x) { return exp(-0.5 * square((x - p[0]) / p[1])); };
  };
  expect_like([&](const Array& p) { return p[0] * integrate(bell(p), -INFINITY, INFINITY); },
              [](const Array& p) { return p[0] * p[1] * std::sqrt(2 * pi); }, array({40.0, 2.0}),
              1e-7);
  expect_like([&](const Array& p) { return integrate(bell(p), -INFINITY, p[2]); },
              [](const Array& p) { return p[1] * std::sqrt(2 * pi) * ndtr((p[2] - p[0]) / p[1]); },
              array({1.0, 2.0, -0.5}));
}

TEST(Integrate, HasDerivativesInItsLimitsInEitherOrder) {
  const Function found = [](const Array& p) {
    return 1 + integrate([](const Array& x) { return cos(x); }, p[0], p[1]);
  };
  for (const Array& limits : {array({0.5, 4.0}), array({4.0, 0.5}), array({2.0, 2.0})})
    expect_like(found, [](const Array& p) { return 1 + sin(p[1]) - sin(p[0]); }, limits);
  const auto moments = [](const Array& to) {
    return integrate([](const Array& x) { return pow(x, arange(3)); }, 0, to);
  };
  EXPECT_TRUE(
      close(vmap(moments)(array({1.0, 3.0})), array({{1.0, 0.5, 1.0 / 3}, {3.0, 4.5, 9.0}})));
}

TEST(Integrate, OneThatDoesNotSettleIsAnErrorOrNan) {
  const auto power = [](const Array& p) {
    return integrate([&](const Array& x) { return pow(x, p); }, 0, 1);
  };
  EXPECT_THAT([&] { power(-1.0); }, fails_with("integrate", "diverge", "solvers_test.cc"));
  EXPECT_TRUE(isnan(jit(power)(Array(-1.5))).item<bool>());
  EXPECT_THAT([] { integrate([](const Array& x) { return log(x); }, -1, 1); },
              fails_with("not finite"));
  EXPECT_THAT([] { integrate([](const Array& x) { return x; }, zeros({2}), 1); },
              fails_with("scalars", "vmap"));
}

}  // namespace
}  // namespace tracery::testing::solvers_test
