#include "llvm/text.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <numeric>

namespace tracery::detail::inline compiler {

std::string IrValue::type() const {
  const std::string scalar = dtype == DType::f64       ? "double"
                             : dtype == DType::boolean ? "i1"
                                                       : "i64";
  return width == 1 ? scalar : "<" + std::to_string(width) + " x " + scalar + ">";
}

std::string IrValue::suffix() const {
  const std::string scalar = dtype == DType::f64 ? "f64" : dtype == DType::boolean ? "i1" : "i64";
  return width == 1 ? scalar : "v" + std::to_string(width) + scalar;
}

void IrText::unless_all(const IrValue& flags, const std::function<void()>& body) {
  const IrValue all = flags.width == 1 ? flags
                                       : call("@llvm.vector.reduce.and." + flags.suffix(),
                                              DType::boolean, 1, {flags});
  const std::string rare = new_label();
  const std::string next = new_label();
  line("br ", all.typed(), ", label %", next, ", label %", rare,
       R"(, !prof !{!"branch_weights", i32 1000, i32 1})");
  label(rare);
  body();
  line("br label %", next);
  label(next);
}

std::string IrText::reserve(const std::string& type) {
  std::string name = "%s" + std::to_string(++names_);
  entry_ += "  " + name + " = alloca " + type + "\n";
  return name;
}

std::string IrText::table(const std::vector<std::string>& words) {
  std::string memory = reserve("[" + std::to_string(words.size()) + " x i64]");
  for (std::size_t k = 0; k < words.size(); ++k) {
    const std::string slot = offset(memory, std::to_string(k));
    line("store ", words[k], ", ptr ", slot);
  }
  return memory;
}

IrValue IrText::constant(DType dtype, std::int64_t bits, int width) {
  IrValue scalar{std::to_string(bits), dtype};
  if (dtype == DType::f64) {
    std::array<char, 20> hex{};
    std::snprintf(hex.data(), hex.size(), "0x%016" PRIX64, static_cast<std::uint64_t>(bits));
    scalar.name = hex.data();
  }
  return width == 1 ? scalar : IrValue{"splat (" + scalar.typed() + ")", dtype, width};
}

IrValue IrText::splat(const IrValue& x, int width) {
  if (x.width == width) return x;
  const IrValue none{"poison", x.dtype, width};
  if (x.name[0] != '%') return {"splat (" + x.typed() + ")", x.dtype, width};
  const IrValue first =
      value(x.dtype, width, "insertelement ", none.typed(), ", ", x.typed(), ", i32 0");
  return shuffle(first, none, std::vector<int>(width, 0));
}

IrValue IrText::shuffle(const IrValue& x, const IrValue& y, const std::vector<int>& lanes) {
  std::string mask;
  for (const int lane : lanes) mask += (mask.empty() ? "i32 " : ", i32 ") + std::to_string(lane);
  const auto width = static_cast<int>(lanes.size());
  return value(x.dtype, width, "shufflevector ", x.typed(), ", ", y.typed(), ", <", width,
               " x i32> <", mask, ">");
}

IrValue IrText::lanes(const IrValue& x, int first, int count) {
  if (first == 0 && count == x.width) return x;
  if (x.width == 1 || count == 1) return splat(lane(x, first), count);
  std::vector<int> chosen(count);
  for (int i = 0; i < count; ++i) chosen[i] = first + i < x.width ? first + i : 0;
  return shuffle(x, x, chosen);
}

IrValue IrText::lane(const IrValue& x, int index) {
  return x.width == 1 ? x : value(x.dtype, 1, "extractelement ", x.typed(), ", i32 ", index);
}

IrValue IrText::join(const std::vector<IrValue>& parts, int width) {
  if (parts.size() == 1) return lanes(parts[0], 0, width);
  IrValue whole{"poison", parts[0].dtype, width};
  int filled = 0;
  for (const IrValue& part : parts) {
    if (part.width == 1) {
      whole.name = named("insertelement ", whole.typed(), ", ", part.typed(), ", i32 ", filled);
    } else {
      std::vector<int> chosen(width);
      std::iota(chosen.begin(), chosen.end(), 0);
      for (int i = filled; i < std::min(filled + part.width, width); ++i)
        chosen[i] += width - filled;
      whole = shuffle(whole, lanes(part, 0, width), chosen);
    }
    filled += part.width;
  }
  return whole;
}

IrValue IrText::select(const IrValue& condition, const IrValue& x, const IrValue& y) {
  return value(x.dtype, x.width, "select ", condition.typed(), ", ", x.typed(), ", ", y.typed());
}

std::string IrText::offset(const std::string& pointer, const std::string& words) {
  return words == "0" ? pointer : named("getelementptr i64, ptr ", pointer, ", i64 ", words);
}

IrValue IrText::load(const std::string& pointer, DType dtype, int width, bool invariant) {
  IrValue word{"", dtype == DType::boolean ? DType::i64 : dtype, width};
  word.name = named("load ", word.type(), ", ptr ", pointer, ", align 8",
                    invariant ? ", !invariant.load !{}" : "");
  if (dtype != DType::boolean) return word;
  return value(dtype, width, "icmp ne ", word.typed(), ", zeroinitializer");
}

void IrText::store(const std::string& pointer, const IrValue& x) {
  IrValue word = x;
  if (x.dtype == DType::boolean) {
    word.dtype = DType::i64;
    word.name = named("zext ", x.typed(), " to ", word.type());
  }
  line("store ", word.typed(), ", ptr ", pointer, ", align 8");
}

IrValue IrText::call(const std::string& callee, DType dtype, int width,
                     const std::vector<IrValue>& args) {
  std::string types;
  std::string values;
  for (const IrValue& arg : args) {
    types += (types.empty() ? "" : ", ") + arg.type();
    values += (values.empty() ? "" : ", ") + arg.typed();
  }
  const std::string result = IrValue{"", dtype, width}.type();
  if (callee[0] == '@')
    declarations_.insert("declare " + result + " " + callee + "(" + types + ")\n");
  return value(dtype, width, "call ", result, " ", callee, "(", values,
               ") nounwind willreturn memory(none)");
}

std::string IrText::module(const std::string& signature) const {
  std::string text = "define " + signature + " nounwind {\nentry:\n" + entry_ + body_ + "}\n";
  for (const std::string& declaration : declarations_) text += declaration;
  return text;
}

}  // namespace tracery::detail::inline compiler
