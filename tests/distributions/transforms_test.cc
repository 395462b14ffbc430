// Constraints, and the transforms that lead onto them.
#include <tracery/compiler/jit.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>

#include <map>

#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/reference_arrays.h"

namespace tracery::testing::transforms_test {
namespace {

Constraint constraint_of(const nlohmann::json& test) {
  const std::string name = test["constraint"];
  const auto given = [&](const char* key) { return reference_array(test["params"][key]); };
  if (name == "greater_than") return constraints::greater_than(given("lower_bound"));
  if (name == "less_than") return constraints::less_than(given("upper_bound"));
  if (name == "interval") return constraints::interval(given("lower_bound"), given("upper_bound"));
  if (name == "zero_sum") return constraints::zero_sum(given("event_dim").item<int>());
  return std::map<std::string, Constraint>{
      {"positive", constraints::positive},
      {"unit_interval", constraints::unit_interval},
      {"simplex", constraints::simplex},
      {"ordered_vector", constraints::ordered_vector},
      {"positive_ordered_vector", constraints::positive_ordered_vector},
      {"corr_cholesky", constraints::corr_cholesky},
      {"corr_matrix", constraints::corr_matrix},
      {"lower_cholesky", constraints::lower_cholesky},
      {"positive_definite", constraints::positive_definite}}
      .at(name);
}

// The image, the log Jacobian, the preimage of y, and the density that a flat latent gets.
std::vector<Array> all_of(const Constraint& set, const Array& x, const Array& y) {
  const Transform onto = biject_to(set);
  return {onto(x), onto.log_det(x), onto.inverse(y), Flat(set, y.shape()).log_prob(onto(x))};
}

class TransformsReference : public ::testing::TestWithParam<const char*> {};

TEST_P(TransformsReference, MatchEagerlyAndCompiledWithSymbolicBounds) {
  const nlohmann::json reference = read_reference("transforms.json");
  const auto compiled = jit(all_of);
  int count = 0;
  for (const auto& test : reference["cases"]) {
    if (test["constraint"] != GetParam()) continue;
    SCOPED_TRACE(test["id"].get<std::string>());
    ++count;
    const Constraint set = constraint_of(test);
    const Array x = reference_array(test["x"]);
    const Array y = reference_array(test["y"]);
    const bool edge = test["kind"] == "edge";
    const auto [relative, absolute] = edge ? std::pair{1e-8, 1e-300} : std::pair{1e-12, 1e-13};
    const std::vector<Array> staged = compiled(set, x, y);
    EXPECT_TRUE(same(all(staged[3] == 0.0), true)) << "rounding took the image out of its set";
    for (const std::vector<Array>& found : {all_of(set, x, y), staged}) {
      EXPECT_TRUE(close(found[0], y, relative, absolute));
      EXPECT_TRUE(close(found[1], reference_array(test["log_det"]), relative, absolute));
      if (edge) continue;
      EXPECT_TRUE(close(found[2], x, 1e-9, 1e-9));
      EXPECT_TRUE(same(all(found[3] == 0.0), true));
    }
  }
  EXPECT_GT(count, 0);
}

INSTANTIATE_TEST_SUITE_P(, TransformsReference,
                         ::testing::Values("positive", "greater_than", "less_than", "interval",
                                           "unit_interval", "simplex", "ordered_vector",
                                           "positive_ordered_vector", "corr_cholesky",
                                           "corr_matrix", "lower_cholesky", "positive_definite",
                                           "zero_sum"),
                         [](const auto& test) { return std::string(test.param); });

TEST(Transforms, LogDetIsThatOfTheJacobianOfTheFreeEntries) {
  const Array all_six = arange(6);
  const Array below_in_four = array({4, 8, 9, 12, 13, 14});
  const Array lower_in_three = array({0, 3, 4, 6, 7, 8});
  const Array x = array({0.3, -1.2, 0.0, 0.8, -0.4, 1.1});
  const std::vector<std::pair<Transform, Array>> cases{
      {transforms::softplus(), all_six},
      {transforms::exp().then(transforms::power(-1.5)), all_six},
      {transforms::interval(array({-1.0, -INFINITY, 2.0, 0.0, -INFINITY, 1.0}),
                            array({3.0, 1.0, 7.0, INFINITY, INFINITY, 2.0})),
       all_six},
      {transforms::stick_breaking(), all_six},
      {transforms::ordered(), all_six},
      {transforms::positive_ordered(), all_six},
      {transforms::corr_cholesky(), below_in_four},
      {transforms::corr_matrix(), below_in_four},
      {transforms::lower_cholesky(), lower_in_three},
      {transforms::positive_definite(), lower_in_three}};
  for (const auto& test : cases) {
    const Transform& onto = test.first;
    SCOPED_TRACE(onto.steps().back().bijector->name());
    const auto free = [&](const Array& u) { return reshape(onto(u), {-1})[test.second]; };
    const Array slopes = jacobian(free)(x);
    EXPECT_TRUE(close(sum(onto.log_det(x)), slogdet(slopes).logabsdet));
    EXPECT_TRUE(close(grad([&](const Array& u) { return sum(free(u)); })(x), sum(slopes, 0)));
    EXPECT_TRUE(close(onto.inverse(onto(x)), x));
    EXPECT_TRUE(same(all(onto.codomain().check(onto(x))), true));
  }
  const Array slopes = reshape(jacobian(transforms::zero_sum(2))(reshape(x, {2, 3})), {12, 6});
  EXPECT_TRUE(close(matmul(transpose(slopes), slopes), eye(6)));
}

TEST(Transforms, AnIntervalIsAccurateNearEitherBound) {
  EXPECT_TRUE(close(transforms::interval(-1, 0)(40.0), -std::exp(-40.0), 1e-14, 0));
  EXPECT_TRUE(close(transforms::interval(0, 1)(-40.0), std::exp(-40.0), 1e-14, 0));
  EXPECT_TRUE(close(transforms::interval(-1, 0).inverse(-std::exp(-40.0)), 40.0));
}

TEST(Transforms, AnInfiniteBoundIsNoBound) {
  const Array x = array({-1.0, 2.0});
  const auto onto = [](const Constraint& set, const Array& u) { return biject_to(set)(u); };
  for (const auto& [set, y] :
       std::vector<std::pair<Constraint, Array>>{{constraints::interval(1, INFINITY), 1 + exp(x)},
                                                 {constraints::interval(-INFINITY, 1), 1 - exp(x)},
                                                 {constraints::interval(-INFINITY, INFINITY), x}}) {
    EXPECT_TRUE(close(onto(set, x), y));
    EXPECT_TRUE(close(jit(onto)(set, x), y));
    EXPECT_TRUE(same(Flat(set).log_prob(y), zeros({2})));
  }
  EXPECT_TRUE(close(onto(constraints::greater_than(-INFINITY), x), x));
  EXPECT_TRUE(close(onto(constraints::less_than(INFINITY), x), x));
}

TEST(Transforms, GradientsReachTheBounds) {
  const auto image = [](const Array& bounds, double x) {
    return transforms::interval(bounds[0], bounds[1])(x);
  };
  for (const double x : {-0.7, 0.0, 0.7}) {
    EXPECT_TRUE(close(grad(image)(array({1.0, 4.0}), x), stack({sigmoid(-x), sigmoid(x)})));
  }
  EXPECT_TRUE(close(grad(image)(array({1.0, INFINITY}), 0.7), array({1.0, 0.0})));
}

TEST(Transforms, SetsOfOneValueHaveNoCoordinates) {
  for (const auto& [set, only] :
       std::vector<std::pair<Constraint, Array>>{{constraints::simplex, ones({1})},
                                                 {constraints::zero_sum(), zeros({1})},
                                                 {constraints::corr_cholesky, eye(1)},
                                                 {constraints::corr_matrix, eye(1)}}) {
    EXPECT_TRUE(close(biject_to(set)(zeros({0})), only));
    EXPECT_TRUE(close(biject_to(set).log_det(zeros({0})), 0.0));
    EXPECT_EQ(biject_to(set).inverse(only).shape(), Shape{0});
  }
}

TEST(Transforms, CarryTheSupportOfADistribution) {
  const Distribution gaps = Normal().expand({3});
  const TransformedDistribution ascending(gaps, transforms::positive_ordered());
  EXPECT_EQ(ascending.support().kind(), Constraint::Kind::positive_ordered_vector);
  EXPECT_EQ(TransformedDistribution(gaps, transforms::corr_matrix()).event_shape(), (Shape{3, 3}));
  const TransformedDistribution reciprocal(HalfNormal(1), transforms::power(-1));
  EXPECT_TRUE(close(reciprocal.log_prob(2.0), HalfNormal(1).log_prob(0.5) - std::log(4)));
  const Constraint image = transforms::power(-1).codomain(constraints::greater_than(2));
  EXPECT_EQ(to_string(image), "between 0 and 0.5");
}

TEST(Transforms, RefuseWhatTheyCannotMap) {
  EXPECT_THAT([] { transforms::corr_cholesky()(zeros({4})); }, fails_with("4 entries", "triangle"));
  EXPECT_THAT([] { transforms::ordered()(1.0); }, fails_with("ordered", "[]"));
  EXPECT_THAT([] { transforms::lower_cholesky().inverse(ones({2, 3})); },
              fails_with("square", "[2, 3]"));
  EXPECT_THAT([] { transforms::zero_sum(0); }, fails_with("zero_sum", "at least 1"));
  EXPECT_THAT([] { transforms::power(0); }, fails_with("exponent"));
  EXPECT_THAT([] { transforms::power(2).codomain(); }, fails_with("power", "at least 0"));
  EXPECT_THAT([] { biject_to(constraints::integer_interval(1, 6)); },
              fails_with("between 1 and 6", "discrete"));
}

TEST(Constraints, TellMembersFromOthers) {
  const auto expect_only_first = [](const Constraint& set, const Array& values) {
    EXPECT_TRUE(same(set.check(values), arange(values.shape()[0]) == 0)) << to_string(set);
  };
  expect_only_first(constraints::integer, array({-3.0, 0.5, INFINITY, NAN}));
  expect_only_first(constraints::integer_greater_than(2), array({2.0, 1.0, 2.5}));
  expect_only_first(constraints::integer_interval(1, 6), array({6, 0, 7}));
  expect_only_first(constraints::counts_vector, array({{0, 2}, {1, -1}}));
  expect_only_first(constraints::ordered_vector, array({{-1.0, 2.0}, {2.0, 1.0}, {0.0, NAN}}));
  expect_only_first(constraints::positive_ordered_vector, array({{1, 2}, {-1, 2}, {2, 1}}));
  expect_only_first(constraints::zero_sum(), array({{1e-9, -1e-9}, {1e-9, 0.0}, {INFINITY, 0.0}}));
  expect_only_first(constraints::zero_sum(2),
                    array({{{1, -1}, {-1, 1}}, {{1, -1}, {1, -1}}, {{1, 1}, {-1, -1}}}));
  expect_only_first(constraints::lower_cholesky,
                    array({{{1, 0}, {-5, 2}}, {{1, 1}, {0, 1}}, {{1, 0}, {0, -1}}}));
  expect_only_first(constraints::corr_cholesky, array({{{1, 0}, {0.6, 0.8}}, {{1, 0}, {0.6, 1}}}));
  expect_only_first(
      constraints::positive_definite,
      array({{{2, 1}, {1, 2}}, {{1, 2}, {2, 1}}, {{2, 1}, {0, 2}}, {{1, 1}, {1, 1}}}));
  expect_only_first(constraints::corr_matrix,
                    array({{{1, 0.5}, {0.5, 1}}, {{2, 1}, {1, 2}}, {{1, 2}, {2, 1}}}));
  EXPECT_THAT([] { constraints::corr_matrix.check(ones({2, 3})); }, fails_with("square", "[2, 3]"));
}

}  // namespace
}  // namespace tracery::testing::transforms_test
