// Looks up addresses of this process's code in its debug information.
#pragma once

#include <cstdint>
#include <memory>

#include "compiler/listing.h"

namespace llvm::symbolize {
class LLVMSymbolizer;
}

namespace tracery::detail::inline compiler {

class Symboliser {
 public:
  Symboliser();
  ~Symboliser();

  // Innermost first; several where calls were inlined. Tracery's and the system's are left out, and
  // there are none for code without debug information.
  std::vector<SourceFrame> user_frames(std::uintptr_t address);

 private:
  std::vector<SourceFrame> all_frames(std::uintptr_t address);
  bool is_library(std::string_view file);

  std::unique_ptr<llvm::symbolize::LLVMSymbolizer> llvm_;
};

}  // namespace tracery::detail::inline compiler
