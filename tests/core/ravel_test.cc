// Raveling arrays, and registered structs under the transforms.
#include <tracery/core/control_flow.h>
#include <tracery/core/ravel.h>
#include <tracery/core/transforms.h>
#include <tracery/pytree/tree.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::ravel_test {
namespace {

struct Line {
  Array slope, offset;
  std::string label;
  TRACERY_DATACLASS(Line, (slope, offset), (label));
};

TEST(RavelArrays, RestoresShapesAndTypes) {
  const auto raveled = tree::ravel(std::tuple{array({{1.5, 2.0}, {3.0, 4.0}}), zeros({0, 2}), 5});
  EXPECT_TRUE(same(raveled.flat, array({1.5, 2.0, 3.0, 4.0, 5.0})));
  const auto [matrix, empty, count] = raveled.unravel(2 * raveled.flat);
  EXPECT_TRUE(same(matrix, array({{3.0, 4.0}, {6.0, 8.0}})));
  EXPECT_EQ(empty.shape(), (Shape{0, 2}));
  EXPECT_TRUE(same(count, 10));
  EXPECT_THAT([&] { raveled.unravel(zeros({4})); }, fails_with("[5]", "[4]"));
  EXPECT_EQ(tree::ravel(Values()).flat.shape(), Shape{0});
}

TEST(RavelArrays, WorksOnSymbolicArrays) {
  const auto loss = [](const Line& line) {
    const auto [flat, unravel] = tree::ravel(line);
    const Line squared = unravel(flat * flat);
    return sum(squared.slope) + 3 * squared.offset;
  };
  const Line slopes = grad(loss)(Line{array({1.0, 2.0}), 4.0, "fit"});
  EXPECT_TRUE(close(slopes.slope, array({2.0, 4.0})));
  EXPECT_TRUE(close(slopes.offset, 24.0));
  EXPECT_EQ(slopes.label, "fit");
}

TEST(Structs, AreCarriedByScan) {
  const auto step = [](Line line, Array x) {
    line.offset += line.slope * x;
    return std::pair{line, none};
  };
  const Line last = scan(step, Line{2.0, 0.0, "fit"}, array({1.0, 2.0})).first;
  EXPECT_TRUE(same(last.offset, 6.0));
  EXPECT_EQ(last.label, "fit");
}

TEST(Trees, AreDifferentiated) {
  const auto product = [](const tree::Tree<Array>& x) { return x["a"].leaf() * x["b"].leaf(); };
  EXPECT_TRUE(
      close(grad(product)(tree::Tree<double>::dict({{"a", 2.0}, {"b", 3.0}}))["a"].leaf(), 3.0));
}

}  // namespace
}  // namespace tracery::testing::ravel_test
