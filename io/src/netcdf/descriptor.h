// An open file.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "io/src/files.h"

namespace tracery::detail::netcdf {

class Descriptor {
 public:
  // An error calls the file `name`.
  Descriptor(const std::string& path, int flags, const std::string& name)
      : number_(open(path.c_str(), flags | O_CLOEXEC)) {
    if (number_ < 0) fail_on_file((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", name);
  }
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }

 private:
  int number_;
};

}  // namespace tracery::detail::netcdf
