#include <tracery/core/interop/eigen.h>
#include <tracery/core/interop/xtensor.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::interop_test {
namespace {

TEST(Interop, StandardContainersBecomeVectors) {
  const std::vector<float> numbers{1.5F, 2};
  EXPECT_TRUE(same(array(numbers), array({1.5, 2.0})));
  EXPECT_TRUE(same(array(std::span(numbers).last(1)), array({2.0})));
  EXPECT_TRUE(same(array(std::array{3, 4}), array({3, 4})));
  EXPECT_TRUE(same(array(std::vector<bool>{true, false}), array({true, false})));
}

TEST(Interop, EigenObjectsKeepTheirLayoutAndViewsCopyNothing) {
  const Eigen::Matrix<double, 2, 3> matrix{{1, 2, 3}, {4, 5, 6}};
  const Array copied = from_eigen(matrix);
  EXPECT_TRUE(same(copied, array({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}})));
  EXPECT_TRUE(same(from_eigen(Eigen::Vector2i(7, 8)), array({7, 8})));
  const Array turned = transpose(copied);
  EXPECT_EQ(as_eigen(turned).data(), copied.reals().data());
  EXPECT_TRUE(as_eigen(turned) == matrix.transpose());
  const Array column = turned[2];
  EXPECT_TRUE(as_eigen(column) == matrix.col(2));
  const Array integers = arange(3);
  EXPECT_THAT([&] { as_eigen(integers); }, fails_with("i64"));
}

TEST(Interop, XtensorExpressionsKeepTheirShapeAndViewsCopyNothing) {
  const xt::xarray<double> tensor{{{1, 2}}, {{3, 4}}};
  const Array doubled = from_xtensor(2 * tensor);
  EXPECT_TRUE(same(doubled, array({{{2.0, 4.0}}, {{6.0, 8.0}}})));
  EXPECT_EQ(as_xtensor(doubled).data(), doubled.reals().data());
  EXPECT_EQ(as_xtensor(doubled)(1, 0, 0), 6);
}

}  // namespace
}  // namespace tracery::testing::interop_test
