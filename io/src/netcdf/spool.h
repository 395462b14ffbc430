// Where draws wait until the run has ended, since netCDF can neither shorten a variable nor drop a
// group. The file has no name, so not even a killed run leaves it behind.
#pragma once

#include <tracery/core/array.h>

#include <atomic>
#include <string>
#include <system_error>

#include "support/files.h"

namespace tracery::detail::inline io::netcdf {

class Spool {
 public:
  // On the disk of `path`, which must be writable.
  explicit Spool(const std::string& path);

  // Holds room on the disk until `release`, or says why there is none. Only an attempt shows what a
  // quota allows.
  std::error_code reserve(double bytes) const;
  void release() const { cut(size_); }
  // Frees the disk. What was appended cannot be read any more.
  void discard() const { cut(0); }

  std::int64_t size() const { return size_; }
  // Returns the offset of the elements, eight bytes each. May run on several threads at once.
  std::int64_t append(const Array& array);
  Array read(std::int64_t offset, DType dtype, const Shape& shape) const;

 private:
  void cut(std::int64_t size) const;

  std::string path_;
  Descriptor file_;
  std::atomic<std::int64_t> size_ = 0;
};

}  // namespace tracery::detail::inline io::netcdf
