// Finding and reading the files of a fit.
#pragma once

#include <tracery/fit/fit.h>

#include <string>
#include <vector>

namespace tracery::detail::inline io {

// With the name of its model.
struct StoredFit {
  Fit fit;
  std::string model_name = "model";
};

// Such a fit replaces no earlier result.
inline bool was_cut_short(StopReason reason) {
  return reason == StopReason::deadline || reason == StopReason::interrupted;
}

// The files that a path stands for: itself, or the Stan CSV files in a folder.
std::vector<std::string> files_of_fit(const std::string& folder_or_file);

// One netCDF file, or folders and Stan CSV files whose chains are pooled. Needs a path or more.
StoredFit read_stored_fit(const std::vector<std::string>& paths);

// Whether a run may write or remove a file of this name in its folder of Stan CSV files.
bool is_chain_file(const std::string& name);
// Throws if such files could not be written there.
void require_writable_chains(const std::string& folder);

}  // namespace tracery::detail::inline io
