#include "core/staging.h"

#include <absl/hash/hash.h>
#include <tracery/core/shaping.h>

#include <algorithm>

namespace tracery::detail::inline core {
namespace {

thread_local std::vector<Stage*> open_stages;

std::size_t hash_of(const Equation& equation) {
  return absl::HashOf(equation.op, equation.operands, equation.attributes.hash());
}

std::size_t hash_of(const ArrayNode& node) {
  return absl::HashOf(node.id, node.stage.get(), static_cast<const void*>(node.data));
}

}  // namespace

Stage* Stage::innermost() { return open_stages.empty() ? nullptr : open_stages.back(); }

void Stage::check_open() const {
  if (level_ < open_stages.size() && open_stages[level_] == this) return;
  fail("a symbolic array was used after its staging had ended, or on another thread. Return it ",
       "from the staged function or loop body instead of storing it outside");
}

Stage& Stage::for_operands(Arrays operands) {
  std::size_t level = 0;
  for (const Array& operand : operands) {
    if (const Stage* owner = node_of(operand).stage.get()) {
      owner->check_open();
      level = std::max(level, owner->level_);
    }
  }
  return *open_stages[std::max(level, open_stages.back()->lowest_level_)];
}

ValueId Stage::add_value(const Type& type) {
  check_extents(type.shape);
  values_.push_back({type});
  return static_cast<ValueId>(values_.size() - 1);
}

Array Stage::array_of(ValueId id) {
  if (values_[id].outside.has_value()) return values_[id].outside;
  auto node = std::make_shared<ArrayNode>(values_[id].type);
  node->stage = shared_from_this();
  node->id = id;
  return ArrayAccess::wrap(std::move(node));
}

Array Stage::add_input(const Type& type) { return array_of(add_value(type)); }

ValueId Stage::use(const Array& array) {
  const ArrayNode& node = node_of(array);
  if (node.stage.get() == this) return node.id;
  if (node.stage) {
    node.stage->check_open();
    return capture(array);
  }
  Equation equation;
  if (node.is_literal && array.rank() == 0) {
    equation.op = Op::literal;
    equation.attributes = attr::Literal{array.dtype(), *node.data};
  } else {
    const Array source = node.is_literal ? view_of(array, {}, {}) : without_repeats(array);
    if (source.shape() == array.shape()) return capture(array);
    equation.op = Op::broadcast;
    equation.operands = {use(source)};
    equation.attributes = attr::NewShape{array.shape()};
  }
  const ValueId id = intern(std::move(equation), {&node.type, 1}).results[0];
  values_[id].outside = array;
  return id;
}

ValueId Stage::capture(const Array& array) {
  const std::size_t hash = hash_of(node_of(array));
  for (auto [at, end] = captures_by_hash_.equal_range(hash); at != end; ++at) {
    if (identical(values_[at->second].outside, array)) return at->second;
  }
  const ValueId id = add_value(type_of(array));
  values_[id].outside = array;
  captures_by_hash_.emplace(hash, id);
  return id;
}

const Equation& Stage::intern(Equation equation, std::span<const Type> types) {
  const std::size_t hash = hash_of(equation);
  for (auto [at, end] = equations_by_hash_.equal_range(hash); at != end; ++at) {
    const Equation& known = equations_[at->second];
    if (known.op == equation.op && known.operands == equation.operands &&
        known.attributes == equation.attributes) {
      return known;
    }
  }
  const auto index = static_cast<int>(equations_.size());
  for (const Type& type : types) {
    equation.results.push_back(add_value(type));
    values_.back().equation = index;
  }
  equation.origin = current_origin();
  equations_by_hash_.emplace(hash, index);
  return equations_.emplace_back(std::move(equation));
}

Leaves Stage::add_equation(const Call& call, std::span<const Type> types) {
  Equation equation;
  equation.op = call.op;
  equation.attributes = call.attributes;
  for (const Array& operand : call.operands) equation.operands.push_back(use(operand));
  Leaves results;
  for (const ValueId id : intern(std::move(equation), types).results) {
    results.push_back(array_of(id));
  }
  return results;
}

Closure Stage::program(Arrays inputs, Arrays outputs) {
  auto program = std::make_shared<Program>();
  for (const Array& output : outputs) program->outputs.push_back(use(output));
  Flags live(values_.size());
  for (const ValueId id : program->outputs) live[id] = true;
  std::vector<const Equation*> kept;
  for (auto equation = equations_.rbegin(); equation != equations_.rend(); ++equation) {
    if (std::ranges::none_of(equation->results, [&](ValueId id) -> bool { return live[id]; })) {
      continue;
    }
    for (const ValueId id : equation->operands) live[id] = true;
    kept.push_back(&*equation);
  }

  std::vector<ValueId> renamed(values_.size(), -1);
  const auto define = [&](ValueId id) {
    program->types.push_back(values_[id].type);
    return renamed[id] = static_cast<ValueId>(program->types.size() - 1);
  };
  for (const Array& input : inputs) program->inputs.push_back(define(node_of(input).id));
  Closure closure;
  for (ValueId id = 0; id < std::ssize(values_); ++id) {
    if (!live[id] || values_[id].equation >= 0 || !values_[id].outside.has_value()) continue;
    program->inputs.push_back(define(id));
    closure.captures.push_back(values_[id].outside);
  }
  for (auto equation = kept.rbegin(); equation != kept.rend(); ++equation) {
    Equation& copy = program->equations.emplace_back(**equation);
    for (ValueId& id : copy.operands) id = renamed[id];
    for (ValueId& id : copy.results) id = define(id);
  }
  for (ValueId& id : program->outputs) id = renamed[id];
  closure.program = std::move(program);
  return closure;
}

StageScope::StageScope(Hoisting hoisting) : stage_(std::make_shared<Stage>()) {
  stage_->level_ = open_stages.size();
  if (hoisting == Hoisting::barred) {
    stage_->lowest_level_ = stage_->level_;
  } else if (!open_stages.empty()) {
    stage_->lowest_level_ = open_stages.back()->lowest_level_;
  }
  open_stages.push_back(stage_.get());
}

void StageScope::close() {
  if (Stage::innermost() == stage_.get()) open_stages.pop_back();
}

Closure StageScope::finish(Arrays inputs, Arrays outputs) {
  close();
  return stage_->program(inputs, outputs);
}

std::optional<Producer> producer_of(const Array& array, std::size_t most_operands) {
  const ArrayNode& node = node_of(array);
  const int index = node.stage ? node.stage->values_[node.id].equation : -1;
  if (index < 0 || node.stage->equations_[index].operands.size() > most_operands)
    return std::nullopt;
  const Equation& equation = node.stage->equations_[index];
  Producer producer{equation.op, {}, equation.attributes};
  for (const ValueId id : equation.operands) producer.operands.push_back(node.stage->array_of(id));
  return producer;
}

std::optional<Leaves> operands_of(const Array& array, Op op) {
  const ArrayNode& node = node_of(array);
  const int index = node.stage ? node.stage->values_[node.id].equation : -1;
  if (index < 0 || node.stage->equations_[index].op != op) return std::nullopt;
  return producer_of(array)->operands;
}

std::optional<double> literal_value(const Array& array) {
  const ArrayNode& node = node_of(array);
  if (!node.is_literal) return std::nullopt;
  const std::int64_t word = *node.data;
  return array.dtype() == DType::f64 ? std::bit_cast<double>(word) : static_cast<double>(word);
}

bool identical(const Array& a, const Array& b) {
  const ArrayNode& x = node_of(a);
  const ArrayNode& y = node_of(b);
  if (x.type != y.type || x.stage != y.stage) return false;
  if (x.stage) return x.id == y.id;
  if (x.is_literal && y.is_literal) return *x.data == *y.data;
  return x.data == y.data && x.strides == y.strides;
}

}  // namespace tracery::detail::inline core
