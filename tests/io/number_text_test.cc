#include "io/src/number_text.h"

#include <gtest/gtest.h>

#include <array>
#include <charconv>
#include <cmath>
#include <random>
#include <string>
#include <vector>

namespace tracery::detail {
namespace {

std::string text_of(const std::vector<TableNumber>& numbers) {
  const std::size_t room = room_for_numbers(numbers.size());
  const std::string guard(32, '!');
  std::string text = std::string(room, ' ') + guard;
  const char* end = write_numbers(text.data(), numbers);
  EXPECT_EQ(text.substr(room), guard);
  text.resize(end - text.data());
  return text;
}

std::string by_to_chars(double number) {
  std::array<char, longest_number> digits{};
  return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr) + ',';
}

// With its neighbours and its negative.
void expect_text_of_to_chars(double number) {
  std::vector<TableNumber> numbers;
  std::string expected;
  for (const double each :
       {std::nextafter(number, 0), number, std::nextafter(number, HUGE_VAL), -number}) {
    numbers.push_back({each, false});
    expected += by_to_chars(each);
  }
  ASSERT_EQ(text_of(numbers), expected);
}

TEST(NumberText, IsThatOfToCharsAtEveryPowerOfTwo) {
  for (int exponent = -1074; exponent < 1024; ++exponent) {
    expect_text_of_to_chars(std::ldexp(1, exponent));
  }
}

TEST(NumberText, IsThatOfToCharsForEveryNumberOfDigitsAndPlaceOfThePoint) {
  for (const std::string digits : {"10000000000000001", "98765432123456789", "99999999999999999"}) {
    for (std::size_t count = 1; count <= digits.size(); ++count) {
      for (int exponent = -30; exponent <= 20; ++exponent) {
        expect_text_of_to_chars(
            std::stod(digits.substr(0, count) + 'e' + std::to_string(exponent)));
      }
    }
  }
}

// Those with few bits have short expansions, which may end exactly halfway between two texts.
TEST(NumberText, IsThatOfToCharsForRandomNumbers) {
  std::mt19937_64 bits(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const int width = trial % 2 == 0 ? 53 : 1 + static_cast<int>(bits() % 53);
    const int exponent = static_cast<int>(bits() % 100) - 40;
    expect_text_of_to_chars(std::ldexp(bits() >> (64 - width), exponent - width));
  }
}

TEST(NumberText, MixesKindsInARowOfAnyLength) {
  const std::vector<std::pair<TableNumber, std::string>> kinds{
      {{-123456789012345.6, false}, "-123456789012345.6,"},
      {{1e5, true}, "100000,"},
      {{1e5, false}, "1e+05,"},
      {{-std::nan(""), false}, "NaN,"},
      {{-1e15, false}, "-1e+15,"},
      {{-0.0, false}, "-0,"},
      {{-HUGE_VAL, true}, "-inf,"},
      {{1e300, true}, "1e+300,"},
      {{-2.2250738585072014e-308, false}, "-2.2250738585072014e-308,"}};
  std::vector<TableNumber> row;
  std::string expected;
  for (std::size_t i = 0; i < 50; ++i) {
    EXPECT_EQ(text_of(row), expected);
    row.push_back(kinds[i % kinds.size()].first);
    expected += kinds[i % kinds.size()].second;
  }
}

TEST(NumberText, StaysInItsRoomWithThePointAtTheLastPlace) {
  EXPECT_EQ(text_of({{-1000000000000000.5, false}}), "-1000000000000000.5,");
}

}  // namespace
}  // namespace tracery::detail
