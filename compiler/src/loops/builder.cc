#include "loops/builder.h"

#include <algorithm>
#include <utility>

namespace tracery::detail::inline compiler {
namespace {

using Kind = Statement::Kind;

constexpr std::int64_t largest_local_buffer = 16;
constexpr std::int64_t largest_unrolled_nest = 4;

}  // namespace

View View::constant(const Type& type, std::int64_t bits) {
  return {.type = type, .strides = broadcast_strides({}, {}, type.shape), .bits = bits};
}

View View::shared() const {
  View view = *this;
  view.owned = false;
  return view;
}

View View::broadcast_to(const Shape& shape) const {
  return {{type.dtype, shape}, buffer, start, broadcast_strides(type.shape, strides, shape), bits};
}

View View::row(const Index& position) const {
  return {{type.dtype, type.shape.drop_first(1)},
          buffer,
          start.plus(position, strides[0]),
          strides.drop_first(1),
          bits};
}

bool View::same_place(const View& other) const {
  for (int axis = 0; axis < strides.rank(); ++axis) {
    if (type.shape[axis] != 1 && strides[axis] != other.strides[axis]) return false;
  }
  return buffer == other.buffer && start == other.start;
}

LoopProgram LoopBuilder::finish() {
  program_.body = std::move(block_);
  plan_scratch(program_);
  return std::move(program_);
}

View LoopBuilder::external(Buffer::Kind kind, std::int64_t slot, const Type& type) {
  program_.buffers.push_back({kind, type.dtype, type.shape.elements(), slot});
  return {
      type, static_cast<BufferId>(program_.buffers.size() - 1), {}, row_major_strides(type.shape)};
}

View LoopBuilder::allocate(const Type& type) {
  const bool small = type.shape.elements() <= largest_local_buffer;
  View view = external(small ? Buffer::Kind::local : Buffer::Kind::scratch, 0, type);
  view.owned = true;
  block_.push_back({.kind = Kind::declare, .buffer = view.buffer});
  return view;
}

Register LoopBuilder::new_register(DType dtype) {
  program_.registers.push_back(dtype);
  varying_.push_back(false);
  return static_cast<Register>(varying_.size() - 1);
}

Register LoopBuilder::define(Statement statement, DType dtype) {
  bool varies = false;
  for (const Register operand : statement.operands) varies = varies || varying_[operand];
  for (const auto& term : statement.index.terms) varies = varies || varying_[term.first];
  const Register result = statement.result = new_register(dtype);
  varying_[result] = varies;
  statement.site = site_;
  (varies ? *lanes_ : block_).push_back(std::move(statement));
  return result;
}

Register LoopBuilder::constant(DType dtype, std::int64_t bits) {
  return define({.kind = Kind::constant, .number = bits}, dtype);
}

Register LoopBuilder::apply(Op op, DType dtype, std::vector<Register> operands) {
  return define({.kind = Kind::apply, .op = op, .operands = std::move(operands)}, dtype);
}

Register LoopBuilder::load(const View& view, const Index& index) {
  if (view.buffer < 0) return constant(view.type.dtype, view.bits);
  return define({.kind = Kind::load, .buffer = view.buffer, .index = index}, view.type.dtype);
}

void LoopBuilder::store(const View& view, const Index& index, Register value) {
  (lanes_ ? *lanes_ : block_)
      .push_back({.kind = Kind::store, .operands = {value}, .buffer = view.buffer, .index = index});
}

void LoopBuilder::accumulate(Op op, const View& view, const Index& index, Register value) {
  (lanes_ ? *lanes_ : block_)
      .push_back({.kind = Kind::accumulate,
                  .op = op,
                  .operands = {value},
                  .buffer = view.buffer,
                  .index = index,
                  .site = site_});
}

void LoopBuilder::call(const Equation& equation, const RoutinePlan& plan,
                       const std::vector<View>& arrays) {
  Statement statement{.kind = Kind::call, .op = equation.op, .plan = plan, .site = site_};
  if (equation.op == Op::matmul) {
    statement.number = static_cast<std::int64_t>(equation.attributes.as<attr::Product>().guard);
  }
  for (const View& array : arrays) statement.arrays.emplace_back(array.buffer, array.start);
  block_.push_back(std::move(statement));
}

void LoopBuilder::leave_unless(Register condition) {
  block_.push_back({.kind = Kind::leave_unless, .operands = {condition}});
}

Block LoopBuilder::nested(const std::function<void()>& body) {
  Block outer = std::exchange(block_, {});
  body();
  return std::exchange(block_, std::move(outer));
}

void LoopBuilder::loop(std::int64_t count, const std::function<void(Register)>& body, Kind kind) {
  const Register counter = new_register(DType::i64);
  Block steps = nested([&] { body(counter); });
  block_.push_back({.kind = kind, .result = counter, .number = count, .body = std::move(steps)});
}

void LoopBuilder::parallel_loop(std::int64_t count, const std::function<void(Register)>& body) {
  const Register counter = new_register(DType::i64);
  varying_[counter] = true;
  lanes_.emplace();
  body(counter);
  block_.push_back({.kind = Kind::parallel_loop,
                    .result = counter,
                    .number = count,
                    .body = std::move(*lanes_)});
  lanes_.reset();
}

void LoopBuilder::branch(Register condition, const std::function<void(bool)>& body) {
  Statement both{.kind = Kind::branch, .operands = {condition}};
  both.body = nested([&] { body(true); });
  both.otherwise = nested([&] { body(false); });
  block_.push_back(std::move(both));
}

// Merges axes that every view walks as one, and puts last the axis that is best to vectorise.
std::vector<LoopBuilder::Axis> LoopBuilder::order_axes(const Shape& shape,
                                                       const std::vector<View>& views) {
  std::vector<Axis> axes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    const auto continues = [&](const View& view) {
      return view.strides[axes.back().stride_axis] == view.strides[axis] * shape[axis];
    };
    if (!axes.empty() && std::ranges::all_of(views, continues)) {
      axes.back() = {axes.back().extent * shape[axis], axis};
    } else {
      axes.push_back({shape[axis], axis});
    }
  }
  // Rough cycles an element: scattered accesses, partly filled vectors, and starting the loop.
  const auto cost = [&](const Axis& axis) {
    double per_element = 4.0 * static_cast<double>(views.size()) / static_cast<double>(axis.extent);
    for (const View& view : views) {
      const std::int64_t stride = view.strides[axis.stride_axis];
      per_element += stride == 0 ? 0 : stride == 1 ? 0.25 : 1.5;
    }
    return per_element;
  };
  if (!axes.empty()) {
    const auto best = std::ranges::min_element(axes.rbegin(), axes.rend(), {}, cost).base();
    std::rotate(best - 1, best, axes.end());
  }
  return axes;
}

void LoopBuilder::for_each(const Shape& shape, const std::vector<View>& views,
                           const std::function<void(const Locate&)>& body) {
  if (shape.elements() == 0) return;
  const std::vector<Axis> axes = order_axes(shape, views);
  std::vector<Index> coordinates(axes.size());
  const Locate locate = [&](const View& view) {
    Index index = view.start;
    for (std::size_t k = 0; k < axes.size(); ++k) {
      index = index.plus(coordinates[k], view.strides[axes[k].stride_axis]);
    }
    return index;
  };
  const std::function<void(std::size_t)> open = [&](std::size_t k) {
    if (k == axes.size()) return body(locate);
    const auto step = [&](Register counter) {
      coordinates[k] = {0, {{counter, 1}}};
      open(k + 1);
    };
    if (shape.elements() > largest_unrolled_nest) {
      return k + 1 == axes.size() ? parallel_loop(axes[k].extent, step)
                                  : loop(axes[k].extent, step, Kind::outer_loop);
    }
    for (std::int64_t position = 0; position < axes[k].extent; ++position) {
      coordinates[k] = {position};
      open(k + 1);
    }
  };
  open(0);
}

View LoopBuilder::packed(const View& view) {
  if (view.buffer >= 0 && is_row_major(view.type.shape, view.strides)) return view;
  View fresh = allocate(view.type);
  copy(view, fresh);
  return fresh;
}

void LoopBuilder::copy(const View& from, const View& to) {
  if (from.same_place(to)) return;
  for_each(to.type.shape, {from, to},
           [&](const Locate& locate) { store(to, locate(to), load(from, locate(from))); });
}

}  // namespace tracery::detail::inline compiler
