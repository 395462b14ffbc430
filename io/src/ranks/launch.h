// What a launcher, such as mpirun or srun, has told this process through its environment.
#pragma once

#include <optional>
#include <string>

namespace tracery::detail::inline io {

struct Launch {
  std::string sign{};      // the variable that tells, as "PMI_SIZE=4"
  int least_ranks = 1;     // some launchers tell only which rank this is
  bool offers_mpi = true;  // srun may start tasks that have no way to each other

  // The error for ranks that cannot join, each of which would do the whole run.
  std::string refusal(const std::string& cause) const;
};

// Whether the user has set TRACERY_MPI=0.
bool is_told_to_run_alone();

// Nothing without a launcher, for its only task, or for a program that an MPI program has started.
std::optional<Launch> find_launch();

}  // namespace tracery::detail::inline io
