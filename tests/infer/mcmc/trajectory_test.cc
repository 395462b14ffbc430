#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <numbers>

#include "infer/mcmc/targets.h"
#include "mcmc/trajectory/selection.h"
#include "mcmc/trajectory/tree_builder.h"
#include "mcmc/trajectory/u_turn.h"

namespace tracery::mcmc::trajectory_test {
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
  FixedChain(int dimension, const testing::Density& density, int depth = 10)
      : target(dimension, density),
        builder(target, dimension),
        point(dimension),
        metric(dimension),
        stepping{depth} {
    point.evaluate(target);
  }
  Transition step(double step_size) {
    return builder.transition(point, metric, step_size, stepping, random);
  }

  AnalyticTarget target;
  TreeBuilder builder;
  Point point;
  Metric metric;
  Stepping stepping;
  RandomStream random{1, 0};
};

bool ends_approach(const PhasePoint& earlier, const PhasePoint& later) {
  return std::ranges::any_of(std::array{&earlier, &later}, [&](const PhasePoint* end) {
    double speed = 0;
    for (std::size_t i = 0; i < end->position.size(); ++i) {
      speed += (later.position[i] - earlier.position[i]) * end->momentum[i];
    }
    return speed <= 0;
  });
}

// Its axes are the first columns of a reflection, which are orthonormal.
Metric random_metric(std::size_t dimension, std::size_t rank, RandomStream& random) {
  std::vector<double> variances(dimension);
  for (double& variance : variances) variance = 0.1 + 4 * random.uniform();
  std::vector<double> normal(dimension);
  random.fill_normal(normal);
  const double squares = std::inner_product(normal.begin(), normal.end(), normal.begin(), 0.0);
  std::vector<Axis> axes(rank);
  for (std::size_t k = 0; k < rank; ++k) {
    for (const double element : normal) {
      axes[k].direction.push_back(-2 * element * normal[k] / squares);
    }
    axes[k].direction[k] += 1;
    axes[k].variance = std::exp(4 * random.uniform() - 2);
  }
  return Metric(variances, axes);
}

std::vector<double> velocity_of(const Metric& metric, std::span<const double> momentum) {
  std::vector<double> velocity(momentum.size());
  std::ranges::transform(momentum, metric.variances(), velocity.begin(), std::multiplies());
  for (std::size_t k = 0; k < metric.rank(); ++k) {
    const std::vector<double> column = metric.column(k);
    const double along = std::inner_product(column.begin(), column.end(), momentum.begin(), 0.0);
    for (std::size_t i = 0; i < column.size(); ++i) {
      velocity[i] += metric.excess(k) * along * column[i];
    }
  }
  return velocity;
}

double energy_of(const Metric& metric, const PhasePoint& point) {
  const std::vector<double> velocity = velocity_of(metric, point.momentum.span());
  return std::inner_product(velocity.begin(), velocity.end(), point.momentum.data(), 0.0) / 2 -
         point.log_density;
}

TEST(Metric, MomentaAndStepsAgreeWithPlainArithmetic) {
  RandomStream random(0, 0);
  int turns = 0;
  for (int trial = 0; trial < 90; ++trial) {
    const int dimension = 1 + trial % 9;
    AnalyticTarget target(dimension, standard_normal);
    for (int rank = 0; rank <= dimension; ++rank) {
      const Metric metric = random_metric(dimension, rank, random);
      PhasePoint from = random_point(dimension, random);
      metric.draw_momentum(from, random);
      EXPECT_NEAR(from.energy, energy_of(metric, from), 1e-12);

      for (const double step : {-0.3, 0.5}) {
        PhasePoint to(dimension);
        const bool separates = metric.leapfrog(target, from, step, to);
        std::vector<double> halfway(dimension);
        for (int i = 0; i < dimension; ++i) {
          halfway[i] = from.momentum[i] - step / 2 * from.position[i];
        }
        const std::vector<double> velocity = velocity_of(metric, halfway);
        for (int i = 0; i < dimension; ++i) {
          const double x = from.position[i] + step * velocity[i];
          EXPECT_NEAR(to.position[i], x, 1e-13);
          EXPECT_NEAR(to.momentum[i], halfway[i] - step / 2 * x, 1e-13);
        }
        EXPECT_NEAR(to.energy, energy_of(metric, to), 1e-12);
        EXPECT_NE(separates, step > 0 ? ends_approach(from, to) : ends_approach(to, from));
        turns += separates ? 0 : 1;
        from = to;
      }
    }
  }
  EXPECT_GT(turns, 10);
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

TEST(TreeBuilder, TwoStagesGoFurtherForEachGradient) {
  FixedChain chain(500, standard_normal);
  chain.point = random_point(500, chain.random);
  chain.stepping.two_stage = true;
  for (int i = 0; i < 20; ++i) {
    const DrawStats stats = chain.step(0.65).stats;
    EXPECT_EQ(stats.leapfrog_steps, 6);
    EXPECT_EQ(stats.tree_depth, 3);
    EXPECT_GT(stats.accept_stat, 0.2);
  }
  chain.stepping.max_depth = 2;
  EXPECT_EQ(chain.step(0.65).stats.leapfrog_steps, 2);
}

// The log of an exponential draw. Steps of this size are unstable above about 0.5.
TEST(TreeBuilder, IsExactWithRefinedAndWithTwoStageSteps) {
  for (const bool two_stage : {false, true}) {
    int gradients = 0;
    FixedChain chain(1, [&](std::span<const double> x, std::span<double> gradient) {
      ++gradients;
      gradient[0] = 1 - std::exp(x[0]);
      return x[0] - std::exp(x[0]);
    });
    chain.stepping = {.max_depth = 10, .two_stage = two_stage, .refines = true};
    std::vector<double> draws;
    int counted = 1;
    int divergences = 0;
    for (int i = 0; i < 100'000; ++i) {
      const DrawStats stats = chain.step(two_stage ? 1.0 : 1.5).stats;
      counted += stats.leapfrog_steps;
      divergences += stats.divergent ? 1 : 0;
      draws.push_back(chain.point.position[0]);
    }
    EXPECT_NEAR(counted, gradients, divergences);  // a stage that fails spares the next
    EXPECT_LT(divergences, 100);
    EXPECT_TRUE(has_mean(draws, -std::numbers::egamma, 0.012));
    for (double& draw : draws) draw = std::exp(draw);
    EXPECT_TRUE(has_mean(draws, 1, 0.01));
  }
}

TEST(TreeBuilder, RefinedStepsCrossAJumpInTheDensity) {
  FixedChain chain(1, [](std::span<const double> x, std::span<double> gradient) {
    return standard_normal(x, gradient) - (x[0] > 0 ? 3.5 : 0);
  });
  chain.stepping.refines = true;
  std::vector<double> above;
  for (int i = 0; i < 40'000; ++i) {
    chain.step(0.8);
    above.push_back(chain.point.position[0] > 0 ? 1 : 0);
  }
  EXPECT_TRUE(has_mean(above, 1 / (1 + std::exp(3.5)), 0.002));
}

TEST(TreeBuilder, IsExactUnderAMetricWithAxes) {
  FixedChain chain(5, standard_normal);
  chain.metric = random_metric(5, 3, chain.random);
  std::vector<double> squares;
  std::vector<double> products;
  for (int i = 0; i < 20'000; ++i) {
    chain.step(0.3);
    squares.push_back(chain.point.position[0] * chain.point.position[0]);
    products.push_back(chain.point.position[1] * chain.point.position[2]);
  }
  EXPECT_TRUE(has_mean(squares, 1, 0.03));
  EXPECT_TRUE(has_mean(products, 0, 0.03));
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
  EXPECT_NEAR(step_onto(-999, 0).worst_energy_error, 999, 1e-9);
  EXPECT_EQ(step_onto(-1001, 0).worst_energy_error, infinity);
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
}  // namespace tracery::mcmc::trajectory_test
