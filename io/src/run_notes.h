// What a Fit knows of its run beside the draws, as lines of "run.KEY = VALUE". Every file format
// stores these same lines, so a new method or setting touches no writer.
#pragma once

#include <tracery/fit/fit.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tracery::detail::inline io {

struct RunNotes {
  RunSettings settings{};
  std::vector<std::string> findings{};
  std::optional<Approximation> approximation{};  // without estimates, which `sites` may leave out
  std::map<int, double> bfmi{};                  // by the chain's id

  static RunNotes of(const Fit& fit);
  // Each line ends in a line break, and starts with `prefix`.
  std::string lines(std::string_view prefix = "") const;

  // Passes over other keys. Throws an Error with just the cause if the value is damaged.
  void read(std::string_view key, std::string_view value);
  // Of a chain from another file, and perhaps from another run.
  void pool(const RunNotes& other);
  Fit added_to(const Fit& fit) const;
};

}  // namespace tracery::detail::inline io
