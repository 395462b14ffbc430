// A program compiled to machine code, with the arrays that it captured.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "compiler/switches.h"
#include "core/program.h"

namespace tracery::detail::inline compiler {

// The passes, in order, for a log density that is about to be differentiated.
Closure prepare_for_gradient(Closure closure, Switches switches);

// Just the pass that takes the arrays which loops fill out of their carries. Without it, the
// interpreter and a gradient go over the whole array at every step.
Closure with_stores_forwarded(const Closure& closure);

// A rough count of the work of one run of a program, in the units of Target::gradient_cost.
double count_operations(const Program& program);

struct Machine;
class MachineCode;
struct RowSplit;
class RowSplitCall;

// Returns zero unless an index was out of range.
using CompiledFunction = std::int64_t (*)(const void* const* inputs, void* const* outputs,
                                          void* scratch);

class Executable {
 public:
  // The captures must be concrete.
  explicit Executable(const Closure& closure, Switches switches = Switches::from_environment());
  // Shares the rows only of extents below `longest`.
  Executable(const Closure& closure, Switches switches, const Machine& machine,
             std::int64_t longest);

  Leaves operator()(Arrays arguments) const;
  // Runs once for each row of the arguments, of which there must be one, and stacks the results.
  Leaves for_each_row(Arrays arguments) const;
  const Closure& closure() const { return closure_; }

 private:
  friend class Invocation;

  Closure closure_;  // as the passes left it
  std::int64_t scratch_words_ = 0;
  std::vector<Word> numbers_;  // that the code leaves open
  // One or the other.
  std::shared_ptr<const MachineCode> code_;
  std::shared_ptr<const RowSplit> split_;
};

// The scratch memory and argument tables for calls from one thread. A call allocates nothing.
// Arguments and results are row-major, eight bytes an element, and must not overlap.
class Invocation {
 public:
  explicit Invocation(const Executable& executable);

  // For long loops over rows, the caller's own included. No result depends on it.
  void use_threads(int count);
  void set_argument(std::size_t index, const void* elements) { inputs_[index] = elements; }
  void set_result(std::size_t index, void* elements) { outputs_[index] = elements; }
#ifdef __clang__
  // That check reads the bytes before a function, which generated code at a page's start lacks.
  [[clang::no_sanitize("function")]]
#endif
  void run() {
    if (function_(inputs_.data(), outputs_.data(), scratch_) != 0) explain_failure();
  }

 private:
  [[noreturn]] void explain_failure() const;

  const Closure& closure_;
  CompiledFunction function_;
  std::vector<const void*> inputs_;
  std::vector<void*> outputs_;
  std::unique_ptr<Word[]> memory_;
  void* scratch_;
  std::shared_ptr<RowSplitCall> split_;
};

// Frees the machine code that has no owner, and is kept for the next fit of the same model.
void drop_spare_modules();

}  // namespace tracery::detail::inline compiler
