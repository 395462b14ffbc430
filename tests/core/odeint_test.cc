#include <tracery/core/odeint.h>
#include <tracery/core/transforms.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::odeint_test {
namespace {

constexpr OdeOptions tight{.rtol = 1e-10, .atol = 1e-10};

TEST(Odeint, FollowsAnOscillatorWithAPytreeState) {
  using State = std::pair<Array, Array>;
  const Array times = array({0.0, 0.0, 0.5, 4.0, 3.0});
  const auto [position, speed] =
      odeint([](const State& y, Array) { return State{y.second, -4 * y.first}; }, std::pair{1, 0},
             times, tight);
  EXPECT_TRUE(close(position, cos(2 * times), 0, 1e-8));
  EXPECT_TRUE(close(speed, -2 * sin(2 * times), 0, 1e-8));
}

TEST(Odeint, HasDerivativesInTheStartTheTimesAndWhatTheRateCaptures) {
  const auto solved = [](Array p) {
    return odeint([&](Array y, Array t) { return -p[0] * t * y; }, p[1], p.slice(2, 4), tight)[1];
  };
  const auto exact = [](Array p) { return p[1] * exp(-p[0] * (square(p[3]) - square(p[2])) / 2); };
  const Array at = array({0.7, 2.0, 0.5, 1.5});
  EXPECT_TRUE(close(grad(solved)(at), grad(exact)(at), 1e-8));
  EXPECT_TRUE(close(hessian(solved)(at), hessian(exact)(at), 1e-7, 1e-8));
}

// The state alone would allow one huge step.
TEST(Odeint, ControlsTheErrorOfDerivativesAtAnEquilibrium) {
  const auto end = [](Array start) {
    return odeint([](Array y, Array) { return 2 * y; }, start, array({0, 5}), tight)[1];
  };
  EXPECT_TRUE(close(grad(end)(0.0), std::exp(10), 1e-8));
}

TEST(Odeint, RunningOutOfStepsIsNanWhenStagedAndOtherwiseAnError) {
  const auto blow_up = [](Array start) {
    return odeint([](Array y, Array) { return y * y; }, start, array({0.0, 0.5, 2.0}),
                  {.max_steps = 100});
  };
  EXPECT_TRUE(close(vmap(blow_up)(array({1.0, 0.25})),
                    array({{1.0, 2.0, NAN}, {0.25, 2.0 / 7, 0.5}}), 1e-4));
  EXPECT_THAT([&] { blow_up(1.0); }, fails_with("odeint", "times[2]", "100 steps"));
  EXPECT_THAT([] { odeint([](Array, Array t) { return t; }, zeros({2}), array({0, 1})); },
              fails_with("odeint", "shape [2]", "shape []"));
}

}  // namespace
}  // namespace tracery::testing::odeint_test
