// A reparameterised site must keep its distribution, which the change of variables shows.
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>

#include "helpers/arrays.h"

namespace tracery::testing::reparam_test {
namespace {

TEST(LocScaleReparam, KeepsTheDensityOfMultivariateAndLogNormalSites) {
  const Array loc = array({1.0, -2.0, 0.5});
  const Array factor = array({{2.0, 0.0, 0.0}, {0.5, 0.3, 0.0}, {-1.0, 0.7, 1.5}});
  const Array covariance = matmul(factor, transpose(factor));
  const std::vector<Distribution> families{
      MultivariateNormal(loc, covariance), MultivariateNormal::precision(loc, inv(covariance)),
      MultivariateNormal::scale_tril(loc, factor), MultivariateStudentT(4, loc, factor),
      LogNormal(loc, diagonal(factor)).to_event()};
  const Array point = seeded(1, {2, 3});
  for (const Distribution& family : families) {
    for (const double centered : {0.0, 0.4, 1.0}) {
      const auto run = [&](const Array& at) {
        return trace([&] {
          const Substitute given({{"x_decentered", at}});
          const Reparam reparam({{"x", LocScaleReparam{centered}}});
          const Plate groups("group", 2);
          sample("x", family);
        });
      };
      const Array slopes =
          reshape(jacobian([&](Array at) { return run(at)["x"].value; })(point), {6, 6});
      EXPECT_TRUE(close(run(point).log_prob(),
                        sum(family.log_prob(run(point)["x"].value)) + slogdet(slopes).logabsdet,
                        1e-10))
          << family.name() << centered;
    }
  }
}

}  // namespace
}  // namespace tracery::testing::reparam_test
