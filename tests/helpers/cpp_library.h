// Compiles exported C++ with the strictest warnings, and loads it.
#pragma once

#include <dlfcn.h>

#include "helpers/scratch_folder.h"

namespace tracery::testing {

inline bool is_installed(const std::string& program) {
  return std::system(("command -v " + program + " >/dev/null").c_str()) == 0;
}

// A cross build names its own.
inline std::string usual_compiler() {
  if (const char* named = std::getenv("CXX")) return named;
  return is_installed("g++") ? "g++" : "c++";
}

// Undefined behaviour in it stops the test.
class CppLibrary {
 public:
  explicit CppLibrary(const std::string& source, const std::string& compiler = usual_compiler()) {
    const ScratchFolder folder;
    const std::string command =
        compiler + " -std=c++17 -Wall -Wextra -Wpedantic -Wconversion -Werror -shared -fPIC " +
        "-fsanitize=signed-integer-overflow,shift,float-cast-overflow,integer-divide-by-zero,"
        "bounds " +
        "-fsanitize-undefined-trap-on-error '" + folder.write("model.cc", source) + "' -o '" +
        folder / "model.so" + "' 2>'" + folder / "log" + "'";
    if (std::system(command.c_str()) != 0) throw std::runtime_error(contents_of(folder / "log"));
    handle_ = dlopen((folder / "model.so").c_str(), RTLD_NOW);
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }
  ~CppLibrary() { dlclose(handle_); }
  CppLibrary(const CppLibrary&) = delete;
  CppLibrary& operator=(const CppLibrary&) = delete;

  template <class Result, class... Arguments>
  Result call(const std::string& name, Arguments... arguments) const {
    void* function = dlsym(handle_, name.c_str());
    if (function == nullptr) throw std::runtime_error("no function " + name);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

 private:
  void* handle_;
};

}  // namespace tracery::testing
