// Appends statements to a loop program, and turns an iteration shape into a loop nest.
#pragma once

#include <functional>
#include <optional>

#include "compiler/switches.h"
#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {

// Where an array's elements are: strided in a buffer or, without one, all equal to `bits`.
struct View {
  Type type;
  BufferId buffer = -1;
  Index start{};
  Shape strides{};
  std::int64_t bits = 0;
  bool owned = false;  // a whole buffer that no other value shares, so it may be updated in place

  static View constant(const Type& type, std::int64_t bits);
  View broadcast_to(const Shape& shape) const;
  View row(const Index& position) const;
  View shared() const;
  bool same_place(const View& other) const;
};

class LoopBuilder {
 public:
  // Takes views of the nest's shape, and gives the current element's position in each.
  using Locate = std::function<Index(const View&)>;

  explicit LoopBuilder(Switches switches) : switches_(switches) {}

  Switches switches() const { return switches_; }
  LoopProgram finish();
  // The statements that follow belong to this equation's site.
  void attribute_to(const Equation& equation) { site_ = equation.origin.site.get(); }

  View external(Buffer::Kind kind, std::int64_t slot, const Type& type);
  View allocate(const Type& type);

  // Inside a parallel loop, these go before it unless they depend on its counter.
  Register constant(DType dtype, std::int64_t bits);
  Register apply(Op op, DType dtype, std::vector<Register> operands);
  Register load(const View& view, const Index& index);

  void store(const View& view, const Index& index, Register value);
  void accumulate(Op op, const View& view, const Index& index, Register value);
  // On row-major arrays: the operands, then the result.
  void call(const Equation& equation, const RoutinePlan& plan, const std::vector<View>& arrays);
  void leave_unless(Register condition);
  void loop(std::int64_t count, const std::function<void(Register counter)>& body,
            Statement::Kind kind = Statement::Kind::loop);
  void branch(Register condition, const std::function<void(bool side)>& body);

  // Runs `body` for every element of `shape`, in the order that suits the views that it uses.
  void for_each(const Shape& shape, const std::vector<View>& views,
                const std::function<void(const Locate&)>& body);
  // The same elements in row-major memory.
  View packed(const View& view);
  void copy(const View& from, const View& to);

 private:
  struct Axis {
    std::int64_t extent;
    int stride_axis;  // the innermost of the axes merged into this one
  };
  static std::vector<Axis> order_axes(const Shape& shape, const std::vector<View>& views);

  Register new_register(DType dtype);
  Register define(Statement statement, DType dtype);
  Block nested(const std::function<void()>& body);
  void parallel_loop(std::int64_t count, const std::function<void(Register)>& body);

  Switches switches_;
  LoopProgram program_;
  const std::string* site_ = nullptr;
  Block block_;
  std::optional<Block> lanes_;  // the body of the open parallel loop
  Flags varying_;               // by register: defined in a parallel loop
};

}  // namespace tracery::detail::inline compiler
