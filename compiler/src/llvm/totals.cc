#include "llvm/totals.h"

#include "core/op_traits.h"
#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {

PartialTotals::PartialTotals(IrText& text, Operations& operations, Op op, DType dtype, int width)
    : text_(text),
      operations_(operations),
      op_(op),
      dtype_(dtype),
      width_(width),
      neutral_(IrText::constant(dtype, identity_bits(combining(op), dtype), width)) {
  const std::string type = IrValue{"", dtype == DType::f64 ? dtype : DType::i64, width}.type();
  totals_ = text.reserve(type);
  text.store(totals_, neutral_);
  if (!is_logarithm(op)) return;
  neutral_ = IrText::real(op == Op::log ? 1 : 0, width);
  products_ = text.reserve(type);
  text.store(products_, neutral_);
}

void PartialTotals::add(const IrValue& term) {
  const IrValue whole = term.width == width_ ? term : text_.join({term, neutral_}, width_);
  if (is_logarithm(op_)) return multiply_in(whole);
  text_.store(totals_, apply(op_, {load(totals_), whole}));
}

// While the product stays in a range where it is accurate, no logarithm is taken. Zero, infinity,
// NaN and negative factors all leave that range, and so meet the library's own function.
void PartialTotals::multiply_in(const IrValue& factor) {
  const IrValue before = load(products_);
  // With 1 + factor taken first, a factor at or near -1 is not lost beside a large product.
  const IrValue whole = op_ == Op::log ? factor : apply(Op::add, {factor, IrText::real(1, width_)});
  IrValue after = apply(Op::multiply, {before, whole});
  if (op_ == Op::log1p) after = apply(Op::add, {after, factor});
  const auto below = [&](const IrValue& x, const IrValue& y) {
    return operations_.apply(Op::less, DType::boolean, {x, y});
  };
  const IrValue inside =
      operations_.apply(Op::bitwise_and, DType::boolean,
                        {below(IrText::real(op_ == Op::log ? 1e-290 : -0.9, width_), after),
                         below(after, IrText::real(1e290, width_))});
  text_.store(products_, after);
  text_.unless_all(inside, [&] {
    const IrValue logs = apply(Op::add, {apply(op_, {before}), apply(op_, {factor})});
    text_.store(totals_, apply(Op::add, {load(totals_), logs}));
    text_.store(products_, neutral_);
  });
}

IrValue PartialTotals::finish() {
  IrValue total = load(totals_);
  if (is_logarithm(op_)) total = apply(Op::add, {total, apply(op_, {load(products_)})});
  for (int half = width_ / 2; half > 0; half /= 2) {
    total = apply(combining(op_), {text_.lanes(total, 0, half), text_.lanes(total, half, half)});
  }
  return total;
}

}  // namespace tracery::detail::inline compiler
