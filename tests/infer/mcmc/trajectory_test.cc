#include <gtest/gtest.h>

#include <array>
#include <limits>

#include "infer/src/mcmc/trajectory/selection.h"
#include "infer/src/mcmc/trajectory/tree_builder.h"
#include "infer/src/mcmc/trajectory/u_turn.h"
#include "tests/infer/mcmc/targets.h"

namespace tracery::mcmc {
namespace {

using testing::AnalyticTarget;
using testing::has_mean;
using testing::standard_normal;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

PhasePoint random_point(std::size_t dimension, RandomStream& random) {
  PhasePoint point(dimension);
  random.fill_normal(point.position.span());
  random.fill_normal(point.momentum.span());
  point.log_density = standard_normal(point.position.span(), point.gradient.span());
  return point;
}

// Transitions with a unit metric and no adaptation, from the origin.
struct FixedChain {
  FixedChain(int dimension, const testing::Density& density, int max_depth = 10)
      : target(dimension, density),
        builder(target, dimension, max_depth),
        point(dimension),
        metric(dimension) {
    point.evaluate(target);
  }
  Transition step(double step_size) { return builder.transition(point, metric, step_size, random); }

  AnalyticTarget target;
  TreeBuilder builder;
  Point point;
  Metric metric;
  RandomStream random{1, 0};
};

TEST(Metric, LeapfrogIsThatOfUnitMassInScaledCoordinates) {
  constexpr double step = -0.3;
  RandomStream random(0, 0);
  for (int dimension = 1; dimension <= 9; ++dimension) {
    AnalyticTarget target(dimension, standard_normal);
    Metric metric(dimension);
    for (int i = 0; i < dimension; ++i) metric.set_inverse(i, 0.1 + 4 * random.uniform());
    const PhasePoint from = random_point(dimension, random);
    PhasePoint to(dimension);
    metric.leapfrog(target, from, step, to);

    double energy = 0;
    for (int i = 0; i < dimension; ++i) {
      const double scale = std::sqrt(metric.inverse()[i]);
      const double halfway = scale * (from.momentum[i] - step / 2 * from.position[i]);
      const double x = scale * (from.position[i] / scale + step * halfway);
      const double momentum = halfway - step / 2 * scale * x;
      EXPECT_NEAR(to.position[i], x, 1e-13);
      EXPECT_NEAR(scale * to.momentum[i], momentum, 1e-13);
      energy += (x * x + momentum * momentum) / 2;
    }
    EXPECT_NEAR(to.energy, energy, 1e-12);
  }
}

bool ends_approach(const PhasePoint& earlier, const PhasePoint& later) {
  return std::ranges::any_of(std::array{&earlier, &later}, [&](const PhasePoint* end) {
    double speed = 0;
    for (std::size_t i = 0; i < end->position.size(); ++i) {
      speed += (later.position[i] - earlier.position[i]) * end->momentum[i];
    }
    return speed <= 0;
  });
}

TEST(UTurn, AgreesWithPlainArithmetic) {
  RandomStream random(0, 0);
  int turns = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<PhasePoint> points;
    for (int time = 0; time < 4; ++time) {
      PhasePoint& point = points.emplace_back(random_point(1 + trial % 9, random));
      for (double& x : point.position.span()) x += time;
      for (double& p : point.momentum.span()) p += 0.7;
    }
    const bool expected = ends_approach(points[0], points[3]) ||
                          ends_approach(points[0], points[2]) ||
                          ends_approach(points[1], points[3]);
    EXPECT_EQ(makes_u_turn({points[0], points[1]}, {points[2], points[3]}), expected);
    EXPECT_EQ(makes_u_turn({points[0], points[0]}, {points[1], points[1]}),
              ends_approach(points[0], points[1]));
    turns += expected ? 1 : 0;
  }
  EXPECT_GT(turns, 100);
  EXPECT_LT(turns, 400);
}

// How often the start (0) and each point of the doublings after it is chosen.
void expect_shares(const std::vector<std::vector<double>>& doublings,
                   const std::vector<double>& expected) {
  constexpr int trials = 20'000;
  RandomStream random(0, 0);
  std::vector<double> shares(expected.size());
  for (int trial = 0; trial < trials; ++trial) {
    Selection<int> selection(0);
    int point = 0;
    for (const std::vector<double>& log_weights : doublings) {
      for (const double log_weight : log_weights) selection.add(++point, log_weight, random);
      selection.accept_doubling(random);
    }
    shares.at(selection.chosen()) += 1.0 / trials;
  }
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_NEAR(shares[i], expected[i], 4 * std::sqrt(expected[i] / trials)) << "point " << i;
  }
}

TEST(Selection, FollowsTheWeightsAndFavoursTheNewHalf) {
  // The second doubling weighs 0.75 against 1.5, so it takes half.
  expect_shares({{std::log(0.5)}, {std::log(0.5), std::log(0.25)}}, {0.25, 0.25, 1.0 / 3, 1.0 / 6});
}

TEST(Selection, HandlesWeightsBeyondTheRangeOfExp) {
  expect_shares({{-900}, {-900, -900}}, {1, 0, 0, 0});
  expect_shares({{2000}, {2499.5, 2499.5 + std::log(3)}}, {0, 0, 0.25, 0.75});
}

TEST(TreeBuilder, FindsUTurnsBetweenSubtreesAtAResonantStepSize) {
  FixedChain chain(200, standard_normal);
  chain.point = random_point(200, chain.random);
  for (int i = 0; i < 200; ++i) ASSERT_LE(chain.step(0.205).stats.leapfrog_steps, 31);
}

TEST(TreeBuilder, IsExactEvenWhenTheEnergyErrorIsLarge) {
  FixedChain chain(2, standard_normal);
  std::vector<double> squares;
  for (int i = 0; i < 40'000; ++i) {
    chain.step(i % 2 == 0 ? 1.7 : 0.9);
    squares.push_back(chain.point.position[0] * chain.point.position[0]);
  }
  EXPECT_TRUE(has_mean(squares, 1, 0.02));
}

TEST(TreeBuilder, StopsAtTheDepthLimitAndReusesItsPoints) {
  FixedChain chain(3, standard_normal, 6);
  for (int i = 0; i < 50; ++i) {
    const Transition made = chain.step(1e-5);
    EXPECT_TRUE(made.depth_limited);
    EXPECT_EQ(made.stats.tree_depth, 6);
    EXPECT_EQ(made.stats.leapfrog_steps, 63);
    EXPECT_NEAR(made.stats.accept_stat, 1, 1e-9);
    EXPECT_EQ(made.stats.lp, chain.point.log_density);
    EXPECT_EQ(chain.point.gradient[2], -chain.point.position[2]);
  }
  EXPECT_LE(chain.builder.pooled_points(), 2 * 6 + 4);
}

// One step off a flat origin, to where the density and gradient are as given.
Transition step_onto(double log_density, double slope) {
  FixedChain chain(
      1,
      [=](std::span<const double> x, std::span<double> gradient) {
        gradient[0] = x[0] == 0 ? 0 : slope;
        return x[0] == 0 ? 0 : log_density;
      },
      1);
  return chain.step(1);
}

TEST(TreeBuilder, DivergesAboveAnEnergyErrorOf1000) {
  EXPECT_FALSE(step_onto(-999, 0).stats.divergent);
  EXPECT_TRUE(step_onto(-1001, 0).stats.divergent);
  EXPECT_EQ(step_onto(5000, 0).stats.lp, 5000);
}

TEST(TreeBuilder, RejectsWhatIsNotFinite) {
  for (const double bad : {infinity, -infinity, not_a_number}) {
    for (const Transition& made : {step_onto(bad, 0), step_onto(1, bad)}) {
      EXPECT_TRUE(made.stats.divergent);
      EXPECT_FALSE(made.depth_limited);
      EXPECT_EQ(made.stats.lp, 0);
      EXPECT_EQ(made.stats.accept_stat, 0);
    }
  }
}

}  // namespace
}  // namespace tracery::mcmc
