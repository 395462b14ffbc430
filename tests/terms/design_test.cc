// The matrices are those of R's model.matrix, without its intercept.
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/model/predictive.h>
#include <tracery/terms/design.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::design_test {
namespace {

using ::testing::ElementsAre;

Data plots() { return Data::from_csv("x,soil,y\n1,sand,2\n3,clay,1\n5,loam,4\n7,sand,3\n"); }

TEST(Design, CodesFactorsAndInteractions) {
  const Design full("term", plots(), {"x", "soil", Term::interaction("x", "soil")});
  EXPECT_THAT(full.names(),
              ElementsAre("x", "soil=loam", "soil=sand", "x:soil=loam", "x:soil=sand"));
  EXPECT_TRUE(close(full.matrix(),
                    array({{1, 0, 1, 0, 1}, {3, 0, 0, 0, 0}, {5, 1, 0, 5, 0}, {7, 0, 1, 0, 7}})));
  EXPECT_THAT(Design("term", plots(), {Term::interaction("x", "soil")}).names(),
              ElementsAre("x:soil=clay", "x:soil=loam", "x:soil=sand"));
  const Design sums("term", plots(),
                    {Term::factor("soil", {.contrast = Contrast::sum}), Term::centered("x")});
  EXPECT_TRUE(close(sums.matrix(), array({{-1, -1, -3}, {1, 0, -1}, {0, 1, 1}, {-1, -1, 3}})));
  EXPECT_THAT(Design("term", plots(), {Term::factor("x", {.reference = "5"})}).names(),
              ElementsAre("x=1", "x=3", "x=7"));
}

TEST(Design, CodesAnotherTableAsTheFirst) {
  const Design design("term", plots(), {Term::standardized("x"), "soil"});
  const double sd = std::sqrt(20.0 / 3);
  EXPECT_TRUE(close(design(Data::from_csv("soil,x\nsand,6\nNA,4\n")),
                    stack({array({2 / sd, 0.0, 1.0}), array({0.0, std::nan(""), std::nan("")})})));
  EXPECT_THAT([&] { design(Data::from_csv("soil,x\npeat,6\n")); },
              fails_with("Design", "'peat'", "design_test.cc"));
  EXPECT_THAT([] { Design("term", plots(), {Term::standardized("soil")}); },
              fails_with("'soil' is text"));
  EXPECT_THAT([] { Design("term", plots(), {"x", "x"}); }, fails_with("twice"));
  EXPECT_THAT([] { Design("term", Data::from_csv("x,y\n2,1\n2,3\n"), {Term::standardized("x")}); },
              fails_with("constant"));
}

void regression(const Data& data) {
  const Design design("term", data, {Term::standardized("x"), "soil"});
  const Array beta = plate("term", design.size(), [] { return sample("beta", Normal(0, 1)); });
  const Plate rows("row", design.matrix().shape()[0]);
  sample("y", Normal(deterministic("mean", matmul(design.matrix(), beta)), 1), {.obs = data["y"]});
}

TEST(Design, KeepsItsLevelsInsideAPlateOfTheirNumber) {
  const Data table = plots();
  const Fit fit = nuts(
      [&] {
        const Plate others("other", 3);
        sample("y", Normal(sum(Design("term", table, {"soil"}).matrix()), 1));
      },
      {.chains = 1, .warmup = 10, .draws = 1});
  EXPECT_THAT(fit.variables()[0].dims[0].labels, ElementsAre("clay", "loam", "sand"));
}

TEST(Design, InAModelAPredictionUsesTheCodingOfTheFit) {
  const Data table = plots();
  const Fit fit = nuts([&] { regression(table); }, {.chains = 1, .warmup = 30, .draws = 5});
  EXPECT_THAT(fit.select({"beta"}).variables()[0].dims[0].labels,
              ElementsAre("x", "soil=loam", "soil=sand"));
  const auto predict = [&](const Fit& from, const char* text) {
    const Data next = Data::from_csv(text);
    return posterior_predictive([&] { regression(next); }, from)["mean"];
  };
  EXPECT_TRUE(
      close(predict(fit, "x,soil,y\n7,sand,0\n5,loam,0\n"), take(fit["mean"], array({3, 2}), 2)));
  EXPECT_TRUE(close(predict(fit, "x,soil,y\n1,sand,0\n"), take(fit["mean"], array({0}), 2)));
  EXPECT_THAT([&] { predict(fit, "x,soil,y\n1,peat,0\n2,sand,0\n3,loam,0\n"); },
              fails_with("peat"));
  EXPECT_THAT([&] { predict(fit.select({"beta"}), "x,soil,y\n7,sand,0\n5,loam,0\n3,clay,0\n"); },
              fails_with("term_x_mean_sd", "lacks"));
}

}  // namespace
}  // namespace tracery::testing::design_test
