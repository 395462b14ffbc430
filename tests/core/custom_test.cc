// Derivatives that the user supplies, and plain C++ functions as ops.
#include <tracery/compiler/jit.h>
#include <tracery/core/custom.h>
#include <tracery/core/transforms.h>

#include <cmath>
#include <sstream>
#include <stdexcept>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::custom_test {
namespace {

using Span = std::span<double>;
using ConstSpan = std::span<const double>;

TEST(CustomRules, ReplaceTheDerivativeInBothModes) {
  const auto rounded = [](const Array& x) { return round(x); };
  const auto doubling = [](const Array&, const Array&, const Array& seed) { return 2 * seed; };
  const auto expect_doubled = [](const auto& f) {
    EXPECT_TRUE(same(f(1.3), 1.0));
    EXPECT_TRUE(same(grad(f)(1.3), 2.0));
    EXPECT_TRUE(same(jvp(f, 1.3, 3.0).second, 6.0));
    EXPECT_TRUE(same(jit(vmap(grad(f)))(array({0.2, 4.4})), array({2.0, 2.0})));
  };
  expect_doubled(custom_jvp(rounded, doubling));
  expect_doubled(custom_vjp(rounded, doubling));
}

TEST(CustomRules, TakeIndicesInTheArgumentAndDataFromOutside) {
  using In = std::pair<Array, Array>;
  const Array weights = array({2.0, 3.0, 5.0});
  const auto picked = custom_jvp([&](const In& in) { return (in.first * weights)[in.second]; },
                                 [&](const In& in, const Array&, const In& change) {
                                   return (change.first * weights)[in.second];
                                 });
  EXPECT_TRUE(
      same(grad([&](const Array& x) { return picked(In{x, argmax(x)}); })(array({1.0, 7.0, 2.0})),
           array({0.0, 3.0, 0.0})));
}

TEST(CustomRules, AMaskedElementAddsNothing) {
  const auto root =
      custom_vjp([](const Array& x) { return sqrt(x); },
                 [](const Array&, const Array& y, const Array& slope) { return slope / (2 * y); });
  EXPECT_TRUE(same(
      grad([&](const Array& x) { return sum(where(x > 0, root(x), 0.0)); })(array({4.0, -1.0})),
      array({0.25, 0.0})));
}

TEST(CustomRules, RefuseWhatTheRuleCannotCover) {
  const auto same_seed = [](const Array&, const Array&, const Array& seed) { return seed; };
  const auto captures = [&](const Array& p) {
    return custom_vjp([&](const Array& x) { return x * p; }, same_seed)(p);
  };
  EXPECT_THAT([&] { grad(captures)(2.0); },
              fails_with("custom derivative", "Pass that value in the argument"));
  const auto summed = custom_jvp([](const Array& x) { return sum(x); }, same_seed);
  EXPECT_THAT([&] { grad(summed)(ones({3})); },
              fails_with("custom_jvp", "shape [3]", "custom_test.cc"));
}

// The product and the sum of the squares of two numbers.
void product_and_squares(ConstSpan x, Span y, Span jacobian) {
  if (x[0] < 0) throw std::domain_error("negative");
  if (x[0] > 100) throw std::runtime_error("the mesh is too coarse");
  y[0] = x[0] * x[1];
  y[1] = x[0] * x[0] + x[1] * x[1];
  std::ranges::copy(std::array{x[1], x[0], 2 * x[0], 2 * x[1]}, jacobian.begin());
}

Array through_cpp(const Array& x) {
  return ExternalOp("simulator", product_and_squares, {.shape = {2}})(x);
}
Array through_ops(const Array& x) { return stack({x[0] * x[1], sum(square(x))}); }

TEST(ExternalOps, DifferentiateBatchAndCompileAndOutliveTheirObject) {
  const Array points = seeded(1, {3, 2}, 0.5, 2);
  const auto loss = [](const auto& f) { return [=](const Array& x) { return sum(sin(f(x))); }; };
  EXPECT_TRUE(close(through_cpp(points[0]), through_ops(points[0])));
  EXPECT_TRUE(close(jacobian(through_cpp)(points[0]), jacobian(through_ops)(points[0])));
  const auto compiled = jit(vmap(grad(loss(through_cpp))));
  for (int call = 0; call < 2; ++call)
    EXPECT_TRUE(close(compiled(points), vmap(grad(loss(through_ops)))(points)));
  EXPECT_TRUE(close(hessian(loss(through_cpp))(points[0]), hessian(loss(through_ops))(points[0]),
                    1e-8, 1e-8));
}

TEST(ExternalOps, AGradientTakesOneCall) {
  int calls = 0;
  const ExternalOp counted("counted", [&](ConstSpan x, Span y, Span jacobian) {
    ++calls;
    y[0] = jacobian[0] = std::exp(x[0]);
  });
  EXPECT_TRUE(close(jit(value_and_grad(counted))(Array(1.0)).second, std::exp(1.0)));
  EXPECT_EQ(calls, 1);
}

TEST(ExternalOps, ADomainErrorIsNanAndAnyOtherNamesTheOp) {
  const auto compiled = jit(through_cpp);
  EXPECT_TRUE(all(isnan(compiled(array({-1.0, 1.0})))).item<bool>());
  EXPECT_THAT([&] { compiled(array({200.0, 1.0})); },
              fails_with("simulator: the mesh is too coarse", "custom_test.cc"));
}

TEST(CheckGradient, FindsTheEntryThatIsWrong) {
  EXPECT_TRUE(check_gradient(through_cpp, array({1e-3, 40.0})).passed);
  EXPECT_TRUE(
      check_gradient([](const Array& x) { return 1e6 + sin(x * 1e3); }, array({0.0, 0.7})).passed);
  const ExternalOp slipped("slipped",
                           [](ConstSpan x, Span y, Span jacobian) {
                             product_and_squares(x, y, jacobian);
                             jacobian[2] *= 1.001;
                           },
                           {.shape = {2}});
  const GradientCheck check = check_gradient(slipped, array({1.0, 2.0}));
  EXPECT_FALSE(check.passed);
  std::ostringstream words;
  words << check;
  EXPECT_EQ(words.str(),
            "The derivative of output 1 in input 0 is 2.002, but finite differences give 2.");
}

}  // namespace
}  // namespace tracery::testing::custom_test
