// A model as one C++17 source file that needs the standard library alone.
#pragma once

#include <tracery/data/data.h>

#include <functional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

struct CppOptions {
  std::string prefix = "tracery";  // of the file's C functions: PREFIX_log_density
  // The entries of the data that callers pass in. All others are embedded.
  std::vector<std::string> pass_data{};

  // Throws unless the prefix can start a C name.
  void validate() const;
};

// The log density and its gradient, the constraining transform and the parameters' names.
std::string export_cpp(const std::function<void()>& model, const CppOptions& options = {});
std::string export_cpp(const std::function<void(const Data&)>& model, const Data& data,
                       const CppOptions& options = {});

void write_cpp(const std::string& path, const std::function<void()>& model,
               const CppOptions& options = {});
void write_cpp(const std::string& path, const std::function<void(const Data&)>& model,
               const Data& data, const CppOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
