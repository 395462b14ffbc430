#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>

#include <numbers>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::restricted_test {
namespace {

TEST(Restricted, MembersThatAreAlikeAreOrderStatistics) {
  const RestrictedDistribution cuts(Normal(0, 2).expand({3}), constraints::ordered_vector);
  const Array x = array({-1.0, 0.2, 0.3});
  EXPECT_TRUE(close(cuts.log_prob(x), sum(Normal(0, 2).log_prob(x)) + std::log(6)));
  EXPECT_TRUE(same(cuts.log_prob(flip(x)), -INFINITY));
  const double greatest = 3 / std::sqrt(std::numbers::pi);
  EXPECT_TRUE(close(mean(cuts.sample(rng::key(1), {20000}), 0), array({-greatest, 0.0, greatest}),
                    0, 0.04));

  const RestrictedDistribution sizes(Normal(0, 2).expand({2}),
                                     constraints::positive_ordered_vector);
  EXPECT_TRUE(close(sizes.log_prob(x.slice(1, 3)),
                    sum(HalfNormal(2).log_prob(x.slice(1, 3))) + std::log(2)));
}

// Two normals ascend if their difference is positive, and exponentials by a product of shares of
// their rates.
TEST(Restricted, MembersThatDifferAreNormalisedAndDrawn) {
  const Array x = array({0.1, 0.9});
  const auto found = value_and_grad([&](Array loc) {
    return RestrictedDistribution(Normal(loc, array({0.6, 0.8})), constraints::ordered_vector)
        .log_prob(x);
  });
  const auto exact = value_and_grad([&](Array loc) {
    return sum(Normal(loc, array({0.6, 0.8})).log_prob(x)) - log_ndtr(loc[1] - loc[0]);
  });
  for (const Array& loc : {array({-1.0, 1.0}), array({0.0, 0.0}), array({2.0, -1.0})}) {
    EXPECT_TRUE(close(found(loc).first, exact(loc).first, 0, 3e-4));
    EXPECT_TRUE(close(found(loc).second, exact(loc).second, 0, 1e-3));
  }

  const Array rates = array({{1.0, 3.0, 0.5}, {4.0, 2.0, 1.0}});
  const Array totals = flip(cumsum(flip(rates, 1)), 1);
  const RestrictedDistribution waits(Exponential(rates), constraints::ordered_vector);
  const Array times = array({0.2, 0.3, 1.0});
  EXPECT_TRUE(close(waits.log_prob(times),
                    sum(Exponential(rates).log_prob(times) - log(rates / totals), 1), 0, 3e-4));
  EXPECT_TRUE(close(mean(waits.sample(rng::key(1), {2000}), 0), cumsum(1 / totals), 0.08));
}

TEST(Restricted, AnIntervalTruncates) {
  EXPECT_TRUE(close(RestrictedDistribution(StudentT(3, 0, 2), constraints::positive).log_prob(1.5),
                    HalfStudentT(3, 2).log_prob(1.5)));
  EXPECT_TRUE(
      same(RestrictedDistribution(Poisson(2), constraints::positive).log_prob(0), -INFINITY));
  EXPECT_THAT([] { RestrictedDistribution(Normal(0, 1).expand({3}), constraints::simplex); },
              fails_with("RestrictedDistribution", "simplex", "restricted_test.cc"));
  EXPECT_THAT([] { RestrictedDistribution(Normal(0, 1), constraints::ordered_vector); },
              fails_with("expand"));
  EXPECT_THAT([] { RestrictedDistribution(Beta(1, 1).expand({3}), constraints::ordered_vector); },
              fails_with("Dirichlet"));
}

}  // namespace
}  // namespace tracery::testing::restricted_test
