#include "compiler/executable.h"

#include <bit>
#include <cstring>
#include <utility>

#include "core/interpreter.h"
#include "core/storage.h"
#include "llvm/printer.h"
#include "loops/lowering.h"
#include "passes/passes.h"
#include "rows/row_split_call.h"

namespace tracery::detail::inline compiler {

Executable::Executable(const Closure& closure, Switches switches)
    : Executable(closure, switches, host_machine(), Array::max_size) {}

Executable::Executable(const Closure& closure, Switches switches, const Machine& machine,
                       std::int64_t longest)
    : split_(switches.has(Pass::share_rows) ? split_rows(closure, switches, machine, longest)
                                            : nullptr) {
  closure_ = split_ ? split_->closure : prepare_for_loops(closure, switches);
  if (split_) return;
  const LoopProgram loops = lower(*closure_.program, switches);
  scratch_words_ = loops.scratch_words;
  LlvmModule module = print_llvm(loops, machine, switches);
  code_ = compile_llvm(module.text);
  numbers_ = std::move(module.numbers);
}

Leaves Executable::operator()(Arrays arguments) const {
  Invocation invocation(*this);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    invocation.set_argument(i, packed_words(arguments[i]));
  }
  Leaves results;
  for (const ValueId id : closure_.program->outputs) {
    const NewArray result(closure_.program->types[id]);
    invocation.set_result(results.size(), result.words);
    results.push_back(result.array);
  }
  invocation.run();
  return results;
}

Leaves Executable::for_each_row(Arrays arguments) const {
  const std::int64_t rows = arguments[0].shape()[0];
  std::vector<NewArray> stacks;
  Leaves results;
  for (const auto& [dtype, shape] : pick(closure_.program->types, closure_.program->outputs)) {
    results.push_back(stacks.emplace_back(Type{dtype, Shape{rows} + shape}).array);
  }
  Invocation invocation(*this);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      invocation.set_argument(i, packed_words(arguments[i]) + row * (arguments[i].size() / rows));
    }
    for (std::size_t i = 0; i < stacks.size(); ++i) {
      invocation.set_result(i, stacks[i].words + row * (results[i].size() / rows));
    }
    invocation.run();
  }
  return results;
}

Invocation::Invocation(const Executable& executable)
    : closure_(executable.closure_),
      function_(executable.split_ ? RowSplitCall::run : executable.code_->function()),
      inputs_(closure_.program->inputs.size() - closure_.captures.size()),
      outputs_(closure_.program->outputs.size()),
      memory_(allocate_words(executable.scratch_words_ + cache_line_words)),
      scratch_(memory_.get()) {
  if (executable.split_) {
    split_ = std::make_shared<RowSplitCall>(*executable.split_);
    scratch_ = split_.get();
    return;
  }
  for (const Array& capture : closure_.captures) inputs_.push_back(packed_words(capture));
  for (const Word number : executable.numbers_)
    inputs_.push_back(std::bit_cast<const void*>(number));
  std::size_t slack = cache_line_words * sizeof(Word);
  std::align(slack, 0, scratch_, slack);
}

void Invocation::use_threads(int count) {
  if (split_) split_->use_threads(count);
}

// Machine code only says that an index was bad. The interpreter says which, and where.
void Invocation::explain_failure() const {
  Leaves arguments;
  for (const Type& type : argument_types(closure_)) {
    const NewArray copy(type);
    if (copy.array.size() > 0) {
      std::memcpy(copy.words, inputs_[arguments.size()], copy.array.size() * sizeof(Word));
    }
    arguments.push_back(copy.array);
  }
  detail::run(*closure_.program, joined(arguments, closure_.captures));
  fail("take: an index is out of range");
}

}  // namespace tracery::detail::inline compiler
