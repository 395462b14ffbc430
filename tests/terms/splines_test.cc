#include <tracery/compiler/jit.h>
#include <tracery/core/transforms.h>
#include <tracery/terms/splines.h>

#include <cmath>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::splines_test {
namespace {

Array uneven_knots() { return array({0.0, 1.0, 2.5, 6.0}); }

TEST(BsplineBasis, HasSciPysValues) {
  // From BSpline.design_matrix.
  const Array expected =
      array({{1.0, 0.0, 0.0, 0.0, 0.0, 0.0},
             {0.0, 0.3600000000000001, 0.5733333333333334, 0.06666666666666667, 0.0, 0.0},
             {0.0, 0.013333333333333332, 0.5866666666666667, 0.3733333333333333,
              0.026666666666666665, 0.0},
             {0.0, 0.0, 0.0, 0.0, 0.0, 1.0}});
  const Array x = array({0.0, 1.0, 2.0, 6.0});
  EXPECT_TRUE(close(bspline_basis(x, uneven_knots()), expected));
  EXPECT_TRUE(
      close(jit([](const Array& at) { return bspline_basis(at, uneven_knots()); })(x), expected));
  EXPECT_TRUE(same(bspline_basis(x, uneven_knots(), 0), one_hot(array({0, 1, 1, 2}), 3)));
}

TEST(IsplineBasis, IsTheIntegralOfTheMsplines) {
  for (const int degree : {0, 2, 3}) {
    const auto rising = [&](const Array& x) { return ispline_basis(x, uneven_knots(), degree); };
    const Array x = seeded(1, {20}, 0, 6);
    EXPECT_TRUE(close(jvp(rising, x, ones({20})).second, mspline_basis(x, uneven_knots(), degree)));
    EXPECT_TRUE(close(rising(array({0.0, 6.0})), stack({zeros({3 + degree}), ones({3 + degree})})));
  }
}

TEST(SplineBases, RefusePointsOutsideAndBadKnotsAndPassGapsOn) {
  EXPECT_THAT([] { bspline_basis(array({1.0, 6.5}), uneven_knots()); },
              fails_with("bspline_basis", "6.5", "outside", "splines_test.cc"));
  EXPECT_THAT([] { mspline_basis(1.0, flip(uneven_knots())); },
              fails_with("mspline_basis", "increase"));
  EXPECT_TRUE(all(isnan(bspline_basis(NAN, uneven_knots()))).item<bool>());
  EXPECT_TRUE(
      all(isnan(jit([](const Array& x) { return bspline_basis(x, uneven_knots()); })(Array(7.0))))
          .item<bool>());
}

TEST(PenalizedSplineBasis, IsAUnitDistanceFromALineAndGoesOnStraight) {
  const Array x = linspace(10, 30, 4001);
  const Array basis = penalized_spline_basis(x, 10, 30, 12);
  EXPECT_EQ(basis.shape(), (Shape{4001, 12}));
  EXPECT_TRUE(close(mean(sum(square(basis), 1)), 1.0, 0.01));
  EXPECT_TRUE(
      close(matmul(stack({ones({4001}), (x - 20) / 10}), basis) / 4001, zeros({2, 12}), 0, 0.002));

  // At each knot the curvature is one second difference of the weights, and those are independent.
  const auto curve = [](const Array& at) { return penalized_spline_basis(at, 10, 30, 12); };
  const Array bends = vmap(jacobian(jacobian(curve)))(linspace(10, 30, 12));
  const Array covariance = matmul(bends, transpose(bends));
  EXPECT_TRUE(close(covariance / covariance[0][0], 1.0 * eye(12), 0, 1e-9));
  EXPECT_TRUE(close(curve(35.0), curve(30.0) + 5 * jacobian(curve)(30.0)));
}

}  // namespace
}  // namespace tracery::testing::splines_test
