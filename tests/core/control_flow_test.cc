#include <tracery/compiler/jit.h>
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

TEST(Scan, SpreadsTuplesOverTheStepsArguments) {
  const auto [total, product, before] =
      scan([](Array a, Array b, Array x, Array y) { return std::tuple{a + x, b * y, a}; },
           std::tuple{0, 1}, std::pair{array({1, 2, 3}), array({2.0, 3.0, 4.0})});
  EXPECT_TRUE(same(total, 6));
  EXPECT_TRUE(same(product, 24.0));
  EXPECT_TRUE(same(before, array({0, 1, 3})));
  const auto [eighth, ninth] = scan([](Array a, Array b) { return std::pair{b, a + b}; },
                                    std::tuple{0, 1}, none, {.length = 8});
  EXPECT_TRUE(same(stack({eighth, ninth}), array({21, 34})));
  const auto [inner] = scan([](Array a, Array x, Array y) { return a + x * y; }, 0.0,
                            std::tuple{arange(3), arange(3)});
  EXPECT_TRUE(same(inner, 5.0));
}

TEST(WhileLoop, RunsUntilItsConditionFails) {
  const auto doubled = [](Array x) {
    return while_loop([](Array y) { return y < 10; }, [](Array y) { return 2 * y; }, x);
  };
  EXPECT_TRUE(same(doubled(1.5), 12.0));
  EXPECT_TRUE(same(doubled(11.0), 11.0));
  EXPECT_TRUE(same(vmap(doubled)(array({1.5, 11.0, 6.0})), array({12.0, 11.0, 12.0})));
  EXPECT_TRUE(same(jvp(doubled, 1.5, 1.0).second, 8.0));
  EXPECT_TRUE(same(vmap(grad(doubled))(array({1.5, 11.0, 6.0})), array({8.0, 1.0, 2.0})));
}

TEST(WhileLoop, HasTheGradientOfAScanOfAsManySteps) {
  const auto body = [](const Array& p) {
    return [=](const Array& i, const Array& x) {
      return sin(flip(x) * p[0] + 0.1 * i) + 0.7 * x * p[1];
    };
  };
  const auto staged = jit([&](const Array& p, const Array& steps) {
    return grad([&](const Array& at, const Array& count) {
      return sum(fori_loop(0, count, body(at), at));
    })(p, steps);
  });
  const Array at = array({0.3, 1.1});
  for (const int steps : {0, 1, 2, 3, 4, 7, 8, 9, 37, 100}) {
    EXPECT_TRUE(close(staged(at, Array(steps)), grad([&](const Array& p) {
                        return sum(fori_loop(0, steps, body(p), p));
                      })(at)))
        << steps;
  }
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
