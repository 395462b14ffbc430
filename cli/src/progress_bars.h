// Shows the chains' progress on a terminal, and erases it when done.
#pragma once

#include <tracery/infer/nuts.h>

#include <chrono>
#include <string>
#include <vector>

#include "cli/src/console.h"

namespace tracery::cli {

// One bar a chain, or one for all of them if they are many.
class ProgressBars {
 public:
  ProgressBars(std::ostream& terminal, TerminalSize size, const NutsOptions& options);
  ~ProgressBars();
  ProgressBars(const ProgressBars&) = delete;
  ProgressBars& operator=(const ProgressBars&) = delete;

  void update(const Progress& progress);

 private:
  std::vector<std::string> lines() const;
  std::string line(const std::string& label, const Progress& progress) const;
  std::string back_to_top() const;

  std::ostream& terminal_;
  TerminalSize size_;
  std::vector<Progress> chains_;
  std::size_t lines_shown_ = 0;
  std::chrono::steady_clock::time_point next_redraw_{};
};

}  // namespace tracery::cli
