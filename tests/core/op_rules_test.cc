// One harness for every op: both derivative modes against finite differences, second derivatives,
// and batching against a loop.
#include <set>

#include "core/interpreter.h"
#include "helpers/op_cases.h"
#include "ops/special.h"

namespace tracery::testing::op_rules_test {
namespace {

using Point = std::pair<Array, Array>;

template <class F>
Array central_difference(const F& f, const Point& at, const Point& direction) {
  constexpr double step = 1e-6;
  const auto moved = [&](double by) {
    return f(Point{at.first + by * direction.first, at.second + by * direction.second});
  };
  return (moved(step) - moved(-step)) / (2 * step);
}

Array inner(const Point& a, const Point& b) {
  return sum(a.first * b.first) + sum(a.second * b.second);
}

class OpRules : public ::testing::TestWithParam<OpCase> {
 protected:
  const OpCase& op = GetParam();
  const Point at = op.point(1);
  const Point direction = op.point(2);
  const Array weights = seeded(3, op(at).shape());
  const std::function<Array(Point)> weighted = [this](const Point& p) {
    return sum(weights * op(p));
  };
};

TEST_P(OpRules, DerivativesMatchFiniteDifferences) {
  const auto [value, change] = jvp(op, at, direction);
  EXPECT_TRUE(close(value, op(at)));
  EXPECT_TRUE(close(change, central_difference(op, at, direction), 1e-6, 1e-7));

  const Point slopes = grad(weighted)(at);
  for (const Point& along : {Point{direction.first, 0 * direction.second},
                             Point{0 * direction.first, direction.second}}) {
    EXPECT_TRUE(close(inner(slopes, along), central_difference(weighted, at, along), 1e-6, 1e-7));
  }
  if (!op.twice) return;
  const auto slope = [&](const Point& p) { return inner(grad(weighted)(p), op.point(4)); };
  const Array curvature = central_difference(slope, at, direction);
  EXPECT_TRUE(close(jvp(slope, at, direction).second, curvature, 1e-6, 1e-6));
  EXPECT_TRUE(close(inner(grad(slope)(at), direction), curvature, 1e-6, 1e-6));
}

TEST_P(OpRules, BatchingMatchesALoop) {
  const auto value_and_slopes = [&](const Array& x, const Array& y) {
    return op({x, y}) + inner(grad(weighted)(Point{x, y}), direction);
  };
  const std::vector<Point> members{op.point(5), op.point(6), op.point(7)};
  const Array xs = stack({members[0].first, members[1].first, members[2].first});
  const Array ys = stack({members[0].second, members[1].second, members[2].second});
  const Array both = vmap(value_and_slopes)(xs, ys);
  const Array over_x = vmap(value_and_slopes, {.in_axes = {0, std::nullopt}})(xs, at.second);
  const Array over_y = vmap(value_and_slopes, {.in_axes = {std::nullopt, 0}})(at.first, ys);
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(close(both[i], value_and_slopes(xs[i], ys[i])));
    EXPECT_TRUE(close(over_x[i], value_and_slopes(xs[i], at.second)));
    EXPECT_TRUE(close(over_y[i], value_and_slopes(at.first, ys[i])));
  }
}

INSTANTIATE_TEST_SUITE_P(Ops, OpRules, ::testing::ValuesIn(op_cases()));

void collect_ops(const detail::Program& program, std::set<std::string_view>& seen) {
  for (const detail::Equation& equation : program.equations) {
    seen.insert(info(equation.op).name);
    for (const auto& nested : equation.attributes.programs()) collect_ops(*nested, seen);
  }
}

TEST(OpTable, EveryOpHasACase) {
  // The derivatives of these are not those of their values; see below.
  std::set<std::string_view> seen{"patch", "gamma_draw", "external"};
  for (const OpCase& op : op_cases()) {
    const std::vector<detail::Type> types{{DType::f64, op.x_shape}, {DType::f64, op.y_shape}};
    const auto both = [&](detail::Arrays in) {
      const Point at{in[0], in[1]};
      const auto [x, y] = grad([&](const Point& p) { return sum(op(p)); })(at);
      return detail::Leaves{op(at), x, y};
    };
    collect_ops(*detail::stage_function(types, both).program, seen);
  }
  for (const detail::OpInfo& op : detail::op_table) EXPECT_TRUE(seen.contains(op.name)) << op.name;
}

TEST(OpTable, AGammaDrawMovesWithItsQuantile) {
  const Array draws = array({0.2, 6.0});
  const Array levels = gammainc(2.5, draws);
  EXPECT_TRUE(close(jacobian([&](Array a) { return detail::reparameterized_gamma(a, draws); })(2.5),
                    (gammaincinv(2.5 + 1e-6, levels) - gammaincinv(2.5 - 1e-6, levels)) / 2e-6,
                    1e-7));
}

TEST(OpTable, PatchAndStopGradientKeepAndDropTheDerivative) {
  const auto [value, slope] = value_and_grad(
      [](Array x) { return detail::patch(x > 0, square(x), 7) + 10 * stop_gradient(x); })(-3.0);
  EXPECT_TRUE(close(value, 7.0 - 30.0));
  EXPECT_TRUE(close(slope, -6.0));
}

}  // namespace
}  // namespace tracery::testing::op_rules_test
