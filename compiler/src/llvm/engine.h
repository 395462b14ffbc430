// All that Tracery asks of LLVM: text IR in, a function out.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include "compiler/executable.h"

namespace tracery::detail::inline compiler {

struct Machine {
  int lanes = 2;  // doubles in a vector register
  // The address of a library's function of `lanes` doubles, or null to call the scalar one.
  void* (*vector_function)(const std::string& name, int operands) = nullptr;
};

const Machine& host_machine();

// Freed with its last owner.
class MachineCode {
 public:
  virtual ~MachineCode() = default;
  virtual CompiledFunction function() const = 0;
};

// So many of the latest modules outlive their owners, for the next fit of the same model.
inline constexpr std::size_t spare_modules = 32;

// `module` defines such a function as @run. Equal texts share their code for as long as it lives.
std::shared_ptr<const MachineCode> compile_llvm(const std::string& module);

}  // namespace tracery::detail::inline compiler
