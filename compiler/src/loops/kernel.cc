// One fused kernel as a loop nest. Only values that are used outside it reach memory.
#include <unordered_map>

#include "core/op_traits.h"
#include "loops/scope.h"
#include "passes/passes.h"

namespace tracery::detail::inline compiler {
namespace {

class Kernel {
 public:
  Kernel(LoweringScope& scope, const Step& step)
      : scope_(scope), builder_(scope.builder), shape_(*step.shape) {
    for (const Equation* equation : step.equations) {
      for (const ValueId id : equation->operands) ++inner_uses_[id];
    }
    if (builder_.switches().has(Pass::multiply_logs) &&
        shape_.elements() >= shortest_product_of_logs) {
      find_summed_logs(step);
    }
    for (const Equation* equation : step.equations) members_.push_back(prepare(*equation));
  }

  void emit() {
    std::vector<View> views;
    for (const Member& member : members_) {
      for (const auto& view : joined(member.reads, std::vector{member.write})) {
        if (view && view->buffer >= 0) views.push_back(*view);
      }
    }
    builder_.for_each(shape_, views, [&](const LoopBuilder::Locate& locate) {
      registers_.clear();
      for (const Member& member : members_) emit(member, locate);
    });
  }

 private:
  // An equation with its memory accesses, as views of the kernel's shape. An operand made in this
  // kernel has none, nor has a result that stays in it.
  struct Member {
    const Equation& equation;
    std::vector<std::optional<View>> reads;
    std::optional<View> write;
  };

  // A logarithm that only a sum uses is left to the `accumulate` statement.
  void find_summed_logs(const Step& step) {
    std::unordered_map<ValueId, Op> logs;
    for (const Equation* equation : step.equations) {
      const ValueId id = equation->results[0];
      if (is_logarithm(equation->op) && scope_.uses[id] == 1) logs[id] = equation->op;
      if (equation->op == Op::reduce_sum) summed_logs_.insert(logs.extract(equation->operands[0]));
    }
  }

  // A view of the kernel's shape that walks `indices` on the leading axes, or a row of `table` on
  // the trailing ones.
  View over_indices(const View& indices) const {
    View view = indices.shared();
    view.type.shape = shape_;
    while (view.strides.rank() < shape_.rank()) view.strides.push_back(0);
    return view;
  }
  View over_row(const View& table) const { return table.row({}).broadcast_to(shape_); }

  // Over an operand that nothing else reads, so that a loop updates its carry in place.
  View place_of_result(const Equation& equation) {
    const ValueId id = equation.results[0];
    const Type& type = scope_.program.types[id];
    if (!is_elementwise(equation.op) || scope_.destinations[id]) return scope_.place(id);
    for (const ValueId operand : equation.operands) {
      const std::optional<View> own = scope_.reusable(operand);
      if (own && own->type == type && !registers_.contains(operand)) return *own;
    }
    return scope_.place(id);
  }

  // The base of an update becomes the result, without a copy if nothing else uses it.
  View take_base(const Equation& equation) {
    const ValueId base = equation.operands[0];
    if (const std::optional<View> own = scope_.reusable(base)) return *own;
    View result = scope_.place(equation.results[0]);
    builder_.copy(scope_.views[base], result);
    return result;
  }

  Member prepare(const Equation& equation) {
    Member member{equation, {}, {}};
    const Op op = equation.op;
    const bool indexed = op == Op::gather || op == Op::scatter_add || op == Op::replace_row;
    for (std::size_t k = 0; k < equation.operands.size(); ++k) {
      const ValueId id = equation.operands[k];
      const View& view = scope_.views[id];
      if (k == 0 && op == Op::gather) {
        member.reads.emplace_back(over_row(view));
      } else if (registers_.contains(id) || (k == 0 && (indexed || op == Op::add_slice))) {
        member.reads.emplace_back();
      } else {
        member.reads.emplace_back(indexed && k == 1 ? over_indices(view)
                                                    : view.broadcast_to(shape_));
      }
    }

    const ValueId id = equation.results[0];
    View& result = scope_.views[id];
    if (op == Op::scatter_add || op == Op::replace_row) {
      result = take_base(equation);
      member.write = over_row(result);
    } else if (op == Op::add_slice) {
      result = take_base(equation);
      const Addressing window =
          *address_view(Op::slice, equation.attributes, result.type.shape, result.strides);
      member.write = View{{result.type.dtype, shape_},
                          result.buffer,
                          result.start.plus({window.offset}, 1),
                          window.strides};
    } else if (is_reduction(op)) {
      result = scope_.place(id);
      builder_.copy(View::constant(result.type, identity_bits(combining_op(op), result.type.dtype)),
                    result);
      member.write = result.broadcast_to(shape_);
    } else {
      registers_[id] = -1;
      if (inner_uses_[id] < scope_.uses[id]) member.write = result = place_of_result(equation);
    }
    return member;
  }

  void emit(const Member& member, const LoopBuilder::Locate& locate) {
    const Equation& equation = member.equation;
    builder_.attribute_to(equation);
    const auto operand = [&](std::size_t k) {
      const auto& view = member.reads[k];
      return view ? builder_.load(*view, locate(*view)) : registers_.at(equation.operands[k]);
    };
    const auto in_row = [&](const View& row, ValueId table) {
      return locate(row).plus({0, {{operand(1), 1}}}, scope_.views[table].strides[0]);
    };
    const ValueId id = equation.results[0];
    if (equation.op == Op::replace_row)
      return builder_.store(*member.write, in_row(*member.write, id), operand(2));
    if (equation.op == Op::scatter_add) {
      return builder_.accumulate(Op::add, *member.write, in_row(*member.write, id), operand(2));
    }
    if (equation.op == Op::add_slice || is_reduction(equation.op)) {
      Op combine = equation.op == Op::add_slice ? Op::add : combining_op(equation.op);
      if (summed_logs_.contains(equation.operands[0]))
        combine = summed_logs_.at(equation.operands[0]);
      return builder_.accumulate(combine, *member.write, locate(*member.write),
                                 operand(member.reads.size() - 1));
    }
    if (summed_logs_.contains(id)) {
      registers_[id] = operand(0);
    } else if (equation.op == Op::gather) {
      registers_[id] =
          builder_.load(*member.reads[0], in_row(*member.reads[0], equation.operands[0]));
    } else {
      std::vector<Register> operands;
      operands.reserve(member.reads.size());
      for (std::size_t k = 0; k < member.reads.size(); ++k) operands.push_back(operand(k));
      registers_[id] = builder_.apply(equation.op, scope_.program.types[id].dtype, operands);
    }
    if (member.write) builder_.store(*member.write, locate(*member.write), registers_[id]);
  }

  LoweringScope& scope_;
  LoopBuilder& builder_;
  Shape shape_;
  std::unordered_map<ValueId, int> inner_uses_;
  std::unordered_map<ValueId, Register> registers_;  // of the values made in this kernel
  std::unordered_map<ValueId, Op> summed_logs_;
  std::vector<Member> members_;
};

}  // namespace

void lower_kernel(LoweringScope& scope, const Step& kernel) { Kernel(scope, kernel).emit(); }

}  // namespace tracery::detail::inline compiler
