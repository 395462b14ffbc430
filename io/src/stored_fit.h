// A fit from files, with the name of its model.
#pragma once

#include <tracery/infer/fit.h>

#include <string>
#include <vector>

namespace tracery::detail {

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

}  // namespace tracery::detail
