#include "support/files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

#include "support/system.h"

namespace tracery::detail::inline support {

Descriptor::Descriptor(const std::string& path, int flags, const std::string& name)
    : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (!is_open()) fail_on_file((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", name);
}

Descriptor::~Descriptor() {
  if (is_open()) ::close(number_);
}

Descriptor Descriptor::of_bytes(std::string_view bytes, const std::string& name) {
  Descriptor file(os::open_memory_file());
  if (!file.is_open()) fail_on_file("write", name);
  file.write_at(0, bytes, name);
  return file;
}

std::int64_t Descriptor::size() const {
  struct stat status{};
  return fstat(number_, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

void Descriptor::read_at(std::int64_t offset, std::span<char> bytes,
                         const std::string& name) const {
  while (!bytes.empty()) {
    const ssize_t count =
        os::uninterrupted([&] { return pread(number_, bytes.data(), bytes.size(), offset); });
    if (count < 0) fail_on_file("read", name);
    if (count == 0) fail_on_file("read", name, make_error_code(std::errc::io_error));
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void Descriptor::write_at(std::int64_t offset, std::string_view bytes,
                          const std::string& name) const {
  if (offset + std::ssize(bytes) > file_size_limit()) {
    fail_on_file("write", name, make_error_code(std::errc::file_too_large));
  }
  while (!bytes.empty()) {
    const ssize_t count =
        os::uninterrupted([&] { return pwrite(number_, bytes.data(), bytes.size(), offset); });
    if (count < 0) fail_on_file("write", name);
    bytes.remove_prefix(count);
    offset += count;
  }
}

void Descriptor::sync(const std::string& name) const {
  if (fsync(number_) != 0) fail_on_file("write", name);
}

void Descriptor::close(const std::string& name) {
  if (::close(std::exchange(number_, -1)) != 0 && errno != EINTR) fail_on_file("write", name);
}

std::int64_t file_size_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return static_cast<std::int64_t>(
      std::min<rlim_t>(limit.rlim_cur, std::numeric_limits<std::int64_t>::max()));
}

}  // namespace tracery::detail::inline support
