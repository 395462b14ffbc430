// What all elementwise ops share. A family lists, for each op, its scalar functions and partial
// derivatives; shapes, evaluation, both derivative modes and batching follow from those.
#pragma once

#include <optional>
#include <utility>

#include "core/internal_ops.h"
#include "primitive.h"

namespace tracery::detail::inline core {

inline constexpr std::size_t max_elementwise_operands = 4;

namespace row {
template <class T>
T from_word(std::int64_t word) {
  return std::bit_cast<T>(word);
}
inline std::int64_t to_word(bool flag) { return flag ? 1 : 0; }
template <class T>
std::int64_t to_word(T number) {
  return std::bit_cast<std::int64_t>(number);
}
template <class F, class Result, class... Args>
constexpr RowKernel kernel(Result (F::* /*signature*/)(Args...) const) {
  return [](std::int64_t count, Word* out, const Word* const* in, const std::int64_t* strides) {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      for (std::int64_t i = 0; i < count; ++i) {
        out[i] = to_word(F{}(from_word<Args>(in[K][i * strides[K]])...));
      }
    }(std::index_sequence_for<Args...>{});
  };
}
}  // namespace row

// The kernel for a lambda of double, std::int64_t or std::uint64_t arguments.
template <class F>
constexpr RowKernel each(F /*scalar*/) {
  return row::kernel(&F::operator());
}

// Where a partial derivative is taken.
struct Point {
  Arrays operands;
  const Array& result;
  std::size_t wrt;

  const Array& x() const { return operands[0]; }
  const Array& y() const { return operands[1]; }
};

struct ElementwiseRule {
  Op op{};
  // The last operand's type chooses the kernel.
  RowKernel real = nullptr;
  RowKernel integer = nullptr;
  // No function, or no value, is zero.
  Array (*partial)(const Point& at) = nullptr;
  Array (*simplify)(Arrays operands) = nullptr;
  // By default the op's dtype attribute, or else the last operand's type.
  std::optional<DType> result{};
  // Zeros of the partials mean "not selected".
  bool selects = false;
};

class Elementwise : public Primitive {
 public:
  Elementwise(const ElementwiseRule& rule) : rule_(rule) {}

  Op op() const { return rule_.op; }
  bool selects() const { return rule_.selects; }
  RowKernel kernel(DType last_operand) const {
    return last_operand == DType::f64 ? rule_.real : rule_.integer;
  }

  Type type(const Call& call) const override;
  Array evaluate(const Call& call, const Type& type) const override;
  Array simplify(const Call& call, const Type& type) const override;
  Array jvp(const Call& call, const Array& result, Arrays tangents) const override;
  void vjp(const Call& call, const Array& result, const Cotangent& cotangent,
           Adjoints& operands) const override;
  Array batch(const Call& call, const Flags& batched, std::int64_t size) const override;

 private:
  ElementwiseRule rule_;
};

const Primitive* find_rules(std::span<const Elementwise> family, Op op);

// An op on its operands as f64.
Array apply_real(Op op, std::initializer_list<Array> operands);
// An op on both operands in their common type, which is at least `least`.
Array apply_promoted(Op op, const Array& x, const Array& y, DType least = DType::i64);

}  // namespace tracery::detail::inline core
