// A model's executable: a script that ends in the Stan program, as comments.
#pragma once

#include <string>
#include <vector>

namespace tracery::cli::cmdstan {

struct BuiltProgram {
  std::string name{};
  std::string file{};   // for messages
  std::string flags{};  // that stanc was given
  bool has_threads = false;
  std::string text{};  // includes no file
};

void write_executable(const std::string& path, const BuiltProgram& program);
BuiltProgram read_executable(const std::string& path);

}  // namespace tracery::cli::cmdstan
