// What a netCDF file holds, in plain structs, and how they go to and come from its bytes.
#pragma once

#include <tracery/core/array.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"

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

// Fills an empty file, and adds its checksum. Errors call it `name`.
void encode(const Groups& groups, const Descriptor& file, const std::string& name);

// The root's attributes and the groups in it that match a `wanted` shell pattern, with the
// attributes that are text and the fields of numbers or strings.
Groups decode(const Descriptor& file, std::vector<std::string> wanted, const std::string& name);

}  // namespace tracery::detail::inline io::netcdf
