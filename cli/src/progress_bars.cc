#include "progress_bars.h"

#include <algorithm>
#include <iomanip>
#include <numeric>
#include <ostream>
#include <utility>

#include "core/origin.h"
#include "support/text.h"

namespace tracery::cli {
namespace {

using detail::counted;

using detail::text;

constexpr int most_bars = 9;
constexpr int columns_of_text = 48;
constexpr auto redraw_interval = std::chrono::milliseconds(40);
constexpr const char* erase_rest_of_line = "\033[K";
constexpr const char* erase_below = "\033[J";

const char* phase_of(const Progress& progress) {
  if (progress.done == progress.total) return "done";
  if (progress.warming_up) return "warm-up";
  return progress.done == 0 ? "waiting" : "sampling";
}

}  // namespace

ProgressBars::ProgressBars(std::ostream& terminal, TerminalSize size, const NutsOptions& options)
    : terminal_(terminal),
      size_(size),
      chains_(options.chains, Progress{.total = std::int64_t{options.warmup} + options.draws}) {}

ProgressBars::~ProgressBars() {
  if (lines_shown_ > 0) terminal_ << back_to_top() << erase_below << std::flush;
}

void ProgressBars::update(const Progress& progress) {
  chains_.at(progress.chain) = progress;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_redraw_) return;
  next_redraw_ = now + redraw_interval;

  std::string frame = back_to_top();
  const std::vector<std::string> shown = lines();
  // A line that wrapped would throw off the way back to the top.
  for (const std::string& words : shown) {
    frame.append(words, 0, size_.columns - 1).append(erase_rest_of_line).append("\n");
  }
  lines_shown_ = shown.size();
  terminal_ << frame << std::flush;
}

std::vector<std::string> ProgressBars::lines() const {
  if (std::ssize(chains_) > std::min(most_bars, size_.rows - 1)) {
    Progress all;
    for (const Progress& chain : chains_) {
      all.done += chain.done;
      all.total += chain.total;
      all.divergences += chain.divergences;
      all.warming_up |= chain.warming_up;
    }
    return {line(counted(std::ssize(chains_), "chain"), all)};
  }
  std::vector<std::string> each;
  each.reserve(chains_.size());
  for (const Progress& chain : chains_)
    each.push_back(line(text("chain ", each.size() + 1), chain));
  return each;
}

std::string ProgressBars::line(const std::string& label, const Progress& progress) const {
  const int width = std::clamp(size_.columns - columns_of_text, 5, 40);
  std::string bar(progress.done * width / progress.total, '#');
  bar.resize(width, '.');
  return text(label, " [", bar, "] ", std::setw(3), progress.done * 100 / progress.total, "% ",
              phase_of(progress),
              progress.divergences > 0 ? ", " + counted(progress.divergences, "divergence") : "");
}

std::string ProgressBars::back_to_top() const {
  return lines_shown_ == 0 ? "" : text("\r\033[", lines_shown_, "A");
}

void ProgressLines::operator()(const Progress& progress) {
  done_[progress.chain] = progress.done;
  const std::int64_t tenths =
      10 * std::reduce(done_.begin(), done_.end()) / (progress.total * std::ssize(done_));
  if (std::exchange(tenths_, tenths) < tenths)
    out_ << "Progress: " << 10 * tenths << "%\n" << std::flush;
}

}  // namespace tracery::cli
