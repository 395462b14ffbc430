// A program as numbered lines of text, each with where it comes from and what it costs.
#pragma once

#include <tracery/compiler/inspect.h>

#include <string>
#include <vector>

#include "core/program.h"

namespace tracery::detail::inline compiler {

struct SourceFrame {
  std::string function;  // empty without debug information
  std::string file;
  int line = 0;
};

// An equation, or a line that declares an input, opens a nested program or returns from one.
struct ListingLine {
  std::string text{};  // not indented
  int depth = 0;       // steps of indentation
  bool is_equation = false;
  std::string op{};
  std::string result_type{};  // "f64[8]", or "(f64[], f64[8])" for several results
  std::string site{};         // empty outside a site
  int stack = -1;             // into Listing::stacks, or -1 if the source is unknown
  // Of the equation alone, times the lengths of the loops around it. They add up to the program's.
  double flops = 0;
  std::vector<int> inputs{};  // the lines that define its operands, counted from 0
};

struct Listing {
  std::vector<SourceFrame> frames;       // the user's alone
  std::vector<std::vector<int>> stacks;  // into frames, innermost first, never empty
  std::vector<ListingLine> lines;
};

Inspection inspect_listing(Listing listing);
// `arguments` says what each of the closure's arguments stands for.
Inspection inspect_closure(const Closure& closure, const std::vector<std::string>& arguments);

}  // namespace tracery::detail::inline compiler
