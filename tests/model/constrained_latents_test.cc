// Latents that are vectors and matrices with constraints.
#include <tracery/core/control_flow.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>

#include <algorithm>

#include "helpers/targets.h"
#include "model/model_program.h"
#include "model/staged_model.h"

namespace tracery::testing::constrained_latents_test {
namespace {

TEST(ConstrainedLatents, NutsRecoversTheMomentsOfTheirPriors) {
  const std::vector<Distribution> priors{LKJCholesky(3, 2), ZeroSumNormal(0.5, {2, 3}),
                                         Dirichlet(array({1.0, 2.0, 4.0}))};
  const auto model = [&] {
    for (const Distribution& prior : priors) sample(prior.name(), prior);
    sample("y", Normal(sample("pair", Flat(constraints::ordered_vector, {2})), 1),
           {.obs = zeros({2})});
  };
  const Fit fit = nuts(model, {.chains = 2, .warmup = 500, .draws = 3000, .seed = 1});
  for (const Distribution& prior : priors) {
    EXPECT_TRUE(close(mean(fit[prior.name()], {0, 1}), prior.mean(), 0, 0.02)) << prior.name();
    EXPECT_TRUE(close(var(fit[prior.name()], {0, 1}), prior.variance(), 0.12)) << prior.name();
  }
  // The lesser and the greater of two standard normals.
  EXPECT_TRUE(close(mean(fit["pair"], {0, 1}), array({-0.5642, 0.5642}), 0, 0.06));
}

detail::Closure gradient_of(const std::function<void()>& model) {
  return gradient_program(program_of(detail::StagedModel(model)).density);
}

TEST(ConstrainedLatents, ProgramSizeDoesNotGrowWithTheirDimension) {
  const auto equations = [](int n) {
    return count_equations(*gradient_of([n] {
                              sample("a", LKJ(n, 2));
                              sample("b", LKJCholesky(n, 2));
                              sample("c", Wishart(n + 3, eye(n)));
                              sample("d", Dirichlet(ones({n})));
                              sample("e", ZeroSumNormal(1, {n, n}));
                              sample("f", Flat(constraints::positive_ordered_vector, {n}));
                            }).program);
  };
  EXPECT_EQ(equations(5), equations(40));
}

TEST(ConstrainedLatents, ACovarianceIsFactoredOnceForAllRows) {
  const auto matrices_factored = [](const std::function<void(const Distribution&)>& observe) {
    const detail::Closure staged = gradient_of([&] {
      observe(MultivariateNormal(
          0, sample("covariance", Flat(constraints::positive_definite, {3, 3}))));
    });
    std::int64_t count = 0;
    for (const detail::Equation& equation : staged.program->equations) {
      if (equation.op != detail::Op::cholesky) continue;
      count += staged.program->types[equation.results[0]].shape.drop_last(2).elements();
    }
    return count;
  };
  const Array rows = seeded(1, {50, 3});
  EXPECT_EQ(matrices_factored([&](const Distribution& each) {
              const Plate plate("rows", 50);
              sample("y", each, {.obs = rows});
            }),
            1);
  EXPECT_EQ(matrices_factored([&](const Distribution& each) {
              const auto step = [&](const Array& last, const Array& row) {
                const MultivariateNormal next(last, each.parameter("covariance_matrix"));
                return std::pair{sample("y", next, {.obs = row}), none};
              };
              scan(step, zeros({3}), rows);
            }),
            1);
}

}  // namespace
}  // namespace tracery::testing::constrained_latents_test
