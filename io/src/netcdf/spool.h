// Where draws wait until the run has ended, since netCDF can neither shorten a variable nor drop a
// group. The file has no name, so not even a killed run leaves it behind.
#pragma once

#include <tracery/core/array.h>

#include <atomic>
#include <string>

#include "io/src/netcdf/descriptor.h"

namespace tracery::detail::netcdf {

class Spool {
 public:
  // On the disk of `path`, which must be writable.
  explicit Spool(const std::string& path);

  // Returns the offset of the elements, eight bytes each. May run on several threads at once.
  std::int64_t append(const Array& array);
  int descriptor() const { return file_.number(); }

 private:
  std::string path_;
  Descriptor file_;
  std::atomic<std::int64_t> size_ = 0;
};

}  // namespace tracery::detail::netcdf
