#include "support/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <vector>

namespace tracery::detail::inline support::os {

int open_memory_file() { return memfd_create("tracery", MFD_CLOEXEC); }

int open_unnamed_file(const std::string& folder, mode_t mode) {
  const int file = open(folder.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
  // Without /proc, it could never be named.
  if (file < 0 || access(path_of_descriptor(file).c_str(), F_OK) == 0) return file;
  close(file);
  return -1;
}

bool name_file(int file, const std::string& name) {
  const std::string path = path_of_descriptor(file);
  return linkat(AT_FDCWD, path.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

std::string path_of_descriptor(int file) { return "/proc/self/fd/" + std::to_string(file); }

bool reserve_space(int file, std::int64_t bytes) {
  return uninterrupted([&] { return fallocate(file, FALLOC_FL_KEEP_SIZE, 0, bytes); }) == 0;
}

bool sync_contents(int file) { return fdatasync(file) == 0; }

// Not `closefrom`, which needs glibc 2.34.
void close_descriptors_from(int first) {
  std::vector<int> open_files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    open_files.push_back(std::stoi(entry.path().filename()));
  }
  for (const int file : open_files) {
    if (file >= first) close(file);
  }
}

}  // namespace tracery::detail::inline support::os
