#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "helper.h"
#include "support/system.h"

// HDF5 asks for the real path of a file that it reaches through a link, and fails if there is none,
// as for a file that has no name yet. It needs the answer only for links between files.
extern "C" char* path_as_given(const char* path, char* resolved) __asm__("realpath");
extern "C" char* path_as_given(const char* path, char* resolved) {
  if (resolved == nullptr) return strdup(path);
  std::snprintf(resolved, PATH_MAX, "%s", path);
  return resolved;
}

namespace tracery::netcdf_helper {

// Not `exit`: after a failure, HDF5 may crash as it cleans up.
void fail(const std::string& reason) {
  std::fputs(reason.c_str(), stderr);
  _exit(1);
}

void receive(void* bytes, std::size_t size) {
  if (std::fread(bytes, 1, size, stdin) != size) fail("the contents end early");
}

proto::NetcdfFile receive_contents() {
  std::uint64_t size = 0;
  receive(&size, sizeof size);
  std::string bytes(size, '\0');
  receive(bytes.data(), size);
  proto::NetcdfFile contents;
  if (!contents.ParseFromString(bytes)) fail("its names and labels are over the limit of 2 GiB");
  return contents;
}

void send(const void* bytes, std::size_t size) {
  if (std::fwrite(bytes, 1, size, stdout) != size || std::fflush(stdout) != 0) _exit(1);
}

void send(const proto::NetcdfFile& contents) {
  const std::string bytes = contents.SerializeAsString();
  const std::uint64_t size = bytes.size();
  send(&size, sizeof size);
  send(bytes.data(), size);
}

}  // namespace tracery::netcdf_helper

int main(int argc, char** argv) {
  namespace helper = tracery::netcdf_helper;
  tracery::detail::os::end_with_parent();
  tracery::detail::os::close_descriptors_from(helper::file_descriptor + 1);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // No other process knows the file, and many cluster file systems have no locks.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  const std::string_view command = argc > 1 ? argv[1] : "";
  try {
    if (command == "write") {
      helper::write_file();
    } else if (command == "read") {
      helper::read_file({argv + 2, argv + argc});
    } else {
      helper::fail("Tracery runs this program to read and write netCDF files.\n");
    }
  } catch (const std::exception&) {
    helper::fail("its contents do not fit in memory");
  }
  _exit(0);
}
