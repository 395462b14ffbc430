// What an Inspection holds, in forms that are short to compare.
#pragma once

#include <tracery/compiler/inspect.h>

#include <map>
#include <set>

#include "compiler/listing.h"

namespace tracery::testing {

using Counts = std::map<std::string, std::size_t>;
using Stacks = std::set<std::vector<int>>;

inline Counts counts_of(const Inspection& inspection, GroupBy grouping) {
  Counts counts;
  for (const EquationGroup& group : inspection.histogram(grouping)) {
    counts[group.label] = group.equations;
  }
  return counts;
}

// A call stack as lines counted from `base`. A frame of any file but `file` shows as -1.
inline std::vector<int> lines_of(const detail::Listing& listing, const detail::ListingLine& line,
                                 const std::string& file, int base) {
  std::vector<int> lines;
  for (const int index : line.stack < 0 ? std::vector<int>() : listing.stacks[line.stack]) {
    const detail::SourceFrame& frame = listing.frames[index];
    lines.push_back(frame.file.ends_with(file) ? frame.line - base : -1);
  }
  return lines;
}

}  // namespace tracery::testing
