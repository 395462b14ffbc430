#include "inspect/symboliser.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/DebugInfo/Symbolize/Symbolize.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Path.h>

#include <array>
#include <cstdlib>

#include "core/origin.h"
#include "support/system.h"

namespace tracery::detail::inline compiler {
namespace {

using llvm::symbolize::LLVMSymbolizer;

// "ns::f" for a mangled name: without the parameters, which would fill the screen.
std::string plain_name(const std::string& symbol) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()) || !demangler.isFunction()) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      demangler.getFunctionName(nullptr, nullptr), std::free);
  return name.get();
}

std::string plain_path(const std::string& path) {
  llvm::SmallString<256> plain(path);
  llvm::sys::path::remove_dots(plain, /*remove_dot_dot=*/true);
  return std::string(plain);
}

bool is_system_header(llvm::StringRef file) {
  return file.starts_with("/usr/include/") || file.substr(file.find("/include/")).contains("/c++/");
}

}  // namespace

Symboliser::Symboliser() {
  LLVMSymbolizer::Options options;
  options.Demangle = false;
  llvm_ = std::make_unique<LLVMSymbolizer>(options);
}

Symboliser::~Symboliser() = default;

std::vector<SourceFrame> Symboliser::user_frames(std::uintptr_t address) {
  std::vector<SourceFrame> frames = all_frames(address);
  std::erase_if(frames, [&](const SourceFrame& frame) { return is_library(frame.file); });
  for (SourceFrame& frame : frames) frame.function = plain_name(frame.function);
  return frames;
}

std::vector<SourceFrame> Symboliser::all_frames(std::uintptr_t address) {
  const std::optional<os::LoadedFile> file = os::file_at(address);
  if (!file || os::is_system_library(file->path)) return {};
  const auto calls = llvm::expectedToStdOptional(llvm_->symbolizeInlinedCode(
      file->path, {address - file->bias, llvm::object::SectionedAddress::UndefSection}));

  std::vector<SourceFrame> frames;
  for (std::uint32_t i = 0; calls && i < calls->getNumberOfFrames(); ++i) {
    const llvm::DILineInfo& call = calls->getFrame(i);
    // An optimiser that merges two calls leaves them no line.
    const auto line = static_cast<int>(call.Line != 0 ? call.Line : call.StartLine);
    if (line == 0 || call.FileName == llvm::DILineInfo::BadString) continue;
    const bool is_named = call.FunctionName != llvm::DILineInfo::BadString;
    frames.push_back({is_named ? call.FunctionName : "", plain_path(call.FileName), line});
  }
  return frames;
}

bool Symboliser::is_library(std::string_view file) {
  // If Tracery has debug information, that of our own code tells how it spells our root.
  static const std::optional<std::string> root = [&]() -> std::optional<std::string> {
    const std::vector<SourceFrame> own = all_frames(reinterpret_cast<std::uintptr_t>(&plain_path));
    if (own.empty()) return std::nullopt;
    return own.back().file.substr(0, own.back().file.rfind("compiler/src/"));
  }();
  return is_system_header(file) || is_library_header(file) ||
         (root && is_library_source(file, *root));
}

}  // namespace tracery::detail::inline compiler
