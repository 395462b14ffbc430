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

// The text of a program that has been checked, with each #include replaced by its file. Takes
// those as StanModel lists them: one for each #include, in the order of reading.
std::string text_with_includes(const std::string& path,
                               const std::vector<std::string>& included_files);

}  // namespace tracery::cli::cmdstan
