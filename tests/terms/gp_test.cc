#include <tracery/core/custom.h>
#include <tracery/terms/gp.h>

#include <cmath>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::gp_test {
namespace {

using namespace kernels;

TEST(GpKernels, HaveTheirTextbookValues) {
  // The points are 5 apart, which is 2.5 lengths.
  const Array x = array({{1.0, 2.0}, {4.0, 6.0}});
  const auto between = [&](const GpKernel& kernel) { return kernel(x)[0][1]; };
  const double r3 = 2.5 * std::sqrt(3);
  const double r5 = 2.5 * std::sqrt(5);
  EXPECT_TRUE(close(between(squared_exponential(3, 2)), 9 * std::exp(-3.125)));
  EXPECT_TRUE(close(between(matern12(3, 2)), 9 * std::exp(-2.5)));
  EXPECT_TRUE(close(between(matern32(3, 2)), 9 * (1 + r3) * std::exp(-r3)));
  EXPECT_TRUE(close(between(matern52(3, 2)), 9 * (1 + r5 + r5 * r5 / 3) * std::exp(-r5)));
  EXPECT_TRUE(close(between(rational_quadratic(3, 2, 0.5)), 9 / std::sqrt(7.25)));
  EXPECT_TRUE(close(between(periodic(3, 2, array({6.0, 4.0}))), 9 * std::exp(-0.5)));
  EXPECT_TRUE(close(between(matern12(1, array({3.0, 4.0}))), std::exp(-std::sqrt(2))));
  EXPECT_TRUE(close(between(linear(2).on({1}) * matern12(1, 3).on({0}) + constant(5)),
                    48 * std::exp(-1) + 25));
  EXPECT_TRUE(close((linear(1) + matern32(3, 2)).variances(x), array({14.0, 61.0})));
}

TEST(GpKernels, HaveGradientsInTheirPointsAndAtZeroDistance) {
  const auto matrix = [](const Array& p) {
    const Array lengths = p.slice(1, 3);
    return (matern32(p[0], lengths) +
            matern52(1, p[1]) * periodic(1, p[2], p[0]))(reshape(p.slice(3, 9), {3, 2}));
  };
  const GradientCheck check = check_gradient(matrix, seeded(1, {9}, 0.5, 2));
  EXPECT_TRUE(check.passed) << check;
}

TEST(GpKernels, NameWhatDoesNotFit) {
  EXPECT_THAT([] { matern32(1, ones({3}))(ones({4, 2})); },
              fails_with("matern32", "length", "2 dimensions", "gp_test.cc"));
  EXPECT_THAT([] { squared_exponential(1, -2); }, fails_with("length", "positive"));
  EXPECT_THAT([] { HilbertBasis(0, 1, 5).scales(periodic(1, 1, 1)); },
              fails_with("periodic", "no spectral density"));
  EXPECT_THAT([] { HilbertBasis(0, 1, 5)(array({0.5, 1.25})); },
              fails_with("1.25", "outside the range"));
}

TEST(GpConditional, IsTheJointDensityOverTheMarginal) {
  const GpKernel kernel = matern52(1.5, 0.8);
  const Array x = seeded(1, {9}, 0, 4);
  const Array values = seeded(2, {9});
  const Array old_x = x.slice(0, 6);
  const Array y = values.slice(0, 6);
  const Array joint = gp_marginal(kernel, x, where(arange(9) < 6, 0.3, 0.0)).log_prob(values);
  EXPECT_TRUE(
      close(gp_conditional(kernel, old_x, y, 0.3, x.slice(6, 9)).log_prob(values.slice(6, 9)),
            joint - gp_marginal(kernel, old_x, 0.3).log_prob(y), 1e-8));
}

TEST(GpConditional, CanBeDrawnOnAFineGridThroughExactData) {
  const Array x = array({0.0, 1.0, 2.0});
  const Array draw = gp_conditional(squared_exponential(2, 1), x, sin(x), 0, linspace(0, 2, 201))
                         .sample(rng::key(1));
  EXPECT_TRUE(close(slice(draw, {.step = 100}), sin(x), 0, 1e-3));
}

TEST(HilbertBasis, ReproducesItsKernel) {
  const auto expect_reproduced = [](const HilbertBasis& basis, const GpKernel& kernel,
                                    const Array& x, double error) {
    const Array features = basis(x) * basis.scales(kernel);
    EXPECT_TRUE(close(matmul(features, transpose(features)), kernel(x), 0, error));
  };
  const HilbertBasis line(10, 14, 400, {.margin = 4});
  const Array x = linspace(10, 14, 9);
  expect_reproduced(line, squared_exponential(1.5, 0.7), x, 1e-10);
  expect_reproduced(line, matern52(1, 1) + squared_exponential(0.5, 0.2), x, 1e-6);
  expect_reproduced(line, matern32(1, 1), x, 1e-4);
  expect_reproduced(line, matern12(1, 1), x, 1e-2);
  const HilbertBasis plane(array({-1.0, -2.0}), array({1.0, 2.0}), 50, {.margin = 3});
  expect_reproduced(plane, squared_exponential(1, array({0.4, 1.0})), seeded(1, {6, 2}), 1e-10);
  expect_reproduced(plane, matern52(1, array({0.5, 1.0})), seeded(1, {6, 2}), 1e-3);
}

}  // namespace
}  // namespace tracery::testing::gp_test
