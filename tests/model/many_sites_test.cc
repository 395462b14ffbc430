// Models with a site for each row, whose latents and values pass as one vector.
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/model/compile_model.h>

#include <string>
#include <vector>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::many_sites_test {
namespace {

constexpr int rows = 100;

// The density, its gradient and then the values.
Array figures_of(const std::function<void()>& model) {
  const auto target = compile_model(model);
  const auto evaluator = target->evaluator();
  const std::vector<double> position = seeded(2, {rows + 2}).to_vector();
  std::vector<double> gradient(position.size());
  std::vector<double> values(position.size());
  const double density = evaluator->log_density(position, gradient);
  evaluator->constrain(position, values);
  return concatenate({array({density}), array(gradient), array(values)});
}

TEST(ManySites, GiveTheFiguresOfOneSiteWithAnAxis) {
  const Array y = seeded(1, {rows});
  const auto model = [&](bool with_loop) {
    return [&y, with_loop] {
      const Array prior = sample("prior", Normal(0, 1).expand({2}));
      const auto row = [&](const std::string& suffix, const Array& value) {
        const Array scale = sample("scale" + suffix, LogNormal(prior[0], 1).expand(value.shape()));
        sample("y" + suffix, Normal(prior[1], scale), {.obs = value});
      };
      if (!with_loop) row("", y);
      for (int i = 0; with_loop && i < rows; ++i) row(std::to_string(i), y[i]);
    };
  };
  EXPECT_TRUE(close(figures_of(model(true)), figures_of(model(false)), 1e-11, 1e-12));
}

TEST(ManySites, TheOneThatIsNotFiniteIsNamed) {
  const auto target = compile_model([] {
    for (int i = 0; i < rows; ++i) {
      factor("f" + std::to_string(i), log(sample("x" + std::to_string(i), Normal(0, 1))));
    }
  });
  std::vector<double> position(rows, 1.0);
  position[57] = -1;
  EXPECT_THAT(target->explain(position), ::testing::HasSubstr("f57"));
}

}  // namespace
}  // namespace tracery::testing::many_sites_test
