// The families of vectors and matrices.
#include <tracery/compiler/jit.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>

#include "distributions/fit.h"
#include "distributions/reference_harness.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "validity.h"

namespace tracery::testing::multivariate_test {
namespace {

TEST(MultivariateReference, Dirichlet) {
  expect_reference_cases("Dirichlet",
                         [](const Values& p) { return Dirichlet(p["concentration"]); });
}

TEST(MultivariateReference, MultivariateNormal) {
  expect_reference_cases("MultivariateNormal", [](const Values& p) {
    if (p.contains("scale_tril")) return MultivariateNormal::scale_tril(p["loc"], p["scale_tril"]);
    if (p.contains("covariance_matrix"))
      return MultivariateNormal(p["loc"], p["covariance_matrix"]);
    return MultivariateNormal::precision(p["loc"], p["precision_matrix"]);
  });
}

TEST(MultivariateReference, LowRankMultivariateNormal) {
  expect_reference_cases("LowRankMultivariateNormal", [](const Values& p) {
    return LowRankMultivariateNormal(p["loc"], p["cov_factor"], p["cov_diag"]);
  });
}

TEST(MultivariateReference, MultivariateStudentT) {
  expect_reference_cases("MultivariateStudentT", [](const Values& p) {
    return MultivariateStudentT(p["df"], p["loc"], p["scale_tril"]);
  });
}

TEST(MultivariateReference, MatrixNormal) {
  expect_reference_cases("MatrixNormal", [](const Values& p) {
    return MatrixNormal(p["loc"], p["scale_tril_row"], p["scale_tril_column"]);
  });
}

TEST(MultivariateReference, LKJ) {
  expect_reference_cases(
      "LKJ", [](const Values& p) { return LKJ(p["dimension"].item<int>(), p["concentration"]); });
}

TEST(MultivariateReference, LKJCholesky) {
  expect_reference_cases("LKJCholesky", [](const Values& p) {
    return LKJCholesky(p["dimension"].item<int>(), p["concentration"]);
  });
}

TEST(MultivariateReference, Wishart) {
  expect_reference_cases("Wishart", [](const Values& p) {
    if (p.contains("scale_tril")) return Wishart::scale_tril(p["concentration"], p["scale_tril"]);
    if (p.contains("rate_matrix")) return Wishart::rate(p["concentration"], p["rate_matrix"]);
    return Wishart(p["concentration"], p["scale_matrix"]);
  });
}

TEST(MultivariateReference, GaussianRandomWalk) {
  expect_reference_cases("GaussianRandomWalk", [](const Values& p) {
    return GaussianRandomWalk(p["scale"], p["num_steps"].item<int>());
  });
}

TEST(MultivariateReference, ZeroSumNormal) {
  expect_reference_cases("ZeroSumNormal", [](const Values& p) {
    return ZeroSumNormal(p["scale"], Shape(p["event_shape"].integers()));
  });
}

Array some_factor() { return array({{1.5, 0.0, 0.0}, {-0.9, 0.7, 0.0}, {0.4, 0.8, 1.1}}); }
Array some_covariance() { return matmul(some_factor(), transpose(some_factor())); }

Array some_loc() { return array({0.5, -1.0, 2.0}); }

TEST(MultivariateFit, Dirichlet) { expect_sound(Dirichlet(array({0.7, 2.0, 5.0}))); }
TEST(MultivariateFit, Covariance) {
  expect_sound(MultivariateNormal(some_loc(), some_covariance()));
}
TEST(MultivariateFit, Precision) {
  expect_sound(MultivariateNormal::precision(some_loc(), some_covariance()));
}
TEST(MultivariateFit, ScaleTril) {
  expect_sound(MultivariateNormal::scale_tril(some_loc(), stack({some_factor(), eye(3)})));
}
TEST(MultivariateFit, LowRank) {
  expect_sound(
      LowRankMultivariateNormal(some_loc(), array({{1.0}, {-2.0}, {0.5}}), array({0.5, 1.0, 2.0})));
}
TEST(MultivariateFit, StudentT) {
  expect_sound(MultivariateStudentT(9, some_loc(), some_factor()));
}
TEST(MultivariateFit, MatrixNormal) {
  expect_sound(MatrixNormal(seeded(1, {3, 2}), some_factor(), array({{1.0, 0.0}, {0.8, 0.5}})));
}
TEST(MultivariateFit, GaussianRandomWalk) { expect_sound(GaussianRandomWalk(0.7, 4)); }
TEST(MultivariateFit, ZeroSumNormal) { expect_sound(ZeroSumNormal(array({0.5, 2.0}), {2, 3})); }
TEST(MultivariateFit, LKJ) { expect_sound(LKJ(4, 1.5)); }
TEST(MultivariateFit, LKJCholesky) { expect_sound(LKJCholesky(3, array({0.8, 3.0}))); }
TEST(MultivariateFit, Wishart) { expect_sound(Wishart(4.5, some_covariance())); }
TEST(MultivariateFit, WishartRate) { expect_sound(Wishart::rate(6, some_covariance())); }
TEST(MultivariateFit, WishartScaleTril) { expect_sound(Wishart::scale_tril(5, some_factor())); }

TEST(Multivariate, ATallLowRankNormalIsTheDenseOne) {
  const Values at{{"factor", seeded(1, {2, 1, 7, 2})},
                  {"diagonal", seeded(2, {7}, 0.1, 2)},
                  {"x", seeded(3, {4, 7})}};
  const auto compare = [](const Values& given) {
    const auto low_rank = [](const Values& p) {
      return sum(LowRankMultivariateNormal(0.5, p["factor"], p["diagonal"]).log_prob(p["x"]));
    };
    const auto dense = [](const Values& p) {
      const Array covariance =
          matmul(p["factor"], matrix_transpose(p["factor"])) + diag(p["diagonal"]);
      return sum(MultivariateNormal(0.5, covariance).log_prob(p["x"]));
    };
    const auto [found, slopes] = value_and_grad(low_rank)(given);
    const auto [expected, expected_slopes] = value_and_grad(dense)(given);
    EXPECT_TRUE(close(found, expected));
    for (const auto& [name, slope] : slopes)
      EXPECT_TRUE(close(slope, expected_slopes[name])) << name;
  };
  compare(at);
  compare({{"factor", at["factor"][0]}, {"diagonal", at["diagonal"]}, {"x", at["x"]}});
}

TEST(Multivariate, ShapesThatDoNotFitNameTheArgument) {
  EXPECT_THAT([] { MultivariateNormal(zeros({2}), eye(3)); },
              fails_with("loc has shape [2]", "covariance_matrix of shape [3, 3]"));
  EXPECT_THAT([] { MultivariateNormal(0, ones({3})); }, fails_with("covariance_matrix", "2 axes"));
  EXPECT_THAT([] { MultivariateNormal::precision(0, ones({2, 3})); },
              fails_with("precision_matrix", "square"));
  EXPECT_THAT([] { LowRankMultivariateNormal(0, ones({3, 1}), ones({2})); },
              fails_with("cov_diag has shape [2]", "cov_factor"));
  EXPECT_THAT([] { MultivariateStudentT(3, zeros({1}), eye(2)); }, fails_with("loc", "scale_tril"));
  EXPECT_THAT([] { MatrixNormal(zeros({2, 3}), eye(2), eye(2)); },
              fails_with("loc", "scale_tril_column"));
  EXPECT_THAT([] { MatrixNormal(zeros({3, 2}), eye(2), eye(2)); },
              fails_with("loc", "scale_tril_row"));
  EXPECT_THAT([] { Wishart::rate(4, ones({2, 3})); }, fails_with("rate_matrix", "square"));
  EXPECT_THAT([] { LKJCholesky(0, 1); }, fails_with("LKJCholesky", "dimension is 0"));
  EXPECT_THAT([] { GaussianRandomWalk(1, -2); }, fails_with("num_steps is -2"));
  EXPECT_THAT([] { ZeroSumNormal(1, {}); }, fails_with("event_shape"));
  EXPECT_THAT([] { Dirichlet(ones({0})); }, fails_with("concentration"));
}

TEST(Multivariate, AnIndefiniteMatrixIsAnErrorIfConcreteAndImpossibleIfSymbolic) {
  const Array indefinite = array({{1.0, 2.0}, {2.0, 1.0}});
  const auto checking = [](const Distribution& d) {
    return [d] { detail::check_parameters(d, true); };
  };
  EXPECT_THAT(checking(MultivariateNormal(0, stack({eye(2), indefinite}))),
              fails_with("covariance_matrix[1]", "positive definite"));
  EXPECT_THAT(checking(MultivariateNormal::scale_tril(0, indefinite)),
              fails_with("scale_tril", "lower triangular"));
  EXPECT_THAT(checking(Wishart(1.5, eye(3))), fails_with("concentration must exceed 2", "1.5"));
  const auto densities = [](const Array& matrix) {
    return stack({MultivariateNormal(0, matrix).log_prob(ones({2})),
                  MultivariateNormal::precision(0, matrix).log_prob(ones({2})),
                  Wishart(3, matrix).log_prob(eye(2)), Wishart(3, eye(2)).log_prob(matrix),
                  LKJ(2).log_prob(matrix)});
  };
  EXPECT_TRUE(same(jit(densities)(indefinite), full({5}, -INFINITY)));
}

TEST(Multivariate, FormsAndSizesArePartOfTheStructure) {
  const auto def = [](const Distribution& d) { return tree::flatten<Array>(d).def; };
  EXPECT_EQ(def(LKJ(3, 1)), def(LKJ(3, 2)));
  EXPECT_NE(def(LKJ(3)), def(LKJ(4)));
  EXPECT_NE(def(LKJ(3)), def(LKJCholesky(3)));
  EXPECT_NE(def(MultivariateNormal(0, eye(2))), def(MultivariateNormal::precision(0, eye(2))));
  EXPECT_NE(def(Wishart(3, eye(2))), def(Wishart::rate(3, eye(2))));
  EXPECT_NE(def(Flat(constraints::zero_sum(2), {2, 2})),
            def(Flat(constraints::independent(constraints::zero_sum(), 1), {2, 2})));
}

TEST(Multivariate, EventsOfOneEntryWork) {
  for (const Distribution& certain : std::vector<Distribution>{
           LKJ(1), LKJCholesky(1), ZeroSumNormal(1, {1}), Dirichlet(ones({1}))}) {
    EXPECT_TRUE(close(certain.sample(rng::key(0)), certain.mean())) << certain.name();
    EXPECT_TRUE(close(certain.log_prob(certain.mean()), 0.0)) << certain.name();
  }
  EXPECT_TRUE(close(Wishart(3, eye(1)).log_prob(full({1, 1}, 2.0)), Gamma(1.5, 0.5).log_prob(2.0)));
}

}  // namespace
}  // namespace tracery::testing::multivariate_test
