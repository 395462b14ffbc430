// A model and its data as a file, which samples without the model's source or a C++ compiler.
#pragma once

#include <tracery/infer/target.h>

#include <functional>
#include <memory>
#include <string>

#pragma GCC visibility push(default)
namespace tracery {

struct SaveProgramOptions {
  std::string model_name = "model";
  Coords coords{};
};

// The file replaces an earlier one only once it is whole.
void save_program(const std::string& path, const std::function<void()>& model,
                  const SaveProgramOptions& options = {});

// Reads a saved program, or one imported from NumPyro, checks it and compiles it for `nuts`.
std::unique_ptr<Target> load_program(const std::string& path);

}  // namespace tracery
#pragma GCC visibility pop
