// Stiff equations, jumps, many subjects and many parameters.
#include <tracery/compiler/jit.h>
#include <tracery/core/odeint.h>
#include <tracery/core/transforms.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::odeint_dynamics_test {
namespace {

Array robertson(const Array& k, const Array& times, const OdeOptions& options) {
  const auto rate = [&](Array y, Array) {
    const Array first = k[0] * y[0] - k[2] * y[1] * y[2];
    const Array second = k[1] * square(y[1]);
    return stack({-first, first - second, second});
  };
  return odeint(rate, array({1.0, 0.0, 0.0}), times, options);
}

// The values are those of the test set for initial value problems of Mazzia and Magherini.
TEST(StiffOdeint, SolvesRobertsonsProblemInFewSteps) {
  const auto solved = jit([](Array k) {
    return robertson(k, array({0.0, 40.0, 1e11}), {.rtol = 1e-8, .max_steps = 3000});
  });
  const Array path = solved(array({0.04, 3e7, 1e4}));
  EXPECT_TRUE(close(path[1], array({0.7158270687, 9.185534764e-6, 0.2841637457}), 1e-7, 0));
  EXPECT_TRUE(close(path[2],
                    array({0.2083340149701255e-7, 0.8333360770334713e-13, 0.9999999791665050}),
                    1e-6, 0));
}

// y follows cos(w t) at the rate k, which would take an explicit method a million steps.
TEST(StiffOdeint, HasFirstAndSecondDerivatives) {
  const auto solved = [](Array p) {
    const auto rate = [&](Array y, Array t) {
      return stack({1e6 * p[0] * (cos(p[1] * t) - y[0]), y[0] * y[1]});
    };
    return odeint(rate, ones({2}), array({0.0, 1.0, 3.0}), {.rtol = 1e-8, .max_steps = 2000})[2][1];
  };
  const auto exact = [](Array p) {
    const Array k = 1e6 * p[0];
    const Array w = p[1];
    return exp((k * k * sin(3 * w) / w + k * (1 - cos(3 * w)) + w * w / k) / (k * k + w * w));
  };
  const Array at = array({1.3, 0.8});
  EXPECT_TRUE(close(jit(solved)(at), exact(at), 1e-7));
  EXPECT_TRUE(close(jit(grad(solved))(at), grad(exact)(at), 1e-6, 1e-9));
  EXPECT_TRUE(close(jit(hessian(solved))(at), hessian(exact)(at), 1e-5, 1e-8));
}

TEST(StiffOdeint, FollowsSwitchesAndTurnsExplicitAgain) {
  const auto solved = [](Array until) {
    const auto rate = [&](Array y, Array t) {
      return stack({where(t < until, 1e7 * (2 - y[0]), -y[0]), y[0]});
    };
    return odeint(rate, array({2.5, 0.0}), array({0.0, 3.0}),
                  {.rtol = 1e-8, .max_steps = 1000})[1][1];
  };
  const auto exact = [](Array until) { return 0.5e-7 + 2 * until + 2 * (1 - exp(until - 3)); };
  const auto [value, slope] = jit(value_and_grad(solved))(Array(1.2));
  EXPECT_TRUE(close(value, exact(1.2), 1e-7));
  EXPECT_TRUE(close(slope, grad(exact)(1.2), 1e-6));
}

TEST(Jumps, AddDosesAtTimesThatMayDependOnALag) {
  const Array times = array({0.0, 1.0, 2.0, 2.0, 5.0});
  const Array given = array({3.0, 0.0, 9.0, 2.0});
  const Array amounts = array({1.0, 2.0, 100.0, 4.0});
  const auto solved = [&](Array p) {
    const Jumps doses{given + p[2], [&](Array y, Array k) { return y + p[1] * amounts[k]; }};
    return odeint([&](Array y, Array) { return -p[0] * y; }, 0.0, times, doses, {.rtol = 1e-10});
  };
  const auto exact = [&](Array p) {
    const Array since = expand_dims(times, 1) - given - p[2];
    return sum(where(since > 0, p[1] * amounts * exp(-p[0] * since), 0.0), 1);
  };
  // At the time of a dose, the state is still that before it.
  EXPECT_TRUE(close(solved(array({0.5, 0.9, 0.0})), exact(array({0.5, 0.9, 0.0})), 1e-8));
  const Array at = array({0.5, 0.9, 0.25});
  const auto total = [](const auto& f) { return grad([=](Array p) { return sum(square(f(p))); }); };
  EXPECT_TRUE(close(jit(total(solved))(at), total(exact)(at), 1e-7));
  EXPECT_THAT([&] { solved(array({0.5, 0.9, -0.1})); },
              fails_with("odeint", "before the initial time"));
}

TEST(Jumps, MayPassASwitchAndGoWithInfusions) {
  const auto solved = [](Array dose) {
    const auto rate = [&](Array y, Array t) {
      return infusion(t, array({0.5}), array({4.0}), array({0.01})) - where(y > 1, 1.0, 0.0);
    };
    return odeint(rate, 0.0, array({0.0, 2.0, 3.9, 4.005}),
                  Jumps{array({1.0}), [&](Array y, Array) { return y + dose; }});
  };
  EXPECT_TRUE(close(solved(3.0), array({0.0, 2.0, 1.0, 1.245}), 1e-6));
  EXPECT_THAT([] { infusion(0.0, 1.0, 0.0, 0.0); }, fails_with("infusion", "positive"));
}

TEST(ManySubjects, EachHasItsOwnTimesDosesAndGradient) {
  const Array times = cumsum(seeded(1, {5, 4}, 0.5, 1.5));
  const auto solved = [&](Array p) {
    const auto one = [&](Array rate, Array own) {
      return odeint([&](Array y, Array) { return -rate * p[5] * y; }, 0.0, own,
                    Jumps{own.slice(0, 1), [](Array y, Array) { return y + 2; }}, {.rtol = 1e-10});
    };
    return sum(square(vmap(one)(p.slice(0, 5), times)));
  };
  const auto exact = [&](Array p) {
    const Array since = times - slice(times, {.stop = 1, .axis = 1});
    return sum(
        square(where(since > 0, 2 * exp(-expand_dims(p.slice(0, 5), 1) * p[5] * since), 0.0)));
  };
  const Array at = seeded(2, {6}, 0.2, 1.0);
  EXPECT_TRUE(close(jit(grad(solved))(at), grad(exact)(at), 1e-8));
  EXPECT_TRUE(close(jit(hessian(solved))(at), hessian(exact)(at), 1e-7, 1e-8));
}

TEST(ManyParameters, TheAdjointAgreesWithTheMatrixExponentialAlsoWhereItIsStiff) {
  const Array start = seeded(1, {8});
  const Array times = array({0.0, 0.7, 2.0});
  const auto slopes = jit(grad([&](Array a) {
    return sum(sin(
        odeint([&](Array y, Array) { return matmul(a, y); }, start + a[1], times, {.rtol = 1e-8})));
  }));
  const auto exact = grad(
      [&](Array a) { return sum(sin(matmul(expm(reshape(times, {3, 1, 1}) * a), start + a[1]))); });
  for (const double fastest : {0.0, 20.0, 1e5}) {
    const Array a = seeded(2, {8, 8}) - fastest * diag(one_hot(0, 8));
    EXPECT_TRUE(close(slopes(a), exact(a), 1e-6, 1e-6)) << fastest;
  }
}

// The state alone would allow one huge step.
TEST(ManyParameters, TheAdjointControlsItsErrorAtAnEquilibrium) {
  const Array rates = linspace(-3, 2, 60);
  const auto end = [&](Array start) {
    return sum(
        odeint([&](Array y, Array) { return rates * y; }, start, array({0, 2}), {.rtol = 1e-9})[1]);
  };
  EXPECT_TRUE(close(jit(grad(end))(zeros({60})), exp(2 * rates), 1e-6, 1e-8));
}

}  // namespace
}  // namespace tracery::testing::odeint_dynamics_test
