#include "llvm/operations.h"

#include "core/internal_ops.h"
#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {
namespace {

IrValue zero_like(const IrValue& x) { return IrText::constant(x.dtype, 0, x.width); }

}  // namespace

Operations::Operations(IrText& text, const Machine& machine)
    : text_(text), machine_(machine), failed_(text.reserve("i1")) {
  text_.line("store i1 0, ptr ", failed_);
}

IrValue Operations::failed() { return text_.value(DType::boolean, 1, "load i1, ptr ", failed_); }

IrValue Operations::apply(Op op, DType result, const std::vector<IrValue>& in) {
  const IrValue& x = in[0];
  const IrValue& y = in.back();
  const bool real = y.dtype == DType::f64;
  const bool flags = y.dtype == DType::boolean;
  const auto binary = [&](const char* name) { return instruction(name, result, x, y); };
  // Only contraction to fused multiply-adds is allowed: NaN and infinity keep their meaning.
  switch (op) {
    case Op::add:
      return binary(real ? "fadd contract" : "add");
    case Op::subtract:
      return binary(real ? "fsub contract" : "sub");
    case Op::multiply:
      return binary(real ? "fmul contract" : "mul");
    case Op::divide:
      return binary("fdiv");
    case Op::guarded_multiply:
      return text_.select(instruction("fcmp oeq", DType::boolean, x, zero_like(x)), zero_like(x),
                          binary("fmul"));
    case Op::negative:
      return real ? text_.value(result, x.width, "fneg ", x.typed())
                  : instruction("sub", result, zero_like(x), x);
    case Op::abs:
      return real ? intrinsic("fabs", in) : extreme(true, x, apply(Op::negative, result, in));
    case Op::maximum:
      return extreme(true, x, y);
    case Op::minimum:
      return extreme(false, x, y);
    case Op::floor:
      return intrinsic("floor", in);
    case Op::rint:
      return intrinsic("rint", in);
    case Op::sqrt:
      return intrinsic("sqrt", in);
    case Op::convert:
    case Op::relabel:
      return convert(result, x);
    case Op::stop_gradient:
      return x;
    case Op::equal:
      return binary(real ? "fcmp oeq" : "icmp eq");
    case Op::not_equal:
      return binary(real ? "fcmp une" : "icmp ne");
    case Op::less:
      return binary(real ? "fcmp olt" : flags ? "icmp ult" : "icmp slt");
    case Op::less_equal:
      return binary(real ? "fcmp ole" : flags ? "icmp ule" : "icmp sle");
    case Op::bitwise_and:
      return binary("and");
    case Op::bitwise_or:
      return binary("or");
    case Op::bitwise_xor:
      return binary("xor");
    case Op::left_shift:
    case Op::right_shift:
      return text_.select(
          instruction("icmp ult", DType::boolean, y, IrText::constant(DType::i64, 64, y.width)),
          binary(op == Op::left_shift ? "shl" : "lshr"), zero_like(x));
    case Op::where:
    case Op::patch:
      return text_.select(x, in[1], y);
    case Op::check_index:
      return check_index(x, y);
    case Op::log1p:
      return x.width > 1 ? vector_log1p(x) : c_function("log1p", in);
    default:
      if (is_library_function(op)) return c_function(std::string(info(op).name), in);
      return interpreter_kernel(op, result, in);
  }
}

IrValue Operations::instruction(const char* name, DType result, const IrValue& x,
                                const IrValue& y) {
  return text_.value(result, x.width, name, " ", x.typed(), ", ", y.name);
}

// NaN wins, as in NumPy. The test for it folds away when y is a constant.
IrValue Operations::extreme(bool largest, const IrValue& x, const IrValue& y) {
  const IrValue loses = apply(Op::less, DType::boolean, {largest ? x : y, largest ? y : x});
  IrValue best = text_.select(loses, y, x);
  if (x.dtype != DType::f64) return best;
  return text_.select(instruction("fcmp uno", DType::boolean, y, y), y, best);
}

IrValue Operations::convert(DType result, const IrValue& x) {
  IrValue same{x.name, result, x.width};
  if (x.dtype == DType::f64) {
    return text_.call("@llvm.fptosi.sat." + same.suffix() + "." + x.suffix(), result, x.width, {x});
  }
  const bool flag = x.dtype == DType::boolean;
  if (result != DType::f64 && !flag) return same;
  return text_.value(result, x.width,
                     result != DType::f64 ? "zext "
                     : flag               ? "uitofp "
                                          : "sitofp ",
                     x.typed(), " to ", same.type());
}

// A bad index is noted and replaced, so that the loop goes on without a branch or a wild access.
IrValue Operations::check_index(const IrValue& index, const IrValue& size) {
  const IrValue bad = instruction("icmp uge", DType::boolean, index, size);
  const IrValue any = bad.width == 1 ? bad
                                     : text_.call("@llvm.vector.reduce.or." + bad.suffix(),
                                                  DType::boolean, 1, {bad});
  const IrValue so_far = instruction("or", DType::boolean, failed(), any);
  text_.line("store ", so_far.typed(), ", ptr ", failed_);
  return text_.select(bad, zero_like(index), index);
}

IrValue Operations::intrinsic(const char* name, const std::vector<IrValue>& in) {
  return text_.call(std::string("@llvm.") + name + "." + in[0].suffix(), DType::f64, in[0].width,
                    in);
}

IrValue Operations::c_function(const std::string& name, const std::vector<IrValue>& in) {
  const int width = in[0].width;
  void* vector = width > 1 ? machine_.vector_function(name, static_cast<int>(in.size())) : nullptr;
  const int lanes = vector != nullptr ? machine_.lanes : 1;
  std::vector<IrValue> parts;
  for (int first = 0; first < width; first += lanes) {
    std::vector<IrValue> args;
    args.reserve(in.size());
    for (const IrValue& operand : in) args.push_back(text_.lanes(operand, first, lanes));
    parts.push_back(text_.call(vector != nullptr ? IrText::address_of(vector) : "@" + name,
                               DType::f64, lanes, args));
  }
  return text_.join(parts, width);
}

// SLEEF's overflows past 1e307, and is inexact for subnormal numbers. There it is log(x), and x.
IrValue Operations::vector_log1p(const IrValue& x) {
  const auto is_less = [&](const IrValue& a, const IrValue& b) {
    return apply(Op::less, DType::boolean, {a, b});
  };
  const IrValue usual = text_.select(is_less(intrinsic("fabs", {x}), IrText::real(1e-300, x.width)),
                                     x, c_function("log1p", {x}));
  const IrValue is_usual = is_less(x, IrText::real(1e300, x.width));
  const std::string result = text_.reserve(usual.type());
  text_.store(result, usual);
  text_.unless_all(is_usual, [&] {
    text_.store(result, text_.select(is_usual, usual, c_function("log", {x})));
  });
  return text_.load(result, DType::f64, x.width);
}

// Spills the operands, and has the interpreter's own kernel compute all lanes.
IrValue Operations::interpreter_kernel(Op op, DType result, const std::vector<IrValue>& in) {
  const int width = in[0].width;
  const std::string row = "[" + std::to_string(width) + " x i64]";
  std::vector<std::string> spilled;
  for (const IrValue& operand : in) {
    const std::string memory = text_.reserve(row);
    text_.store(memory, operand);
    spilled.push_back("ptr " + memory);
  }
  const std::string pointers = text_.table(spilled);
  const std::string strides = text_.table(std::vector<std::string>(in.size(), "i64 1"));
  const std::string out = text_.reserve(row);
  text_.line("call void ", IrText::address_of(row_kernel(op, in.back().dtype)), "(i64 ", width,
             ", ptr ", out, ", ptr ", pointers, ", ptr ", strides, ") nounwind");
  return text_.load(out, result, width);
}

}  // namespace tracery::detail::inline compiler
