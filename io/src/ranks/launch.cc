#include "ranks/launch.h"

#include <absl/strings/numbers.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/origin.h"
#include "support/system.h"

namespace tracery::detail::inline io {
namespace {

// Those of MPI's launchers go first, since they may run within a step of Slurm's.
constexpr std::array count_variables{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
constexpr std::array rank_variables{"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID",
                                    "PALS_RANKID"};

std::optional<int> number_in(const char* variable) {
  const char* word = std::getenv(variable);
  int number = 0;
  if (word == nullptr || !absl::SimpleAtoi(word, &number)) return std::nullopt;
  return number;
}

std::string setting_of(const char* variable) { return text(variable, '=', std::getenv(variable)); }

std::optional<Launch> launch_in_environment() {
  const bool has_rank = std::ranges::any_of(
      rank_variables, [](const char* variable) { return number_in(variable).has_value(); });
  for (const char* variable : count_variables) {
    const std::optional<int> count = number_in(variable);
    if (!count) continue;
    const bool is_slurms = std::string_view(variable).starts_with("SLURM");
    // Of the tasks of `srun --pty`, only one runs the user's shell.
    if (*count <= 1 || (is_slurms && number_in("SLURM_PTY_PORT"))) return std::nullopt;
    return Launch{setting_of(variable), *count, has_rank || !is_slurms};
  }
  for (const char* variable : rank_variables) {
    if (const std::optional<int> rank = number_in(variable)) {
      return Launch{setting_of(variable), *rank + 1};
    }
  }
  return std::nullopt;
}

// A rank's children inherit its environment, but MPI admits one process for each rank. That is the
// first one to have MPI's library or ours, so a shell or `time` in between does not count.
bool has_mpi_ancestor(const Launch& launch) {
  for (pid_t process = getppid(); os::has_setting(process, launch.sign);
       process = os::parent_of(process)) {
    if (os::has_loaded(process, "libmpi") || os::has_loaded(process, "libtracery.")) return true;
  }
  return false;
}

}  // namespace

std::string Launch::refusal(const std::string& cause) const {
  return text("this program was started as one of several ranks (", sign, "), but ", cause,
              ". If each process is a job of its own, set TRACERY_MPI=0");
}

bool is_told_to_run_alone() { return number_in("TRACERY_MPI") == 0; }

std::optional<Launch> find_launch() {
  if (is_told_to_run_alone()) return std::nullopt;
  std::optional<Launch> launch = launch_in_environment();
  return launch && has_mpi_ancestor(*launch) ? std::nullopt : launch;
}

}  // namespace tracery::detail::inline io
