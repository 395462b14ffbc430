// Shows the chains' progress on a terminal, and erases it when done.
#pragma once

#include <tracery/infer/nuts.h>

#include <chrono>
#include <string>
#include <vector>

#include "console.h"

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

// For a run under mpirun, which has no terminal: a line for each tenth of all transitions.
class ProgressLines {
 public:
  ProgressLines(std::ostream& out, int chains) : out_(out), done_(chains) {}
  void operator()(const Progress& progress);

 private:
  std::ostream& out_;
  std::vector<std::int64_t> done_;
  std::int64_t tenths_ = 0;
};

}  // namespace tracery::cli
