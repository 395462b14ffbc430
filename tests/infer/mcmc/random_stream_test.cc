#include "mcmc/random_stream.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <vector>

namespace tracery::mcmc::random_stream_test {
namespace {

TEST(RandomStream, GivesThePublishedThreefryWordsForAZeroKey) {
  RandomStream random(0, 0);
  EXPECT_EQ(random.bits(), 0x09218ebde6c85537U);
  for (int block = 1; block < 8; ++block) random.bits();
  EXPECT_EQ(random.bits(), 0x55941f5266d86105U);
}

TEST(RandomStream, SharesNoWordsBetweenSeedsOrChains) {
  std::set<std::uint64_t> words;
  for (RandomStream random : {RandomStream(0, 0), RandomStream(0, 1), RandomStream(1, 0)}) {
    for (int i = 0; i < 100; ++i) words.insert(random.bits());
  }
  EXPECT_EQ(words.size(), 300);
}

// Pearson's statistic for equally likely bins, in standard deviations above its mean.
double unevenness(const std::vector<int>& counts, int draws) {
  const double bins = std::ssize(counts);
  double statistic = 0;
  for (const int count : counts) statistic += std::pow(count - draws / bins, 2) / (draws / bins);
  return (statistic - (bins - 1)) / std::sqrt(2 * (bins - 1));
}

TEST(RandomStream, UniformDrawsFillTheUnitIntervalEvenly) {
  constexpr int draws = 100'000;
  RandomStream random(1, 2);
  std::vector<int> counts(100);
  for (int i = 0; i < draws; ++i) ++counts.at(static_cast<std::size_t>(100 * random.uniform()));
  EXPECT_LT(unevenness(counts, draws), 4);
}

TEST(RandomStream, NormalDrawsFollowTheBellIntoItsTails) {
  constexpr int count = 2'000'000;
  std::vector<double> draws(count);
  RandomStream(3, 4).fill_normal(draws);

  const auto below = [](double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); };
  std::vector<int> counts(500);
  for (const double x : draws) ++counts.at(static_cast<std::size_t>(500 * below(x)));
  EXPECT_LT(unevenness(counts, count), 4);

  std::erase_if(draws, [](double x) { return std::abs(x) < 3; });
  for (const double bound : {3.0, 3.7, 4.1}) {
    const double expected = count * below(-bound);
    for (const double sign : {-1.0, 1.0}) {
      const double beyond =
          std::ranges::count_if(draws, [&](double x) { return sign * x > bound; });
      EXPECT_NEAR(beyond, expected, 4 * std::sqrt(expected)) << sign * bound;
    }
  }
}

}  // namespace
}  // namespace tracery::mcmc::random_stream_test
