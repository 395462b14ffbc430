// Writes the instructions of one LLVM function, on scalars and vectors alike.
#pragma once

#include <bit>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/storage.h"

namespace tracery::detail::inline compiler {

// A register or constant. In registers a boolean is an i1; in memory, a word.
struct IrValue {
  std::string name;
  DType dtype = DType::f64;
  int width = 1;

  std::string type() const;
  std::string typed() const { return type() + " " + name; }
  std::string suffix() const;  // as in the names of intrinsics: "v4f64"
};

class IrText {
 public:
  template <class... Parts>
  void line(const Parts&... parts) {
    body_ += "  ";
    (append(parts), ...);
    body_ += '\n';
  }
  template <class... Parts>
  std::string named(const Parts&... parts) {
    std::string name = "%v" + std::to_string(++names_);
    line(name, " = ", parts...);
    return name;
  }
  template <class... Parts>
  IrValue value(DType dtype, int width, const Parts&... parts) {
    return {named(parts...), dtype, width};
  }

  std::string new_label() { return "b" + std::to_string(++names_); }
  void label(const std::string& name) { body_ += name + ":\n"; }
  // A branch, rarely taken, for when a lane of `flags` is false.
  void unless_all(const IrValue& flags, const std::function<void()>& body);
  // Stack memory for the whole call.
  std::string reserve(const std::string& type);

  // Stack memory filled with the given words, each as "TYPE VALUE".
  std::string table(const std::vector<std::string>& words);

  template <class Pointer>
  static std::string address_of(Pointer pointer) {
    return "inttoptr (i64 " + std::to_string(reinterpret_cast<std::uintptr_t>(pointer)) +
           " to ptr)";
  }
  static IrValue constant(DType dtype, std::int64_t bits, int width = 1);
  static IrValue real(double number, int width) {
    return constant(DType::f64, std::bit_cast<std::int64_t>(number), width);
  }
  IrValue splat(const IrValue& x, int width);
  // The given lanes of `x` followed by `y`.
  IrValue shuffle(const IrValue& x, const IrValue& y, const std::vector<int>& lanes);
  // `count` lanes from `first` on; lane 0 again past the end.
  IrValue lanes(const IrValue& x, int first, int count);
  IrValue lane(const IrValue& x, int index);
  IrValue join(const std::vector<IrValue>& parts, int width);
  IrValue select(const IrValue& condition, const IrValue& x, const IrValue& y);

  std::string offset(const std::string& pointer, const std::string& words);
  IrValue load(const std::string& pointer, DType dtype, int width, bool invariant = false);
  void store(const std::string& pointer, const IrValue& x);
  // `callee` is an address, or a name, which is then declared. It must be free of side effects.
  IrValue call(const std::string& callee, DType dtype, int width, const std::vector<IrValue>& args);

  std::string module(const std::string& signature) const;

 private:
  void append(std::string_view text) { body_ += text; }
  void append(std::int64_t number) { body_ += std::to_string(number); }

  std::string entry_;
  std::string body_;
  std::set<std::string> declarations_;
  int names_ = 0;
};

}  // namespace tracery::detail::inline compiler
