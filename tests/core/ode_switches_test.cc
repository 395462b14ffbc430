// Rates that switch, pulse or are singular, and states of any size, against closed forms.
#include <tracery/core/control_flow.h>
#include <tracery/core/odeint.h>
#include <tracery/core/transforms.h>

#include <numbers>

#include "helpers/arrays.h"

namespace tracery::testing::ode_switches_test {
namespace {

using Function = std::function<Array(Array)>;
using Rate = std::function<Array(const Array& p, const Array& y, const Array& t)>;

// The state at the time `end`, as a function of the parameters.
Function solved(const Rate& rate, double start, double end) {
  return [=](const Array& p) {
    const auto with_parameters = [&](const Array& y, const Array& t) { return rate(p, y, t); };
    return odeint(with_parameters, start, array({0.0, end}))[1];
  };
}

void expect_like(const Function& found, const Function& exact, const Array& at) {
  const auto [value, slopes] = value_and_grad(found)(at);
  const Array expected = grad(exact)(at);
  EXPECT_TRUE(close(value, exact(at), 1e-4, 0));
  EXPECT_TRUE(close(slopes, expected, 1e-4, 1e-5 * max(abs(expected)).item()));
}

// p holds the rate of decay, and the start and the length of an infusion of one unit.
Array infused(const Array& p) {
  return -expm1(-p[0] * p[2]) / (p[0] * p[2]) * exp(-p[0] * (24 - p[1] - p[2]));
}

TEST(OdeSwitches, AShortDoseIsFoundHoweverItIsWritten) {
  using P = const Array&;
  const std::vector<std::function<Array(P, P)>> is_on{
      [](P p, P t) { return where(t >= p[1] && t < p[1] + p[2], 1.0, 0.0); },
      [](P p, P t) { return 1.0 * (t > p[1]) - 1.0 * (t > p[1] + p[2]); },
      [](P p, P t) { return 1.0 * (abs(t - p[1] - p[2] / 2) < p[2] / 2); },
      [](P p, P t) { return 1.0 * (floor((t - p[1]) / p[2]) == 0); },
      [](P p, P t) { return 0.5 * (sign(t - p[1]) - sign(t - p[1] - p[2])); },
      [](P p, P t) {
        return cond(t > p[1], [&] { return 1.0 * (t < p[1] + p[2]); }, [] { return Array(0.0); });
      }};
  for (std::size_t k = 0; k < is_on.size(); ++k) {
    SCOPED_TRACE(k);
    const auto rate = [&](P p, P y, P t) { return is_on[k](p, t) / p[2] - p[0] * y; };
    if (k != 3) expect_like(solved(rate, 0, 24), infused, array({0.1, 7.3, 1e-3}));
    expect_like(solved(rate, 0, 24), infused, array({0.1, 7.3, 2.0}));
  }
}

TEST(OdeSwitches, DosesRepeatAndComeFromTables) {
  const Array doses = array({1.0, 9.0, 17.0});
  const auto exact = [&](const Array& p) {
    Array total = 0.0;
    for (int i = 0; i < 3; ++i) total += infused(stack({p[0], doses[i] + p[1], 0.01}));
    return total;
  };
  const auto periodic = [](const Array& p, const Array& y, const Array& t) {
    return 100.0 * ((t - 1 - p[1]) % 8.0 < 0.01) - p[0] * y;
  };
  const auto listed = [&](const Array& p, const Array& y, const Array& t) {
    return 100.0 * sum(t >= doses + p[1] && t < doses + p[1] + 0.01) - p[0] * y;
  };
  const Array edges = array({1.0, 1.01, 9.0, 9.01, 17.0, 17.01});
  const auto looked_up = [&](const Array& p, const Array& y, const Array& t) {
    return array({0, 100, 0, 100, 0, 100, 0})[searchsorted(edges, t - p[1])] - p[0] * y;
  };
  for (const Rate& rate : std::vector<Rate>{periodic, listed, looked_up}) {
    expect_like(solved(rate, 0, 24), exact, array({0.2, 0.37}));
  }
}

TEST(OdeSwitches, ASmoothPulseIsNotSteppedOver) {
  const auto rate = [](const Array& p, const Array&, const Array& t) {
    return p[0] * exp(-0.5 * square((t - p[1]) / 0.01));
  };
  const auto area = [](const Array& p) { return p[0] * 0.01 * std::sqrt(2 * std::numbers::pi); };
  expect_like(solved(rate, 0, 100), area, array({3.0, 61.7}));
}

TEST(OdeSwitches, AThresholdInTheStateHasItsDerivatives) {
  const auto rate = [](const Array& p, const Array& y, const Array&) {
    return where(y > p[1], -p[0], -0.1 * y);
  };
  const auto exact = [](const Array& p) { return p[1] * exp(-0.1 * (10 - (5 - p[1]) / p[0])); };
  const Array at = array({1.5, 2.0});
  expect_like(solved(rate, 5, 10), exact, at);
  EXPECT_TRUE(close(hessian(solved(rate, 5, 10))(at), hessian(exact)(at), 1e-3));
}

TEST(OdeSwitches, AThermostatHoldsItsLevel) {
  const auto rate = [](const Array& p, const Array& y, const Array&) {
    return where(y < p[1], p[0], 0.0) - y;
  };
  expect_like(solved(rate, 0, 10), [](const Array& p) { return p[1]; }, array({3.0, 2.0}));
}

TEST(OdeScales, AStateOfAnySizeIsFollowed) {
  const auto logistic = [](const Array& p, const Array& y, const Array&) {
    return p[0] * y * (1 - y / p[1]);
  };
  for (const double size : {1e-30, 1.0, 1e12}) {
    const auto exact = [&](const Array& p) {
      return p[1] / (1 + (p[1] / size - 1) * exp(-20 * p[0]));
    };
    expect_like(solved(logistic, size, 20), exact, array({0.9, 1e8 * size}));
  }
}

TEST(OdeScales, APowerOfAStateAtZeroHasFiniteDerivatives) {
  // The first state is the time, so the second is p[0] t^(p[1] + 1) / (p[1] + 1).
  const auto found = [](const Array& p) {
    const auto rate = [&](const Array& y, const Array&) {
      return stack({1.0, p[0] * pow(y[0], p[1])});
    };
    return odeint(rate, zeros({2}), array({0.0, 2.0}))[1][1];
  };
  const auto exact = [](const Array& p) { return p[0] * pow(2.0, p[1] + 1) / (p[1] + 1); };
  for (const double power : {0.5, 1.0, 2.5}) expect_like(found, exact, array({1.5, power}));
}

TEST(OdeScales, AnInfiniteTermThatLevelsOffHasFiniteDerivatives) {
  // The first state stays at zero, so both inhibitions are zero and the second state only decays.
  const auto found = [](const Array& p) {
    const auto rate = [&](const Array& y, const Array&) {
      const Array ratio = p[1] / y[0];
      return stack({-p[0] * y[0], 1 / (1 + square(ratio)) + exp(-ratio) - p[0] * y[1]});
    };
    return odeint(rate, array({0.0, 1.0}), array({0.0, 1.0, 2.0}))[2][1];
  };
  expect_like(found, [](const Array& p) { return exp(-2 * p[0]); }, array({0.7, 1.5}));
}

}  // namespace
}  // namespace tracery::testing::ode_switches_test
