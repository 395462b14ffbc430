#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::control_flow_test {
namespace {

std::pair<Array, Array> halve_and_add(const Array& carry, const Array& input) {
  const Array next = carry / 2 + input;
  return {next, next};
}

TEST(Scan, StoresOutputsByInputPosition) {
  const auto [last, outputs] = scan(halve_and_add, 0.0, array({1, 2, 4}), {.reverse = true});
  EXPECT_TRUE(same(outputs, array({3.0, 4.0, 4.0})));
  EXPECT_TRUE(same(last, 3.0));
}

TEST(Scan, RunsOnALengthAloneAndOnNoSteps) {
  const auto doubling = [](Array x, None) { return std::pair{2 * x, x}; };
  EXPECT_TRUE(same(scan(doubling, 1, none, {.length = 4}).second, array({1, 2, 4, 8})));
  const auto [last, outputs] = scan(doubling, array({1.0, 2.0}), none, {.length = 0});
  EXPECT_TRUE(same(last, array({1.0, 2.0})));
  EXPECT_EQ(outputs.shape(), (Shape{0, 2}));
  EXPECT_TRUE(
      close(grad([&](Array x) { return scan(doubling, x, none, {.length = 0}).first; })(3.0), 1.0));
}

TEST(Scan, WidensACarryThatStartsAsAnInteger) {
  EXPECT_TRUE(same(scan(halve_and_add, 0, array({1, 2})).first, 2.5));
}

TEST(Scan, NamesWhatDoesNotFit) {
  const auto growing = [](Values state, Array input) {
    return std::pair{Values{{"level", state["level"] + input}}, none};
  };
  EXPECT_THAT(
      [&] { scan(growing, Values{{"level", 0.0}}, zeros({4, 3})); },
      fails_with("carry['level'] changes shape", "f64[]", "f64[3]", "control_flow_test.cc"));
  EXPECT_THAT([&] { scan(growing, Values{{"level", 0.0}, {"b", 0.0}}, zeros({4})); },
              fails_with("changes its structure", "'b'"));
  EXPECT_THAT([] { scan(halve_and_add, 0.0, zeros({4}), {.length = 3}); },
              fails_with("4 rows", "3"));
  EXPECT_THAT([] { scan(halve_and_add, 0.0, Array(1.0)); }, fails_with("scalar"));
  EXPECT_THAT([] { scan([](Array x, None) { return std::pair{x, none}; }, 0.0, none); },
              fails_with("give the length"));
}

TEST(WhileLoop, RunsUntilItsConditionFailsAndHasNoReverseMode) {
  const auto doubled = [](Array x) {
    return while_loop([](Array y) { return y < 10; }, [](Array y) { return 2 * y; }, x);
  };
  EXPECT_TRUE(same(doubled(1.5), 12.0));
  EXPECT_TRUE(same(doubled(11.0), 11.0));
  EXPECT_TRUE(same(vmap(doubled)(array({1.5, 11.0, 6.0})), array({12.0, 11.0, 12.0})));
  EXPECT_TRUE(same(jvp(doubled, 1.5, 1.0).second, 8.0));
  EXPECT_THAT([&] { grad(doubled)(1.5); }, fails_with("while_loop", "reverse mode"));
}

TEST(ForiLoop, TakesConcreteAndSymbolicBounds) {
  const auto product = [](Array upper, Array x) {
    return fori_loop(2, upper, [&](Array i, Array total) { return total * i * x; }, 1.0);
  };
  EXPECT_TRUE(same(product(5, 1.0), 24.0));
  EXPECT_TRUE(same(product(0, 1.0), 1.0));
  EXPECT_TRUE(close(grad([&](Array x) { return product(5, x); })(1.0), 72.0));
  EXPECT_TRUE(same(vmap(product)(array({0, 4, 5}), ones({3})), array({1.0, 6.0, 24.0})));
}

TEST(Cond, TheBranchNotTakenMayHoldBadIndicesEndlessLoopsAndNan) {
  const Array table = array({10.0, 20.0});
  const auto lookup = [&](Array i) {
    return cond(i < 2, [&](Array j) { return table[j]; }, [](Array) { return -1; }, i);
  };
  EXPECT_TRUE(same(vmap(lookup)(array({1, 7, 0})), array({20.0, -1.0, 10.0})));
  const auto settle = [](Array x) {
    const auto grow = [&] {
      return while_loop([](Array y) { return y < 10; }, [](Array y) { return 2 * y; }, x);
    };
    return cond(x > 0, grow, [&] { return x; });
  };
  EXPECT_TRUE(same(vmap(settle)(array({3.0, -1.0})), array({12.0, -1.0})));
  const auto root = [](Array x) {
    const Array early = sqrt(x);
    return cond(x > 0, [&] { return early; }, [&] { return 3 * x; });
  };
  EXPECT_TRUE(close(grad(root)(-4.0), 3.0));
  EXPECT_TRUE(close(vmap(grad(root))(array({-4.0, 4.0})), array({3.0, 0.25})));
}

TEST(Cond, NamesWhatDoesNotFit) {
  const auto uneven = [](Array x) {
    return cond(x > 0, [&] { return x; }, [] { return zeros({2}); });
  };
  EXPECT_THAT([&] { grad(uneven)(1.0); }, fails_with("cond", "f64[]", "f64[2]"));
  EXPECT_THAT([&] { uneven(zeros({2})); }, fails_with("one boolean", "bool[2]"));
}

TEST(Vmap, MapsChosenAxesOfPytrees) {
  const auto f = [](std::pair<Array, Array> p, Array shift) {
    return Values{{"sum", p.first + p.second + shift}};
  };
  const Array x = reshape(arange(6), {2, 3});
  const Values mapped = vmap(f, {.in_axes = {1, std::nullopt}})(std::pair{x, x}, 1);
  EXPECT_TRUE(same(mapped["sum"], transpose(2 * x + 1)));
  EXPECT_THAT([&] { vmap(f)(std::pair{x, x}, zeros({3})); }, fails_with("vmap", "3 rows", "2"));
}

}  // namespace
}  // namespace tracery::testing::control_flow_test
