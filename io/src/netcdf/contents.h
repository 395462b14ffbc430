// What a netCDF file holds, in plain structs, and how they go to and come from its bytes.
#pragma once

#include <tracery/core/array.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracery::detail::netcdf {

using Attributes = std::map<std::string, std::string>;

// Consecutive draws of one chain, in a Spool.
struct Slab {
  std::int64_t chain = 0;
  std::int64_t first_draw = 0;
  std::int64_t draws = 0;
  std::int64_t offset = 0;
};

// A netCDF variable. Its elements are in one of `values`, `texts` and `slabs`.
struct Field {
  std::string name{};
  std::vector<std::string> dims{};
  Shape shape{};
  DType dtype = DType::f64;
  Attributes attributes{};
  Array values{};
  std::optional<std::vector<std::string>> texts{};
  std::vector<Slab> slabs{};

  bool is_coordinate() const { return dims.size() == 1 && dims[0] == name; }
};

struct Group {
  std::string name{};
  Attributes attributes{};
  std::vector<Field> fields{};
};

// The first is the root, which has no name.
using Groups = std::vector<Group>;

class Spool;

// Fills the empty file at `temporary_path`. Errors call it `path`.
void encode(const Groups& groups, const Spool& spool, const std::string& temporary_path,
            const std::string& path);

// The root's attributes and the wanted groups in it, with the attributes that are text and the
// fields of numbers or strings. Errors start with `failure`.
Groups decode(std::string_view bytes, bool (*is_wanted)(std::string_view group),
              const std::string& failure);

}  // namespace tracery::detail::netcdf
