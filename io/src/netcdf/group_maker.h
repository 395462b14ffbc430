// Makes groups of variables, with names that netCDF allows and that mean the same in every group.
#pragma once

#include <tracery/infer/target.h>

#include <set>
#include <tuple>

#include "netcdf/contents.h"

namespace tracery::detail::inline io::netcdf {

class GroupMaker {
 public:
  // `sites` has all the names that variables will have. They go before those of dimensions.
  explicit GroupMaker(const std::vector<std::string>& sites);

  // The first fields are the variables', in their order and without elements. `layout` is
  // [chain, draw], or empty.
  Group make(std::string name, const std::vector<Variable>& variables, const Shape& layout);
  // A name like this one that nothing else has.
  std::string claim(const std::string& wanted);

 private:
  const Field& coordinate(const Dim& dim, const std::string& fallback, std::int64_t length,
                          std::int64_t repeat);

  std::set<std::string> taken_;
  std::map<std::string, std::string> sites_;  // to the names that they are stored under
  // By plate or fallback, length, labels, and how many earlier axes of the variable had all those.
  std::map<
      std::tuple<std::string, std::string, std::int64_t, std::vector<std::string>, std::int64_t>,
      Field>
      coordinates_;
};

// Positions from 0.
Field counting_coordinate(const std::string& name, std::int64_t length);

}  // namespace tracery::detail::inline io::netcdf
