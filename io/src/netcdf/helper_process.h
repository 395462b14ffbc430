// One run of tracery-netcdf, the program that does all the work of libnetcdf. That library is not
// thread-safe, HDF5 under it crashes or hangs on damaged files and after a failed write, and a host
// may be using either. A new program shares no lock with the host, as a fork would.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"

namespace tracery::detail::inline io::netcdf {

// Its errors are "FAILURE: REASON".
class HelperProcess {
 public:
  // It works on `file`. `crash` is the reason to give if it dies.
  HelperProcess(const std::vector<std::string>& arguments, const Descriptor& file,
                std::string failure, std::string crash);
  ~HelperProcess();
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;

  // To its standard input, and from its standard output.
  void send(std::string_view bytes);
  void receive(std::span<char> bytes);

  [[noreturn]] void fail(std::string_view reason) const;

 private:
  [[noreturn]] void explain_end();

  std::string failure_;
  std::string crash_;
  Descriptor stream_;
  Descriptor errors_;
  pid_t id_ = -1;
};

}  // namespace tracery::detail::inline io::netcdf
