#include "support/system.h"

#include <absl/strings/str_split.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

namespace tracery::detail::inline support::os {
namespace {

// In processors. Version 2 of control groups has both numbers in one file, and writes "max" where
// version 1 writes -1.
double quota_of_group(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : INFINITY;
}

}  // namespace

std::optional<int> processor_quota(const std::string& root) {
  namespace fs = std::filesystem;
  double least = INFINITY;
  std::ifstream groups(fs::path(root) / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::string& controllers = fields[1];
    const bool is_of_cpu = ("," + controllers + ",").find(",cpu,") != std::string::npos;
    if (!controllers.empty() && !is_of_cpu) continue;
    // Every group above limits this one. A container may see its own group as the top.
    fs::path group = fs::path(root) / "sys/fs/cgroup" / (is_of_cpu ? "cpu" : "");
    least = std::min(least, quota_of_group(group));
    for (const fs::path& step : fs::path(fields[2]).relative_path()) {
      least = std::min(least, quota_of_group(group /= step));
    }
  }
  if (least > INT_MAX) return std::nullopt;
  return static_cast<int>(std::ceil(least));
}

int usable_processors() {
  static const int quota = processor_quota().value_or(INT_MAX);
  cpu_set_t allowed;
  const int count = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(count, 1, quota);
}

std::optional<std::int64_t> address_space_in_use() {
  std::int64_t pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> pages)) return std::nullopt;
  return pages * getpagesize();
}

// It is only advice, so a refusal does not matter.
void prefer_huge_pages(void* first, std::size_t bytes) { madvise(first, bytes, MADV_HUGEPAGE); }

}  // namespace tracery::detail::inline support::os
