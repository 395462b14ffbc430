// All that Tracery asks of LLVM: text IR in, a function out.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace tracery::detail {

struct Machine {
  int lanes = 2;  // doubles in a vector register
  // The address of the C library's function of `lanes` doubles, or null if it has none.
  void* (*vector_function)(const std::string& name, int operands) = nullptr;
};

const Machine& host_machine();

// Freed with its last owner.
class MachineCode {
 public:
  // Returns zero unless an index was out of range.
  using Function = std::int64_t (*)(const void* const* inputs, void* const* outputs, void* scratch);

  virtual ~MachineCode() = default;
  virtual Function function() const = 0;
};

// So many of the latest modules outlive their owners, for the next fit of the same model.
inline constexpr std::size_t spare_modules = 8;

// `module` defines such a function as @run. Equal texts share their code for as long as it lives.
std::shared_ptr<const MachineCode> compile_llvm(const std::string& module);
// Frees the code that has no owner.
void drop_spare_modules();

}  // namespace tracery::detail
