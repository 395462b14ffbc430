// What all distributions share: shapes, events, supports and their form as pytrees.
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::distribution_test {
namespace {

TEST(Distribution, ShapesBroadcastExpandAndBecomeEvents) {
  const Normal normal(zeros({2, 1}), ones({3}));
  EXPECT_EQ(normal.batch_shape(), (Shape{2, 3}));
  EXPECT_EQ(normal.sample(rng::key(0), {4}).shape(), (Shape{4, 2, 3}));
  const Distribution joint = normal.expand({5, 2, 3}).to_event(2);
  EXPECT_EQ(joint.batch_shape(), Shape{5});
  EXPECT_EQ(joint.event_shape(), (Shape{2, 3}));
  EXPECT_TRUE(close(joint.log_prob(zeros({2, 3})), full({5}, 6 * Normal().log_prob(0))));
  EXPECT_THAT([] { Normal(zeros({2}), ones({3})); }, fails_with("Normal", "scale", "[3]", "[2]"));
  EXPECT_THAT([&] { normal.expand({3}); }, fails_with("expand", "[2, 3]"));
  EXPECT_THAT([&] { joint.log_prob(zeros({3})); }, fails_with("[3]", "event shape [2, 3]"));
}

TEST(Distribution, DensitiesHaveTheirConstantsAndAreZeroOutsideTheSupport) {
  EXPECT_TRUE(close(Normal(1, 2).log_prob(0), -1.737085713764618));
  EXPECT_TRUE(
      close(HalfNormal(2).log_prob(array({1.0, -1.0})), array({-1.0439385332046727, -INFINITY})));
  EXPECT_TRUE(close(Cauchy(1, 2).log_prob(3), -std::log(4 * M_PI)));
  EXPECT_TRUE(close(HalfCauchy(2).log_prob(2), -std::log(2 * M_PI)));
  EXPECT_TRUE(close(Uniform(0, 2).log_prob(array({2, 3})), array({-std::log(2), -INFINITY})));
  EXPECT_TRUE(
      same(Flat(constraints::positive, {2}).log_prob(array({1, -1})), array({0.0, -INFINITY})));
  EXPECT_THAT([] { Flat().sample(rng::key(0)); }, fails_with("improper"));
}

TEST(Distribution, StacksWithoutMisaligningItsParameters) {
  const Array scales = array({1.0, 2.0, 3.0});
  const Normal stacked =
      vmap([](Array scale) { return Normal(array({0.0, 1.0, 2.0}), scale); })(scales);
  EXPECT_EQ(stacked.batch_shape(), (Shape{3, 3}));
  EXPECT_TRUE(close(stacked.log_prob(0)[2], Normal(array({0.0, 1.0, 2.0}), 3).log_prob(0)));
  EXPECT_EQ(tree::flatten(Normal(0, 1)).def, tree::flatten(Normal(0.5, scales)).def);
  EXPECT_NE(tree::flatten(Normal()).def, tree::flatten(Cauchy()).def);
}

TEST(Distribution, DrawsHaveTheMeanAndVarianceOfTheirFamily) {
  constexpr int count = 20000;
  const std::vector<Distribution> all{
      Normal(1, 2),         HalfNormal(2),
      Uniform(-1, 3),       Gamma(array({0.5, 7.0}), 2),
      Beta(0.5, 3),         Dirichlet(array({0.5, 2.0, 3.0})),
      Bernoulli::logits(1), Poisson(array({0.5, 9.0, 10.0, 300.0}))};
  for (const Distribution& family : all) {
    const Array z = (family.sample(rng::key(1), {count}) - family.mean()) / sqrt(family.variance());
    EXPECT_TRUE(close(mean(z, 0), zeros(family.shape()), 0, 4 / std::sqrt(count))) << family.name();
    EXPECT_TRUE(close(mean(square(z), 0), ones(family.shape()), 0.1)) << family.name();
  }
}

TEST(Bijections, LandInTheSetInvertAndHaveTheirJacobians) {
  const Array x = array({-3.0, 0.0, 0.7});
  for (const Constraint& set :
       {constraints::real, constraints::positive, constraints::unit_interval,
        constraints::greater_than(2), constraints::less_than(-1), constraints::interval(-1, 4)}) {
    SCOPED_TRACE(to_string(set));
    const Transform onto = biject_to(set);
    EXPECT_TRUE(same(all(set.check(onto(x))), true));
    EXPECT_TRUE(close(onto.inverse(onto(x)), x));
    EXPECT_TRUE(close(onto.log_det(x), log(abs(vmap(grad([&](Array u) { return onto(u); }))(x)))));
  }
  EXPECT_THAT([] { biject_to(constraints::boolean); }, fails_with("discrete"));
}

}  // namespace
}  // namespace tracery::testing::distribution_test
