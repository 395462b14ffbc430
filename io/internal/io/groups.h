// A fit in the groups that ArviZ reads, as plain structs. A netCDF file holds them, and the C
// interface hands them out.
#pragma once

#include <tracery/fit/fit.h>
#include <tracery/io/netcdf.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tracery::detail::inline io::netcdf {

using Attributes = std::map<std::string, std::string>;

inline std::string attribute(const Attributes& attributes, const char* name,
                             const std::string& fallback) {
  const auto found = attributes.find(name);
  return found == attributes.end() ? fallback : found->second;
}

using TakeBlock = std::function<void(const Array&)>;

// A netCDF variable. Its elements are in one of `values`, `texts` and `blocks`.
struct Field {
  std::string name{};
  std::vector<std::string> dims{};
  Shape shape{};
  DType dtype = DType::f64;
  Attributes attributes{};
  Array values{};
  std::optional<std::vector<std::string>> texts{};
  std::function<void(const TakeBlock&)> blocks{};  // gives whole draws, in order

  bool is_coordinate() const { return dims.size() == 1 && dims[0] == name; }
};

struct Group {
  std::string name{};
  Attributes attributes{};
  std::vector<Field> fields{};
};

// The first is the root, which has no name.
using Groups = std::vector<Group>;

// What a file would hold, in memory. The fields share the fit's storage, and have no `blocks`.
// Replicates are there only if `predicts`.
Groups groups_in_memory(const Fit& fit, const NetcdfOptions& options, bool predicts, int threads);

Fit fit_of(const Groups& groups);

}  // namespace tracery::detail::inline io::netcdf
