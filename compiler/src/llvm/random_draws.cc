#include "llvm/random_draws.h"

#include <array>

#include "core/origin.h"

namespace tracery::detail::inline compiler {
namespace {

// Interpolates sqrt(2) erfinv(x) / x in powers of w - 3.125, where w = -log(1 - x^2), at the
// Chebyshev nodes of 0 <= w <= 6.25. That covers all but one draw in a thousand.
constexpr double middle = 3.125;
constexpr std::array erfinv_coefficients{
    0x1.2b57ec65a8009p+1,   0x1.5bc94440cc7ecp-2,   -0x1.179b2574060cbp-7,  -0x1.12994fbb84299p-10,
    0x1.14e8fc42a1299p-12,  -0x1.49627602c03eep-16, -0x1.032ee3ba720ebp-19, 0x1.4186be8c34437p-21,
    -0x1.6125a5d8b9a27p-25, -0x1.8faf5546388a4p-28, 0x1.98a57af79a002p-30,  -0x1.50c1aff54493dp-34,
    -0x1.42da7457f1ed4p-36, 0x1.05c6bd9d338b9p-38,  -0x1.028853bd2f0d2p-43, -0x1.fdae8a4c93954p-45,
    0x1.501a572b2af16p-47,  -0x1.06b76f40aecacp-54, -0x1.a879e14feca93p-53, 0x1.964c14c7e5669p-56,
    0x1.e00593a36d4b8p-60,  -0x1.242603ecc64dfp-61, -0x1.dbeccf1c596c1p-70, 0x1.5a490b7731a15p-68};

// Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw 2011).
constexpr std::array rotations{13, 15, 26, 6, 17, 29, 16, 24};
constexpr int rounds = 20;
constexpr std::int64_t key_parity = 0x1BD11BDA;

class Draws {
 public:
  Draws(IrText& out, Operations& operations, int width)
      : text_(out), operations_(operations), width_(width) {}

  IrValue threefry(const IrValue& key_high, const IrValue& key_low, const IrValue& counter) {
    const std::string type = text("<", width_, " x i32>");
    const auto narrow = [&](const IrValue& x) {
      return text_.named("trunc ", x.typed(), " to ", type);
    };
    const auto widen = [&](const std::string& x) {
      return text_.value(DType::i64, width_, "zext ", type, " ", x, " to ", counter.type());
    };
    const auto binary = [&](const char* name, const std::string& x, const std::string& y) {
      return text_.named(name, " ", type, " ", x, ", ", y);
    };
    const auto number = [&](std::int64_t x) { return narrow(integer(x)); };

    std::array<std::string, 3> keys{narrow(key_high), narrow(key_low)};
    keys[2] = binary("xor", binary("xor", keys[0], keys[1]), number(key_parity));
    std::string x = binary("add", narrow(word(Op::right_shift, counter, integer(32))), keys[0]);
    std::string y = binary("add", narrow(counter), keys[1]);
    for (int round = 1; round <= rounds; ++round) {
      const int by = rotations[(round - 1) % rotations.size()];
      x = binary("add", x, y);
      y = binary("xor", x,
                 binary("or", binary("shl", y, number(by)), binary("lshr", y, number(32 - by))));
      if (round % 4 != 0) continue;
      x = binary("add", x, keys[round / 4 % 3]);
      y = binary("add", y, binary("add", keys[(round / 4 + 1) % 3], number(round / 4)));
    }
    return word(Op::bitwise_or, word(Op::left_shift, widen(x), integer(32)), widen(y));
  }

  IrValue word_at(const IrValue& bits, const IrValue& shift) {
    const IrValue moved = word(Op::right_shift, bits, word(Op::bitwise_and, shift, integer(63)));
    return operations_.apply(Op::bitwise_and, DType::u32, {moved, integer(0xffffffff)});
  }

  // The top bits become the fraction of a number between 1 and 2.
  IrValue uniform(const IrValue& bits) {
    const IrValue filled = word(Op::bitwise_or, word(Op::right_shift, bits, integer(12)),
                                integer(std::bit_cast<std::int64_t>(1.0)));
    return real(
        Op::subtract,
        text_.value(DType::f64, width_, "bitcast ", filled.typed(), " to ", number(0).type()),
        number(1));
  }

  IrValue normal(const IrValue& bits) {
    const IrValue x = multiply_add(uniform(bits), number(2), number(-1 + 0x1p-53));
    const IrValue rest =
        real(Op::multiply, real(Op::subtract, number(1), x), real(Op::add, number(1), x));
    const IrValue offset =
        real(Op::subtract, number(-middle), operations_.apply(Op::log, DType::f64, {rest}));
    // Even and odd powers are two chains that run side by side.
    const IrValue square = real(Op::multiply, offset, offset);
    std::array chains{number(erfinv_coefficients[erfinv_coefficients.size() - 2]),
                      number(erfinv_coefficients.back())};
    for (std::size_t k = erfinv_coefficients.size() - 2; k-- > 0;) {
      chains[k % 2] = multiply_add(chains[k % 2], square, number(erfinv_coefficients[k]));
    }
    const IrValue central = real(Op::multiply, x, multiply_add(chains[1], offset, chains[0]));

    const IrValue is_central =
        operations_.apply(Op::less, DType::boolean, {offset, number(middle)});
    const std::string result = text_.reserve(central.type());
    text_.store(result, central);
    text_.unless_all(is_central, [&] {
      text_.store(result, text_.select(is_central, central,
                                       operations_.apply(Op::bits_to_normal, DType::f64, {bits})));
    });
    return text_.load(result, DType::f64, width_);
  }

 private:
  IrValue integer(std::int64_t x) const { return IrText::constant(DType::i64, x, width_); }
  IrValue number(double x) const { return IrText::real(x, width_); }
  IrValue word(Op op, const IrValue& x, const IrValue& y) {
    return operations_.apply(op, DType::i64, {x, y});
  }
  IrValue real(Op op, const IrValue& x, const IrValue& y) {
    return operations_.apply(op, DType::f64, {x, y});
  }
  IrValue multiply_add(const IrValue& x, const IrValue& y, const IrValue& z) {
    return real(Op::add, real(Op::multiply, x, y), z);
  }

  IrText& text_;
  Operations& operations_;
  int width_;
};

}  // namespace

std::optional<IrValue> inline_random(IrText& text, Operations& operations, Op op,
                                     const std::vector<IrValue>& operands) {
  Draws draws(text, operations, operands[0].width);
  switch (op) {
    case Op::threefry:
      return draws.threefry(operands[0], operands[1], operands[2]);
    case Op::word_at:
      return draws.word_at(operands[0], operands[1]);
    case Op::bits_to_uniform:
      return draws.uniform(operands[0]);
    case Op::bits_to_normal:
      return draws.normal(operands[0]);
    default:
      return std::nullopt;
  }
}

}  // namespace tracery::detail::inline compiler
