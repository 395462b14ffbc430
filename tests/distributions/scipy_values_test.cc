// The families that NumPyro lacks, against scipy_values.txt and against their definitions.
#include <tracery/compiler/jit.h>
#include <tracery/core/custom.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>

#include "distributions/fit.h"
#include "helpers/arrays.h"

namespace tracery::testing::scipy_values_test {
namespace {

using Maker = Distribution (*)(const Array& p);

template <class D, int... K>
Distribution make(const Array& p) {
  return D(p[K]...);
}

TEST(ScipyValues, MatchInDensityAndBothTailsWithSoundGradients) {
  const std::map<std::string, Maker> makers{
      {"HalfStudentT", make<HalfStudentT, 0, 1>},
      {"SkewNormal", make<SkewNormal, 0, 1, 2>},
      {"SkewStudentT", make<SkewStudentT, 0, 1, 2, 3>},
      {"ExponentiallyModifiedNormal", make<ExponentiallyModifiedNormal, 0, 1, 2>},
      {"GeneralizedExtremeValue", make<GeneralizedExtremeValue, 0, 1, 2>},
      {"GeneralizedPareto", make<GeneralizedPareto, 0, 1, 2>},
      {"InverseGaussian", make<InverseGaussian, 0, 1>},
      {"LogLogistic", make<LogLogistic, 0, 1>},
      {"VonMises", make<VonMises, 0, 1>},
      {"Wiener", make<Wiener, 0, 1, 2, 3>}};
  std::set<std::string> seen;
  std::ifstream table(TRACERY_TESTS_DIR "/distributions/scipy_values.txt");
  for (std::string line; std::getline(table, line);) {
    SCOPED_TRACE(line);
    std::istringstream words(line);
    std::string name;
    int count = 0;
    words >> name >> count;
    std::vector<double> numbers(count + 4);
    for (double& number : numbers) words >> number;
    const auto figures = [&](const Array& at) {
      const Distribution distribution = makers.at(name)(at);
      return stack({distribution.log_prob(at[count]), distribution.log_cdf(at[count]),
                    distribution.log_sf(at[count])});
    };
    const Array at = array(numbers).slice(0, count + 1);
    EXPECT_TRUE(close(figures(at), array(numbers).slice(count + 1, count + 4), 1e-10, 1e-10));
    EXPECT_TRUE(check_gradient(figures, at).passed) << check_gradient(figures, at);
    if (seen.insert(name).second) {
      EXPECT_TRUE(close(jit(figures)(at), figures(at)));
    }
  }
  EXPECT_EQ(seen.size(), makers.size());
}

TEST(OrderedProbit, IsTheMassOfANormalBetweenCutpoints) {
  const Array cuts = array({-1.0, 0.5, 2.0});
  expect_sound(OrderedProbit(array({-2.0, 0.3, 3.0}), cuts));
  EXPECT_TRUE(close(exp(OrderedProbit(0.3, cuts).log_prob(arange(4))),
                    diff(concatenate({zeros({1}), ndtr(cuts - 0.3), ones({1})}))));
  for (const double far : {-60.0, 60.0}) {
    const auto logs = [](const Array& p) {
      return OrderedProbit(p[0], p.slice(1, 4)).log_prob(arange(4));
    };
    const Array at = concatenate({array({far}), cuts});
    EXPECT_TRUE(close(logs(at)[far < 0 ? 3 : 0], log_ndtr(far < 0 ? -62.0 : -61.0)));
    EXPECT_TRUE(check_gradient(logs, at).passed) << check_gradient(logs, at);
  }
}

TEST(ZeroOneInflatedBeta, HasBothAtomsAndABetaBetweenThem) {
  const ZeroOneInflatedBeta shares(0.4, 5, 0.3, 0.8);
  EXPECT_TRUE(close(exp(shares.log_prob(array({0.0, 1.0, 0.5}))), array({0.06, 0.24, 0.7 * 1.5})));
  EXPECT_TRUE(close(shares.cdf(array({-0.1, 0.0, 0.5, 1.0})),
                    array({0.0, 0.06, 0.06 + 0.7 * 11 / 16, 1.0})));
  EXPECT_TRUE(
      close(shares.icdf(array({0.05, 0.06 + 0.7 * 11 / 16, 0.77})), array({0.0, 0.5, 1.0})));
  const Array draws = shares.sample(rng::key(1), {100'000});
  EXPECT_TRUE(close(stack({mean(draws == 0), mean(draws == 1), mean(draws), var(draws)}),
                    stack({0.06, 0.24, shares.mean(), shares.variance()}), 0, 0.005));
  const auto logs = [](const Array& p) {
    return ZeroOneInflatedBeta(p[0], p[1], p[2], p[3]).log_prob(array({0.0, 0.3, 1.0}));
  };
  EXPECT_TRUE(check_gradient(logs, array({0.4, 1.5, 0.3, 0.8})).passed);
}

TEST(InverseWishart, IsAWishartOfTheInverse) {
  const Array scale = array({{2.0, 0.6, 0.0}, {0.6, 1.0, -0.3}, {0.0, -0.3, 0.5}});
  const InverseWishart prior(array({12.0, 30.0}), scale);
  expect_sound(prior);
  const Array x = prior.sample(rng::key(1), {3});
  EXPECT_TRUE(close(prior.log_prob(x), Wishart::rate(array({12.0, 30.0}), scale).log_prob(inv(x)) -
                                           4 * slogdet(x).logabsdet));
}

}  // namespace
}  // namespace tracery::testing::scipy_values_test
