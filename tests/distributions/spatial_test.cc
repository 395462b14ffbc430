// The expected values come from dense matrices and their eigenvalues.
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>

#include <numbers>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::spatial_test {
namespace {

// A triangle with a tail, an island and a path. One edge is listed both ways.
const Array from = array({0, 1, 2, 2, 5, 7, 1});
const Array to = array({1, 2, 0, 3, 6, 6, 0});
constexpr std::int64_t areas = 8;

Array precision(const Array& correlation) {
  const Array listed = matmul(transpose(one_hot(from, areas)), one_hot(to, areas));
  const Array marks = astype(listed + transpose(listed) > 0, DType::f64);
  return diag(maximum(sum(marks, 1), 1.0)) - correlation * marks;
}

TEST(Icar, IsTheNormalOfThePseudoInverse) {
  const ICAR icar(Adjacency(areas, from, to), 1.5);
  const auto [values, vectors] = eigh(precision(1.0) / 2.25);
  const Array kept = values > 1e-9;
  const Array x = icar.sample(rng::key(1), {3});
  const Array terms = log(values / (2 * std::numbers::pi)) - values * square(matmul(x, vectors));
  EXPECT_TRUE(close(icar.log_prob(x), 0.5 * sum(where(kept, terms, 0.0), 1)));
  EXPECT_TRUE(close(icar.variance(), matmul(square(vectors), where(kept, 1 / values, 0.0))));
  EXPECT_TRUE(close(var(icar.sample(rng::key(2), {20000}), 0), icar.variance(), 0.05));
  EXPECT_TRUE(same(icar.log_prob(x[0] + one_hot(6, areas)), -INFINITY));
}

TEST(Icar, ScaledGivesEachPartTheTypicalVariance) {
  const Adjacency map(areas, from, to);
  const ICAR scaled = ICAR::scaled(map, 2.0);
  EXPECT_TRUE(close(segment_sum(log(scaled.variance() / 4), array({0, 0, 0, 0, 1, 2, 2, 2}), 3),
                    zeros({3})));
  const Array units = sqrt(scaled.variance() / ICAR(map).variance());
  const Array x = ICAR(map).sample(rng::key(1));
  EXPECT_TRUE(close(scaled.log_prob(units * x),
                    ICAR(map).log_prob(x) - sum(array({3, 1, 2}) * log(units[array({0, 4, 5})]))));
}

TEST(Icar, HasOrthonormalCoordinatesForItsSupport) {
  const Constraint support = ICAR(Adjacency(areas, from, to)).support();
  const Transform onto = biject_to(support);
  const Array images = onto(eye(6));
  EXPECT_TRUE(all(support.check(images)).item<bool>());
  EXPECT_TRUE(close(matmul(images, transpose(images)), eye(6)));
  EXPECT_TRUE(close(onto.inverse(images), eye(6)));
}

TEST(Car, IsTheNormalOfItsPrecisionUpToTheEndsOfTheCorrelation) {
  const Adjacency map(areas, from, to);
  const Array x = seeded(1, {areas});
  const auto sparse = value_and_grad([&](Array a) { return CAR(0.3, a, 2.0, map).log_prob(x); });
  const auto dense = value_and_grad(
      [&](Array a) { return MultivariateNormal::precision(0.3, 2 * precision(a)).log_prob(x); });
  for (const double correlation : {-0.9999, -0.5, 0.0, 0.3, 0.9, 0.9999}) {
    EXPECT_TRUE(close(sparse(correlation).first, dense(correlation).first, 1e-10)) << correlation;
    EXPECT_TRUE(close(sparse(correlation).second, dense(correlation).second, 1e-8, 1e-9))
        << correlation;
  }
  for (const double correlation : {-1 + 1e-10, 1 - 1e-10})
    EXPECT_TRUE(close(sparse(correlation).first, dense(correlation).first, 1e-6));

  const CAR both(0.3, array({0.8, -0.4}), 2.0, map);
  EXPECT_TRUE(close(both.variance()[1], diagonal(inv(2 * precision(-0.4)))));
  EXPECT_TRUE(close(var(both.sample(rng::key(1), {5000}), 0), both.variance(), 0.08));
}

TEST(Adjacency, NamesTheEdgeAtFault) {
  EXPECT_THAT([] { Adjacency(3, array({1, 2}), array({2, 3})); },
              fails_with("Adjacency", "edge 1 leads to area 3", "1-based", "spatial_test.cc"));
  EXPECT_THAT([] { Adjacency(3, array({0, 2}), array({1, 2})); }, fails_with("edge 1", "itself"));
  EXPECT_THAT([] { Adjacency(3, array({0, 2}), array({1})); }, fails_with("one length"));
  EXPECT_TRUE(close(ICAR(Adjacency(2, zeros({0}), zeros({0}))).log_prob(ones({2})),
                    2 * Normal(0, 1).log_prob(1.0)));
}

}  // namespace
}  // namespace tracery::testing::spatial_test
