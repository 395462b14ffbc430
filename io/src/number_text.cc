// For a small model, std::to_chars takes longer over a draw than the sampler does, and fmt and
// Dragonbox at least half as long: they branch on the digits, which are random. Numbers of ordinary
// size get the same text here from exact integer arithmetic without such branches.
#include "io/src/number_text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace tracery::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

using Word = std::uint64_t;

constexpr int mantissa_bits = 52;
constexpr Word leading_bit = Word{1} << mantissa_bits;
constexpr int point = 60;  // bits of fraction in fixed-point numbers below 16

// The power of ten that puts the doubles of one binary exponent from 1 to 10 apart.
struct Scale {
  Word spacing;  // in fixed point
  int power;
};

// For the sizes from 2^-33 to 2^50, whose spacings are exact.
constexpr int lowest_exponent = -33;
constexpr auto scales = [] {
  std::array<Scale, 50 - lowest_exponent> table{};
  for (int i = 0; i < std::ssize(table); ++i) {
    const int binary_places = mantissa_bits - lowest_exponent - i;
    __uint128_t power_of_ten = 1;
    for (; power_of_ten >> binary_places == 0; power_of_ten *= 10) ++table[i].power;
    table[i].spacing =
        static_cast<Word>(binary_places > point ? power_of_ten >> (binary_places - point)
                                                : power_of_ten << (point - binary_places));
  }
  return table;
}();

// `yes` if the condition holds. A compiler may turn ?: into a branch.
Word choose(bool condition, Word yes, Word no) { return no ^ ((yes ^ no) & -Word{condition}); }

struct Decimal {
  Word digits = 0;   // 17, of which the last may be zeros; 0 leaves the number to std::to_chars
  int exponent = 0;  // of the first digit
};

// After scaling, what reads back as this double includes the nearest integer, and at most one
// multiple of ten, which is shorter.
Decimal shortest_decimal(double number) {
  const auto bits = std::bit_cast<Word>(number);
  const Word mantissa = bits % leading_bit;
  const Word row = (bits >> mantissa_bits & 0x7FF) - (1023 + lowest_exponent);
  // A power of two is nearer to the double below it than to the one above.
  if (row >= scales.size() || mantissa == 0) [[unlikely]]
    return {};

  const auto [spacing, power] = scales[row];
  const __uint128_t scaled = __uint128_t{(leading_bit + mantissa) << (64 - point)} * spacing;
  const auto whole = static_cast<Word>(scaled >> 64);
  const Word fraction = static_cast<Word>(scaled) >> (64 - point);
  // Neither end of the interval is a whole number.
  const Word highest = whole + ((fraction + spacing / 2) >> point);
  const Word too_low = whole + (static_cast<std::int64_t>(fraction - spacing / 2) >> point);
  const Word round = highest / 10 * 10;
  const Word nearest = whole + Word{fraction + whole % 2 > Word{1} << (point - 1)};  // ties to even
  const Word digits = choose(round > too_low, round, nearest);

  const bool has_16 = digits < 10'000'000'000'000'000;
  return {choose(has_16, 10 * digits, digits), 16 - power - int{has_16}};
}

// Splits each number into its quotient and remainder, in a loop that compilers vectorise.
template <unsigned divisor, class Number, std::size_t count>
std::array<std::uint16_t, 2 * count> halved(const std::array<Number, count>& numbers) {
  std::array<std::uint16_t, 2 * count> halves;
  for (std::size_t i = 0; i < count; ++i) {
    const auto quotient = static_cast<Number>(numbers[i] / Number{divisor});
    halves[2 * i] = static_cast<std::uint16_t>(quotient);
    halves[2 * i + 1] = static_cast<std::uint16_t>(numbers[i] - quotient * divisor);
  }
  return halves;
}

constexpr std::size_t tail_digits = 16;  // those after the first
constexpr Word eight_zeros = 0x3030303030303030;

// Without trailing zeros.
int count_digits(const char* tail) {
  std::array<Word, 2> words;
  std::memcpy(words.data(), tail, tail_digits);
  if (words[1] != eight_zeros) return 17 - (std::countl_zero(words[1] ^ eight_zeros) >> 3);
  return 9 - (std::countl_zero(words[0] ^ eight_zeros) >> 3);
}

// For an exponent from -4 to 15. Later copies overwrite parts of earlier ones.
inline char* write_fixed(char* out, char first, const char* tail, int digits, int exponent) {
  const int below_one = exponent >> 31;  // every bit or none
  const int zeros = -exponent & below_one;
  const int whole_tail = exponent + zeros;
  char* const start = out + (zeros - below_one);
  std::memcpy(out, &eight_zeros, sizeof eight_zeros);
  *start = first;
  std::memcpy(start + 1, tail, tail_digits);
  std::memcpy(out + (zeros + whole_tail + 2), tail + whole_tail, tail_digits);
  out[whole_tail + 1] = '.';
  return out + (zeros + digits > whole_tail + 1 ? zeros + digits : whole_tail) + 1;
}

// In the shorter of the two notations, and the fixed one in a tie.
char* write_digits(char* out, char first, const char* tail, int exponent) {
  const int digits = count_digits(tail);
  const int slack = digits > 1 ? 4 : 3;
  if (exponent >= -slack && exponent <= digits + slack) {
    return write_fixed(out, first, tail, digits, exponent);
  }
  out = write_fixed(out, first, tail, digits, 0);
  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  *out++ = static_cast<char>('0' + std::abs(exponent) / 10);
  *out++ = static_cast<char>('0' + std::abs(exponent) % 10);
  return out;
}

char* write_by_to_chars(char* out, TableNumber number) {
  if (number.is_integer && std::abs(number.value) < 0x1p63) {
    return std::to_chars(out, out + longest_number, static_cast<std::int64_t>(number.value)).ptr;
  }
  if (std::isnan(number.value)) return std::copy_n("NaN", 3, out);
  return std::to_chars(out, out + longest_number, number.value).ptr;
}

// Each stage is a long chain of dependent instructions, so it runs over several numbers at once.
constexpr std::size_t batch = 16;

char* write_batch(char* out, std::span<const TableNumber> numbers) {
  constexpr std::uint32_t e8 = 100'000'000;
  std::array<Word, batch> seventeens;
  std::array<int, batch> exponents;
  for (std::size_t i = 0; i < batch; ++i) {
    const bool is_real = i < numbers.size() && !numbers[i].is_integer;
    const Decimal decimal = is_real ? shortest_decimal(numbers[i].value) : Decimal{};
    seventeens[i] = decimal.digits;
    exponents[i] = decimal.exponent;
  }

  std::array<char, batch> firsts;
  std::array<std::uint32_t, 2 * batch> eights;
  for (std::size_t i = 0; i < batch; ++i) {
    const auto nine = static_cast<std::uint32_t>(seventeens[i] / e8);
    firsts[i] = static_cast<char>('0' + nine / e8);
    eights[2 * i] = nine % e8;
    eights[2 * i + 1] = seventeens[i] % e8;
  }

  const auto twos = halved<100>(halved<10000>(eights));
  std::array<std::uint16_t, (batch + 1) * tail_digits / 2> characters;  // copies read past the end
  for (std::size_t i = 0; i < twos.size(); ++i) {
    const auto tens = static_cast<std::uint16_t>(twos[i] / 10);
    characters[i] = static_cast<std::uint16_t>(0x3030 + tens + ((twos[i] - 10 * tens) << 8));
  }

  const char* tail = reinterpret_cast<const char*>(characters.data());
  for (std::size_t i = 0; i < numbers.size(); ++i, tail += tail_digits) {
    *out = '-';
    out = firsts[i] == '0' ? write_by_to_chars(out, numbers[i])
                           : write_digits(out + int{std::signbit(numbers[i].value)}, firsts[i],
                                          tail, exponents[i]);
    *out++ = ',';
  }
  return out;
}

}  // namespace

char* write_numbers(char* out, std::span<const TableNumber> numbers) {
  for (std::size_t done = 0; done < numbers.size(); done += batch) {
    out = write_batch(out, numbers.subspan(done, std::min(batch, numbers.size() - done)));
  }
  return out;
}

}  // namespace tracery::detail
