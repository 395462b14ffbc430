// A C++17 source file in the making: programs as functions, with their data and their helpers.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "compiler/switches.h"
#include "core/program.h"

namespace tracery::detail::inline compiler {

const char* cpp_type(DType dtype);

// A string literal of printable ASCII, which is also safe at the end of a comment.
std::string cpp_string(const std::string& text);
// A comment's name for a site, cut short if it is long.
std::string site_label(const std::string& site);

// The passes that pay in code that is read by people and vectorised by their compiler.
Switches switches_for_cpp();

// Where an array starts.
struct CppPlace {
  std::string pointer;
  std::int64_t offset = 0;
};

struct CppSignature {
  std::string name;
  std::vector<std::pair<std::string, std::string>> parameters;  // their types and names
  std::vector<CppPlace> arguments;                              // of the program
  std::vector<CppPlace> results;
};

struct LoopProgram;
struct Statement;

class CppSource {
 public:
  // The function returns false if an index is out of range. The captures must be concrete.
  void add_function(const std::string& comment, const CppSignature& signature,
                    const Closure& closure);
  // A table of string literals.
  void add_strings(const std::string& name, const std::vector<std::string>& strings);

  // The includes, then everything in a namespace of this name.
  std::string finish(const std::string& space) const;

 private:
  void note_ops(const LoopProgram& loops, const std::vector<Statement>& block);
  std::string embed(const Array& array, const std::string* site);

  Leaves embedded_;
  // These two decide the helpers.
  std::set<Op> ops_;
  bool computes_integers_ = false;
  std::string tables_;
  std::string strings_;
  std::string code_;
};

}  // namespace tracery::detail::inline compiler
