// Comparisons, bits and selection.
#include <tracery/core/ops.h>

#include <algorithm>
#include <limits>

#include "core/staging.h"
#include "ops/elementwise.h"
#include "transforms/reverse.h"

namespace tracery {
namespace detail::inline core {
namespace {

using Int = std::int64_t;
using Bits = std::uint64_t;

constexpr RowKernel choose = each([](Int flag, Int x, Int y) { return flag != 0 ? x : y; });

Array simplify_choice(Arrays in) {
  if (const auto flag = literal_value(in[0])) return in[*flag != 0 ? 1 : 2];
  return identical(in[1], in[2]) ? in[1] : Array();
}

// For && with `neutral` true and || with `neutral` false.
Array simplify_connective(Arrays in, bool neutral) {
  if (in[0].dtype() != DType::boolean) return {};
  for (const int k : {0, 1}) {
    if (const auto flag = literal_value(in[k])) return (*flag != 0) == neutral ? in[1 - k] : in[k];
  }
  return {};
}

class Where final : public Elementwise {
 public:
  Where()
      : Elementwise({.op = Op::where,
                     .real = choose,
                     .integer = choose,
                     .simplify = simplify_choice,
                     .selects = true}) {}

  Array jvp(const Call& call, const Array& /*result*/, Arrays tangents) const override {
    return where(call[0], or_zeros(tangents[1], {}), or_zeros(tangents[2], {}));
  }
  void vjp(const Call& call, const Array& /*result*/, const Cotangent& cotangent,
           Adjoints& operands) const override {
    if (operands.wants(1)) operands.add(1, {where(call[0], cotangent.value, 0.0), Guard::always});
    if (operands.wants(2)) operands.add(2, {where(call[0], 0.0, cotangent.value), Guard::always});
  }
};

template <class Compare>
ElementwiseRule comparison(Op op) {
  return {.op = op,
          .real = each([](double x, double y) { return Compare{}(x, y); }),
          .integer = each([](Int x, Int y) { return Compare{}(x, y); }),
          .result = DType::boolean};
}

const std::vector<Elementwise>& logic_family() {
  static const std::vector<Elementwise> rules{
      comparison<std::equal_to<>>(Op::equal),
      comparison<std::not_equal_to<>>(Op::not_equal),
      comparison<std::less<>>(Op::less),
      comparison<std::less_equal<>>(Op::less_equal),
      {{.op = Op::bitwise_and,
        .integer = each([](Bits x, Bits y) { return x & y; }),
        .simplify = [](Arrays in) { return simplify_connective(in, true); }}},
      {{.op = Op::bitwise_or,
        .integer = each([](Bits x, Bits y) { return x | y; }),
        .simplify = [](Arrays in) { return simplify_connective(in, false); }}},
      {{.op = Op::bitwise_xor, .integer = each([](Bits x, Bits y) { return x ^ y; })}},
      {{.op = Op::left_shift, .integer = each([](Bits x, Bits n) { return n < 64 ? x << n : 0; })}},
      {{.op = Op::right_shift,
        .integer = each([](Bits x, Bits n) { return n < 64 ? x >> n : 0; })}},
      {{.op = Op::patch,
        .real = choose,
        .partial = [](const Point& at) { return at.wrt == 1 ? Array(1.0) : Array(); },
        .simplify = [](Arrays in) { return is_literal(in[0], 1) ? in[1] : Array(); }}},
      {{.op = Op::check_index,
        .integer = each([](Int index, Int size) {
          if (index >= 0 && index < size) return index;
          // No axis is that long: it is how the draws of counts find that they have overflowed.
          if (size == std::numeric_limits<Int>::max()) {
            fail("a drawn count does not fit an i64, whose limit is 9.2e18. Use a narrower prior ",
                 "for its rate, or a continuous distribution");
          }
          if (is_in_stan())
            fail("the index ", index + 1, " is out of range: it must be from 1 to ", size);
          fail("take: index ", index, " is out of range for size ", size, "; indices start at 0",
               index == size ? ", so subtract 1 if the data counts from 1" : "");
        })}},
  };
  return rules;
}

Array as_flags(const Array& x) { return astype(x, DType::boolean); }

Array apply_exact(Op op, const Array& x, const Array& y) {
  return apply_promoted(op, x, y, DType::boolean);
}

// `bound` is the operand that the user wrote on the right of `first`. In `a < x < b`, C++ would
// compare the flags of `a < x` with b.
Array apply_order(Op op, const Operand& first, const Operand& bound, bool reversed) {
  thread_local std::weak_ptr<const ArrayNode> last_flags;
  thread_local Location last_place;
  const auto at_last_place = [](const Operand& x) {
    return x.where().file == last_place.file && x.where().line == last_place.line;
  };
  if (first.dtype() == DType::boolean && at_last_place(first) && at_last_place(bound) &&
      last_flags.lock() == ArrayAccess::pointer(first)) {
    fail("comparisons do not chain in C++: for a < x < b, write a < x && x < b");
  }
  Array flags = reversed ? apply_exact(op, bound, first) : apply_exact(op, first, bound);
  last_flags = ArrayAccess::pointer(flags);
  last_place = bound.where();
  return flags;
}

}  // namespace

const Primitive* logic_rules(Op op) {
  static const Where where_rules;
  return op == Op::where ? &where_rules : find_rules(logic_family(), op);
}

// A literal condition would be folded away.
Array still_selected(const Array& total) {
  return where(Array(std::vector<std::int64_t>{1}, {}, DType::boolean), total, 0.0);
}

Array patch(const Array& condition, const Array& x, double fill) {
  return apply_op(Op::patch, {condition, x, fill});
}

}  // namespace detail::inline core

using detail::apply_exact;
using detail::apply_order;
using detail::as_flags;
using detail::Op;

Array operator==(const Operand& x, const Operand& y) { return apply_exact(Op::equal, x, y); }
Array operator!=(const Operand& x, const Operand& y) { return apply_exact(Op::not_equal, x, y); }
Array operator<(const Operand& x, const Operand& y) { return apply_order(Op::less, x, y, false); }
Array operator<=(const Operand& x, const Operand& y) {
  return apply_order(Op::less_equal, x, y, false);
}
Array operator>(const Operand& x, const Operand& y) { return apply_order(Op::less, x, y, true); }
Array operator>=(const Operand& x, const Operand& y) {
  return apply_order(Op::less_equal, x, y, true);
}
Array operator!(const Operand& x) { return bitwise_xor(as_flags(x), true); }
Array operator&&(const Operand& x, const Operand& y) { return as_flags(x) & as_flags(y); }
Array operator||(const Operand& x, const Operand& y) { return as_flags(x) | as_flags(y); }
Array operator&(const Operand& x, const Operand& y) { return apply_exact(Op::bitwise_and, x, y); }
Array operator|(const Operand& x, const Operand& y) { return apply_exact(Op::bitwise_or, x, y); }
Array bitwise_xor(const Operand& x, const Operand& y) { return apply_exact(Op::bitwise_xor, x, y); }

Array operator^(const Operand& x, const Operand& y) {
  if (std::max(x.dtype(), y.dtype()) > DType::u32) {
    detail::fail(
        "^ is the exclusive or of flags; for a power write pow(x, y), and for the bits of ",
        "integers bitwise_xor(x, y)");
  }
  return bitwise_xor(x, y);
}

Array left_shift(const Operand& x, const Operand& count) {
  return detail::apply_promoted(Op::left_shift, x, count);
}
Array right_shift(const Operand& x, const Operand& count) {
  return detail::apply_promoted(Op::right_shift, x, count);
}

Array isnan(const Operand& x) { return apply_exact(Op::not_equal, x, x); }
Array isinf(const Operand& x) { return abs(x) == std::numeric_limits<double>::infinity(); }
Array isfinite(const Operand& x) { return abs(x) < std::numeric_limits<double>::infinity(); }

Array where(const Operand& condition, const Operand& x, const Operand& y) {
  const DType dtype = std::max(x.dtype(), y.dtype());
  return detail::apply_op(Op::where, {as_flags(condition), astype(x, dtype), astype(y, dtype)});
}

}  // namespace tracery
