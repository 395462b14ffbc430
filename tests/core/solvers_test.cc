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

TEST(FindRoot, LeavesAGuessWhereTheFunctionIsFlatOrSteep) {
  for (const double cube : {8.0, -8.0}) {
    EXPECT_TRUE(close(find_root([&](const Array& x) { return x * x * x - cube; }, 0.0), cube / 4));
  }
  EXPECT_TRUE(close(find_root([](const Array& x) { return sqrt(x) - 2; }, 0.0), 4.0));
  EXPECT_TRUE(close(find_root([](const Array& x) { return log(x - 1) - 1; }, 1 + 1e-13),
                    1 + std::numbers::e));
  EXPECT_THAT([] { find_root([](const Array& x) { return 1 / (x - 1) + 1; }, 1 + 1e-11); },
              fails_with("no root"));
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

TEST(Integrate, FindsAJumpAndItsDerivatives) {
  const Function found = [](const Array& p) {
    return integrate([&](const Array& x) { return where(x * x >= p[0], x * x, 0.0); }, 0, p[1]);
  };
  const Function exact = [](const Array& p) { return (pow(p[1], 3) - pow(p[0], 1.5)) / 3; };
  for (const Array& at : {array({0.25, 1.0}), array({7.0, 900.0})}) expect_like(found, exact, at);
  EXPECT_TRUE(close(jit(hessian(found))(array({0.3, 2.0})), hessian(exact)(array({0.3, 2.0}))));
  const auto window = [](const Array& middle) {
    return integrate([&](const Array& x) { return where(abs(x - middle) < 0.01, 101.0, 1.0); }, 0,
                     10);
  };
  EXPECT_TRUE(close(jit(vmap(window))(array({3.3, 10.0, 20.0})), array({12.0, 11.0, 10.0})));
}

TEST(Integrate, FindsKinksOnAnyRange) {
  const auto tent = [](const Array& p) {
    return [=](const Array& x) { return exp(-abs(x - p[0]) / p[1]); };
  };
  EXPECT_TRUE(
      close(integrate([](const Array& x) { return exp(-abs(x - 3)); }, -INFINITY, INFINITY), 2.0));
  const Array at = array({3.0, 2.0});
  expect_like([&](const Array& p) { return p[0] * integrate(tent(p), -INFINITY, INFINITY); },
              [](const Array& p) { return 2 * p[0] * p[1]; }, at);
  expect_like([&](const Array& p) { return integrate(tent(p), -INFINITY, 5); },
              [](const Array& p) { return p[1] * (2 - exp((p[0] - 5) / p[1])); }, at);
  expect_like(
      [](const Array& heights) {
        const auto f = [&](const Array& x) { return interp(x, array({0.0, 1.0, 3.0}), heights); };
        return integrate(f, -1, 5);
      },
      [](const Array& heights) { return dot(heights, array({1.5, 1.5, 3.0})); },
      array({1.0, 3.0, 0.5}));
}

TEST(Integrate, IsNotMisledByADistantSwitchOrAnUnderflow) {
  expect_like(
      [](const Array& c) {
        const auto f = [&](const Array& x) { return where(abs(x) < c, 1 / (1 + x * x), 0.0); };
        return integrate(f, -INFINITY, INFINITY);
      },
      [](const Array& c) { return 2 * atan(c); }, 5000.0, 1e-6);
  const auto positive_half = [](const Array& x) { return where(exp(x) * x > 0, x * exp(-x), 0.0); };
  EXPECT_TRUE(close(integrate(positive_half, -INFINITY, INFINITY), 1.0));
}

TEST(Integrate, TakesSwitchesThatRepeat) {
  EXPECT_TRUE(close(integrate([](const Array& x) { return abs(sin(x)); }, 0, 30 * pi), 60.0));
  const auto steps = [](const Array& rate) {
    return integrate([&](const Array& x) { return floor(x) * exp(-rate * x); }, 0, INFINITY);
  };
  EXPECT_TRUE(close(jit(steps)(Array(0.5)), 2 / std::expm1(0.5)));
}

TEST(Integrate, IgnoresAnOverflowOnlyWhereTheFunctionHasDiedOff) {
  expect_like(
      [](const Array& rate) {
        const auto f = [&](const Array& x) {
          return x * x * exp(rate * x) / square(1 + exp(rate * x));
        };
        return integrate(f, -INFINITY, INFINITY);
      },
      [](const Array& rate) { return pi * pi / 3 / pow(rate, 3); }, 1.5, 1e-7);
  EXPECT_THAT([] { integrate([](const Array& x) { return exp(x); }, 800, INFINITY); },
              fails_with("not finite"));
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
