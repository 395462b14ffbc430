// What staging builds, what it refuses, and gradients through what is not selected.
#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>

#include "core/interpreter.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/singular_cases.h"

namespace tracery::testing::staging_test {
namespace {

using detail::Op;

detail::Closure staged(const std::function<Array(Array)>& f, const Shape& shape = {}) {
  return detail::stage_function(std::vector{detail::Type{DType::f64, shape}},
                                [&](detail::Arrays in) { return detail::Leaves{f(in[0])}; });
}

bool has_guards(const std::function<Array(Array)>& f, const Shape& shape) {
  return contains_op(*staged(grad(f), shape).program,
                     [](Op op) { return op == Op::guarded_multiply; });
}

TEST(Staging, EqualExpressionsAndWorkOnDataAreNotRepeated) {
  const Array data = array({1.0, 2.0});
  const auto closure = staged([&](Array x) { return (sin(x) + sin(x)) * sum(exp(data)); });
  EXPECT_EQ(count_equations(*closure.program), 3);
  ASSERT_EQ(closure.captures.size(), 1);
  EXPECT_TRUE(close(closure.captures[0], std::exp(1) + std::exp(2)));
}

TEST(Staging, EquationsRememberTheLineOfTheUser) {
  const int line = __LINE__ + 1;
  const auto closure = staged([](Array x) { return logsumexp(x * x); }, {3});
  for (const detail::Equation& equation : closure.program->equations) {
    EXPECT_THAT(equation.origin.location.file, ::testing::EndsWith("staging_test.cc"));
    EXPECT_EQ(equation.origin.location.line, line);
  }
}

TEST(Staging, SymbolicArraysGiveNoNumbersAndDoNotOutliveIt) {
  EXPECT_THAT([] { staged([](Array x) { return x.item() > 0 ? x : -x; }); },
              fails_with("symbolic"));
  Array leaked;
  staged([&](Array x) { return leaked = 2 * x; });
  EXPECT_THAT([&] { leaked + 1; }, fails_with("after its staging had ended"));
  EXPECT_THAT([&] { staged([&](Array) { return leaked; }); }, fails_with("after its staging"));
}

TEST(Grad, TakesPytreesAndRefusesWhatHasNoGradient) {
  const Values slopes = grad([](const Values& at, double power) {
    return sum(pow(at["a"], power)) * at["b"];
  })(Values{{"a", array({1.0, 2.0})}, {"b", 3}, {"unused", array({7, 8})}}, 2.0);
  EXPECT_TRUE(close(slopes["a"], array({6.0, 12.0})));
  EXPECT_TRUE(close(slopes["b"], 5.0));
  EXPECT_TRUE(same(slopes["unused"], array({0, 0})));
  EXPECT_THAT([] { grad([](Array x) { return x; })(zeros({2})); }, fails_with("scalar", "f64[2]"));
  EXPECT_THAT([] { grad([](Array x) { return sum(x); })(array({1, 2})); }, fails_with("i64"));
}

TEST(Grad, AnUnselectedBranchAddsNothing) {
  const auto f = [](Array theta) {
    const Array product = theta * array({-1.0, 4.0});
    return sum(where(product > 0, sqrt(product), 0));
  };
  const auto [value, slope] = value_and_grad(f)(1.0);
  EXPECT_TRUE(close(value, 2.0));
  EXPECT_TRUE(close(slope, 1.0));
  EXPECT_TRUE(close(jvp(f, 1.0, 1.0).second, 1.0));
  EXPECT_TRUE(close(grad(grad(f))(1.0), -0.5));
  EXPECT_TRUE(close(hessian(f)(1.0), -0.5));
}

TEST(Grad, AMaskedRowOfAMatrixMayHoldNan) {
  const Array rows = array({{1.0, 2.0}, {NAN, INFINITY}, {3.0, 4.0}});
  const auto f = [&](Array beta) {
    return sum(where(array({true, false, true}), square(matmul(rows, beta)), 0));
  };
  const Array at = array({1.0, -1.0});
  const Array curvature = array({{20.0, 28.0}, {28.0, 40.0}});
  EXPECT_TRUE(close(grad(f)(at), array({-8.0, -12.0})));
  EXPECT_TRUE(close(hessian(f)(at), curvature));
  EXPECT_TRUE(close(grad([&](Array beta) { return grad(f)(beta)[0]; })(at), curvature[0]));
}

TEST(Grad, TheUnusedLastCarryOfAScanMayBeNan) {
  const auto f = [](Array rate) {
    const auto step = [&](Array level, Array input) {
      return std::pair{level + rate * input, level};
    };
    return sum(scan(step, 0.0, array({1.0, 2.0, NAN})).second);
  };
  EXPECT_TRUE(close(grad(f)(0.5), 4.0));
}

TEST(Grad, ProgramsThatCannotMeetZeroTimesInfinityHaveNoGuards) {
  const Array data = array({0.0, 1.0, 2.0});
  const auto density = [&](Array x) {
    const Array scale = sqrt(x * x.slice(0, 1));
    return sum(log(scale) + square((data * x) / scale) + softplus(exp(x) * data));
  };
  EXPECT_FALSE(has_guards(density, {3}));
  EXPECT_FALSE(has_guards([&](Array x) { return sum(sqrt(x * (1 + data))); }, {3}));
  EXPECT_TRUE(has_guards([&](Array x) { return sum(sqrt(x * data)); }, {3}));
  EXPECT_TRUE(has_guards([](Array x) { return sum(where(x > 0, sqrt(x), 0)); }, {3}));
}

TEST(Grad, SingularStepsOnTheWayDoNoHarm) {
  for (const auto& [name, f, twin, at, twice] : singular_cases()) {
    SCOPED_TRACE(name);
    EXPECT_TRUE(close(f(at), twin(at)));
    EXPECT_TRUE(close(grad(f)(at), grad(twin)(at), 1e-8));
    EXPECT_TRUE(close(jacobian(f)(at), grad(twin)(at), 1e-8));
    if (!twice) continue;
    const Array curvature = hessian(twin)(at);
    EXPECT_TRUE(close(hessian(f)(at), curvature, 1e-8));
    EXPECT_TRUE(close(grad([g = grad(f)](Array p) { return g(p)[0]; })(at), curvature[0], 1e-8));
  }
}

TEST(Grad, AZeroThatDoesNotDecideGivesNoSlopeOfZero) {
  const std::vector<std::function<Array(Array)>> identities{[](Array x) { return square(sqrt(x)); },
                                                            [](Array x) { return exp(log(x)); },
                                                            [](Array x) { return 1 / (1 / x); }};
  for (const auto& f : identities) {
    EXPECT_TRUE(same(grad(f)(0.0), NAN));
    EXPECT_TRUE(same(jvp(f, 0.0, 1.0).second, NAN));
  }
}

TEST(Grad, RepeatedIndicesAddUpAndBadOnesAreErrors) {
  const auto at = [](const Array& indices) {
    return value_and_grad([&](Array a) { return sum(a[indices]); })(array({10.0, 20.0, 30.0}));
  };
  EXPECT_TRUE(close(at(array({1, 1, 2})).first, 70.0));
  EXPECT_TRUE(close(at(array({1, 1, 2})).second, array({0.0, 2.0, 1.0})));
  EXPECT_THAT([&] { at(array({1, 1, 3})); }, fails_with("index 3", "size 3"));
}

}  // namespace
}  // namespace tracery::testing::staging_test
