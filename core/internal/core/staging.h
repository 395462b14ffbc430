// Applying ops, and building a program from those that are applied to symbolic arrays.
//
// Stages nest, per thread. An op joins the innermost stage that owns one of its operands, so work
// that does not depend on a loop's step leaves the loop by itself.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/op_traits.h"

namespace tracery::detail::inline core {

// Evaluates the op if every operand is concrete, and stages it otherwise.
Array apply_op(const Call& call);
Leaves apply_control(const Call& call);
inline Array apply_op(Op op, std::initializer_list<Array> operands,
                      const Attributes& attributes = {}) {
  return apply_op({op, {operands.begin(), operands.size()}, attributes});
}

bool all_concrete(Arrays arrays);

// The equation that made a symbolic array.
struct Producer {
  Op op;
  Leaves operands;
  Attributes attributes;
};

class Stage : public std::enable_shared_from_this<Stage> {
 public:
  static Stage& for_operands(Arrays operands);
  static Stage* innermost();

  Array add_input(const Type& type);
  Leaves add_equation(const Call& call, std::span<const Type> types);
  bool owns(const Array& array) const { return node_of(array).stage.get() == this; }

  // The program from `inputs`, which must be all that the outputs need, to `outputs`, without
  // dead equations.
  Closure program(Arrays inputs, Arrays outputs);

 private:
  friend class FreeHoisting;
  friend class StageScope;
  friend std::optional<Leaves> operands_of(const Array& array, Op op);
  friend std::optional<Producer> producer_of(const Array& array, std::size_t most_operands);

  ValueId add_value(const Type& type);
  ValueId use(const Array& array);
  ValueId capture(const Array& array);
  const Equation& intern(Equation equation, std::span<const Type> types);
  Array array_of(ValueId id);
  void check_open() const;

  struct Value {
    Type type;
    int equation = -1;
    Array outside{};  // what the value stands for, if it is a literal or captured
  };
  std::vector<Value> values_;
  std::vector<Equation> equations_;
  std::unordered_multimap<std::size_t, int> equations_by_hash_;
  std::unordered_multimap<std::size_t, ValueId> captures_by_hash_;
  std::size_t level_ = 0;
  std::size_t lowest_level_ = 0;  // for the ops applied while this stage is the innermost
};

// Whether ops on outer values may leave a stage. Those of a branch stay, or they would always run.
enum class Hoisting { allowed, barred };

// Keeps a new stage open, innermost, until `close` or the end of the scope.
class StageScope {
 public:
  explicit StageScope(Hoisting hoisting = Hoisting::allowed);
  ~StageScope() { close(); }
  StageScope(const StageScope&) = delete;
  StageScope& operator=(const StageScope&) = delete;

  Stage* operator->() const { return stage_.get(); }
  void close();
  Closure finish(Arrays inputs, Arrays outputs);

 private:
  std::shared_ptr<Stage> stage_;
};

// If `enabled`, lets the ops of a scope leave the branches around it.
class FreeHoisting {
 public:
  explicit FreeHoisting(bool enabled) : stage_(enabled ? Stage::innermost() : nullptr) {
    if (stage_ != nullptr) std::swap(stage_->lowest_level_, level_);
  }
  ~FreeHoisting() {
    if (stage_ != nullptr) stage_->lowest_level_ = level_;
  }
  FreeHoisting(const FreeHoisting&) = delete;
  FreeHoisting& operator=(const FreeHoisting&) = delete;

 private:
  Stage* stage_;
  std::size_t level_ = 0;
};

// Nothing for a concrete array or an input, or past that many operands.
std::optional<Producer> producer_of(const Array& array, std::size_t most_operands = SIZE_MAX);
// The operands of the equation that made a symbolic array, if its op is `op`.
std::optional<Leaves> operands_of(const Array& array, Op op);
// The number in every element, if the array is made of one C++ number.
std::optional<double> literal_value(const Array& array);
// Whether two arrays are known, without reading data, to be the same.
bool identical(const Array& a, const Array& b);

}  // namespace tracery::detail::inline core
