// An inspected program as a file to explore. Each file appears only once it is whole.
#pragma once

#include <string>

#pragma GCC visibility push(default)
namespace tracery {

class Inspection;

struct InspectionPageOptions {
  std::string title{};
  // Reads the text of each line of a call stack from its file. Turn it off for a program from
  // elsewhere, which could name any file.
  bool quotes_source = true;
};

// One page that needs no network: the lines, search, and each line's call stack, inputs and uses.
void write_html(const std::string& path, const Inspection& inspection,
                const InspectionPageOptions& options = {});

// A gzipped profile for pprof, of "equations" and estimated "flops" by call stack. The primitive is
// the innermost frame, and "site" is a label.
void write_pprof(const std::string& path, const Inspection& inspection);

}  // namespace tracery
#pragma GCC visibility pop
