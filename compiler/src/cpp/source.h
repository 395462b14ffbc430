// A C++17 source file in the making: programs as functions, with their data and their helpers.
#pragma once

#include <string>
#include <vector>

#include "compiler/src/passes/switches.h"
#include "core/src/program.h"

namespace tracery::detail {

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
  std::string embed(const Array& array, const std::string* site);

  Leaves embedded_;
  std::string tables_;
  std::string strings_;
  std::string code_;
};

}  // namespace tracery::detail
