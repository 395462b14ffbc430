#include "stan_csv/reals.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <random>
#include <string>

namespace tracery::reals_test {
namespace {

std::string written(double number) {
  std::array<char, detail::longest_number> bytes{};
  return {bytes.data(), detail::write_real(bytes.data(), number)};
}

TEST(WriteReal, SpellsTheEdges) {
  EXPECT_EQ(written(0), "0E0");
  EXPECT_EQ(written(-0.0), "-0E0");
  EXPECT_EQ(written(0.125), "1.25E-1");
  EXPECT_EQ(written(3e10), "3E10");
  EXPECT_EQ(written(-2.2250738585072014e-308), "-2.2250738585072014E-308");
  EXPECT_EQ(written(5e-324), "5E-324");
  EXPECT_EQ(written(-INFINITY), "-Infinity");
  EXPECT_EQ(written(NAN), "NaN");
}

TEST(WriteReal, HasTheShortestDigits) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 50'000; ++i) {
    const double number = i % 2 == 0 ? std::bit_cast<double>(random()) : i / 64.0;
    if (!std::isfinite(number)) continue;
    std::array<char, 32> bytes{};
    const std::string shortest(
        bytes.data(),
        std::to_chars(bytes.begin(), bytes.end(), number, std::chars_format::scientific).ptr);
    const std::size_t mark = shortest.find('e');
    ASSERT_EQ(written(number), shortest.substr(0, mark) + 'E' +
                                   std::to_string(std::stoi(shortest.substr(mark + 1))));
  }
}

}  // namespace
}  // namespace tracery::reals_test
